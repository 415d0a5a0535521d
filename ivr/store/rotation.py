"""Moves the store to a new key while it serves."""

from collections.abc import Iterator

from sqlalchemy import Column, bindparam, select, update

from ivr.store.audit import record
from ivr.store.audit_entries import Action
from ivr.store.database import Sqlite
from ivr.store.errors import StoreError
from ivr.store.importing.staging import settle
from ivr.store.keys import KeyFile
from ivr.store.schema import calls, profiles, settings, uploads, voiceprints
from ivr.store.vault import Vault

_BATCH = 500
# Each purpose that values are sealed for, with the column that names a value's owner.
_OWNERS = {
    "profile": profiles.c.account,
    "call": calls.c.id,
    "upload": uploads.c.id_hash,
    "voiceprint": voiceprints.c.account,
}


def rotate(vault: Vault) -> Iterator[int]:
    """Encrypts everything again with the newest key, and yields the count of each batch.

    If it is cut short, every value still opens, and running it again finishes the job.
    """
    with vault.database.exclusive("bulk", wait=False):
        settle(vault)
        changed = _switch_key(vault)
        for purpose, owner in _OWNERS.items():
            for count in _reseal(vault, purpose, owner):
                changed = changed or count > 0
                yield count
        vault.database.scrub()
    if not changed:
        raise StoreError(
            f"The store has the first key of {vault.ring.source} already. Put a key from "
            "`ivr keys new` before it, on every server, and rotate again."
        )


def _switch_key(vault: Vault) -> bool:
    ring = vault.ring
    with vault.read() as transaction:
        cipher = transaction.cipher
    # With PostgreSQL, a key made here would be missing on the other machines.
    one_machine = isinstance(vault.database, Sqlite)
    if ring.newest().id == cipher.key.id and isinstance(ring, KeyFile) and one_machine:
        ring.add()
    key = ring.newest()
    with vault.write() as transaction:
        transaction.execute(update(settings).values(secret=cipher.with_key(key).sealed_secret))
        record(transaction, Action.KEY_ROTATE, key=key.id.hex(), changed=key.id != cipher.key.id)
    return key.id != cipher.key.id


def _reseal(vault: Vault, purpose: str, owner: Column[str]) -> Iterator[int]:
    table = owner.table
    save = update(table).where(owner == bindparam("owner"))
    after = ""
    while True:
        with vault.write() as transaction:
            cipher = transaction.cipher
            batch = select(owner, table.c.sealed).where(owner > after).order_by(owner)
            rows = transaction.execute(batch.limit(_BATCH).with_for_update()).all()
            if not rows:
                return
            fresh = [
                {
                    "owner": name,
                    "sealed": cipher.seal(cipher.open(old, purpose, name), purpose, name),
                }
                for name, old in rows
                if old and not old.startswith(cipher.key.id)
            ]
            if fresh:
                transaction.execute(save, fresh)
        after = rows[-1][0]
        vault.database.give_way()
        yield len(fresh)
