"""The wordings of a string of digits and letters, read in groups.

A listener takes the longest number that the words allow: "sixty one" is 61, never 601, and "one
hundred five" is 105. So what may start a group depends on how the last one ended. Only a known
length can show that "five hundred, one two three" is 500123.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from enum import IntEnum, auto
from functools import wraps
from itertools import pairwise
from string import digits as DIGITS
from typing import Annotated, Any, TypeVar, cast

from ivr.answers.builder import Branch, Builder, Rest
from ivr.answers.grammar import END
from ivr.answers.kind import FormatKey, InvalidFormat, InvalidValue
from ivr.answers.letters import one_letter, repeated_letter
from ivr.answers.locales import CONVENTIONS, Locale
from ivr.answers.numbers import SMALL, TENS, digit_words

MAX_LENGTH = 40

_SCALES = ("hundred", "thousand")

Length = Annotated[
    int | Sequence[int] | None,
    FormatKey(int, "For digits and codes: how many, or a list of the counts allowed.", many=True),
]
_Step = TypeVar("_Step", bound=Callable[..., Rest])


def allowed_lengths(length: Length) -> tuple[int, ...]:
    """The format's `length` in one form: sorted, and empty for any length."""
    if length is None:
        return ()
    lengths = length if isinstance(length, list | tuple) else [length]
    if not lengths or any(type(each) is not int or not 1 <= each <= MAX_LENGTH for each in lengths):
        raise InvalidFormat(f"length must be a number from 1 to {MAX_LENGTH}, or a list of them")
    return tuple(sorted(set(cast(Sequence[int], lengths))))


def far_apart(lengths: Sequence[int]) -> bool:
    """Whether there are lengths, and "five hundred, twelve" and 512 cannot both fit them."""
    return bool(lengths) and all(longer - shorter > 2 for shorter, longer in pairwise(lengths))


def check_length(value: str, lengths: tuple[int, ...], what: str) -> str:
    if len(value) not in (lengths or range(1, MAX_LENGTH + 1)):
        wanted = " or ".join(map(str, lengths)) or f"1 to {MAX_LENGTH}"
        raise InvalidValue(f"expected {wanted} {what}, found {len(value)}")
    return value


class After(IntEnum):
    """How the last group ended."""

    ANYTHING = auto()
    TENS = auto()  # "sixty": a unit would join it.
    SCALE = auto()  # "hundred", "thousand": any number would join it.


def _once(step: _Step) -> _Step:
    """Builds each step once for each place, which keeps the work linear in the length."""

    @wraps(step)
    def remembered(self: "StringWordings", *place: Any) -> Rest:
        key = (step, place)
        if key not in self.built:
            self.built[key] = step(self, *place)
        return self.built[key]

    return cast(_Step, remembered)


