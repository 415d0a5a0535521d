"""Dates as people type them and as programs export them."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time
from zoneinfo import ZoneInfo

from ivr.answers.kind import InvalidValue
from ivr.answers.text import MAX_CHARACTERS, tidy

MONTHS = """january february march april may june july august september october november
    december""".split()  # noqa: SIM905
YEARS = range(1900, 2100)

_ISO = re.compile("(19|20)[0-9]{2}-(0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])")
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\b")
_TIME = re.compile(
    r"(?:^|t|,? (?:at )?)(?P<hour>[0-9]{1,2}):(?P<minute>[0-9]{2})(?::(?P<second>[0-9]{2}))?"
    r"(?:\.[0-9]+)? ?(?P<half>[ap]m)? ?(?P<utc>z|utc|gmt)? ?(?P<offset>[+-][0-9:]+)?$"
)
# The first and last days of calendars, with their parts in any order.
_NULL_YEARS = frozenset(
    ["0000", "0001", "1601", "1753", "1800", "1899", "1900", "2999", "4712", "9999"]
)
_REAL_YEAR = re.compile(r"\b(19(?!00)|20)[0-9]{2}\b")
_NULL_PART = re.compile("0*[01]|12|3[01]|99|jan[a-z]*|dec[a-z]*")
_SMALL_WORDS = re.compile(r"(?<=[0-9])(st|nd|rd|th)\b|\b(the|of)\b")
_EXPECTED = "expected a date from 1900 to 2099, such as 1985-03-27"


class UnclearDay(InvalidValue):
    """A time in UTC that falls on another day in some callers' time zone."""


def is_null_date(text: str) -> bool:
    """Whether it is what a system writes for no date, such as 0000-00-00 or 9999-12-31."""
    if len(text) > MAX_CHARACTERS or _REAL_YEAR.search(text):
        return False
    day = _TIME.sub("", text.lower())
    if re.fullmatch("[0 ./_-]*|[9 ./-]+|[0 ./-]*-0001-11-30|1[./-]0[./-]00|0+[./-]0*1[./-]00", day):
        return True
    parts = re.findall("[a-z]+|[0-9]{1,4}", re.sub("^([0-9]{4})(..)(..)$", r"\1 \2 \3", day))
    others = [part for part in parts if part not in _NULL_YEARS]
    return (len(parts), len(others)) == (3, 2) and all(map(_NULL_PART.fullmatch, others))


def readings(text: str, zone: str | None = None) -> dict[str, str]:
    """The ISO date that the text gives in each order, "MDY" and "DMY", in which it gives one.

    A month's name or a leading year leaves no doubt, so both orders then give the same date.
    A time in UTC gives its date in `zone`, such as Europe/London.
    """
    if _ISO.fullmatch(text):  # Most cells of a large import.
        return {"MDY": text, "DMY": text}
    text = tidy(text).lower()
    parts, utc_time = _parts(text), _time_in_utc(text)
    names = [part for part in parts if part.isalpha()]
    numbers = [part for part in parts if not part.isalpha()]
    if len(parts) != 3 or len(names) > 1:
        raise InvalidValue(_EXPECTED)
    if names:
        day, year = reversed(numbers) if len(numbers[0]) == 4 else numbers
        orders = dict.fromkeys(["MDY", "DMY"], (year, _month(names[0]), day))
    elif len(parts[0]) == 4:
        orders = dict.fromkeys(["MDY", "DMY"], (parts[0], parts[1], parts[2]))
    else:
        orders = {"MDY": (parts[2], parts[0], parts[1]), "DMY": (parts[2], parts[1], parts[0])}
    found = {}
    for order, (year, month, day) in orders.items():
        with suppress(ValueError, OverflowError):  # No such date in this order.
            written = date(_year(year), int(month), int(day))
            found[order] = _local_day(written, utc_time, zone).isoformat()
    if not found:
        raise InvalidValue(_EXPECTED)
    return found


def _time_in_utc(text: str) -> time | None:
    """None for a date alone, or with a local time. Midnight in UTC stands for a date alone."""
    found = _TIME.search(text)
    if not found or (found["offset"] or "").strip("+-0:"):
        return None
    hour, minute = int(found["hour"]), int(found["minute"])
    if found["half"]:
        hour = hour % 12 + 12 * (found["half"] == "pm")
    # An export that drops the Z still shows a European midnight by its hour.
    is_shifted_midnight = hour in (22, 23) and not minute and not int(found["second"] or 0)
    is_utc = found["utc"] or found["offset"] or is_shifted_midnight
    return time(hour, minute) if is_utc and 0 < hour * 60 + minute < 1440 and minute < 60 else None


def _local_day(day: date, utc_time: time | None, zone: str | None) -> date:
    if utc_time and zone:
        return datetime.combine(day, utc_time, UTC).astimezone(ZoneInfo(zone)).date()
    # A whole hour up to noon is midnight somewhere west of Greenwich, and on the same day.
    if utc_time and (utc_time.minute or utc_time.hour > 12):
        raise UnclearDay("expected a date, found a time in UTC whose day depends on the time zone")
    return day


def _parts(text: str) -> list[str]:
    text = _SMALL_WORDS.sub(" ", _TIME.sub("", _WEEKDAY.sub("", text)))
    if eight := re.fullmatch(r"([0-9]{8})(\.0)?", text):
        digits = eight[1]
        if digits[4:6] in ("19", "20"):  # No month, so the year comes last.
            return [digits[:2], digits[2:4], digits[4:]]
        return [digits[:4], digits[4:6], digits[6:]]
    if re.search(r"[^a-z0-9 ,./'-]", text):
        raise InvalidValue(_EXPECTED)
    return re.findall("[a-z]+|[0-9]+", text)


def _month(name: str) -> str:
    for number, month in enumerate(MONTHS, start=1):
        if len(name) >= 3 and month.startswith(name):
            return str(number)
    raise InvalidValue(_EXPECTED)


def _year(digits: str) -> int:
    if len(digits) == 2:
        # From the oldest caller's birth to the furthest expiry date.
        now = date.today().year
        years = [year for year in YEARS[int(digits) :: 100] if now - 105 <= year <= now + 10]
        if len(years) != 1:
            raise InvalidValue("expected a four-digit year: these two digits fit two centuries")
        return years[0]
    if len(digits) != 4 or int(digits) not in YEARS:
        raise InvalidValue(_EXPECTED)
    return int(digits)
