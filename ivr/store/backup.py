"""A backup is one SQLite file, whichever database it came from. It holds no key."""

import shutil
import tempfile
import time
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from sqlalchemy import Table, delete, func, insert, select, update

from ivr.store.audit import record_without_key
from ivr.store.audit_entries import Action
from ivr.store.database import Database, Postgres, Sqlite, connect
from ivr.store.errors import StoreError
from ivr.store.finder import Finder
from ivr.store.index import stored_searches
from ivr.store.keys import KeyRing, WrongKey, key_ring
from ivr.store.migrations.upgrade import stored_version, upgrade
from ivr.store.rotation import rotate
from ivr.store.schema import (
    attempts,
    audit,
    calling_numbers,
    calls,
    handoffs,
    metadata,
    profiles,
    settings,
    tokens,
    uploads,
    voiceprints,
)
from ivr.store.vault import Vault

_SQLITE_MARK = b"SQLite format 3\0"
# Going back in time must not undo a revoked token, a withdrawn consent, a counted guess or the
# use of a signature, which is noted among the uploads.
_NEVER_ROLLED_BACK = (tokens, voiceprints, attempts, calling_numbers, uploads)


def back_up(database: Database, file: Path) -> None:
    """One moment of the store, taken while it serves. The file appears only when it is whole."""
    if file.exists():
        raise StoreError(f"{file} exists. Name a new file.")
    file.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".ivr-", dir=file.parent) as folder:
        with closing(Sqlite(Path(folder, file.name))) as copy:
            _copy(database, copy)
            # What was under way must not come back: a reference could be redeemed again.
            with copy.write() as connection:
                connection.execute(delete(handoffs))
                connection.execute(delete(uploads))
                connection.execute(delete(calls).where(calls.c.outcome.is_(None)))
        with database.write() as connection:
            record_without_key(connection, Action.BACKUP)
        copy.path.replace(file)


def restore(file: Path, data: Path, *, replace: bool) -> str:
    """Puts the backup in the store's place, all or nothing, and returns the store's name."""
    ring = key_ring(data)
    if (log := Path(f"{file}-wal")).exists() and log.stat().st_size:
        raise StoreError(
            f"{file} is a store whose latest changes are in {log.name}. "
            "Run `ivr backup` on its folder, and restore that file."
        )
    with tempfile.TemporaryDirectory(prefix="ivr-") as folder:
        with file.open("rb") as opened:
            if opened.read(len(_SQLITE_MARK)) != _SQLITE_MARK:
                raise StoreError(f"{file} is not a file that `ivr backup` made.")
        # An older format is upgraded, so work on a copy.
        path = shutil.copyfile(file, Path(folder, "backup.db"))
        with closing(Sqlite(path, name=str(file))) as backup:
            _check(backup, ring)
            with closing(connect(data)) as store, store.exclusive("bulk", wait=False):
                if not replace and _holds_data(store):
                    raise StoreError(
                        f"{store.name} holds profiles or calls. To discard them for the "
                        "backup's, add --replace."
                    )
                _carry_over(store, backup, ring)
                _merge_audit_logs(store, backup)
                with backup.write() as connection:
                    record_without_key(connection, Action.RESTORE)
                _copy(backup, store)
                return store.name


def _check(backup: Sqlite, ring: KeyRing) -> None:
    if stored_version(backup) is None:
        raise StoreError(f"{backup.name} is not a file that `ivr backup` made.")
    with backup.read() as connection:
        if connection.exec_driver_sql("PRAGMA quick_check(1)").scalar() != "ok":
            raise StoreError(f"{backup.name} is damaged.")
    Vault(backup, ring, time.time)  # Fails without the key.


def _carry_over(store: Database, backup: Database, ring: KeyRing) -> None:
    """If the backup is of this store, gives it what must not go back: also a retired key."""
    try:
        now, then = (Vault(database, ring, time.time) for database in (store, backup))
    except WrongKey:  # The backup's key is at hand, so this is some other store.
        return
    with now.read() as present, then.read() as past:
        ours, theirs, searches = present.cipher, past.cipher, stored_searches(present)
    for search in searches:  # Running servers count on them.
        Finder(then).prepare(search)
    if ours.digest("check", "") != theirs.digest("check", ""):
        return
    if theirs.key.id != ours.key.id == ring.newest().id:
        sum(rotate(then))
    _copy_tables(store, backup, _NEVER_ROLLED_BACK)
    with backup.write() as connection:  # Attempts in progress end with a restore.
        connection.execute(delete(uploads).where(~uploads.c.taken))


def _merge_audit_logs(store: Database, backup: Database) -> None:
    """Adds the store's log to the backup's, whichever store it is, so a restore loses no entry.

    Of an entry that both have, the store's is kept: it knows of the accounts erased since.
    """
    with store.read() as present, backup.write() as past:
        last = past.scalar(select(func.max(audit.c.serial))) or 0
        columns = [column for column in audit.c if column.name != "serial"]
        query = select(*columns).order_by(audit.c.serial).execution_options(yield_per=2000)
        for batch in present.execute(query).mappings().partitions():
            past.execute(insert(audit), list(map(dict, batch)))
        twin = audit.alias()
        has_twin = select(twin).where(
            twin.c.at == audit.c.at, twin.c.action + "" == audit.c.action, twin.c.serial + 0 > last
        )
        past.execute(delete(audit).where(audit.c.serial <= last, has_twin.exists()))
        if present.scalar(select(audit.c.serial).limit(1)):  # Or else the store is new.
            days = present.scalar(select(settings.c.audit_days))
            past.execute(
                update(settings).where(settings.c.audit_days < days).values(audit_days=days)
            )


def _holds_data(store: Database) -> bool:
    upgrade(store)
    with store.read() as connection:
        return any(
            connection.scalar(select(table.c.serial).limit(1)) for table in (profiles, calls)
        )


def _copy(source: Database, target: Database) -> None:
    if isinstance(source, Sqlite) and isinstance(target, Sqlite):
        target.overwrite_with(source)
    else:
        upgrade(target)
        _copy_tables(source, target, metadata.tables.values())


def _copy_tables(source: Database, target: Database, tables: Iterable[Table]) -> None:
    with source.read() as reading, target.write() as writing:
        if isinstance(target, Postgres):
            writing.exec_driver_sql(f"LOCK TABLE {', '.join(metadata.tables)} IN EXCLUSIVE MODE")
        for table in tables:
            writing.execute(delete(table))
            rows = reading.execute(select(table).execution_options(yield_per=2000))
            for batch in rows.mappings().partitions():
                writing.execute(insert(table), list(map(dict, batch)))
            if isinstance(target, Postgres) and "serial" in table.c:
                counter = func.pg_get_serial_sequence(table.name, "serial")
                writing.execute(select(func.setval(counter, func.max(table.c.serial))))
