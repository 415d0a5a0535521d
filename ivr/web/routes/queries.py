"""The filters that lists and statistics share. A filter that a route does not have is refused."""

import re
from datetime import datetime
from functools import cache
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, model_validator

from ivr.store.periods import HOUR, Period, start_of_last_days
from ivr.web.routes.parameters import DEFAULT_LIMIT, MAX_LIMIT, PRINTABLE
from ivr.web.views import View

MAX_DAYS = 366

_zone_names = cache(available_timezones)


def _zone(name: str) -> str:
    if name not in _zone_names():
        raise ValueError("expected the name of a time zone, such as Asia/Kolkata")
    return name


def _restore_plus(written: Any) -> Any:
    """The + of an offset becomes a space in an address that was put together by hand."""
    if isinstance(written, str):
        return re.sub(r"(:\d\d(?:\.\d+)?) (\d\d:\d\d)$", r"\1+\2", written)
    return written


Time = Annotated[datetime, BeforeValidator(_restore_plus)]
Text = Annotated[str, Field(max_length=200, pattern=PRINTABLE)]


class StrictQuery(View):
    model_config = ConfigDict(extra="forbid")


class PeriodQuery(StrictQuery):
    since: Time | None = None
    """From this time on, in RFC 3339. A date, or a time with no offset, is read in `zone`."""
    until: Time | None = None
    """Before this time."""
    hours: int | None = Field(None, ge=1, le=MAX_DAYS * 24)
    """In place of `since` and `until`: exactly this many hours, up to now."""
    days: int | None = Field(None, ge=1, le=MAX_DAYS)
    """In place of `since` and `until`: this many calendar days in `zone`, today among them."""
    zone: Annotated[str, AfterValidator(_zone)] = "UTC"
    """The time zone whose clock the hours and days follow."""

    @model_validator(mode="after")
    def _is_one_period(self) -> Self:
        if sum(map(bool, (self.since or self.until, self.hours, self.days))) > 1:
            raise ValueError("give hours, or days, or since and until")
        if self.since and self.until and self._seconds(self.until) < self._seconds(self.since):
            raise ValueError("until is before since")
        return self

    def period(self, now: float) -> Period:
        if self.hours:
            return Period(now - self.hours * HOUR)
        if self.days:
            return Period(start_of_last_days(self.days, now, ZoneInfo(self.zone)))
        return Period(*(self._seconds(time) if time else None for time in (self.since, self.until)))

    def _seconds(self, time: datetime) -> float:
        return time.replace(tzinfo=time.tzinfo or ZoneInfo(self.zone)).timestamp()


class ListQuery(PeriodQuery):
    cursor: str | None = Field(None, pattern=r"^[0-9]{1,18}$")
    limit: int = Field(DEFAULT_LIMIT, ge=1, le=MAX_LIMIT)
    """The size of a page of JSON."""
    format: Literal["json", "csv"] = "json"
    """CSV has no pages: it streams every row that matches."""

    @property
    def before(self) -> int | None:
        return int(self.cursor) if self.cursor else None


class AccountPageQuery(StrictQuery):
    cursor: Text = ""
    limit: int = Field(DEFAULT_LIMIT, ge=1, le=MAX_LIMIT)
