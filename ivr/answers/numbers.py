"""Numbers in words."""

# ruff: noqa: SIM905

from collections.abc import Iterable
from itertools import product

from ivr.answers.builder import Builder, Rest
from ivr.answers.locales import CONVENTIONS, Locale

SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen""".split()
TENS = dict(enumerate("twenty thirty forty fifty sixty seventy eighty ninety".split(), start=2))
SCALES = {"million": 1_000_000, "thousand": 1000, "hundred": 100}

_IRREGULAR_ORDINALS = {
    "one": "first",
    "two": "second",
    "three": "third",
    "five": "fifth",
    "eight": "eighth",
    "nine": "ninth",
    "twelve": "twelfth",
}


def joined(*parts: Iterable[str]) -> list[str]:
    """Every phrase made of one choice from each part. A choice may be empty."""
    return [" ".join(filter(None, choices)) for choices in product(*parts)]


def cardinal(number: int) -> str:
    """The plainest wording of a number below a billion."""
    if number < 20:
        return SMALL[number]
    if number < 100:
        return TENS[number // 10] + (f" {SMALL[number % 10]}" if number % 10 else "")
    return cardinals(number)[0]


def cardinals(number: int) -> list[str]:
    """With and without "and", and in hundreds as in "twelve hundred"."""
    wordings = _by_scale(number)
    if 1100 <= number < 10_000 and number // 100 % 10:
        wordings += joined([cardinal(number // 100)], ["hundred"], _remainder(number % 100))
    ones = tuple(f"one {scale}" for scale in SCALES)
    return wordings + ["a" + words[3:] for words in wordings if words.startswith(ones)]


def _by_scale(number: int) -> list[str]:
    for word, scale in SCALES.items():
        if number >= scale:
            return joined(_by_scale(number // scale), [word], _remainder(number % scale))
    return [cardinal(number)]


def _remainder(number: int) -> list[str]:
    return joined(["", "and"] if number < 100 else [""], _by_scale(number)) if number else [""]


def ordinal(number: int) -> str:
    *leading, last = cardinal(number).split()
    regular = last[:-1] + "ieth" if last.endswith("y") else last + "th"
    return " ".join([*leading, _IRREGULAR_ORDINALS.get(last, regular)])


def digit_words(digit: str, locale: Locale) -> list[str]:
    return list(CONVENTIONS[locale].zeros) if digit == "0" else [SMALL[int(digit)]]


def digit_by_digit(digits: str, locale: Locale) -> list[str]:
    """For a few digits only: the list grows with each zero."""
    return joined(*(digit_words(digit, locale) for digit in digits))


def two_digits(number: int, locale: Locale) -> list[str]:
    """As the second half of a year or a price: "sixty five", or "oh five"."""
    return [cardinal(number)] if number >= 10 else digit_by_digit(f"{number:02}", locale)


def any_number(
    builder: Builder,
    locale: Locale,
    then: Rest,
    also: Iterable[str] = (),
    between: Iterable[str] = (),
    scales: Iterable[str] = ("hundred", "thousand"),
) -> Rest:
    """A loop of number words, and of the phrases in `also`. It is loose, which keeps it small."""
    again = builder.new_state()
    word = builder.phrases([*CONVENTIONS[locale].zeros, *SMALL[1:], *TENS.values(), *also], again)
    scaled = builder.fork(("", again), ("and", None if "and" in between else word))
    scale = builder.phrases(scales, scaled)
    first = builder.fork(("", word), ("a", scale))
    builder.define(
        again, ("", first), ("", scale), ("", then), ("", builder.phrases(between, first))
    )
    return first
