"""A date, such as a date of birth."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from random import Random

from ivr.answers.grammar import Grammar
from ivr.answers.kind import Kind
from ivr.answers.numbers import (
    joined,
    ordinal,
)
from ivr.answers.spoken_dates import any_date, one_date, year_wordings
from ivr.answers.written_dates import MONTHS, YEARS, readings


@dataclass(frozen=True, kw_only=True)
class Date(Kind):
    name = "date"

    def parse(self, text: str) -> str:
        found = readings(text, self.conventions.time_zone)
        return found.get("DMY" if self.conventions.day_first else "MDY") or found.popitem()[1]

    def spoken(self, value: str) -> Grammar:
        return one_date(date.fromisoformat(value), self.locale)

    def say(self, value: str) -> str:
        day = date.fromisoformat(value)
        month, year = MONTHS[day.month - 1].title(), year_wordings(day.year, self.locale)[0][0]
        if self.conventions.day_first:
            return f"the {ordinal(day.day)} of {month}, {year}"
        return f"{month} {ordinal(day.day)}, {year}"

    def rivals(self) -> Grammar:
        # Without a year too, or a caller who pauses before it would seem to have said some date.
        return any_date(self.locale, frozenset(), False, yearless=True)

    def complete(self) -> Grammar:
        # After a day and a month, these are more likely the start of a year than the whole.
        centuries = frozenset(
            ["nineteen", "twenty", "one nine", *joined(["two"], self.conventions.zeros)]
        )
        return any_date(self.locale, centuries, self.finished)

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
