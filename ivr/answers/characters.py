"""A few characters of a memorable word or a PIN: "the second and the fifth"."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from ivr.answers.code import Code
from ivr.answers.digits import SEPARATORS, Digits
from ivr.answers.kind import InvalidFormat, Kind
from ivr.answers.name import Name
from ivr.answers.numbers import joined, ordinal
from ivr.answers.phrase import Phrase
from ivr.answers.text import unaccented

MAX_CHARACTERS = 4
LAST_POSITION = 12

# Without a length to go by, a later position would be asked of real accounts and of no decoy.
_LAST_OPEN_POSITION = 7
_SIGNS: dict[type[Kind], str] = {Digits: "9", Name: "A", Code: "X", Phrase: "X"}


@dataclass(frozen=True, kw_only=True)
class Characters(Code):
    """The answer to such a question. It is a short code, and no kind that a dialogue names."""

    spelled = False  # The hints are its own.
    last_position: int = LAST_POSITION

    @classmethod
    def of(cls, whole: Kind, count: int) -> "Characters":
        """Raises InvalidFormat if values of that kind have no characters to pick."""
        if type(whole) not in _SIGNS:
            raise InvalidFormat("characters are asked only of digits, a code, a name or a phrase")
        lengths = whole.lengths if isinstance(whole, Digits | Code) else ()
        if lengths and count >= lengths[0]:
            raise InvalidFormat("characters must be fewer than the value's length")
        last = min(lengths[-1], LAST_POSITION) if lengths else _LAST_OPEN_POSITION
        return cls(locale=whole.locale, pattern=_SIGNS[type(whole)] * count, last_position=last)

    @property
    def count(self) -> int:
        return self.lengths[0]

    @property
    def are_digits(self) -> bool:
        return self.patterns[0][0] == "9"

    def draw(self, values: Sequence[str], seed: int) -> tuple[int, ...]:
        """Positions from 1, in order, that all the values have. A seed always gives the same."""
        order = Random(seed).sample(range(1, self.last_position + 1), self.last_position)
        shortest = min(len(characters_of(value)) for value in values)
        return tuple(sorted([position for position in order if position <= shortest][: self.count]))

    def pick(self, value: str, positions: Sequence[int]) -> str:
        """An invented value that is too short for the positions starts again."""
        characters = characters_of(value)
        return "".join(characters[(position - 1) % len(characters)] for position in positions)

    def fits(self, value: str) -> bool:
        return len(characters_of(value)) >= self.count

    def separators(self) -> Sequence[str]:
        """With "and the fifth is"."""
        positions = map(ordinal, range(2, self.last_position + 1))
        named = joined(["", "and"], ["", "the"], positions, ["", "letter", "digit", "one"], ["is"])
        return [*SEPARATORS, *named]

    def guess_chance(self) -> float:
        # People's PINs cluster, and the key with D, E and F bears a fifth of English letters.
        return (0.13 if self.are_digits else 0.2) ** self.count

    def say_hint(self) -> str:
        return f"Say just those {'digits' if self.are_digits else 'characters'}, in order."

    def key_hint(self) -> str:
        if self.are_digits:
            return "Key in just those digits."
        return "Key them in. For a letter, press the key that shows it, once."


def characters_of(value: str) -> str:
    """The letters and digits of a stored value's first alias. Spaces and marks do not count."""
    first = re.sub(r"\([^()]*\)", "", value).partition("|")[0]
    return re.sub("[^A-Z0-9]", "", unaccented(first).upper())
