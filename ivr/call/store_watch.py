"""Whether the store can record calls, and the outcomes that wait until it can."""

import asyncio
import logging
from collections import deque
from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from functools import partial
from typing import TypeVar

from ivr.audio import Seconds
from ivr.store.calls import NoRecord
from ivr.store.errors import StoreError
from ivr.store.store import Store

log = logging.getLogger(__name__)

T = TypeVar("T")

CHECK_INTERVAL: Seconds = 1.0
CHECK_LIMIT: Seconds = 8.0
_MOST_OVERDUE = 100_000


async def in_thread(threads: Executor, work: Callable[[], T], limit: Seconds) -> T:
    """A database that has stopped answering must not leave a caller in silence for good."""
    try:
        async with asyncio.timeout(limit):
            loop = asyncio.get_running_loop()
            return await loop.run_in_executor(threads, partial(copy_context().run, work))
    except TimeoutError:
        raise StoreError(f"The store gave no answer in {limit:g} s.") from None


class StoreWatch:
    """Tries a write every second, on a thread that calls cannot hold up."""

    def __init__(self, store: Store) -> None:
        self.is_up = True
        self._store = store
        self._overdue: deque[Callable[[], object]] = deque()
        self._thread = ThreadPoolExecutor(1, "store-watch")
        self._task: asyncio.Task[None] | None = None

    @property
    def started(self) -> bool:
        return self._task is not None

    def start(self) -> None:
        self._task = asyncio.create_task(self._watch())

    def retry(self, write: Callable[[], object]) -> None:
        """Repeats this write until it succeeds. No new call is taken meanwhile, so few can wait."""
        if len(self._overdue) < _MOST_OVERDUE:
            self._overdue.append(write)

    async def close(self) -> None:
        if self._task:
            self._task.cancel()
        if self._overdue:
            with suppress(StoreError):
                await in_thread(self._thread, self._write_overdue, CHECK_LIMIT)
        self._thread.shutdown(wait=False, cancel_futures=True)

    async def _watch(self) -> None:
        while True:
            await asyncio.sleep(CHECK_INTERVAL)
            try:
                await in_thread(self._thread, self._check, CHECK_LIMIT)
            except StoreError:
                if self.is_up:
                    log.exception("refusing calls until the store takes writes again")
                self.is_up = False
            else:
                if not self.is_up:
                    log.info("the store is back")
                self.is_up = True

    def _check(self) -> None:
        self._write_overdue()
        self._store.check()

    def _write_overdue(self) -> None:
        while self._overdue:
            try:
                self._overdue[0]()
            except NoRecord:
                log.info("a call was erased before its outcome could be recorded")
            except StoreError:
                raise
            except Exception:
                log.exception("an outcome cannot be recorded")
            self._overdue.popleft()
