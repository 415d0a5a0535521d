"""Decides, for every kind of line, which calls a server takes and which dialogue answers each."""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Self

from prometheus_client import Counter as CounterMetric

from ivr.audio import Seconds
from ivr.call.hotline import Hotline
from ivr.call.line import Answerer, Line, Listener
from ivr.errors import IvrError
from ivr.telephony.media.tick import Tick
from ivr.telephony.settings import MAX_CALLS

ANY_NUMBER = "*"
MAX_TICK_LAG: Seconds = 0.1

_REFUSED = CounterMetric("ivr_calls_refused", "Calls that found no room", ["line", "cause"])

# Starts a call. It takes the name of the dialogue, the name of the kind of line, and the line.
StartCall = Callable[[str, str, Line], Listener]


class NotAdmitted(IvrError):
    """The server does not take this call."""


class NoDialogue(NotAdmitted):
    """No dialogue has the name or the number."""


class Unavailable(NotAdmitted):
    """The call may succeed later, or on another server."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"The hotline takes no new call now: {cause}.")
        self.cause = cause


class Switchboard:
    """One for each server, so that its limits count the calls of all lines together."""

    def __init__(
        self,
        numbers: Mapping[str, str],
        start_call: StartCall,
        trouble: Callable[[], str | None] = lambda: None,
        max_calls: int = MAX_CALLS,
        max_calls_per_peer: int = MAX_CALLS,
        unnumbered: tuple[str, ...] = (),
    ) -> None:
        """`numbers` maps dialled numbers to dialogues, and `trouble` says why none can be served.

        The dialogues in `unnumbered` can be asked for only by name.
        """
        self.tick = Tick()
        self.max_calls, self._max_calls_per_peer = max_calls, max_calls_per_peer
        self._numbers = {_plain(number): name for number, name in numbers.items()}
        self._names = list(dict.fromkeys([*unnumbered, *numbers.values()]))
        self._start_call, self._trouble = start_call, trouble
        self._calls: Counter[str] = Counter()
        self._draining = False
        self._idle = asyncio.Event()
        self._idle.set()

    @classmethod
    def of(
        cls, hotline: Hotline, max_calls: int = MAX_CALLS, max_calls_per_peer: int = MAX_CALLS
    ) -> Self:
        dialogues = {dialogue.name: dialogue for dialogue in hotline.dialogues}
        linked = {name for dialogue in hotline.dialogues for name in dialogue.linked}
        # A dialogue that a menu leads to takes every other call only if no other dialogue does.
        ranked = sorted(dialogues.items(), key=lambda pair: pair[0] in linked)
        numbers = {
            number: name
            for name, dialogue in reversed(ranked)
            for number in dialogue.numbers or (ANY_NUMBER,)
        }
        if len(dialogues) == 1:
            # With nothing to choose between, a trunk's own spelling of the number loses no call.
            numbers[ANY_NUMBER] = hotline.dialogues[0].name
        return cls(
            numbers,
            lambda name, line_name, line: hotline.answer(dialogues[name], line_name, line),
            lambda: hotline.trouble(),
            max_calls,
            max_calls_per_peer,
            tuple(dialogues),
        )

    @property
    def calls(self) -> int:
        return self._calls.total()

    def route(self, *dialled: str, dialogue: str | None = None) -> str:
        """The dialogue that was asked for by name, or else that of the first known number."""
        if dialogue is None:
            numbers = (*map(_plain, dialled), ANY_NUMBER)
            dialogue = next((self._numbers[n] for n in numbers if n in self._numbers), None)
        if dialogue not in self._names:
            raise NoDialogue(f"dialogue: expected one of {', '.join(self._names)}")
        return dialogue

    def why_unavailable(self) -> str | None:
        """Why a new call would be refused now, if it would."""
        if self._draining:
            return "shutting down"
        if self.calls >= self.max_calls:
            return "too many calls"
        if self.tick.lag > MAX_TICK_LAG:
            return "media is running late"
        return self._trouble()

    def check_room(self, line_name: str, peer: str) -> None:
        """Raises Unavailable if a call from this peer would be refused now."""
        crowded = self._calls[peer] >= self._max_calls_per_peer
        if cause := self.why_unavailable() or ("too many calls from this peer" if crowded else ""):
            _REFUSED.labels(line_name, cause).inc()
            raise Unavailable(cause)

    def admit(self, line_name: str, peer: str, dialogue: str) -> Answerer:
        """Counts a call until `release`, or raises Unavailable."""
        self.check_room(line_name, peer)
        self._calls[peer] += 1
        self._idle.clear()
        return partial(self._start_call, dialogue, line_name)

    def release(self, peer: str) -> None:
        self._calls -= Counter([peer])
        if not self._calls:
            self._idle.set()

    @contextmanager
    def admitted(self, line_name: str, peer: str, dialogue: str) -> Iterator[Answerer]:
        """`admit` and `release`, for a call that lasts as long as the block."""
        answerer = self.admit(line_name, peer, dialogue)
        try:
            yield answerer
        finally:
            self.release(peer)

    async def drain(self) -> None:
        """Refuses new calls from now on, and waits for those in progress."""
        self._draining = True
        await self._idle.wait()


def _plain(number: str) -> str:
    """Trunks differ on the plus sign and on the visual separators of RFC 3966."""
    digits = number.translate(str.maketrans("", "", "+-.() "))
    return digits if digits.isdigit() else number.lower()
