"""Everything that calls share. It answers for any kind of line, and knows when it should not."""

import asyncio
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from typing import Self

from ivr.answers.kind import Kind
from ivr.audio import Seconds
from ivr.call import jobs
from ivr.call.attempt import Attempt, AttemptState, Backing
from ivr.call.call import Call, Services
from ivr.call.code_sender import CodeSender
from ivr.call.line import Answerer, Line
from ivr.call.prompts import Prompts
from ivr.call.store_watch import StoreWatch
from ivr.call.throttle import Throttle
from ivr.call.timeline import Moment
from ivr.call.workers import SpeechPool
from ivr.dialogue import wording
from ivr.dialogue.accounts import Accounts
from ivr.dialogue.definition import Dialogue
from ivr.errors import IvrError
from ivr.speaker.model import voice_model
from ivr.store.records import new_call_id
from ivr.store.store import Store

LONGEST_BACKLOG: Seconds = 1.0  # A shorter one is a few callers who spoke at once.

_STORE_THREADS = 4
_LOOK_UP_THREADS = 64  # Each look-up by HTTP holds a thread for its whole time-out.


class Hotline:
    """Use it as an async context manager, or call `start` and `close`. The store stays yours."""

    def __init__(
        self, dialogues: Iterable[Dialogue], store: Store, speech: SpeechPool | None = None
    ) -> None:
        self.dialogues = list(dialogues)
        self.store = store
        self.speech = speech or SpeechPool()
        self.calls: dict[str, Call] = {}
        self.watchers: list[Callable[[Call, Moment], None]] = []
        self.codes = CodeSender(store)
        self._owns_speech = False
        self._throttle = Throttle(self.speech.size)
        self._prompts: dict[str, Prompts] = {}
        self.accounts: dict[str, Accounts] = {}
        self._threads = ThreadPoolExecutor(_STORE_THREADS, "store")
        self._look_up_threads = ThreadPoolExecutor(_LOOK_UP_THREADS, "look-up")
        self._resources = ExitStack()
        self.store_watch = StoreWatch(store)
        self._draining = False

    async def __aenter__(self) -> Self:
        await self.start()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def start(self) -> None:
        """Raises an IvrError that says why, if calls cannot be served.

        A pool that is running already is shared: this hotline will not stop it.
        """
        try:
            kinds = await asyncio.to_thread(self._open)
            self._owns_speech = not self.speech.running
            async with asyncio.TaskGroup() as group:
                group.create_task(asyncio.to_thread(self._render_prompts))
                if self._owns_speech:
                    group.create_task(self.speech.start(jobs.warm_up, kinds))
        except BaseException as error:
            await self.close()
            raise (error.exceptions[0] if isinstance(error, ExceptionGroup) else error) from None
        self.store_watch.start()

    def answerer(self, dialogue: Dialogue, line: str = "sip") -> Answerer:
        """`line` names the kind of line in the call's record."""
        return partial(self.answer, dialogue, line)

    def answer(self, dialogue: Dialogue, line_name: str, line: Line) -> Call:
        call_id = new_call_id()
        state = AttemptState.new(call_id, line_name, line.caller, self.store.vault.clock())
        if dialogue.external_id and not state.external_id:
            state.external_id = line.caller.headers.get(dialogue.external_id.lower(), "")
        watch = partial(self._tell, call_id)
        self.calls[call_id] = call = Call(line, self._services(watch, dialogue, state))
        call.done.add_done_callback(lambda _: self.calls.pop(call_id))
        return call

    def backing(self, dialogue: Dialogue) -> Backing:
        look_ups = self._look_up_threads if dialogue.lookup else self._threads
        accounts, watch = self.accounts[dialogue.name], self.store_watch
        return Backing(
            dialogue, self.store, accounts, self.speech, watch, self._threads, look_ups, self.codes
        )

    @property
    def ready(self) -> bool:
        """Whether calls can be served at all, however busy we are."""
        return self._fault() is None

    def trouble(self) -> str | None:
        """Why a new call should go elsewhere, if it should."""
        behind = self.speech.backlog > LONGEST_BACKLOG
        has_room = self._throttle.has_room(len(self.calls), behind, time.monotonic())
        return self._fault() or (None if has_room else "speech backlog")

    async def drain(self) -> None:
        """Takes no new call, and returns when the last one is over."""
        self._draining = True
        while self.calls:
            await asyncio.wait([call.done for call in self.calls.values()])

    async def close(self) -> None:
        for call in self.calls.values():
            call.abort()
        if self._owns_speech:
            await self.speech.close()
        await self.drain()
        await self.codes.close()
        await self.store_watch.close()
        await asyncio.to_thread(self._resources.close)
        for threads in (self._threads, self._look_up_threads):
            threads.shutdown(wait=False, cancel_futures=True)

    def _services(
        self, watch: Callable[[Moment], None], dialogue: Dialogue, state: AttemptState
    ) -> Services:
        def switch(name: str, state: AttemptState) -> Services:
            return self._services(watch, next(d for d in self.dialogues if d.name == name), state)

        attempt, prompts = Attempt(self.backing(dialogue), state), self._prompts[dialogue.name]
        return Services(dialogue, prompts, self.speech, attempt, watch, switch)

    def _fault(self) -> str | None:
        if self._draining:
            return "shutting down"
        if not self.store_watch.started:
            return "starting"
        if not self.speech.pids:
            return "no speech worker"
        return None if self.store_watch.is_up else "store unreachable"

    def _open(self) -> list[Kind]:
        self._resources.enter_context(self.store.housekeeping())
        self.codes.open(self.dialogues)
        kinds: list[Kind] = []
        for dialogue in self.dialogues:
            for name in set(dialogue.linked) - {other.name for other in self.dialogues}:
                raise IvrError(f"a menu of {dialogue.name} leads to '{name}': serve that one too")
            self.accounts[dialogue.name] = accounts = Accounts(dialogue, self.store)
            self._resources.callback(accounts.close)
            if dialogue.speaker:
                voice_model()  # A bad file stops the start, not a call.
            kinds += [step.kind for step in wording.all_steps(dialogue) if step.takes_speech]
        for kind in kinds:
            jobs.has_format(kind)  # Builds a grammar, which is too slow for the media loop.
        return list(dict.fromkeys(kinds))

    def _render_prompts(self) -> None:
        self._prompts = {dialogue.name: Prompts(dialogue) for dialogue in self.dialogues}

    def _tell(self, call_id: str, moment: Moment) -> None:
        for watch in self.watchers:
            watch(self.calls[call_id], moment)
