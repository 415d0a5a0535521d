"""What release 0.1.0 stored must open whole in every later release.

That release wrote the files in `format_1/`: its SQLite store, a backup of it, and a `pg_dump` of
the same data in PostgreSQL. Never make them again with later code. The people are invented.
"""

import gzip
import os
from collections import Counter
from pathlib import Path

import pytest

from ivr.speaker.model import voice_model
from ivr.speaker.prints import Print, describe
from ivr.speech.verdict import Decision
from ivr.speech.voice import synthesize
from ivr.store.backup import restore
from ivr.store.queries import ByKeys
from ivr.store.rotation import rotate
from ivr.store.store import Store
from tests.store.filled import owners

KEY = "format-1-test-key-that-protects-only-invented-people"
TOKEN = "ivr__7hjBchHKBo-3FX86aNUT36BH_kH4ZRFPQjMdUxFN7k"
REFERENCE = "30aca56ae47842a8b559b1427aff2a37"
MADE_AT = 1_799_083_979.0
PROFILES = {
    "204816": {
        "surname": "Quillfeather",
        "birth_date": "1985-03-04",
        "zip": "94110",
        "phone": "(415) 555-0132",
    },
    "305927": {
        "surname": "Østergård",
        "birth_date": "1962-11-30",
        "zip": "02134",
        "phone": "+44 20 7946 0958",
    },
    "406138": {
        "surname": "Marlowe-Achebe",
        "birth_date": "1990-07-19",
        "zip": "60614",
        "phone": "1-207-555-0147",
    },
    "XJB123456789": {"surname": "Vantongeren", "phone": "07700 900123", "zip": "10027"},
}
# The print of account 204816 was made from these sentences, in the owner's synthetic voice.
OWNER, STRANGER = "en_US-john-medium", "en_US-ljspeech-medium"
ENROLLED_WITH = ("March fourth, nineteen eighty five", "nine four one one zero")
SAID_LATER = "four one five, five five five, zero one three two"


def fixture_bytes(name):
    return gzip.decompress((Path(__file__).parent / "format_1" / f"{name}.gz").read_bytes())


@pytest.fixture(autouse=True)
def _key_and_time(data, clock, monkeypatch):
    monkeypatch.setenv("IVR_KEY", KEY)
    clock.now = MADE_AT + 10


def put_in_place(data, backend="sqlite"):
    if backend == "sqlite":
        data.mkdir()
        (data / "store.db").write_bytes(fixture_bytes("store.db"))
    else:
        import psycopg

        with psycopg.connect(os.environ["IVR_DATABASE_URL"]) as connection:
            connection.execute(fixture_bytes("postgres.sql"))


def assert_whole(store: Store):
    assert {profile.account: profile.values for profile in store.profiles.all()} == PROFILES
    for locale in ("en-US", "en-GB"):
        numbers = ["+14155550132", "+442079460958", "+12075550147", "+447700900123"]
        assert [owners(store, n, locale=locale) for n in numbers] == [[one] for one in PROFILES]
        assert owners(store, "+12079460958", locale=locale) == []
    assert [one.account for one in store.finder.by_keys(ByKeys("952123456789"))] == ["XJB123456789"]

    locked, slipped = store.attempts.standing("305927"), store.attempts.standing("406138")
    assert locked.locked_until == pytest.approx(MADE_AT + 900, abs=2)
    assert (slipped.locked, slipped.calls_left, slipped.answers_left) == (False, 4, 9)
    stranger = store.attempts.standing("999123")
    assert stranger.calls_left == 4
    assert stranger.decoy_seed == 200387225529958884599048109398745063203

    call = store.calls.get("verified")
    assert (call.account, call.outcome, call.dialogue) == ("204816", "verified", "bank")
    assert (call.number, call.display_name) == ("4155550132", "Ann Quillfeather")
    assert [(turn.field, turn.decision) for turn in call.turns] == [("birth_date", "accept")]
    assert call.details["reason"] == "passed"
    assert len(store.calls.page(account="305927")) == 5
    assert store.statistics.summary(0).outcomes == Counter(verified=1, rejected=7)
    assert store.retention.days() == 45

    assert store.tokens.find(TOKEN).scopes == {"calls", "profiles"}
    assert store.voiceprints.get("204816").confirmed
    assert store.voiceprints.consent("204816").source == "form 17"
    assert not store.voiceprints.consent("406138").granted
    unsent = store.outbox.claim(10, lease=0)
    assert {delivery.call.id for delivery in unsent} == {"verified", "rejected4"}


def test_a_store_opens_whole_and_goes_on_working(backend, data, open_store, monkeypatch):
    put_in_place(data, backend)
    store = open_store()
    assert_whole(store)
    assert [call.id for call in store.calls.page(live=True)] == ["live"]
    assert store.references.redeem(REFERENCE).id == "verified"

    monkeypatch.setenv("IVR_KEY", f"{KEY[::-1]} {KEY}")
    assert sum(rotate(open_store().vault))
    monkeypatch.setenv("IVR_KEY", KEY[::-1])
    store = open_store()
    assert_whole(store)
    assert store.profiles.put("507249", {"zip": "30301"})
    assert store.erase("305927")


def test_a_backup_restores_whole(backend, data, open_store, tmp_path):
    (tmp_path / "backup.db").write_bytes(fixture_bytes("backup.db"))
    restore(tmp_path / "backup.db", data, replace=False)
    assert_whole(open_store())


def test_a_backup_restores_over_its_upgraded_store(backend, data, open_store, tmp_path):
    put_in_place(data, backend)
    open_store().profiles.put("204816", {"zip": "30301"})
    (tmp_path / "backup.db").write_bytes(fixture_bytes("backup.db"))
    restore(tmp_path / "backup.db", data, replace=True)
    assert_whole(open_store())


def test_the_voiceprint_still_tells_its_owner_from_a_stranger(data, open_store, engine):
    put_in_place(data)
    stored = open_store().voiceprints.get("204816")
    assert describe(stored.data, stored.model, stored.confirmed) == "confirmed"
    enrolled = Print.from_bytes(stored.data, stored.created_at, stored.confirmed).voice
    for voice, decision in [(OWNER, Decision.ACCEPT), (STRANGER, Decision.REJECT)]:
        heard = voice_model().sample(engine.hear(synthesize(SAID_LATER, voice)))
        assert voice_model().compare(enrolled, heard).decision is decision
