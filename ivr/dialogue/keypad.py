"""Collects key presses into one answer."""

from ivr.answers.kind import Kind
from ivr.answers.menu_choice import MenuChoice
from ivr.dialogue.events import Keyed

AGENT_KEY = "0"
MAX_KEYS = 64


def asks_for_agent(kind: Kind, keys: str) -> bool:
    """A lone 0 does, unless a menu gives it a meaning of its own."""
    return keys == AGENT_KEY and not (isinstance(kind, MenuChoice) and kind.valid_keys(keys))


class Keypad:
    """One for each Listen. Whoever has the clock calls `pause` when no further key comes."""

    def __init__(self, kind: Kind) -> None:
        self._full_length = max(kind.key_lengths() or (MAX_KEYS,))
        self._keys = ""
        self._at_once = kind.keys + AGENT_KEY if isinstance(kind, MenuChoice) else ""

    def press(self, key: str) -> Keyed | None:
        """The answer, if this key ends it."""
        if key in self._at_once:
            self._keys = key
            return Keyed(key)
        if key == "#":
            # People add # to an answer that has ended at its full length: it is not the next one.
            return Keyed(self._keys) if self._keys else None
        if key == "*":
            self._keys = ""
        elif key.isdecimal():
            self._keys += key
        # A lone 0 waits for its pause, since it means "agent" only if nothing follows.
        full = len(self._keys) >= self._full_length and self._keys != AGENT_KEY
        return Keyed(self._keys) if full else None

    def pause(self) -> Keyed:
        return Keyed(self._keys)

    @property
    def started(self) -> bool:
        """Whether part of an answer is in. A stray # should not stop the prompt."""
        return bool(self._keys)
