"""A sum of money: dollars and cents in en-US, pounds and pence in en-GB."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from random import Random
from typing import Annotated

from ivr.answers.builder import Builder, Rest
from ivr.answers.grammar import END, Grammar
from ivr.answers.kind import FormatKey, InvalidFormat, InvalidValue, Kind
from ivr.answers.locales import CONVENTIONS, Locale
from ivr.answers.numbers import (
    SCALES,
    SMALL,
    any_number,
    cardinal,
    cardinals,
    digit_by_digit,
    joined,
    two_digits,
)
from ivr.answers.text import tidy

MAX_TOLERANCE = 100

_LIMIT = 100 * 10**9  # In cents.
_TOLERANCE = FormatKey(float, "For an amount: how far off the answer may be, either way.")
_EXACTLY = ("even", "exactly")
_POINTS = ("point", "dot")
_INFORMAL_THOUSANDS = ("grand", "K")
_THOUSANDS = ("thousand", *_INFORMAL_THOUSANDS)
_NUMBERS = [
    re.compile(r"([0-9]*|[1-9][0-9]{0,2}(?:,[0-9]{3})+)(?:\.([0-9]{1,2}|[0-9]{2}00+))?"),
    re.compile(r"([0-9]+|[1-9][0-9]{0,2}(?:\.[0-9]{3})+),([0-9]{1,2})"),  # A decimal comma.
]


@dataclass(frozen=True, kw_only=True)
class Amount(Kind):
    name = "amount"
    tolerance: Annotated[float, _TOLERANCE] = 0

    def __post_init__(self) -> None:
        if isinstance(self.tolerance, str):  # From an option, a cell or a form.
            with suppress(InvalidValue):  # Text is then refused below.
                object.__setattr__(self, "tolerance", float(self.parse(self.tolerance)))
        if type(self.tolerance) not in (int, float) or not 0 <= self.tolerance <= MAX_TOLERANCE:
            raise InvalidFormat(f"tolerance must be a number from 0 to {MAX_TOLERANCE}")

    def parse(self, text: str) -> str:
        written = (*self.conventions.currency_signs, *self.conventions.currency_words[:2])
        sign = "|".join(map(re.escape, written))
        text = re.sub(f"^({sign}) ?| ?({sign})$", "", tidy(text).lower())
        text = re.sub(r"(?<=[0-9])[ '](?=[0-9]{3}\b)", "", text)
        if re.fullmatch(r"[0-9]+\.[0-9]{2}(0{6}|9{6})[0-9]*", text):  # A float's rounding error.
            text = f"{float(text):.2f}"
        for pattern in _NUMBERS:
            if text and (match := pattern.fullmatch(text)):
                cents = int(re.sub("[.,]", "", match[1]) + (match[2] or "").ljust(2, "0")[:2])
                if cents < _LIMIT:
                    return _stored(cents)
        raise InvalidValue(
            f"expected {self.conventions.currency_words[0]} from 0 to under a billion, "
            "with no minus sign and at most two decimals, such as 1,234.50"
        )

    def spoken(self, value: str) -> Grammar:
        return _spoken(self.locale, self._accepted(value))

    def say(self, value: str) -> str:
        units, cents = divmod(_in_cents(value), 100)
        parts = (
            [f"{cardinal(units)} {self.conventions.currency_words[units == 1]}"]
            if units or not cents
            else []
        )
        parts += [f"{cardinal(cents)} {self.conventions.cent_words[cents == 1]}"] if cents else []
        return " and ".join(parts)

    def rivals(self) -> Grammar:
        return _rivals(self.locale)

    def complete(self) -> Grammar:
        return _complete(self.locale, self.finished)

    def invent(self, random: Random) -> str:
        return _stored(round(10 ** random.uniform(3, 5.3)))

    def guess_chance(self) -> float:
        # Round sums are common. Beyond them, payments spread over a hundred or so.
        return min(1, 0.01 + 2 * self.tolerance / 100)

    def say_hint(self) -> str:
        return "Say just the amount."

    def key_lengths(self) -> tuple[int, ...]:
        return ()

    def keyed(self, value: str) -> frozenset[str]:
        """Always in cents. A sum below a dollar may have its zeros: 5, 05 or 005."""
        accepted = self._accepted(value)
        return frozenset(f"{cents:0{width}}" for cents in accepted for width in (1, 2, 3))

    def key_hint(self) -> str:
        units, cents = self.conventions.currency_words[0], self.conventions.cent_words[0]
        end = self.conventions.hash_key
        return f"Key in the {units} and two digits for the {cents}, then press {end}."

    def _accepted(self, value: str) -> range:
        cents, margin = _in_cents(value), round(self.tolerance * 100)
        return range(max(0, cents - margin), min(_LIMIT, cents + margin + 1))


def _stored(cents: int) -> str:
    return f"{cents // 100}.{cents % 100:02}"


def _in_cents(value: str) -> int:
    return int(value.replace(".", ""))


def _spoken(locale: Locale, accepted: range) -> Grammar:
    builder = Builder()
    paths: list[tuple[str, Rest]] = []
    endings: dict[range, _Endings] = {}
    for units in range(accepted[0] // 100, accepted[-1] // 100 + 1):
        cents = range(max(0, accepted.start - units * 100), min(100, accepted.stop - units * 100))
        if cents not in endings:
            endings[cents] = _Endings(builder, locale, cents)
        ending = endings[cents]
        for words in cardinals(units):
            paths.append((words, ending.after_scale if units % 100 == 0 < units else ending.any))
        if units == 0:
            paths.append(("", ending.cents_alone))
        elif units == 1:
            paths.append(("a", ending.named))
        paths += [(words, ending.not_bare) for words in _in_halves(units, locale)]
        if 10 <= units < 100_000:
            each_digit = set(digit_by_digit(str(units), locale)) - {*_in_halves(units, locale)}
            paths += [(words, ending.marked) for words in sorted(each_digit)]
        paths += [(words, ending.after_scale) for words in _in_thousands(units)]
    return builder.finish(builder.paths(paths))


def _in_halves(units: int, locale: Locale) -> list[str]:
    """As in "one twenty five dollars". With nothing after it, that is 1.25."""
    hundreds, rest = divmod(units, 100)
    return (
        joined([cardinal(hundreds)], two_digits(rest, locale))
        if 0 < hundreds < 100 and rest
        else []
    )


def _in_thousands(units: int) -> list[str]:
    """As in "two grand", "two and a half thousand" and "two point five K"."""
    thousands, rest = divmod(units, 1000)
    if not 0 < thousands < 1000 or rest % 100:
        return []
    if not rest:
        return joined(cardinals(thousands), _INFORMAL_THOUSANDS) + ["a grand"] * (thousands == 1)
    fractions = [f"point {cardinal(rest // 100)}"] + ["and a half"] * (rest == 500)
    return joined(cardinals(thousands), fractions, _THOUSANDS)


class _Endings:
    """What may follow the whole units, for a range of cents."""

    def __init__(self, builder: Builder, locale: Locale, cents: range) -> None:
        whole = END if 0 in cents else None
        some = [number for number in cents if number]
        counts = [cardinal(number) for number in some]
        pairs = [words for number in some for words in two_digits(number, locale)]
        decimals = [words for number in cents for words in digit_by_digit(f"{number:02}", locale)]
        decimals += [cardinal(number) for number in some if number >= 10]
        decimals += [cardinal(number // 10) for number in some if number % 10 == 0]

        cents_word = builder.phrases(CONVENTIONS[locale].cent_words)
        self.cents_alone = builder.phrases(counts, cents_word)
        counted = builder.either(
            builder.phrases(counts + pairs, builder.either(END, cents_word)),
            builder.phrases(["no", "zero"], cents_word) if whole else None,
        )
        exactly = builder.optional(_EXACTLY, whole)
        self.named = builder.phrases(
            CONVENTIONS[locale].currency_words,
            builder.either(exactly, builder.optional(["and"], counted)),
        )
        currency = builder.optional(CONVENTIONS[locale].currency_words)
        self.point = builder.phrases(_POINTS, builder.phrases(decimals, currency))
        self.marked = builder.either(self.named, self.point)
        # After "one hundred", a bare "fifty" would make it 150.
        self.after_scale = builder.either(exactly, self.named, self.point)
        self.pair = builder.phrases(pairs)
        pair = builder.phrases(pairs, builder.either(END, cents_word))
        self.not_bare = builder.fork(
            ("", self.named), ("", self.point), ("", pair), ("and", self.cents_alone)
        )
        self.any = builder.either(exactly, self.not_bare)


@cache
def _rivals(locale: Locale) -> Grammar:
    builder = Builder()
    ending = _Endings(builder, locale, range(100))
    cents = builder.phrases(CONVENTIONS[locale].cent_words)
    # The loop itself takes the bare cents of "twelve fifty".
    then = builder.either(ending.after_scale, cents, _any_thousands(builder, ending.after_scale))
    number = any_number(builder, locale, then, between=["and"], scales=SCALES)
    one = builder.fork(("", ending.named), ("grand", ending.after_scale))
    return builder.finish(builder.fork(("", number), ("a", one)))


def _any_thousands(builder: Builder, then: Rest) -> Rest:
    """What may follow a count of thousands, besides the plain word."""
    fractions = ["and a half", *joined(["point"], SMALL[1:10])]
    return builder.phrases([*_INFORMAL_THOUSANDS, *joined(fractions, _THOUSANDS)], then)


@cache
def _complete(locale: Locale, finished: bool) -> Grammar:
    """A bare number may go on after any pause. Cents or a currency show that it is whole."""
    builder = Builder()
    cents = builder.phrases(CONVENTIONS[locale].cent_words)
    counts = [cardinal(number) for number in range(100)]
    if finished:
        counted = builder.optional(["and"], builder.phrases(counts, cents))
        named, point, price = (
            builder.phrases(CONVENTIONS[locale].currency_words, counted),
            None,
            None,
        )
    else:
        ending = _Endings(builder, locale, range(100))
        named, price = ending.named, builder.phrases(counts, ending.pair)
        point = builder.either(ending.point, _any_thousands(builder, ending.after_scale))
    number = any_number(builder, locale, builder.either(named, cents, point), scales=SCALES)
    return builder.finish(builder.fork(("", number), ("", price), ("a", named)))
