"""Spans of time, and their hours and days in a time zone. Times are Unix seconds."""

import math
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta, tzinfo
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from sqlalchemy import ColumnElement

# The hours and days of every time zone begin on a quarter of an hour in UTC.
QUARTER = 900
HOUR = 3600
DAY = 24 * HOUR

Unit = Literal["hour", "day"]


@dataclass(frozen=True)
class Period:
    """From `since` up to, and not including, `until`. None leaves that side open."""

    since: float | None = None
    until: float | None = None

    def conditions(self, column: "ColumnElement[Any]") -> "list[ColumnElement[bool]]":
        from_start = [] if self.since is None else [column >= self.since]
        return from_start if self.until is None else [*from_start, column < self.until]


ALWAYS = Period()


@dataclass(frozen=True)
class Slot:
    """One hour or day on the clock of a time zone, or the part of it that lies in a period."""

    start: float
    end: float
    whole: bool


def slots(since: float, until: float, unit: Unit, zone: tzinfo) -> list[Slot]:
    """Follows the zone's clock, so a day may have 23 or 25 hours."""

    def begins_a_unit(moment: int) -> bool:
        local = datetime.fromtimestamp(moment, zone)
        if unit == "hour":
            return local.minute == 0
        return local.date() != datetime.fromtimestamp(moment - 1, zone).date()

    quarters = range(math.ceil(since / QUARTER) * QUARTER, math.floor(until) + 1, QUARTER)
    starts = set(filter(begins_a_unit, quarters))
    edges = sorted({since, until, *starts})
    return [Slot(start, end, {start, end} <= starts) for start, end in pairwise(edges)]


def start_of_last_days(days: int, now: float, zone: tzinfo) -> float:
    """The midnight at which the last `days` calendar days began. Today is one of them."""
    first = datetime.fromtimestamp(now, zone).date() - timedelta(days - 1)
    return datetime.combine(first, time(), zone).timestamp()


def rfc3339(moment: float) -> str:
    """In UTC, as the API writes times."""
    return datetime.fromtimestamp(moment, UTC).isoformat().replace("+00:00", "Z")
