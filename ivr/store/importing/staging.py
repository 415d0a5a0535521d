"""Changes any number of profiles at one moment, with no transaction that holds up a call.

New values go to the column `pending` in short transactions. One more publishes them, and from
then on `profiles.CURRENT` reads them. Settling moves them to `sealed`, or drops them if they were
never published; after a crash, the next import does that.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from sqlalchemy import bindparam, delete, func, select, update

from ivr.store.accounts import Account
from ivr.store.audit import record
from ivr.store.audit_entries import Action
from ivr.store.importing.spool import Spool
from ivr.store.index import entries_for, stored_searches
from ivr.store.profiles import CURRENT, Values
from ivr.store.schema import profile_index, profiles, settings
from ivr.store.vault import Vault

BATCH = 2000

_ACCOUNTS = profiles.c.account.in_(bindparam("accounts", expanding=True))
_STORED = select(profiles.c.account, profiles.c.sealed).where(_ACCOUNTS).with_for_update()
_COUNT = select(func.count()).where(_ACCOUNTS, CURRENT.is_not(None))
_STAGE = update(profiles).where(profiles.c.account == bindparam("owner"))


@contextmanager
def staging(vault: Vault) -> Iterator[dict[str, int]]:
    """Publishes what is staged inside it, unless an exception ends it.

    It yields the details of the import's entry in the audit log, to be filled in.
    """
    details: dict[str, int] = {}
    with vault.database.exclusive("bulk", wait=False):
        settle(vault)
        _set_state(vault, "staging")
        try:
            yield details
            with vault.write() as transaction:
                transaction.execute(update(settings).values(import_state="published"))
                record(transaction, Action.IMPORT, None, **details)
        finally:
            settle(vault)


def stage(vault: Vault, changes: Mapping[Account, Values], entries: Spool) -> int:
    """Lays the values over the stored ones; an empty one removes. Returns how many existed.

    The profiles' index entries go to the spool, to be written in order by `add_entries`.
    """
    with vault.write() as transaction:
        cipher = transaction.cipher
        rows = transaction.execute(_STORED, {"accounts": list(changes)})
        stored = {row.account: row.sealed for row in rows}
        searches = stored_searches(transaction)
        new, changed, merged = [], [], {}
        for account, values in changes.items():
            if account in stored:
                values = cipher.open_fields(stored[account], "profile", account) | values
            kept = merged[account] = {name: value for name, value in values.items() if value}
            pending = cipher.seal_fields(kept, "profile", account)
            if account in stored:
                changed.append({"owner": account, "pending": pending})
            else:
                new.append({"account": account, "pending": pending})
        if new:
            # If the API has made the account this very moment, that counts as the later write.
            vault.database.add_missing(transaction.connection, profiles, new)
        if changed:
            transaction.execute(_STAGE, changed)
    entries.add(
        (entry, account)
        for account, values in merged.items()
        for entry in entries_for(cipher, account, values, searches)
    )
    return len(changed)


def add_entries(vault: Vault, entries: list[tuple[int, Account]]) -> None:
    """An index entry that no profile bears out is harmless, so these need no publishing."""
    with vault.write() as transaction:
        rows = [{"entry": entry, "account": account} for entry, account in entries]
        vault.database.add_missing(transaction.connection, profile_index, rows)
    vault.database.give_way()


def count_stored(vault: Vault, accounts: list[Account]) -> int:
    with vault.read() as transaction:
        return int(transaction.execute(_COUNT, {"accounts": accounts}).scalar_one())


def settle(vault: Vault) -> None:
    """Leaves nothing pending. The caller holds the lock "bulk"."""
    with vault.read() as transaction:
        state = transaction.execute(select(settings.c.import_state)).scalar_one()
    if state == "idle":
        return
    after = 0
    while serials := _next_pending(vault, after):
        batch = (
            profiles.c.serial.between(serials[0], serials[-1]),
            profiles.c.pending.is_not(None),
        )
        with vault.write() as transaction:
            move = update(profiles).where(*batch).values(pending=None)
            if state == "published":
                move = move.values(sealed=profiles.c.pending)
            else:
                transaction.execute(delete(profiles).where(*batch, profiles.c.sealed.is_(None)))
            transaction.execute(move)
        vault.database.give_way()
        after = serials[-1]
    _set_state(vault, "idle")


def _next_pending(vault: Vault, after: int) -> list[int]:
    pending = select(profiles.c.serial).where(
        profiles.c.serial > after, profiles.c.pending.is_not(None)
    )
    with vault.read() as transaction:
        return list(transaction.execute(pending.order_by(profiles.c.serial).limit(BATCH)).scalars())


def _set_state(vault: Vault, state: str) -> None:
    with vault.write() as transaction:
        transaction.execute(update(settings).values(import_state=state))
