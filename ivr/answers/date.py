"""A date. Each wording is a day and a month in some order, and then a year."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache
from random import Random

from ivr.answers.builder import Builder, Rest
from ivr.answers.grammar import Grammar
from ivr.answers.kind import Kind
from ivr.answers.locales import CONVENTIONS, Locale
from ivr.answers.numbers import (
    SMALL,
    TENS,
    cardinal,
    digit_by_digit,
    joined,
    ordinal,
    two_digits,
)
from ivr.answers.written_dates import MONTHS, YEARS, readings

_UNITS = frozenset(SMALL[1:10])
_ROUND = frozenset(TENS.values())
_SHORT_MONTHS = {1: "jan", 2: "feb", 8: "aug", 9: "sept", 10: "oct", 11: "nov", 12: "dec"}


@dataclass(frozen=True, kw_only=True)
class Date(Kind):
    name = "date"

    def parse(self, text: str) -> str:
        found = readings(text)
        return found.get("DMY" if self.conventions.day_first else "MDY") or found.popitem()[1]

    def spoken(self, value: str) -> Grammar:
        day = date.fromisoformat(value)
        builder = Builder()
        years = _Years(builder, *_year_wordings(day.year, self.locale))
        numeric = _numeric(self.locale)[day.month, day.day]
        return _dates(builder, self.locale, [day.month], [day.day], numeric, years)

    def say(self, value: str) -> str:
        day = date.fromisoformat(value)
        month, year = MONTHS[day.month - 1].title(), _year_wordings(day.year, self.locale)[0][0]
        if self.conventions.day_first:
            return f"the {ordinal(day.day)} of {month}, {year}"
        return f"{month} {ordinal(day.day)}, {year}"

    def rivals(self) -> Grammar:
        # Without a year too, or a caller who pauses before it would seem to have said some date.
        return _any_date(self.locale, frozenset(), False, yearless=True)

    def complete(self) -> Grammar:
        # After a day and a month, these are more likely the start of a year than the whole.
        centuries = frozenset(
            ["nineteen", "twenty", "one nine", *joined(["two"], self.conventions.zeros)]
        )
        return _any_date(self.locale, centuries, self.finished)

    def invent(self, random: Random) -> str:
        return (date(1940, 1, 1) + timedelta(days=random.randrange(65 * 365))).isoformat()

    def guess_chance(self) -> float:
        return 1 / (365 * 30)  # A stranger can tell a caller's generation.

    def say_hint(self) -> str:
        return f"Say the {', '.join(self._order)} and year."

    def key_lengths(self) -> tuple[int, ...]:
        return (8,)

    def keyed(self, value: str) -> frozenset[str]:
        year, month, day = value.split("-")
        return frozenset([(day + month if self.conventions.day_first else month + day) + year])

    def valid_keys(self, keys: str) -> bool:
        if super().valid_keys(keys):
            month, day = (
                (keys[2:4], keys[:2]) if self.conventions.day_first else (keys[:2], keys[2:4])
            )
            with suppress(ValueError):  # No such date.
                return date(int(keys[4:]), int(month), int(day)).year in YEARS
        return False

    def key_hint(self) -> str:
        first, second = self._order
        return f"Key in two digits for the {first}, two for the {second}, and four for the year."

    @property
    def _order(self) -> tuple[str, str]:
        return ("day", "month") if self.conventions.day_first else ("month", "day")


def _year_wordings(year: int, locale: Locale) -> tuple[list[str], list[str], list[str]]:
    """In groups, with the usual one first; as four digits; and as two digits."""
    century, rest = divmod(year, 100)
    pairs = two_digits(rest, locale) + (["double oh", "double zero"] if not rest else [])
    tail = joined(["", "and"], [cardinal(rest)]) if rest else [""]
    in_full = joined(["two thousand" if century == 20 else "nineteen hundred"], tail)
    in_pairs = joined([cardinal(century)], pairs)
    grouped = in_full + in_pairs if not rest or 2000 < year < 2010 else in_pairs + in_full
    four = digit_by_digit(str(year), locale)
    if 2000 <= year < 2010:
        four += joined(["two double"], ["oh", "zero"], digit_by_digit(str(rest), locale))
    two = digit_by_digit(str(rest), locale) if rest >= 10 else []
    if rest >= 10:
        four += joined(digit_by_digit(str(century), locale), pairs)
        grouped += joined([cardinal(century)], two)
    return grouped + pairs, four, two


class _Years:
    """The years that may follow a day and month without running into them."""

    def __init__(
        self, builder: Builder, grouped: Iterable[str], four: Iterable[str], two: Iterable[str]
    ) -> None:
        self.grouped = builder.phrases(grouped)
        self._long = builder.either(self.grouped, builder.phrases(four))
        self.any = builder.either(self._long, builder.phrases(two))

    def after(self, words: str) -> Rest:
        parts = words.split()
        if parts[-1] in _ROUND or (len(parts) == 2 and _UNITS.issuperset(parts)):
            return self._long
        return self.any


def _dates(
    builder: Builder,
    locale: Locale,
    months: Iterable[int],
    days: Iterable[int],
    numeric: Iterable[str],
    years: _Years,
) -> Grammar:
    names = [MONTHS[month - 1] for month in months]
    names += [_SHORT_MONTHS[month] for month in months if month in _SHORT_MONTHS]
    ordinals = [ordinal(day) for day in days]
    numbers = [words for day in days for words in _field(day, locale)]
    year = builder.optional(["of", "in"], years.any)

    last_day = builder.paths(
        [(words, year) for words in ordinals] + [(words, years.after(words)) for words in numbers]
    )
    month_first = builder.phrases(names, builder.optional(["the"], last_day))

    name = builder.phrases(names, year)
    counted = [words for month in months for words in (ordinal(month), *_field(month, locale))]
    month = builder.phrases(counted, years.any)
    last_month = builder.fork(("", name), ("of", builder.fork(("", name), ("the", month))))
    after_ordinal = builder.either(last_month, month if CONVENTIONS[locale].day_first else None)
    first_day = builder.paths(
        [(words, after_ordinal) for words in ordinals] + [(words, last_month) for words in numbers]
    )
    day_first = builder.optional(["the"], first_day)

    in_numbers = builder.paths(
        # "One two, one nine six five" is the 19th of December.
        (words, years.grouped if words in ("one one", "one two") else years.after(words))
        for words in numeric
    )
    return builder.finish(builder.either(month_first, day_first, in_numbers))


def _field(number: int, locale: Locale) -> list[str]:
    """A day or a month as a number: "five", "oh five"; "twelve", "one two"."""
    return [cardinal(number), *digit_by_digit(f"{number:02}", locale)]


@cache
def _numeric(locale: Locale) -> dict[tuple[int, int], list[str]]:
    """For each month and day, the wordings in numbers alone that mean no other."""
    usual, reverse = defaultdict(set), defaultdict(set)
    for offset in range(366):
        day = date(2000, 1, 1) + timedelta(days=offset)
        first, second = (
            (day.day, day.month) if CONVENTIONS[locale].day_first else (day.month, day.day)
        )
        for words in _two_fields(first, second, locale):
            usual[words].add((day.month, day.day))
        if day.day > 12:
            for words in _two_fields(second, first, locale):
                reverse[words].add((day.month, day.day))
    wordings = defaultdict(list)
    for words, days in (reverse | usual).items():
        if len(days) == 1:
            wordings[days.pop()].append(words)
    return wordings


def _two_fields(first: int, second: int, locale: Locale) -> list[str]:
    return [
        f"{one} {other}"
        for one in _field(first, locale)
        for other in _field(second, locale)
        # "Twenty one" is one number, and "one two nineteen..." starts on the 2nd or in February.
        if not (one in _ROUND and other.split()[0] in _UNITS)
        and not (
            first >= 10 and one != cardinal(first) and second >= 10 and other == cardinal(second)
        )
    ]


@cache
def _any_date(
    locale: Locale, unless: frozenset[str], finished: bool, yearless: bool = False
) -> Grammar:
    every = [_year_wordings(year, locale) for year in YEARS]
    grouped, four, two = (
        [words for year in every for words in year[style] if words not in unless]
        for style in range(3)
    )
    if finished:
        open_ends = (*_ROUND, "hundred", "thousand")
        grouped = [
            words
            for words in grouped
            if not words.endswith(open_ends) and words.split()[0] not in CONVENTIONS[locale].zeros
        ]
        four, two = [words for words in four if not words.endswith(open_ends)], []
    if yearless:
        grouped.append("")
    builder = Builder()
    numeric = [words for wordings in _numeric(locale).values() for words in wordings]
    years = _Years(builder, sorted(set(grouped)), sorted(set(four)), sorted(set(two)))
    return _dates(builder, locale, range(1, 13), range(1, 32), sorted(numeric), years)
