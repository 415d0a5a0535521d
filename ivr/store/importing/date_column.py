"""A column of dates, in which 03/04/1985 must mean the same in every row."""

import re
from collections import Counter
from datetime import date, timedelta
from functools import lru_cache

from ivr.answers.kind import InvalidValue, Kind
from ivr.answers.locales import CONVENTIONS
from ivr.answers.missing import is_marker, read_value
from ivr.answers.written_dates import UnclearDay, readings
from ivr.store.importing.columns import CACHED_VALUES, Column, Expectations

SERIAL_DATE = re.compile(r"[0-9]{5}(\.[0-9]+)?")
_SERIAL_ZERO = date(1899, 12, 30)
_ORDER_WORDS = {"DMY": "day first", "MDY": "month first"}
_FIX = "write the dates as 1985-03-27, or give --date-order"


class DateColumn(Column):
    """The order of day and month comes from the operator, or else from the locale."""

    def __init__(self, name: str, heading: str, kind: Kind | None, given: Expectations) -> None:
        super().__init__(name, heading, kind, "date")
        self._given = given
        conventions = CONVENTIONS[given.locale or "en-US"]
        self._usual = "DMY" if conventions.day_first else "MDY"
        self._zone = given.time_zone or conventions.time_zone
        self._orders: Counter[str] = Counter()  # Of the dates that fit one order, or "either".
        self._only_numbers, self._serial_proven = True, False
        self._readings = lru_cache(CACHED_VALUES)(self._try_readings)

    def observe(self, text: str) -> None:
        found = self._readings(text)
        if len(found) == 1:
            self._orders.update(found.keys())
        elif len(set(found.values())) == 2:
            self._orders["either"] += 1
        if not found and SERIAL_DATE.fullmatch(text) and text != "99999":
            # It proves nothing if it could be 030784 that has lost its zero.
            self._serial_proven |= not self._readings(f"{text[:1]}/{text[1:3]}/19{text[3:5]}")
        elif self._only_numbers and text and not is_marker(text, self._likely_kind):
            self._only_numbers = False

    def _convert(self, text: str, row: int) -> str:
        found = self._readings(text)
        if not found:
            return self._from_serial(text, row) if SERIAL_DATE.fullmatch(text) else self._odd(text)
        if stated := self._given.date_order:
            if stated not in found:
                raise InvalidValue(f"expected a date with the {_ORDER_WORDS[stated]}")
            return found[stated]
        if not self._kind and text.isdecimal() and not self._orders["DMY"]:
            return text  # A dialogue may ask for it as digits.
        order = self._order()
        if order not in found and self._orders["either"]:
            raise InvalidValue(f"this date does not have the {_ORDER_WORDS[order]}: {_FIX}")
        if len(dates := set(found.values())) == 1:
            return dates.pop()
        if not self._orders[order]:
            if order == "MDY" and text.count(".") == 2:
                raise InvalidValue(f"a date with dots usually has the day first: {_FIX}")
            if self._given.locale is None:
                self.remarks.add("is ambiguous, so the dialogue's locale will decide", row)
                return text
        if not self._orders[order] or order != self._usual:
            self.remarks.add(f"is ambiguous, and was read with the {_ORDER_WORDS[order]}", row)
        return found[order]

    def _order(self) -> str:
        """Without a locale, the column decides if as many dates prove the order as usually do."""
        day_first, either = self._orders["DMY"], self._orders["either"]
        is_clear = not self._orders["MDY"] and day_first >= (either if either < 4 else either / 2)
        return "DMY" if self._given.locale is None and day_first and is_clear else self._usual

    def _odd(self, text: str) -> str:
        """For a text that gives no date: it raises with the cause, unless it is a filler."""
        try:
            return read_value(text, self._likely_kind) or ""
        except UnclearDay as error:
            if self._kind or re.search("birth|dob", self.name):
                raise InvalidValue(f"{error}: export dates alone, or give --time-zone") from None
            return text  # No question is known to ask for it.

    def _from_serial(self, text: str, row: int) -> str:
        if not (self._only_numbers and self._serial_proven):
            raise InvalidValue(
                "expected a date, found what may be a spreadsheet's serial number: "
                "format the column as dates, and export it again"
            )
        self.remarks.add("read as a spreadsheet's serial number, counted from 1900", row)
        return readings(str(_SERIAL_ZERO + timedelta(days=int(text[:5]))))["MDY"]

    def _try_readings(self, text: str) -> dict[str, str]:
        try:
            return readings(text, self._zone)
        except InvalidValue:
            return {}
