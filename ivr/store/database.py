"""Transactions and locks on SQLite and PostgreSQL. What differs between the two is here."""

import os
import sqlite3
import time
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from sqlalchemy import (
    ARRAY,
    URL,
    Connection,
    Engine,
    Table,
    create_engine,
    event,
    func,
    literal,
    make_url,
    select,
)
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, DBAPIError, OperationalError, SQLAlchemyError

from ivr.store.errors import StoreError

WAIT_SECONDS = 10
_IDLE_SECONDS = 8
_POLL_SECONDS = 0.002


class Busy(StoreError):
    def __init__(self) -> None:
        super().__init__("An import, restore or key rotation is running. Try again when it ends.")


class Database(ABC):
    name: str

    @abstractmethod
    def read(self) -> AbstractContextManager[Connection]:
        """A transaction that sees one moment, and holds up no writer."""

    @abstractmethod
    def write(self) -> AbstractContextManager[Connection]:
        """A transaction that is on the disk when it ends. Select `with_for_update` to modify."""

    @abstractmethod
    def exclusive(self, job: str, *, wait: bool) -> AbstractContextManager[None]:
        """A lock across all servers, freed if its holder dies. Raises Busy unless it waits."""

    @abstractmethod
    def insert(self, table: Table) -> sqlite.Insert | postgresql.Insert:
        """An INSERT that takes ON CONFLICT."""

    @abstractmethod
    def add_missing(self, connection: Connection, table: Table, rows: list[dict[str, Any]]) -> None:
        """Inserts many rows by the quickest way, except those whose key is taken."""

    @abstractmethod
    def give_way(self) -> None:
        """Lets calls write between the transactions of a long job."""

    @abstractmethod
    def scrub(self) -> None:
        """Drops the copies of deleted rows that the database lets us drop."""

    @abstractmethod
    def close(self) -> None: ...

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (SQLAlchemyError, sqlite3.Error) as error:
            # The lines after the first may quote a row.
            cause = str(error.orig if isinstance(error, DBAPIError) else error).partition("\n")[0]
            raise StoreError(f"{self.name}: {cause}") from None


class Sqlite(Database):
    def __init__(self, path: Path, name: str | None = None) -> None:
        self.path, self.name = path, name or str(path)
        self._readers = self._engine(busy_seconds=WAIT_SECONDS, pool_size=4, max_overflow=-1)
        # There is one writer at a time, so this process's threads queue for one connection.
        self._writer = self._engine(busy_seconds=0, pool_size=1, max_overflow=0)
        with self.exclusive("start", wait=True), self._explained():
            if not path.exists():
                path.touch(mode=0o600)
            with self._readers.connect() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")

    def _engine(self, busy_seconds: int, **pool: int) -> Engine:
        engine = create_engine(
            URL.create("sqlite", database=str(self.path.absolute())),
            connect_args={"isolation_level": None, "timeout": WAIT_SECONDS},
            pool_timeout=WAIT_SECONDS,
            hide_parameters=True,
            **pool,
        )

        @event.listens_for(engine, "connect")
        def configure(connection: sqlite3.Connection, _: Any) -> None:
            connection.executescript(
                "PRAGMA synchronous = FULL; PRAGMA secure_delete = ON;"
                f"PRAGMA journal_size_limit = {2**24}; PRAGMA busy_timeout = {busy_seconds * 1000}"
            )

        return engine

    @contextmanager
    def read(self) -> Iterator[Connection]:
        with self._explained(), self._readers.begin() as connection:
            connection.exec_driver_sql("BEGIN")
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        deadline = time.monotonic() + WAIT_SECONDS
        with self._explained(), self._writer.begin() as connection:
            # SQLite's own wait backs off to 100 ms, and so misses the gaps that a long job leaves.
            while True:
                try:
                    connection.exec_driver_sql("BEGIN IMMEDIATE")
                    break
                except OperationalError as error:
                    if "locked" not in str(error.orig) or time.monotonic() > deadline:
                        raise
                time.sleep(_POLL_SECONDS)
            yield connection

    @contextmanager
    def exclusive(self, job: str, *, wait: bool) -> Iterator[None]:
        lock = FileLock(f"{self.path}.{job}.lock", mode=0o600)
        try:
            lock.acquire(blocking=wait)
        except Timeout:
            raise Busy from None
        try:
            yield
        finally:
            lock.release()

    def overwrite_with(self, source: "Sqlite") -> None:
        """Page by page, in one transaction on each side."""
        with (
            self._explained(),
            closing(sqlite3.connect(source.path)) as reading,
            closing(sqlite3.connect(self.path)) as writing,
        ):
            reading.backup(writing, sleep=_POLL_SECONDS)

    def insert(self, table: Table) -> sqlite.Insert:
        return sqlite.insert(table)

    def add_missing(self, connection: Connection, table: Table, rows: list[dict[str, Any]]) -> None:
        connection.execute(self.insert(table).on_conflict_do_nothing(), rows)

    def give_way(self) -> None:
        time.sleep(2 * _POLL_SECONDS)

    def scrub(self) -> None:
        # On the writer's connection this never waits: if others are busy, it does what it can.
        with self._explained(), self._writer.connect() as connection:
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self._readers.dispose()
        self._writer.dispose()


