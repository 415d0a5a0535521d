"""The audit log, and a walk through every command that changes or discloses stored data."""

import csv
import getpass
import json
from datetime import datetime

import click
import numpy as np
import pytest
from click.testing import CliRunner
from sqlalchemy import select

from ivr.audio import write_wav
from ivr.cli.main import main
from ivr.resources import DIALOGUES
from ivr.speech.voice import render_prompt
from ivr.store import audit, schema
from ivr.store.audit_entries import Actor, acting_as
from ivr.store.backup import back_up, restore
from ivr.store.errors import StoreError
from ivr.store.periods import DAY
from ivr.store.store import Store
from tests.store.filled import PRINT, SECRETS, VALUES, fill

BANK = DIALOGUES / "bank"
# Each command, with its arguments and the action and account of the entry that it must leave.
AUDITED = [
    ("audit", [], "view", None),
    ("audit", ["--csv"], "export", None),
    ("audit", ["--json"], "export", None),
    ("calls", [], "view", None),
    ("calls", ["--json"], "export", None),
    ("calls", ["call"], "view", "123456"),
    ("calls", ["--csv", "--account", "123456"], "export", "123456"),
    ("profiles list", [], "view", None),
    ("profiles show", ["123456"], "view", "123456"),
    ("profiles export", [], "export", None),
    ("profiles export", ["123456"], "export", "123456"),
    ("profiles unlock", ["123456"], "unlock", "123456"),
    ("profiles unlock", ["123-456"], "unlock", "123456"),
    ("profiles import", [BANK / "profiles.csv"], "import", None),
    ("check", [BANK / "dialogue.yaml"], "view", None),
    ("speaker list", [], "view", None),
    ("speaker confirm", ["123456"], "voiceprint_confirm", "123456"),
    ("speaker delete", ["123456"], "voiceprint_delete", "123456"),
    ("speaker delete", ["--outdated"], "voiceprint_delete", None),
    ("speaker enrol", ["123456", "voice.wav", "--consent", "form"], "voiceprint_enrol", "123456"),
    ("tokens create", ["desk", "--scope", "audit"], "token_create", None),
    ("tokens list", [], "view", None),
    ("tokens revoke", ["desk"], "token_revoke", None),
    ("keys rotate", [], "key_rotate", None),
    ("retention", ["30"], "retention", None),
    ("retention", ["--audit", "400"], "retention", None),
    ("webhooks resume", [], "webhooks_resume", None),
    ("backup", ["backup.db"], "backup", None),
    ("restore", ["backup.db", "--replace"], "restore", None),
    ("profiles erase", ["123456"], "erase", None),
]
# These take --data, and leave no entry of their own.
UNAUDITED = {
    "keys show": "It names the key, and shows nothing that is stored under it.",
    "serve": "Its requests are walked in tests/web/test_audit.py.",
}


def ivr(*arguments):
    done = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


def entries(store, **filters):
    return store.audit.listing(**filters).page(None, 1000)


def commands_with_a_store(group=main, prefix=""):
    for name in group.list_commands(None):
        command = group.get_command(None, name)
        if isinstance(command, click.Group):
            yield from commands_with_a_store(command, f"{prefix}{name} ")
        elif any(parameter.name == "data" for parameter in command.params):
            yield prefix + name


def test_every_command_that_opens_the_store_is_walked():
    assert set(commands_with_a_store()) == {name for name, *_ in AUDITED} | set(UNAUDITED)


