"""A string of digits: an account number, a zip code, a PIN."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from random import Random
from string import digits as DIGITS
from typing import Self

from ivr.answers.builder import Builder, Rest
from ivr.answers.grammar import END, Grammar
from ivr.answers.kind import InvalidValue, Kind
from ivr.answers.locales import CONVENTIONS, Locale
from ivr.answers.numbers import SMALL, TENS, any_number, digit_by_digit, joined
from ivr.answers.strings import Length, StringWordings, allowed_lengths, check_length, far_apart
from ivr.answers.text import tidy

SEPARATORS = ("dash", "hyphen", "slash", "dot", "space", "and", "and then", "then")

_SEPARATED_FROM = 4  # Digits. Fewer are said as one group.
_WRITTEN = re.compile(
    r"""\+?[0-9(][0-9 ()/-]*             # with a phone number's punctuation
      | (\+?[0-9]{1,2}[. ])?(\(?[0-9]{3,5}\)?[. ]+)+[0-9]{4,6}  # with dots, but no decimal
      | [0-9]{1,3}(,[0-9]{3})+           # as a spreadsheet groups a number
    """,
    re.VERBOSE,
)
_DIALLING_PREFIX = re.compile(r"(\+|00)440?|\+?0*(1(?=[2-9][0-9]{9}$)|440?(?=[0-9]{9,10}$))?")


def _subscriber_number(text: str) -> str:
    """One form for every spelling of a phone number: its digits, without +1, +44 or a first 0."""
    return _DIALLING_PREFIX.sub("", re.sub("[^0-9+]", "", text), count=1)


@dataclass(frozen=True, kw_only=True)
class Digits(Kind):
    name = "digits"
    length: Length = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "length", allowed_lengths(self.length) or None)

    @cached_property
    def lengths(self) -> tuple[int, ...]:
        return allowed_lengths(self.length)

    def parse(self, text: str) -> str:
        if text.isascii() and text.isdecimal() and len(text) in self.lengths:
            return text
        text = re.sub(r"^([0-9,]+)\.00?$", r"\1", tidy(text))
        if re.fullmatch(r"[0-9.,]+E\+?[0-9]+", text, re.IGNORECASE):
            raise InvalidValue("expected digits, found a number that a spreadsheet has rounded")
        if not _WRITTEN.fullmatch(text):
            raise InvalidValue("expected digits")
        return check_length(self._as_callers_give_it(text), self.lengths, "digits")

    def _as_callers_give_it(self, text: str) -> str:
        """Without the home country's code, or the last four of a ZIP+4 where five are asked."""
        digits = re.sub("[^0-9]", "", text)
        if self.conventions.region == "GB" and re.match(r"\+ ?44|0044 ", text):
            national = "0" + _subscriber_number(text)
        elif re.fullmatch("1[2-9][0-9]{9}", digits) and (text != digits or self.lengths == (7, 10)):
            national = _subscriber_number(text) if self.lengths or text.startswith("+") else digits
        elif re.fullmatch("[0-9]{5}-[0-9]{4}", text) and self.lengths:
            national = digits[:5]
        else:
            return digits
        fits = not self.lengths or len(national) in self.lengths
        return national if fits and len(digits) not in self.lengths else digits

    def spoken(self, value: str) -> Grammar:
        return self._grammar(list(value), (len(value),))

    def say(self, value: str) -> str:
        size = 3 if len(value) > 5 else 5
        groups = re.findall(rf".{{{size}}}(?:.$)?|.+", value)
        return ", ".join(map(say_digits, groups))

    def rivals(self) -> Grammar:
        return _rivals(self.locale)

    def complete(self) -> Grammar | None:
        return _complete(self) if self.lengths else None

    def longest(self) -> Self:
        return replace(self, length=self.lengths[-1], finished=True) if self.lengths else self

    def invent(self, random: Random) -> str:
        return "".join(random.choices(DIGITS, k=random.choice(self.lengths or (4, 5, 6, 7))))

    def guess_chance(self) -> float:
        # People's numbers cluster (zip codes, area codes, PINs), so one digit comes free.
        return 0.1 ** max(1, min(self.lengths, default=4) - 1)

    def say_hint(self) -> str:
        return "Say it one digit at a time."

    def key_lengths(self) -> tuple[int, ...]:
        return self.lengths

    def keyed(self, value: str) -> frozenset[str]:
        return frozenset([value])

    def key_hint(self) -> str:
        if len(self.lengths) == 1:
            return (
                "Key in the digit."
                if self.lengths == (1,)
                else f"Key in the {self.lengths[0]} digits."
            )
        return f"Key in the digits, then press {self.conventions.hash_key}."

    def _grammar(self, slots: list[str], lengths: tuple[int, ...]) -> Grammar:
        builder = Builder()
        groups = StringWordings(
            builder,
            self.locale,
            slots,
            lengths,
            then=builder.either(END, self._plus_four(builder)),
            finished=self.finished,
            separators=SEPARATORS if len(slots) >= _SEPARATED_FROM else (),
            exact_length=far_apart(self.lengths),
        )
        return builder.finish(groups.build())

    def _plus_four(self, builder: Builder) -> Rest:
        """The end of a ZIP+4, where only the zip code is asked for. It is not checked."""
        if self.lengths != (5,) or self.conventions.lettered_postcodes:
            return None
        digits = [*self.conventions.zeros, *SMALL[1:10]]
        then: Rest = END
        for _ in range(2):
            unit = builder.phrases(SMALL[1:10], then)
            last = builder.either(unit, builder.phrases(self.conventions.zeros, then))
            then = builder.paths(
                [(word, last) for word in digits]
                + [(word, then) for word in SMALL[10:]]
                + [(word, builder.either(unit, then)) for word in TENS.values()]
            )
        return builder.fork(("dash", then))


@lru_cache(maxsize=64)
def _complete(kind: Digits) -> Grammar:
    return kind._grammar([DIGITS] * kind.lengths[-1], kind.lengths)


@lru_cache
def _rivals(locale: Locale) -> Grammar:
    builder = Builder()
    return builder.finish(any_digits(builder, locale, END, SEPARATORS))


def any_digits(builder: Builder, locale: Locale, then: Rest, between: Iterable[str]) -> Rest:
    """A loose loop that holds every wording of every string of digits."""
    digits = [word for digit in DIGITS for word in digit_by_digit(digit, locale)]
    repeats = joined(CONVENTIONS[locale].repeats, digits)
    return any_number(builder, locale, then, also=repeats, between=between)


def say_digits(digits: str) -> str:
    return " ".join(SMALL[int(digit)] for digit in digits)