@dataclass
class StringWordings:
    """Builds the wordings of a string, from a slot for each of its characters.

    A slot holds the characters that may stand there: one for a value, and many for a format.
    """

    builder: Builder
    locale: Locale
    slots: Sequence[str]
    lengths: Collection[int] = ()  # Where the string may end. By default, after the last slot.
    then: Rest = END
    finished: bool = False  # Leaves out endings that could go on, such as "sixty".
    separators: Sequence[str] = ()
    before_letter: Sequence[str] = ()  # Such as "capital".
    exact_length: bool = False  # Whether the length tells "five hundred, twelve" from 512.
    built: dict[object, Rest] = field(default_factory=dict, init=False)

    def build(self) -> Rest:
        self.lengths = self.lengths or (len(self.slots),)
        # From the end, so that the recursion stays shallow.
        for at in range(len(self.slots), 0, -1):
            self.rest(at, After.ANYTHING)
        one = self._scaled(1, _SCALES) if "1" in self._digits(0) else None
        return self.builder.fork(("", self._group(0, After.ANYTHING)), ("a", one, "1"))

    @_once
    def rest(self, at: int, after: After) -> Rest:
        """All that may follow a group that ended before this slot."""
        ends = at in self.lengths and (after is After.ANYTHING or not self.finished)
        joins = "and" in self.separators and after is not After.SCALE
        return self.builder.fork(
            ("", self.then if ends else None),
            ("", self._group(at, after)),
            ("", self._separated(at)),
            # "One hundred and five" is one number.
            ("and", self._group(at, After.ANYTHING) if joins else None),
        )

    @_once
    def _separated(self, at: int) -> Rest:
        words = [word for word in self.separators if word != "and"]
        return self.builder.phrases(words, self._group(at, After.ANYTHING))

    @_once
    def _group(self, at: int, after: After) -> Rest:
        if at >= len(self.slots):
            return None
        if after is After.ANYTHING:
            return self.builder.either(self._unit(at, True), self._group(at, After.TENS))
        if after is After.TENS:
            return self.builder.either(self._pair(at, True), self._group(at, After.SCALE))
        then = self.rest(at + 1, After.ANYTHING)
        zeros = digit_words("0", self.locale) if "0" in self.slots[at] else []
        letter = one_letter(self.builder, self.slots[at].strip(DIGITS), then)
        return self.builder.fork(
            *[(word, then, "0") for word in zeros],
            ("", self.builder.optional(self.before_letter, letter)),
            *[
                (word, self._repeated(at, times))
                for word, times in CONVENTIONS[self.locale].repeats.items()
            ],
        )

    def _repeated(self, at: int, times: int) -> Rest:
        slots = self.slots[at : at + times]
        same = slots[0] if len(slots) == times else ""
        for slot in slots[1:]:
            same = "".join([sign for sign in same if sign in slot])
        if not same:
            return None
        then = self.rest(at + times, After.ANYTHING)
        # Three of a letter are so rare that a format of any signs saves its arcs.
        named = times == 2 or same.isalpha()
        return self.builder.fork(
            ("", repeated_letter(self.builder, same.strip(DIGITS), times, then, named)),
            *[
                (word, then, digit * times)
                for digit in filter(str.isdigit, same)
                for word in digit_words(digit, self.locale)
            ],
        )

    @_once
    def _unit(self, at: int, scales: bool) -> Rest:
        """One to nine. With `scales`, "hundred" or "thousand" may follow."""
        units = self._digits(at).lstrip("0")
        then = self._after_number(at + 1, scales) if units else None
        return self.builder.fork(*[(SMALL[int(unit)], then, unit) for unit in units])

    @_once
    def _pair(self, at: int, scales: bool) -> Rest:
        """Ten to ninety-nine."""
        units = self._digits(at + 1)
        branches: list[Branch] = []
        for tens in self._digits(at).lstrip("0") if units else "":
            if tens == "1":
                then = self._after_number(at + 2, scales)
                branches += [(SMALL[10 + int(unit)], then, tens + unit) for unit in units]
                continue
            branches.append((TENS[int(tens)], self._unit(at + 1, scales), tens))
            if "0" in units:
                # No one says "eighty hundred", and it would pass for "eight hundred".
                scaled = self._scaled(at + 2, ("thousand",)) if scales else None
                then = self.builder.either(self.rest(at + 2, After.TENS), scaled)
                branches.append((TENS[int(tens)], then, tens + "0"))
        return self.builder.fork(*branches)

    def _after_number(self, at: int, scales: bool) -> Rest:
        scaled = self._scaled(at, _SCALES) if scales else None
        return self.builder.either(self.rest(at, After.ANYTHING), scaled)

    @_once
    def _scaled(self, at: int, words: tuple[str, ...]) -> Rest:
        """The word "hundred" or "thousand", and the digits that it brings from this slot on."""
        if not self._digits(at + 1):
            return None
        # A format shares its pairs with other groups, to stay small. A value is exact.
        branches = self._scale("hundred", at, "", scales=len(self.slots[at]) > 1)
        if self.exact_length and self._zeros(at, 2) and self._ends_a_block(at + 2):
            number = self.builder.either(self._unit(at + 2, True), self._pair(at + 2, True))
            branches.append(("hundred", number, "00"))
        if self._zeros(at, 3):
            branches.append(("thousand", self.rest(at + 3, After.SCALE), "000"))
        if at + 3 in self.lengths:  # A long number in full comes only at the end.
            if self._zeros(at, 1):
                branches += self._scale("thousand", at + 1, "0", scales=False)[1:]
            hundreds = self.builder.fork(*self._scale("hundred", at + 1, "", scales=False))
            units = [(SMALL[int(unit)], hundreds, unit) for unit in self._digits(at).lstrip("0")]
            branches.append(("thousand", self.builder.fork(*units)))
        return self.builder.fork(*[branch for branch in branches if branch[0] in words])

    def _scale(self, word: str, at: int, zeros: str, scales: bool) -> list[Branch]:
        """The word followed by nothing, by a unit, or by a pair, for the two slots from `at`."""
        nothing = self.rest(at + 2, After.SCALE) if self._zeros(at, 2) else None
        unit = self._unit(at + 1, scales) if self._zeros(at, 1) else None
        pair = self._pair(at, scales)
        return [
            (word, nothing, zeros + "00"),
            (word, self.builder.fork(("", unit), ("and", unit)), zeros + "0"),
            (word, self.builder.fork(("", pair), ("and", pair)), zeros),
        ]

    def _ends_a_block(self, at: int) -> bool:
        """Whether a number is likely to be written with a gap before this slot."""
        left = len(self.slots) - at
        return left >= 3 or (left == 2 and at == 3)

    def _digits(self, at: int) -> str:
        slot = self.slots[at] if at < len(self.slots) else ""
        return slot[: len(slot) - len(slot.lstrip(DIGITS))]  # A slot lists its digits first.

    def _zeros(self, at: int, count: int) -> bool:
        return all("0" in self._digits(each) for each in range(at, at + count))
