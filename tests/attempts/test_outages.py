"""The store is locked, full or read-only in mid-call, and then comes back."""

import asyncio
import os
import resource
import sqlite3
from contextlib import closing, contextmanager

import pytest
from sqlalchemy import text

from ivr.call import attempt, store_watch
from ivr.store import database
from ivr.store.store import Store
from tests.attempts.callers import RIGHT, WRONG, ByCall, ByUpload, serve
from tests.store.conftest import backend, data, postgres  # noqa: F401

_DISK_FULL = """
CREATE FUNCTION disk_full() RETURNS trigger LANGUAGE plpgsql
    AS $$ BEGIN RAISE disk_full USING MESSAGE = 'could not extend file'; END $$;
CREATE TRIGGER full_calls BEFORE INSERT OR UPDATE ON calls EXECUTE FUNCTION disk_full();
CREATE TRIGGER full_uploads BEFORE INSERT OR UPDATE ON uploads EXECUTE FUNCTION disk_full();
"""


@contextmanager
def sqlite_fault(site, fault):
    store = site.store
    if fault == "locked":
        with closing(sqlite3.connect(store.name, timeout=60)) as other:
            other.execute("BEGIN IMMEDIATE")
            yield
    elif fault == "full":
        limits = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    else:
        with store.vault.write() as transaction:
            writer = transaction.connection.connection.driver_connection
            transaction.execute(text("PRAGMA query_only = ON"))
        yield
        writer.execute("PRAGMA query_only = OFF")


@contextmanager
def postgres_fault(site, fault):
    import psycopg

    def read_only(setting):
        other.execute(f"ALTER SYSTEM SET default_transaction_read_only = {setting}")
        other.execute("SELECT pg_reload_conf()")
        applied = "SELECT reset_val FROM pg_settings WHERE name = 'default_transaction_read_only'"
        site.wait_until(lambda: other.execute(applied).fetchone() == (setting,))

    with psycopg.connect(os.environ["IVR_DATABASE_URL"], autocommit=True) as other:
        other.execute("SET default_transaction_read_only = off")
        if fault == "locked":
            with other.transaction():
                other.execute("LOCK TABLE calls, uploads IN EXCLUSIVE MODE")
                yield
        elif fault == "full":
            other.execute(_DISK_FULL)
            yield
            other.execute("DROP FUNCTION disk_full CASCADE")
        else:
            read_only("on")
            try:
                yield
            finally:
                read_only("off")


@pytest.fixture
def site(ivr_runner, ivr_simulator, backend, data):  # noqa: F811
    with Store.open(data) as store:
        yield from serve(ivr_runner, store, ivr_simulator.speech)


@contextmanager
def impatience():
    """As in a long outage, work is given up while it still waits for a thread or a lock."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(attempt, "LIMIT_AFTER_FAILURE", 0.02)
        patch.setattr(database, "WAIT_SECONDS", 0.2)
        yield


def test_a_fault_is_noticed_within_fifteen_seconds():
    assert store_watch.CHECK_INTERVAL + store_watch.CHECK_LIMIT < 15


def test_every_attempt_is_recorded_and_no_owner_pays(site, backend, monkeypatch):  # noqa: F811
    async def answer_all():
        await asyncio.gather(*(one.answer(RIGHT) for one in attempts))

    monkeypatch.setattr(store_watch, "CHECK_INTERVAL", 0.05)
    break_store = sqlite_fault if backend == "sqlite" else postgres_fault
    for fault in ("locked", "full", "read-only"):
        accounts = [site.account() for _ in range(6)]
        doors = [ByCall, ByCall, ByCall, ByUpload, ByCall, ByUpload]
        first_answers = [RIGHT] * 4 + [WRONG] * 2
        attempts = [
            begin(site, "long", account).give(keys)
            for begin, account, keys in zip(doors, accounts, first_answers, strict=True)
        ]
        webhooks = site.store.outbox.count()
        with impatience(), break_store(site, fault):
            site.run(answer_all())
            attempts.append(ByCall(site, "easy", accounts[0]))
            site.wait_until(lambda: site.health() == 503)
            assert [one.outcome for one in attempts] == ["error"] * 7, fault
        site.wait_until(lambda: site.health() == 200)
        assert not site.store.calls.page(live=True), fault
        assert [one.record.outcome for one in attempts] == ["error"] * 7, fault
        assert site.store.outbox.count() == webhooks + 7, fault
        assert [site.left(one) for one in accounts] == [(5, 10)] * 4 + [(4, 9)] * 2, fault
        assert [turn.decision for turn in attempts[0].record.turns] == ["accept", "error"], fault