def test_each_command_leaves_an_entry_and_no_value(data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SUDO_USER", raising=False)
    write_wav(tmp_path / "voice.wav", np.tile(render_prompt("What is your date of birth?"), 6))
    with Store.open(data) as store:
        fill(store)
        for name, arguments, action, account in AUDITED:
            count = len(entries(store))
            ivr(*name.split(), *arguments)
            *_, newest = after = entries(store)[::-1]
            assert len(after) > count, name
            assert (newest.action, newest.account) == (action, account), name
            assert (newest.actor, newest.via) == (getpass.getuser(), "cli"), name
        assert [secret for secret in SECRETS if secret in repr(entries(store))] == []


def test_a_change_and_its_entry_are_one_transaction(store, monkeypatch):
    issued = fill(store)
    monkeypatch.setattr(audit, "current_actor", lambda: Actor(None, "refused by the database"))
    for change in (
        lambda: store.profiles.put("123456", {"zip": "11111"}),
        lambda: store.attempts.unlock("123456"),
        lambda: store.voiceprints.delete("123456"),
        lambda: store.tokens.revoke("crm"),
        lambda: store.references.redeem(issued["reference"]),
        lambda: store.retention.set_days(1),
        lambda: store.erase("123456"),
    ):
        with pytest.raises(StoreError):
            change()
    monkeypatch.setattr(audit, "current_actor", lambda: Actor("desk", "api"))
    assert store.profiles.get("123456") == VALUES
    assert store.attempts.standing("123456").calls_left == 4
    assert store.voiceprints.get("123456") == PRINT
    assert store.tokens.find(issued["token"])
    assert store.references.redeem(issued["reference"])
    assert store.retention.days() == 90


def test_an_erased_account_is_in_no_entry_even_after_it_is_asked_for(store):
    fill(store)
    before = len(entries(store, account="123456"))
    store.erase("123456")
    store.erase("123456"), store.attempts.unlock("123456"), store.audit.note_view("calls", "123456")
    assert entries(store, account="123456") == entries(store, account="") == []
    assert sum(entry.details.get("account") == "erased" for entry in entries(store)) == before + 1
    with store.vault.read() as transaction:
        assert "123456" not in repr([row[2:] for row in transaction.execute(select(schema.audit))])


def test_a_repeated_view_is_one_entry_for_a_quarter_of_an_hour(store, clock):
    for wait, name in [(0, "ann"), (800, "ann"), (0, "bob"), (101, "ann")]:
        clock.now += wait
        with acting_as(Actor(name, "api")):
            store.audit.note_view("calls")
    assert [entry.actor for entry in entries(store)] == ["ann", "bob", "ann"]


def test_the_log_has_its_own_retention(store, clock):
    fill(store)
    clock.now += 364 * DAY
    store.housekeep()
    assert entries(store, account="123456")
    clock.now += 2 * DAY
    store.housekeep()
    assert entries(store) == []


def test_a_restore_loses_no_entry_and_brings_back_no_erased_name(store, data, tmp_path, clock):
    fill(store)
    back_up(store.vault.database, tmp_path / "backup")
    clock.now += 1
    store.erase("123456")
    store.retention.set_audit_days(1000)
    before = [(entry.at, entry.action) for entry in entries(store)]
    restore(tmp_path / "backup", data, replace=True)
    restored, *kept = entries(store)
    assert restored.action == "restore"
    assert [(entry.at, entry.action) for entry in kept] == before
    assert entries(store, account="123456") == []
    assert store.retention.audit_days() == 1000


def test_the_command_filters_and_prints_json_and_csv(data):
    with Store.open(data) as store:
        store.profiles.put("123456", VALUES)
        with acting_as(Actor("=cmd()", "api")):
            store.attempts.unlock("123456")
    (entry,) = map(json.loads, ivr("audit", "--json", "--action", "unlock").splitlines())
    assert datetime.fromisoformat(entry["at"]).utcoffset() is not None
    assert (entry["account"], entry["details"]) == ("123456", {"changed": False})
    (row,) = csv.DictReader(ivr("audit", "--csv", "--actor", "=cmd()").splitlines())
    assert (row["at"], row["actor"]) == (entry["at"], "'=cmd()")
    assert "unlock" in ivr("audit", "--since", "1h", "--account", "123\u2013456")
    assert ivr("audit", "--json", "--until", "2020-01-01") == ""
