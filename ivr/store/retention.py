"""Deletes what has had its time, and everything about one account."""

from collections.abc import Callable, Sequence

from sqlalchemy import ColumnElement, Connection, Table, bindparam, delete, select, update

from ivr.store import schema
from ivr.store.accounts import Account, account_id, is_storable
from ivr.store.audit import record, record_erasure
from ivr.store.audit_entries import Action
from ivr.store.known import account_hash
from ivr.store.periods import DAY
from ivr.store.schema import (
    audit,
    calls,
    handoffs,
    level_batches,
    outbox,
    profile_index,
    settings,
)
from ivr.store.tallies import COUNTED_COLUMNS, tally
from ivr.store.vault import AnyRow, Transaction, Vault

_BATCH = 500


class Retention:
    def __init__(self, vault: Vault) -> None:
        self._vault = vault

    def days(self) -> int:
        """How long calls are kept. It is in the store, so that all servers agree."""
        with self._vault.read() as transaction:
            return int(transaction.execute(select(settings.c.retention_days)).scalar_one())

    def set_days(self, days: int) -> None:
        with self._vault.write() as transaction:
            transaction.execute(update(settings).values(retention_days=days))
            record(transaction, Action.RETENTION, what="calls", days=days)

    def audit_days(self) -> int:
        """How long the entries of the audit log are kept."""
        with self._vault.read() as transaction:
            return int(transaction.execute(select(settings.c.audit_days)).scalar_one())

    def set_audit_days(self, days: int) -> None:
        with self._vault.write() as transaction:
            transaction.execute(update(settings).values(audit_days=days))
            record(transaction, Action.RETENTION, what="audit log", days=days)

    def purge(self, max_batches: int | None = None) -> int:
        """Returns how many calls went. One whose webhook is undelivered stays."""
        cutoff = self._vault.clock() - self.days() * DAY
        with self._vault.write() as transaction:
            for table in (handoffs, schema.uploads, schema.voiceprints):
                transaction.execute(delete(table).where(table.c.expires_at <= transaction.now))
            transaction.execute(delete(level_batches).where(level_batches.c.closed_at < cutoff))
        old = select(calls.c.serial).where(
            calls.c.started_at < cutoff,
            calls.c.ended_at.is_not(None),
            ~select(outbox).where(outbox.c.call_id == calls.c.id).exists(),
        )

        def delete_batch(connection: Connection) -> int:
            gone = _delete_calls(connection, calls.c.serial.in_(old.limit(_BATCH)))
            tally(connection, removed=gone)
            return len(gone)

        return self._in_batches(delete_batch, max_batches)

    def purge_audit(self, max_batches: int | None = None) -> int:
        """Returns how many entries went."""
        cutoff = self._vault.clock() - self.audit_days() * DAY
        old = select(audit.c.serial).where(audit.c.at < cutoff).limit(_BATCH)
        batch = delete(audit).where(audit.c.serial.in_(old))
        return self._in_batches(lambda connection: connection.execute(batch).rowcount, max_batches)

    def _in_batches(
        self, delete_batch: Callable[[Connection], int], max_batches: int | None
    ) -> int:
        counts: list[int] = []
        while len(counts) != max_batches and (not counts or counts[-1] == _BATCH):
            with self._vault.write() as transaction:
                counts.append(delete_batch(transaction.connection))
            self._vault.database.give_way()
        return sum(counts)

    def erase(self, account: Account) -> bool:
        """The profile, attempts, calls, consent and voiceprint. False if there was nothing."""
        account = account_id(account)
        if not is_storable(account):
            return False
        # This reads the whole table, so it stays out of the writing transaction.
        with self._vault.read() as transaction:
            indexed = select(profile_index.c.entry).where(profile_index.c.account == account)
            entries = transaction.execute(indexed).scalars().all()
        with self._vault.write() as transaction:
            hashed = account_hash(transaction, account)
            its_calls = select(calls.c.id).where(calls.c.account_hash == hashed)
            _delete_all(
                transaction,
                (handoffs, handoffs.c.call_id.in_(its_calls)),
                (outbox, outbox.c.call_id.in_(its_calls)),
            )
            gone = _delete_calls(transaction.connection, calls.c.account_hash == hashed)
            found = bool(gone) | _delete_all(
                transaction,
                (schema.attempts, schema.attempts.c.account_hash == hashed),
                (schema.voiceprints, schema.voiceprints.c.account == account),
                (schema.profiles, schema.profiles.c.account == account),
                (
                    profile_index,
                    profile_index.c.entry.in_(entries) & (profile_index.c.account == account),
                ),
            )
            record_erasure(transaction, account, found)
            tally(transaction.connection, removed=gone)
        self._vault.database.scrub()
        return found


def _delete_calls(connection: Connection, which: ColumnElement[bool]) -> Sequence[AnyRow]:
    """Returns their rows, which must still be taken off the tallies."""
    query = select(*COUNTED_COLUMNS).where(which).order_by(calls.c.serial).with_for_update()
    if rows := connection.execute(query).all():
        the_call = delete(calls).where(calls.c.serial == bindparam("gone"))
        connection.execute(the_call, [{"gone": row.serial} for row in rows])
    return rows


def _delete_all(transaction: Transaction, *rows: tuple[Table, ColumnElement[bool]]) -> bool:
    return (
        sum(transaction.execute(delete(table).where(which)).rowcount for table, which in rows) > 0
    )
