"""Turns cells into stored values, where that takes a look at the whole column.

Each column first sees all its cells (`observe`), and only then converts them.
"""

import re
from collections import Counter
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import lru_cache
from typing import Literal

from ivr.answers.digits import Digits
from ivr.answers.kind import InvalidValue, Kind, Locale
from ivr.answers.missing import PLACEHOLDERS, is_placeholder
from ivr.answers.written_dates import readings
from ivr.tables.formats import UTF_8

DateOrder = Literal["DMY", "MDY"]

_ORDER_WORDS = {"DMY": "day first", "MDY": "month first"}
_CACHED = 50_000  # Every day of a long life.
WHOLE_WITH_POINT = re.compile(r"([0-9]+)\.0")
SERIAL_DATE = re.compile(r"[0-9]{5}(\.[0-9]+)?")
_SERIAL_ZERO = date(1899, 12, 30)
_PHONE_NAME = re.compile(r"phone|mobile|(^|_)(tel|cell)($|_)")
_MOST_ZEROS_LOST = 2


@dataclass(frozen=True)
class Expectations:
    """What the dialogue and the operator say about the table. All of it is optional."""

    kinds: dict[str, Kind] = field(default_factory=dict)
    account: Kind | None = None
    locale: Locale | None = None
    date_order: DateOrder | None = None
    rename: dict[str, str] = field(default_factory=dict)  # From a heading to its field.
    skip: tuple[str, ...] = ()
    encoding: str = UTF_8


class Column:
    """With a kind, values are checked and stored in its form; without, as they are written."""

    def __init__(self, name: str, heading: str, kind: Kind | None, kind_name: str) -> None:
        self.name, self.heading, self.kind_name = name, heading, kind_name
        self._kind = kind
        self._remarks: dict[str, tuple[int, int]] = {}
        self._parse = lru_cache(_CACHED)(kind.parse) if kind else str

    def observe(self, text: str) -> None:
        pass

    def convert(self, text: str, row: int) -> str:
        """Empty for no value. Raises InvalidValue."""
        if is_placeholder(text, self._kind):
            self.remark("took a placeholder such as NULL or n/a for an empty cell", row)
            return ""
        if not text:
            self.remark("is empty" + ", so that question will not be asked" * bool(self._kind), row)
            return ""
        return self._convert(text, row)

    def remark(self, what: str, row: int) -> None:
        count, first = self._remarks.get(what, (0, row))
        self._remarks[what] = count + 1, min(first, row)

    def notes(self) -> list[str]:
        return [
            f"Column {self.heading}, row {first}"
            + (f" and {count - 1:,} more" if count > 1 else "")
            + f": {what}."
            for what, (count, first) in self._remarks.items()
        ]

    def _convert(self, text: str, row: int) -> str:
        return self._parse(text)


class DigitsColumn(Column):
    """A spreadsheet drops all of a column's leading zeros, or none: so they are put back only
    where no value has one."""

    def __init__(self, name: str, heading: str, kind: Digits | None, locale: Locale | None) -> None:
        super().__init__(name, heading, kind, "digits")
        self._british = locale == "en-GB"
        self._phone = bool(_PHONE_NAME.search(name))
        self._zip = "zip" in name and not self._british
        self._lengths = kind.lengths if kind else ()
        self._seen: Counter[int] = Counter()
        self._zeros_kept = False

    def observe(self, text: str) -> None:
        if text.isdecimal():
            self._seen[len(text)] += 1
            self._zeros_kept |= text[0] == "0" and text != "0"

    def _convert(self, text: str, row: int) -> str:
        if text == "0" and (self._zip or self._phone):
            self.remark("took a lone 0 for an empty cell", row)
            return ""
        if not text.isdecimal() and (whole := WHOLE_WITH_POINT.fullmatch(text)):
            text = whole[1]
        if not (text.isascii() and text.isdecimal()):
            if not self._kind and any(map(str.isalpha, text)):
                self.remark("holds letters, so it cannot be asked as digits", row)
            return self._parse(text)
        length = self._full_length(text)
        if length > len(text):
            if self._zeros_kept:
                raise InvalidValue(
                    f"expected {length} digits, found {len(text)}. If a leading zero was "
                    "dropped, add it: other rows have theirs"
                )
            self.remark("put back the leading zeros that a spreadsheet drops", row)
            text = text.zfill(length)
        elif not self._lengths and self._looks_short(text):
            self.remark("is shorter than most: a spreadsheet may have dropped a leading zero", row)
        return text if len(text) in self._lengths else self._parse(text)

    def _full_length(self, digits: str) -> int:
        """The length that the value had, if it can have lost zeros."""
        found = len(digits)
        if digits[0] == "0":
            return found
        if self._phone:
            fits = not self._lengths or 11 in self._lengths
            return 11 if self._british and found == 10 and fits else found
        if self._zip and digits.zfill(5) < "00501":  # The lowest zip code.
            return found
        lengths = self._lengths or ((5, 9) if self._zip else ())
        full = next((length for length in lengths if length >= found), found)
        return full if full - found <= _MOST_ZEROS_LOST else found

    def _looks_short(self, digits: str) -> bool:
        longest = max(self._seen, default=0)
        if self._zeros_kept or not 0 < longest - len(digits) <= _MOST_ZEROS_LOST:
            return False
        return longest >= 4 and 2 * self._seen[longest] >= self._seen.total()


