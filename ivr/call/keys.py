"""The keys that a caller presses, which may run ahead of the questions."""

from collections import deque

from ivr.answers.kind import Kind
from ivr.call.clock import FrameClock, Frames, frames
from ivr.dialogue.events import Keyed, Silence
from ivr.dialogue.keypad import MAX_KEYS, Keypad
from ivr.dialogue.parts import Timeouts


class KeyBuffer:
    """Keys that one answer does not need stay here for the next."""

    def __init__(self, clock: FrameClock) -> None:
        self._clock = clock
        self._waiting: deque[str] = deque()
        self._keypad: Keypad | None = None
        self._keyed: Keyed | None = None
        self._keying = False
        self.last_press: Frames = 0

    def press(self, key: str) -> None:
        if len(self._waiting) < MAX_KEYS:
            self._waiting.append(key)

    def clear(self) -> None:
        self._waiting.clear()

    def expect(self, kind: Kind | None) -> None:
        """Starts a new answer. With None, keys wait for a later question."""
        self._keypad, self._keyed, self._keying = Keypad(kind) if kind else None, None, False

    def in_use(self) -> bool:
        """Whether the caller is keying an answer. A stray # is not that."""
        keypad = self._keypad
        if keypad is None:
            return any(key != "#" for key in self._waiting)
        while self._waiting and self._keyed is None:
            key = self._waiting.popleft()
            self._keyed = keypad.press(key)
            if keypad.started or key == "*":
                self._keying, self.last_press = True, self._clock.now
        return self._keying

    async def answer(self, timeouts: Timeouts) -> Keyed | Silence:
        """Waits for the rest of the answer that is being keyed."""
        keypad = self._keypad
        assert keypad

        def over() -> bool:
            self.in_use()
            pause = timeouts.key if keypad.started else timeouts.start
            return self._keyed is not None or self._clock.now >= self.last_press + frames(pause)

        await self._clock.until(over)
        return self._keyed or (keypad.pause() if keypad.started else Silence())
