"""The wordings of dates: a day and a month in some order, with the year last or first."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from functools import cache

from ivr.answers.builder import Builder, Rest
from ivr.answers.grammar import Grammar
from ivr.answers.locales import CONVENTIONS, Locale
from ivr.answers.numbers import (
    SMALL,
    TENS,
    cardinal,
    cardinals,
    digit_by_digit,
    joined,
    ordinal,
    two_digits,
)
from ivr.answers.written_dates import MONTHS, YEARS

_UNITS = frozenset(SMALL[1:10])
_ROUND = frozenset(TENS.values())
_BEFORE_YEAR = ("of", "in", "back in", "in the year", "of the year", "the year", "year")
_SHORT_MONTHS = {1: "jan", 2: "feb", 8: "aug", 9: "sept", 10: "oct", 11: "nov", 12: "dec"}


def one_date(day: date, locale: Locale) -> Grammar:
    builder = Builder()
    years = _Years(builder, locale, *year_wordings(day.year, locale))
    dates = _Dates(builder, locale, [day.month], [day.day])
    year_last = dates.year_last(_numeric(locale)[day.month, day.day], years)
    return builder.finish(builder.either(year_last, dates.year_first(_in_full(day.year, locale))))


def year_wordings(year: int, locale: Locale) -> tuple[list[str], list[str], list[str]]:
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


def _in_full(year: int, locale: Locale) -> list[str]:
    """The usual wordings of a year that comes first."""
    century, rest = divmod(year, 100)
    if century == 20 and rest < 10:
        return [words for words in cardinals(year) if words.startswith("two")]
    return joined([cardinal(century)], two_digits(rest, locale))


def _separators(locale: Locale) -> tuple[str, ...]:
    return (*CONVENTIONS[locale].slashes, "dash", "hyphen", "dot")


class _Years:
    """The years that may follow a day and month without running into them."""

    def __init__(
        self, builder: Builder, locale: Locale, grouped: list[str], four: list[str], two: list[str]
    ) -> None:
        self._grouped = builder.phrases(grouped)
        self._long = builder.either(self._grouped, builder.phrases(four))
        bare = builder.either(self._long, builder.phrases(two))
        self._worded = builder.phrases(_BEFORE_YEAR, bare)
        self._joined = builder.either(self._worded, builder.phrases(_separators(locale), bare))
        self.any = builder.either(bare, self._joined)
        self._builder = builder

    def after_day(self, words: str) -> Rest:
        return self._builder.either(self._long, self._joined) if _runs_on(words) else self.any

    def after_day_and_month(self, words: str) -> Rest:
        """Of two units, a separator would make one number: "one two slash"."""
        if words in ("one one", "one two"):  # "One two, one nine six five" is December the 19th.
            return self._builder.either(self._grouped, self._worded)
        return self._builder.either(self._long, self._worded) if _runs_on(words) else self.any


def _runs_on(words: str) -> bool:
    """Whether single digits after these words could be taken for a part of them."""
    parts = words.split()
    return parts[-1] in _ROUND or (len(parts) == 2 and _UNITS.issuperset(parts))


class _Dates:
    """The wordings of some months and days: one of each for a value, and all for the rivals."""

    def __init__(
        self, builder: Builder, locale: Locale, months: Sequence[int], days: Sequence[int]
    ) -> None:
        self._builder, self._locale, self._months, self._days = builder, locale, months, days
        self._names = [MONTHS[month - 1] for month in months]
        self._names += [_SHORT_MONTHS[month] for month in months if month in _SHORT_MONTHS]
        self._ordinals = [ordinal(day) for day in days]

    def year_last(self, numeric: Iterable[str], years: _Years) -> Rest:
        builder = self._builder
        last_day = builder.paths(
            [(words, years.any) for words in self._ordinals]
            + [(words, years.after_day(words)) for words in self._numbers(self._days)]
        )
        month_first = builder.phrases(self._names, builder.optional(["the"], last_day))
        in_numbers = [
            (words, years.after_day_and_month(words)) for words in numeric
        ] + self._separated(years)
        return builder.either(month_first, self._day_first(years), builder.paths(in_numbers))

    def year_first(self, years: Iterable[str], finished: bool = False) -> Rest:
        """The year has four digits, and a month in numbers has two or a separator after it."""
        builder, separators = self._builder, _separators(self._locale)
        numbers = [
            words for words in self._numbers(self._days) if not (finished and words in _ROUND)
        ]
        day = builder.phrases(numbers)
        named = builder.phrases(
            self._names, builder.optional(["the"], builder.phrases(self._ordinals + numbers))
        )
        of_month = builder.optional(["of"], builder.phrases(self._names))
        day_first = builder.optional(["the"], builder.phrases(self._ordinals, of_month))
        in_words = builder.optional(["on"], builder.either(named, day_first))
        marked = builder.phrases(separators, day)
        counted = builder.paths(
            [(words, marked) for words in self._numbers(self._months)]
            + [(words, day) for month in self._months for words in two_digits(month, self._locale)]
        )
        return builder.phrases(
            years, builder.either(in_words, builder.optional(separators, counted))
        )

    def _day_first(self, years: _Years) -> Rest:
        builder = self._builder
        name = builder.phrases(self._names, years.any)
        counted = [*map(ordinal, self._months), *self._numbers(self._months)]
        month = builder.phrases(counted, years.any)
        of = builder.fork(("", name), ("", month), ("the", month))
        last_month = builder.fork(("", name), ("of", of))
        after_ordinal = builder.fork(
            ("", last_month),
            ("", month if CONVENTIONS[self._locale].day_first else None),
            ("day", builder.fork(("of", of))),
        )
        first_day = builder.paths(
            [(words, after_ordinal) for words in self._ordinals]
            + [(words, last_month) for words in self._numbers(self._days)]
        )
        return builder.optional(["the"], first_day)

    def _separated(self, years: _Years) -> list[tuple[str, Rest]]:
        """As in "four slash sixteen". The other order counts only where the day is over 12."""
        usual = (self._months, self._days)
        other: tuple[Sequence[int], Sequence[int]] = (
            [day for day in self._days if day > 12],
            self._months,
        )
        if CONVENTIONS[self._locale].day_first:
            usual, other = usual[::-1], other[::-1]
        paths = []
        for firsts, seconds in (usual, other):
            second = self._builder.paths(
                (words, years.after_day(words)) for words in self._numbers(seconds)
            )
            rest = self._builder.phrases(_separators(self._locale), second)
            paths += [(words, rest) for words in self._numbers(firsts)]
        return paths

    def _numbers(self, numbers: Iterable[int]) -> list[str]:
        return [words for number in numbers for words in _field(number, self._locale)]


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
def any_date(
    locale: Locale, unless: frozenset[str], finished: bool, yearless: bool = False
) -> Grammar:
    every = [year_wordings(year, locale) for year in YEARS]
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
    years = _Years(builder, locale, sorted(set(grouped)), sorted(set(four)), sorted(set(two)))
    dates = _Dates(builder, locale, range(1, 13), range(1, 32))
    in_full = [words for year in YEARS for words in _in_full(year, locale)]
    year_last = dates.year_last(sorted(numeric), years)
    if yearless:  # Any of these wordings may then follow a year, which keeps the graph small.
        year_first = builder.phrases(
            in_full, builder.optional(["on", *_separators(locale)], year_last)
        )
    else:
        year_first = dates.year_first(in_full, finished)
    return builder.finish(builder.either(year_last, year_first))
