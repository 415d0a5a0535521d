"""The hotline as requests reach it, without holding up its calls."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import replace
from functools import partial
from typing import Annotated, ParamSpec, TypeVar

from fastapi import Depends, HTTPException
from starlette.requests import HTTPConnection

from ivr.call.attempt import Backing
from ivr.call.hotline import Hotline
from ivr.dialogue.definition import Dialogue
from ivr.errors import IvrError
from ivr.store.queries import ByAccount

P = ParamSpec("P")
T = TypeVar("T")

_STORE_THREADS = 2
_LOOKUP_THREADS = 32  # They only wait, for as long as the integrator's system may take.
_REST_PER_CPU_SECOND = 8
_TURN_SECONDS = 0.002


class _RestingThreads(ThreadPoolExecutor):
    """A busy thread takes the GIL from the media tick, so during calls these rest after work."""

    def __init__(self, hotline: Hotline) -> None:
        super().__init__(_STORE_THREADS, "http-store")
        self._hotline = hotline

    def submit(self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        return super().submit(self._work_and_rest, partial(fn, *args, **kwargs))

    def _work_and_rest(self, job: Callable[[], T]) -> T:
        began = time.thread_time()
        try:
            return job()
        finally:
            if self._hotline.calls:
                time.sleep(_REST_PER_CPU_SECOND * (time.thread_time() - began))


class Backend:
    def __init__(self, hotline: Hotline) -> None:
        self.hotline = hotline
        self.store = hotline.store
        self._dialogues = {dialogue.name: dialogue for dialogue in hotline.dialogues}
        self._threads = _RestingThreads(hotline)
        self._lookups = ThreadPoolExecutor(_LOOKUP_THREADS, "http-lookup")
        self._decoding = asyncio.Semaphore(max(1, hotline.speech.size - 1))
        self._next_turn = 0.0

    async def take_turn(self) -> None:
        """During calls, spaces out requests and the pieces of their bodies, which use the loop."""
        if self.hotline.calls:
            now = time.monotonic()
            turn = max(self._next_turn, now)
            self._next_turn = turn + _TURN_SECONDS
            await asyncio.sleep(turn - now)

    async def run(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Runs store work in a thread. Every request comes here, if only for its token."""
        job = partial(function, *args, **kwargs)
        context = copy_context()  # It names the request's token for the audit log.
        return await asyncio.get_running_loop().run_in_executor(self._threads, context.run, job)

    async def look_up(self, dialogue: Dialogue, account: str) -> bool:
        """Whether the dialogue's look-up has this account. It counts nothing."""
        if not self.hotline.ready:
            raise IvrError("the hotline is not ready")
        find = self.hotline.backing(dialogue).accounts.find
        found = await asyncio.wrap_future(self._lookups.submit(find, ByAccount(account)))
        return not found.decoy

    def backing(self, dialogue: Dialogue) -> Backing:
        """For an attempt by upload, which keeps off the threads of the calls."""
        look_ups = self._lookups if dialogue.lookup else self._threads
        shared = self.hotline.backing(dialogue)
        return replace(shared, threads=self._threads, look_up_threads=look_ups)

    async def decode(self, job: Callable[..., T], *arguments: object) -> T:
        """Runs a job on an upload. A long one takes a second, so one worker is left to calls."""
        async with self._decoding:
            return await self.hotline.speech.run(job, *arguments)

    def dialogue(self, name: str | None) -> Dialogue:
        """The name may be left out where there is only one."""
        if name is None and len(self._dialogues) == 1:
            return self.hotline.dialogues[0]
        if name not in self._dialogues:
            raise HTTPException(422, f"dialogue: expected one of {', '.join(self._dialogues)}")
        return self._dialogues[name]

    def check_room(self) -> None:
        """Speech work is refused whenever a new call would be."""
        if trouble := self.hotline.trouble():
            raise HTTPException(503, f"The hotline takes no new work now: {trouble}.")

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)
        self._lookups.shutdown(cancel_futures=True)


async def _backend(connection: HTTPConnection) -> Backend:
    backend: Backend = connection.app.state.backend
    return backend


TheBackend = Annotated[Backend, Depends(_backend)]