class DateColumn(Column):
    """The order of day and month comes from the operator, or the column, or else the locale."""

    def __init__(self, name: str, heading: str, kind: Kind | None, given: Expectations) -> None:
        super().__init__(name, heading, kind, "date")
        self._given = given
        self._proven: set[str] = set()
        self._only_numbers, self._serial_proven = True, False
        self._readings = lru_cache(_CACHED)(date_readings)

    def observe(self, text: str) -> None:
        if not text or text in PLACEHOLDERS:
            return
        found = self._readings(text)
        if len(found) == 1:
            self._proven.update(found)
        if found or not SERIAL_DATE.fullmatch(text):
            self._only_numbers = False
        elif not self._readings(f"{text[:1]}/{text[1:3]}/19{text[3:5]}"):
            self._serial_proven = True  # It is no 030784 that has lost its zero.

    def _convert(self, text: str, row: int) -> str:
        found = self._readings(text)
        if not found and SERIAL_DATE.fullmatch(text):
            return self._from_serial(text, row)
        found = found or readings(text)  # It raises, with the cause.
        if order := self._given.date_order:
            if order not in found:
                raise InvalidValue(f"expected a date with the {_ORDER_WORDS[order]}")
            return found[order]
        usual = "DMY" if self._given.locale == "en-GB" else "MDY"
        if not self._kind and text.isdecimal() and self._proven <= {usual}:
            return text  # A dialogue may ask for it as digits.
        if len(dates := set(found.values())) == 1:
            return dates.pop()
        return self._resolve(text, found, usual, row)

    def _from_serial(self, text: str, row: int) -> str:
        if not (self._only_numbers and self._serial_proven):
            raise InvalidValue(
                "expected a date, found what may be a spreadsheet's serial number: "
                "format the column as dates, and export it again"
            )
        self.remark("read as a spreadsheet's serial number, counted from 1900", row)
        return readings(str(_SERIAL_ZERO + timedelta(days=int(text[:5]))))["MDY"]

    def _resolve(self, text: str, found: dict[str, str], usual: str, row: int) -> str:
        fix = "write the dates as 1985-03-27, or give --date-order"
        if len(self._proven) == 2:
            raise InvalidValue(f"the column has dates both day first and month first: {fix}")
        if self._proven:
            (order,) = self._proven
            if order != usual:
                self.remark(f"read with the {_ORDER_WORDS[order]}, as other rows must be", row)
            return found[order]
        if usual == "MDY" and text.count(".") == 2:
            raise InvalidValue(f"a date with dots usually has the day first, unlike en-US: {fix}")
        unclear = "the order of day and month is ambiguous"
        if self._given.locale is None:
            self.remark(f"{unclear}, so the dialogue's locale will decide (see --date-order)", row)
            return text
        self.remark(f"{unclear}; read {_ORDER_WORDS[usual]}, as in {self._given.locale}", row)
        return found[usual]


def date_readings(text: str) -> dict[str, str]:
    """Empty for what is no date."""
    try:
        return readings(text)
    except InvalidValue:
        return {}
