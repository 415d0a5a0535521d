from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import func, select, text

from ivr.store import database
from ivr.store.errors import StoreError
from ivr.store.profiles import InvalidProfile
from ivr.store.schema import metadata
from ivr.store.voiceprints import NoConsent
from tests.store.counting import wrong_call
from tests.store.filled import PRINT, fill
from tests.store.together import together


def row_counts(store):
    with store.vault.read() as transaction:
        return {
            name: transaction.execute(select(func.count()).select_from(table)).scalar()
            for name, table in metadata.tables.items()
        }


def test_the_migrations_give_the_schema_and_a_newer_store_is_refused(store, open_store):
    with store.vault.write() as transaction:
        assert compare_metadata(MigrationContext.configure(transaction.connection), metadata) == []
        transaction.execute(text("UPDATE alembic_version SET version_num = '99'"))
    with pytest.raises(StoreError, match="format version 99"):
        open_store()


def test_a_lost_database_scores_nothing_and_comes_back(postgres, open_store, monkeypatch):
    monkeypatch.setenv("IVR_DATABASE_URL", postgres.new_database().replace("ivr@", "ivr:sesame@"))
    store = open_store()
    wrong_call(store, "1")
    postgres.stop()
    try:
        with pytest.raises(StoreError) as caught:
            wrong_call(store, "1")
    finally:
        postgres.start()
    assert "sesame" not in str(caught.value)
    assert store.attempts.standing("1").calls_left == 4


def test_a_full_disk_is_an_error_that_loses_no_attempt(open_store):
    store = open_store()
    wrong_call(store, "1")
    with store.vault.write() as transaction:
        transaction.execute(text("PRAGMA max_page_count = 1"))
    with pytest.raises(StoreError, match="full"):
        store.uploads.create(bytes(100_000), lifetime=1)
    assert wrong_call(store, "1")
    assert store.attempts.standing("1").calls_left == 3


def test_a_damaged_file_or_bad_address_is_named(open_store, data, monkeypatch):
    data.mkdir()
    (data / "store.db").write_text("no database" * 100)
    with pytest.raises(StoreError, match=r"store\.db: file is not a database"):
        open_store()
    monkeypatch.setenv("IVR_DATABASE_URL", "secret")
    with pytest.raises(StoreError, match="must look like postgresql"):
        open_store()


def test_profiles_keep_leading_zeros_and_no_empty_value(store):
    assert store.profiles.put("00-12", {"Birth Date": " 1985-03-04", "zip": " "})
    assert store.profiles.get("0012") == {"birth_date": "1985-03-04"}
    assert store.profiles.get("12") is None is store.profiles.get("\0")
    assert not store.profiles.put("0012", {"zip": "11111"})
    assert store.profiles.get("0012") == {"zip": "11111"}
    for account, values in (("", {}), ("1", {"zip": "1" * 1001}), ("1", {"a b": "", "a_b": ""})):
        with pytest.raises(InvalidProfile):
            store.profiles.put(account, values)


def test_decoys_lack_fields_as_often_as_real_profiles(open_store):
    profiles = open_store().profiles
    assert profiles.model_for("1") is None
    for number in range(8):
        profiles.put(str(number), {"zip": "1", "pet": "Rex" if number < 6 else ""})
    picks = [len(profiles.model_for(str(number))) for number in range(400)]
    assert 40 < Counter(picks)[1] < 160
    assert picks[:20] == [len(profiles.model_for(str(number))) for number in range(20)]


def test_a_server_that_freezes_in_a_transaction_holds_up_no_other(
    postgres, open_store, monkeypatch
):
    monkeypatch.setenv("IVR_DATABASE_URL", postgres.new_database())
    frozen, other = open_store(), open_store()

    def freeze_while_the_other_works():
        with monkeypatch.context() as patch, frozen.vault.write() as transaction:
            transaction.execute(metadata.tables["tallies"].update().values(total=1))
            patch.setattr(database, "_IDLE_SECONDS", 60)
            other.calls.finish("call", "verified")

    for call_id in ("earlier", "call"):
        other.calls.start(call_id, dialogue="bank", line="sip")
    other.calls.finish("earlier", "verified")
    monkeypatch.setattr(database, "_IDLE_SECONDS", 1)
    with pytest.raises(StoreError):
        freeze_while_the_other_works()
    assert other.calls.get("call").outcome == "verified"


def test_erasing_leaves_nothing_about_the_account(store, data):
    fill(store)
    assert store.erase("123-456")
    assert not store.erase("123456")
    left = {name for name, count in row_counts(store).items() if count}
    assert left == {"settings", "tokens", "uploads", "attempts", "audit"}
    assert store.attempts.standing("123456").calls_left == 5
    assert not any(b"123456" in file.read_bytes() for file in data.glob("*"))


def test_no_print_without_consent_or_after_deletion(store):
    prints = store.voiceprints
    with pytest.raises(NoConsent):
        prints.put("1", PRINT)
    prints.record_consent("1", False, "call")
    with pytest.raises(NoConsent):
        prints.put("1", PRINT)
    prints.record_consent("1", True, "call")
    prints.put("1", PRINT)
    prints.record_consent("1", False, "later call")
    assert prints.confirm("1")
    assert prints.page() == [("1", replace(PRINT, confirmed=True))]
    assert prints.delete("1")
    assert prints.get("1") is None is prints.consent("1")
    assert not prints.confirm("1")


def test_an_expired_print_is_gone_with_its_consent(store, clock):
    fill(store)
    clock.now = PRINT.expires_at
    prints = store.voiceprints
    assert (prints.get("123456"), prints.consent("123456"), prints.page()) == (None, None, [])
    with pytest.raises(NoConsent):
        prints.put("123456", replace(PRINT, expires_at=3e9))
    store.housekeep()
    assert [row_counts(store)[name] for name in ("voiceprints", "uploads", "handoffs")] == [0] * 3


def test_parallel_changes_to_a_print_are_all_kept(store):
    fill(store)
    together(
        5, lambda _: store.voiceprints.update("123456", lambda p: replace(p, data=p.data + b"+"))
    )
    assert store.voiceprints.get("123456").data == PRINT.data + b"+++++"


def test_tokens(store):
    (secret,) = filter(None, together(3, lambda _: store.tokens.create_first("first", ["a", "b"])))
    assert store.tokens.find(secret).scopes == {"a", "b"}
    assert store.tokens.find(secret + "x") is None
    with pytest.raises(StoreError, match="already"):
        store.tokens.create("first", [])
    assert store.tokens.revoke("first")
    assert store.tokens.find(secret) is None


def test_an_upload_goes_to_one_request_at_a_time_on_any_server(store, open_store, clock):
    other, upload = open_store(), store.uploads.create(b"one", lifetime=60)
    assert list(filter(None, together(4, lambda _: other.uploads.take(upload)))) == [b"one"]
    other.uploads.put_back(upload, b"two")
    assert store.uploads.take(upload) == b"two"
    store.uploads.put_back(upload, b"three")
    clock.now += 60
    assert store.uploads.take(upload) is None


def test_no_statement_needs_the_returning_that_sqlite_lacks_before_3_35():
    sources = Path(database.__file__).parent.rglob("*.py")
    assert not [path for path in sources if ".returning(" in path.read_text("utf-8")]