class Postgres(Database):
    def __init__(self, url: URL) -> None:
        self.name = url.set(query={}).render_as_string(hide_password=True)
        # A server that has gone silent must fail a call, not hang it.
        limits = {
            "connect_timeout": str(WAIT_SECONDS),
            "tcp_user_timeout": str(WAIT_SECONDS * 1000),
            "keepalives_idle": str(WAIT_SECONDS),
        }
        try:
            self._engine = create_engine(
                url.set(drivername="postgresql+psycopg", query={**limits, **url.query}),
                # A pooler in transaction mode gives each transaction another session.
                connect_args={"prepare_threshold": None},
                pool_pre_ping=True,
                pool_size=8,
                max_overflow=8,
                pool_timeout=WAIT_SECONDS,
                hide_parameters=True,
                isolation_level="READ COMMITTED",
            )
        except ImportError:
            raise StoreError("PostgreSQL needs the extra: pip install '.[postgres]'") from None
        self._snapshots = self._engine.execution_options(isolation_level="REPEATABLE READ")

    @contextmanager
    def read(self) -> Iterator[Connection]:
        with self._explained(), self._snapshots.begin() as connection:
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        with self._explained(), self._engine.begin() as connection:
            # Every call updates the same hourly totals, so a server that froze or lost its power
            # in a transaction would hold up all others. Its session is ended before they give up.
            connection.exec_driver_sql(
                f"SELECT set_config('lock_timeout', '{WAIT_SECONDS}s', true), "
                f"set_config('idle_in_transaction_session_timeout', '{_IDLE_SECONDS}s', true)"
            )
            yield connection

    @contextmanager
    def exclusive(self, job: str, *, wait: bool) -> Iterator[None]:
        key = zlib.crc32(f"ivr {job}".encode())
        with self._explained(), self._engine.begin() as connection:
            connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
            if wait:
                connection.execute(select(func.pg_advisory_xact_lock(key)))
            elif not connection.scalar(select(func.pg_try_advisory_xact_lock(key))):
                raise Busy
            yield

    def insert(self, table: Table) -> postgresql.Insert:
        return postgresql.insert(table)

    def add_missing(self, connection: Connection, table: Table, rows: list[dict[str, Any]]) -> None:
        names = list(rows[0])
        arrays = (literal([row[n] for row in rows], ARRAY(table.c[n].type)) for n in names)
        unnested = select(*map(func.unnest, arrays))
        connection.execute(self.insert(table).from_select(names, unnested).on_conflict_do_nothing())

    def give_way(self) -> None:
        """Writers lock rows, so none is in a call's way."""

    def scrub(self) -> None:
        """Autovacuum does that."""

    def close(self) -> None:
        self._engine.dispose()


def connect(data: Path, create: bool = True) -> Database:
    """PostgreSQL if IVR_DATABASE_URL is set, or else SQLite in the data folder."""
    address = os.environ.get("IVR_DATABASE_URL")
    if not address:
        if not create and not (data / "store.db").exists():
            raise StoreError(f"There is no store in {data}. Name its folder with --data.")
        data.mkdir(mode=0o700, parents=True, exist_ok=True)
        return Sqlite(data / "store.db")
    expected = "IVR_DATABASE_URL must look like postgresql://user:password@host/database."
    try:
        url = make_url(address)
    except (ArgumentError, ValueError):
        raise StoreError(expected) from None
    if url.get_backend_name() not in ("postgresql", "postgres"):
        raise StoreError(expected)
    return Postgres(url)
