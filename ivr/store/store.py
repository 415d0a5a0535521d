"""The store as the rest of the program sees it. Every method blocks, and is thread-safe."""

import logging
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from ivr.store.accounts import Account
from ivr.store.attempts import Attempts
from ivr.store.audit import Audit
from ivr.store.calls import ORPHAN_SECONDS, Calls
from ivr.store.database import Database, Sqlite, connect
from ivr.store.errors import StoreError
from ivr.store.finder import Finder
from ivr.store.keys import KeyRing, key_ring, new_key
from ivr.store.levels import Levels
from ivr.store.locks import Locks
from ivr.store.outbox import Outbox
from ivr.store.profiles import Profiles
from ivr.store.references import References
from ivr.store.retention import Retention
from ivr.store.statistics import Statistics
from ivr.store.tickets import Tickets
from ivr.store.tokens import Tokens
from ivr.store.uploads import Uploads
from ivr.store.vault import Clock, Vault
from ivr.store.voiceprints import Voiceprints

log = logging.getLogger(__name__)


class Store:
    def __init__(self, database: Database, ring: KeyRing, clock: Clock = time.time) -> None:
        try:
            self.vault = vault = Vault(database, ring, clock)
        except BaseException:
            database.close()
            raise
        self.name = database.name
        self.profiles = Profiles(vault)
        self.finder = Finder(vault)
        self.attempts = Attempts(vault)
        self.locks = Locks(vault)
        self.calls = Calls(vault)
        self.statistics = Statistics(vault)
        self.levels = Levels(vault)
        self.audit = Audit(vault)
        self.references = References(vault)
        self.outbox = Outbox(vault)
        self.tickets = Tickets(vault)
        self.tokens = Tokens(vault)
        self.uploads = Uploads(vault)
        self.voiceprints = Voiceprints(vault)
        self.retention = Retention(vault)

    @classmethod
    def open(cls, data: Path, *, create: bool = True, clock: Clock = time.time) -> Self:
        """Makes the store and its key on first use."""
        ring = key_ring(data)
        return cls(connect(data, create), ring, clock)

    @classmethod
    @contextmanager
    def temporary(cls, *, clock: Clock = time.time) -> Iterator[Self]:
        """An empty store with a key of its own, whatever the environment names."""
        ring = KeyRing("the temporary store", new_key())
        with (
            tempfile.TemporaryDirectory(prefix="ivr-") as folder,
            cls(Sqlite(Path(folder, "store.db")), ring, clock) as store,
        ):
            yield store

    def erase(self, account: Account) -> bool:
        return self.retention.erase(account)

    def check(self) -> None:
        """Raises StoreError unless the database takes a call's record, and its key is at hand."""
        self.calls.probe()

    def housekeep(self) -> None:
        """One short round. Any number of servers may do it at once."""
        self.calls.vouch()
        self.calls.close_lost()
        self.levels.close_full_batches()
        self.retention.purge(max_batches=40)
        self.retention.purge_audit(max_batches=40)
        self.attempts.forget_strangers()

    @contextmanager
    def housekeeping(self) -> Iterator[None]:
        """Keeps house in a thread. Without it, other servers take this one's calls for lost."""
        stop = threading.Event()

        def run() -> None:
            while True:
                try:
                    self.housekeep()
                except StoreError as error:
                    log.warning("Housekeeping failed, and will be tried again: %s", error)
                if stop.wait(ORPHAN_SECONDS / 4):
                    return

        thread = threading.Thread(target=run, name="housekeeping", daemon=True)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()

    def close(self) -> None:
        self.vault.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
