"""Letters and digits: a booking reference, a policy number, a British postcode."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from math import prod
from random import Random
from string import digits as DIGITS
from typing import Annotated, Self

from ivr.answers.builder import Builder, Rest
from ivr.answers.digits import SEPARATORS
from ivr.answers.grammar import END, Grammar
from ivr.answers.kind import FormatKey, InvalidFormat, InvalidValue, Kind
from ivr.answers.letters import LETTERS, alphabet_words, say_letter, spelling_phrases
from ivr.answers.locales import CONVENTIONS, Locale
from ivr.answers.numbers import SMALL, any_number, joined
from ivr.answers.strings import (
    MAX_LENGTH,
    Length,
    StringWordings,
    allowed_lengths,
    check_length,
    far_apart,
)
from ivr.answers.text import on_keys, tidy

MAX_PATTERNS = 8

_SIGNS = DIGITS + LETTERS
_BEFORE_LETTER = ("capital", "the letter", "letter")
_PUNCTUATION = "[ ./_-]"
_PATTERN_SIGNS = {"A": LETTERS, "9": DIGITS, "X": _SIGNS}
_PATTERN = FormatKey(
    str, "For a code: A for a letter, 9 for a digit and X for either, such as AA99999.", many=True
)
_POSTCODE = re.compile("[A-Z]{1,2}[0-9][A-Z0-9]?[0-9][A-Z]{2}")
_POSTCODE_AREAS = ("B", "BS", "CF", "E", "EH", "G", "L", "LS", "M", "N", "NE", "NG", "S", "SW")


@dataclass(frozen=True, kw_only=True)
class Code(Kind):
    name = "code"
    spelled = True
    length: Length = None
    postcode: Annotated[bool, FormatKey(bool, "For a code: it is a British postcode.")] = False
    pattern: Annotated[str | Sequence[str] | None, _PATTERN] = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "length", allowed_lengths(self.length) or None)
        if not isinstance(self.postcode, bool):
            raise InvalidFormat("postcode must be true or false")
        if self.postcode and self.length:
            raise InvalidFormat("a postcode has its own length: leave length out")
        object.__setattr__(self, "pattern", _read_patterns(self.pattern) or None)
        if self.pattern and self.postcode:
            raise InvalidFormat("a postcode has its own pattern: leave pattern out")
        if self.pattern and self.length and self.length != self.lengths:
            raise InvalidFormat("the length is not the pattern's: leave length out")

    @cached_property
    def patterns(self) -> tuple[str, ...]:
        return tuple(self.pattern or ())

    @cached_property
    def lengths(self) -> tuple[int, ...]:
        if self.postcode:
            return (5, 6, 7)
        return allowed_lengths([len(pattern) for pattern in self.patterns] or self.length)

    def parse(self, text: str) -> str:
        code = re.sub(_PUNCTUATION, "", re.sub(r"^([0-9]+)\.0$", r"\1", tidy(text)))
        if not re.fullmatch("[A-Za-z0-9]+", code):
            raise InvalidValue("expected letters from A to Z and digits")
        if self.postcode and not _POSTCODE.fullmatch(code.upper()):
            raise InvalidValue("expected a full British postcode, such as SW1A 1AA")
        if self.patterns and not any(_fits(code.upper(), each) for each in self.patterns):
            raise InvalidValue(f"expected a code in the pattern {' or '.join(self.patterns)}")
        return check_length(code.upper(), self.lengths, "letters and digits")

    def spoken(self, value: str) -> Grammar:
        builder = Builder()
        if self._is_postcode(value):
            return builder.finish(self._postcode(builder, value[:-3], (), value[-3:]))
        return builder.finish(self._groups(builder, value))

    def say(self, value: str) -> str:
        return ", ".join(
            SMALL[int(sign)] if sign in DIGITS else say_letter(sign, self.locale) for sign in value
        )

    def rivals(self) -> Grammar:
        return _in_patterns(self, whole=False) if self.patterns else _rivals(self.locale)

    def complete(self) -> Grammar | None:
        if self.patterns:
            return _in_patterns(self, whole=True)
        return _complete(self) if self.lengths else None

    def longest(self) -> Self:
        if self.patterns:
            return replace(self, finished=True)
        if not self.length:  # Nothing follows a postcode's last two letters.
            return self
        return replace(self, length=self.lengths[-1], finished=True)

    def invent(self, random: Random) -> str:
        if self.postcode:
            unit = "".join(random.choices("ABDEFGHJLNPQRSTUWXYZ", k=2))
            return f"{random.choice(_POSTCODE_AREAS)}{random.randint(10, 299)}{unit}"
        if self.patterns:
            return "".join(map(random.choice, _slots(random.choice(self.patterns))))
        length = random.choice(self.lengths or (5, 6, 7))
        letters = random.choices(LETTERS, k=(length + 1) // 2)
        return "".join(letters + random.choices(DIGITS, k=length // 2))

    def guess_chance(self) -> float:
        # On the keypad a letter is one of eight keys. Codes share prefixes, so one comes free.
        if self.patterns:
            return max(
                prod(0.1 if sign == "9" else 0.125 for sign in pattern[1:] or pattern)
                for pattern in self.patterns
            )
        return 0.125 ** max(1, min(self.lengths, default=5) - 1)

    def say_hint(self) -> str:
        return "Say each letter and digit in turn."

    def key_lengths(self) -> tuple[int, ...]:
        return self.lengths

    def keyed(self, value: str) -> frozenset[str]:
        return frozenset([on_keys(value)])

    def valid_keys(self, keys: str) -> bool:
        """The keys 0 and 1 bear no letter."""
        return super().valid_keys(keys) and (
            not self.patterns or any(_fits(keys, each, on_keys) for each in self.patterns)
        )

    def key_hint(self) -> str:
        ending = "" if len(self.lengths) == 1 else f" Then press {self.conventions.hash_key}."
        return f"Key it in. For a letter, press the key that shows it, once.{ending}"

    def separators(self) -> Sequence[str]:
        """What a caller may say between two signs."""
        return SEPARATORS

    def _is_postcode(self, value: str) -> bool:
        return self.postcode or (
            self.conventions.lettered_postcodes
            and not self.length
            and not self.pattern
            and bool(_POSTCODE.fullmatch(value))
        )

    def _groups(
        self, builder: Builder, slots: Sequence[str], lengths: Collection[int] = ()
    ) -> Rest:
        return StringWordings(
            builder,
            self.locale,
            slots,
            lengths,
            finished=self.finished,
            separators=self.separators(),
            before_letter=_BEFORE_LETTER,
            exact_length=far_apart(self.lengths),
        ).build()

    def _postcode(
        self,
        builder: Builder,
        outward: Sequence[str],
        outward_lengths: Collection[int],
        inward: Sequence[str],
    ) -> Rest:
        """No number spans the halves: "S twenty, one A B" is S20 1AB, not S2 1AB."""
        half = partial(StringWordings, builder, self.locale, before_letter=_BEFORE_LETTER[:1])
        gap = builder.optional(["space", "then", "and then"], half(inward).build())
        return half(outward, outward_lengths, gap).build()


def _read_patterns(given: object) -> tuple[str, ...]:
    """Without spaces and dashes, which a code loses too."""
    if given is None:
        return ()
    listed = given if isinstance(given, list | tuple) else [given]
    patterns = [re.sub(_PUNCTUATION, "", str(each)).upper() for each in listed]
    if not all(re.fullmatch(f"[A9X]{{1,{MAX_LENGTH}}}", each) for each in patterns):
        raise InvalidFormat(
            f"a pattern is 1 to {MAX_LENGTH} signs: A for a letter, 9 for a digit or X for either"
        )
    if not 1 <= len(patterns) <= MAX_PATTERNS:
        raise InvalidFormat(f"give 1 to {MAX_PATTERNS} patterns")
    return tuple(sorted(set(patterns)))


def _slots(pattern: str) -> list[str]:
    return [_PATTERN_SIGNS[sign] for sign in pattern]


def _fits(text: str, pattern: str, written: Callable[[str], str] = str) -> bool:
    return len(text) == len(pattern) and all(
        sign in written(slot) for sign, slot in zip(text, _slots(pattern), strict=True)
    )


@lru_cache(maxsize=64)
def _in_patterns(kind: Code, whole: bool) -> Grammar:
    """Each place takes only its own signs, so "eight" and A are no rivals."""
    builder = Builder()
    if whole:
        shortest = kind.lengths[-1] if kind.finished else 0
        ends = {pattern: [len(pattern)] for pattern in kind.patterns if len(pattern) >= shortest}
    else:  # A caller may have paused part of the way through.
        kind = replace(kind, finished=False)
        ends = {pattern: list(range(1, len(pattern) + 1)) for pattern in kind.patterns}
    each = [kind._groups(builder, _slots(pattern), lengths) for pattern, lengths in ends.items()]
    return builder.finish(builder.either(*each))


@lru_cache(maxsize=64)
def _complete(kind: Code) -> Grammar:
    builder = Builder()
    if kind.postcode:
        return builder.finish(kind._postcode(builder, _slots("AXXX"), (2, 3, 4), _slots("9AA")))
    return builder.finish(kind._groups(builder, [_SIGNS] * kind.lengths[-1], kind.lengths))


@lru_cache
def _rivals(locale: Locale) -> Grammar:
    builder = Builder()
    letters = [*LETTERS, *(word for letter in LETTERS for word in alphabet_words(letter))]
    also = [*spelling_phrases(), *CONVENTIONS[locale].repeats, *joined(_BEFORE_LETTER, letters)]
    return builder.finish(any_number(builder, locale, END, also, between=SEPARATORS))
