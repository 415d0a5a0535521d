import pytest

from ivr.store.backup import back_up, restore
from ivr.store.errors import StoreError
from ivr.store.keys import WrongKey, new_key
from ivr.store.rotation import rotate
from tests.store.counting import wrong_call
from tests.store.filled import assert_filled, fill


def test_a_running_server_is_backed_up_and_restored(store, data, tmp_path):
    issued = fill(store)
    store.calls.start("live", dialogue="bank", line="sip")
    back_up(store.vault.database, tmp_path / "backup")
    store.profiles.put("123456", {"zip": "11111"})
    store.profiles.put("2", {"zip": "22222"})
    with pytest.raises(StoreError, match="--replace"):
        restore(tmp_path / "backup", data, replace=False)
    restore(tmp_path / "backup", data, replace=True)
    assert_filled(store, issued)
    assert store.profiles.get("2") is None is store.calls.get("live")
    assert store.references.redeem(issued["reference"]) is None
    assert store.uploads.take(issued["upload"]) is None


def test_a_restore_undoes_no_revocation_deletion_or_lock(store, data, tmp_path):
    issued = fill(store)
    back_up(store.vault.database, tmp_path / "backup")
    store.tokens.revoke("crm")
    newer = store.tokens.create("desk", ["calls"])
    store.voiceprints.delete("123456")
    for _ in range(4):
        wrong_call(store, "123456")
    restore(tmp_path / "backup", data, replace=True)
    assert store.tokens.find(issued["token"]) is None
    assert store.tokens.find(newer).name == "desk"
    assert store.voiceprints.get("123456") is None
    assert store.attempts.standing("123456").locked


def test_a_used_signature_stays_used_after_a_restore(backend, open_store, data, tmp_path):
    store = open_store()
    back_up(store.vault.database, tmp_path / "backup")
    assert store.tickets.put("signature", 30 * 86_400)
    restore(tmp_path / "backup", data, replace=True)
    assert not store.tickets.put("signature", 30 * 86_400)


def test_a_restore_brings_back_no_retired_key(backend, open_store, data, tmp_path, monkeypatch):
    old, new = new_key(), new_key()
    monkeypatch.setenv("IVR_KEY", old)
    store = open_store()
    issued = fill(store)
    back_up(store.vault.database, tmp_path / "backup")
    monkeypatch.setenv("IVR_KEY", f"{new},{old}")
    sum(rotate(open_store().vault))
    restore(tmp_path / "backup", data, replace=True)
    monkeypatch.setenv("IVR_KEY", new)
    assert_filled(open_store(), issued)


def test_a_backup_moves_a_store_to_postgres(postgres, open_store, data, tmp_path, monkeypatch):
    store = open_store()
    issued = fill(store)
    back_up(store.vault.database, tmp_path / "backup")
    monkeypatch.setenv("IVR_DATABASE_URL", postgres.new_database())
    server = open_store()
    restore(tmp_path / "backup", data, replace=False)
    assert_filled(server, issued)
    assert server.profiles.put("2", {"zip": "22222"})
    server.calls.start("next", dialogue="bank", line="sip")
    assert [call.id for call in server.calls.page()] == ["next", "call"]


def test_a_bad_backup_changes_nothing(open_store, data, tmp_path, monkeypatch):
    store, file = open_store(), tmp_path / "backup"
    back_up(store.vault.database, file)
    with pytest.raises(StoreError, match="exists"):
        back_up(store.vault.database, file)
    issued, whole = fill(store), file.read_bytes()
    for content in (b"", b"account,zip", whole[: len(whole) // 2]):
        (tmp_path / "bad").write_bytes(content)
        with pytest.raises(StoreError, match="bad"):
            restore(tmp_path / "bad", data, replace=True)
    monkeypatch.setenv("IVR_KEY", new_key())
    with pytest.raises(WrongKey):
        restore(file, data, replace=True)
    assert_filled(store, issued)


def test_a_stores_own_file_is_no_backup_while_its_log_holds_changes(open_store, data, tmp_path):
    fill(open_store())
    with pytest.raises(StoreError, match="ivr backup"):
        restore(data / "store.db", tmp_path / "other", replace=False)
