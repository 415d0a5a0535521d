"""The audit log: who changed or disclosed what, when, and through what. It never holds a value.

A change calls `record` in its own transaction. A disclosure is written before the data goes out,
so nothing is shown that the log lacks.
"""

import time
from collections.abc import Mapping

from sqlalchemy import Connection, false, insert, select, update

from ivr.store.accounts import Account, is_storable
from ivr.store.audit_entries import Action, Detail, Entry, current_actor
from ivr.store.known import as_stored, is_known
from ivr.store.paging import Filters, Listing
from ivr.store.periods import ALWAYS, Period
from ivr.store.schema import audit
from ivr.store.vault import AnyRow, Transaction, Vault

# A page that refreshes itself makes one entry in this span, and not one every second.
VIEW_SECONDS = 15 * 60
_ERASED = ""  # Stands in the column `account` where the account has been erased.


def record(
    transaction: Transaction, action: Action, account: Account | None = None, **details: Detail
) -> None:
    """Names the account only if the store knows it: other text may be anything, or be erased."""
    named = _named(transaction, account, lock=True)
    _add(transaction.connection, transaction.now, action, named, details)


def record_without_key(connection: Connection, action: Action, **details: Detail) -> None:
    """For work on a database as a whole, such as a backup."""
    _add(connection, time.time(), action, None, details)


def record_erasure(transaction: Transaction, account: Account, changed: bool) -> None:
    """The account's entries stay, with nothing in them that leads to it or to each other."""
    transaction.execute(update(audit).where(audit.c.account == account).values(account=_ERASED))
    erased = _ERASED if changed else None
    _add(transaction.connection, transaction.now, Action.ERASE, erased, {"changed": changed})


class Audit:
    def __init__(self, vault: Vault) -> None:
        self._vault = vault

    def note(self, action: Action, account: Account | None = None, **details: Detail) -> None:
        """For an action that has no transaction of its own."""
        with self._vault.write() as transaction:
            record(transaction, action, account, **details)

    def note_export(self, what: str, account: Account | None = None) -> None:
        self.note(Action.EXPORT, account, what=what)

    def note_view(self, what: str, account: Account | None = None) -> None:
        """Adds nothing if the same actor has had the same view in the last VIEW_SECONDS."""
        actor = current_actor()
        with self._vault.read() as transaction:
            recent = select(audit.c.details).where(
                audit.c.account == _named(transaction, account),
                audit.c.at > transaction.now - VIEW_SECONDS,
                audit.c.action + "" == Action.VIEW.value,
                audit.c.actor + "" == actor.name,
                audit.c.via == actor.via,
            )
            is_repeated = {"what": what} in transaction.execute(recent).scalars().all()
        if not is_repeated:
            self.note(Action.VIEW, account, what=what)

    def listing(
        self,
        *,
        account: Account | None = None,
        actor: str | None = None,
        action: str | None = None,
        period: Period = ALWAYS,
    ) -> Listing[Entry]:
        narrow = []
        if account is not None:
            with self._vault.read() as transaction:
                stored = as_stored(transaction, account)
            narrow = [audit.c.account == stored if is_storable(stored) else false()]
        broad: Filters = {audit.c.actor: actor, audit.c.action: action}
        return Listing(self._vault, _entry, audit.c.at, period, narrow, broad)


def _add(
    connection: Connection,
    at: float,
    action: Action,
    account: Account | None,
    details: Mapping[str, Detail],
) -> None:
    actor = current_actor()
    who = {"actor": actor.name, "via": actor.via}
    row = {"at": at, "action": action.value, "account": account, "details": details}
    connection.execute(insert(audit), who | row)


def _named(transaction: Transaction, account: Account | None, lock: bool = False) -> Account | None:
    if account is None:
        return None
    account = as_stored(transaction, account)
    return account if is_known(transaction, account, lock) else None


def _entry(_: Transaction, row: AnyRow) -> Entry:
    details = {**row.details, "account": "erased"} if row.account == _ERASED else row.details
    action = Action(row.action)
    return Entry(row.serial, row.at, row.actor, row.via, action, row.account or None, details)
