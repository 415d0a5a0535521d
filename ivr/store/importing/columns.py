"""Turns cells into stored values.

Some cells can only be read in the light of the others, so a column first sees all its cells
(`observe`), and only then converts them.
"""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import Literal

from ivr.answers.digits import Digits
from ivr.answers.kind import InvalidValue, Kind
from ivr.answers.kinds import make_kind
from ivr.answers.locales import CONVENTIONS, Locale
from ivr.answers.missing import ValueCounts, is_guessable, is_marker, read_value
from ivr.store.importing.report import Remarks
from ivr.store.phone_numbers import without_extension

CACHED_VALUES = 50_000  # Every day of a long life.
WHOLE_WITH_POINT = re.compile(r"([0-9]+)\.0")
_PHONE_NAME = re.compile(r"phone|mobile|(^|_)(tel|cell)($|_)")
_ZIP_PLUS_4 = re.compile(r"([0-9]{5}) ?([0-9]{4})")
_MOST_ZEROS_LOST = 2


@dataclass(frozen=True)
class Expectations:
    """What the dialogue and the operator say about the table. All of it is optional."""

    kinds: Mapping[str, Kind] = field(default_factory=dict)
    account: Kind | None = None
    locale: Locale | None = None
    date_order: Literal["DMY", "MDY"] | None = None
    time_zone: str | None = None
    rename: Mapping[str, str] = field(default_factory=dict)  # From a heading to its field.
    skip: tuple[str, ...] = ()
    account_parts: Mapping[str, Kind] = field(default_factory=dict)
    search: Mapping[str, Kind] = field(default_factory=dict)  # The fields to index together.
    encoding: str | None = None
    sheet: str | None = None


class Column:
    """With a kind, values are checked and stored in its form; without, as they are written."""

    def __init__(self, name: str, heading: str, kind: Kind | None, kind_name: str) -> None:
        self.name, self.heading, self.kind_name = name, heading, kind_name
        self.remarks = Remarks(heading)
        self.is_secret = True  # Or else it finds the account, and a placeholder does no harm.
        self._kind = kind
        self._likely_kind = kind or make_kind("phrase" if kind_name == "text" else kind_name)
        self._guessable = 0
        self._counts = ValueCounts()
        self._read = lru_cache(CACHED_VALUES)(partial(read_value, kind=kind)) if kind else str

    def observe(self, text: str) -> None:
        pass

    def convert(self, text: str, row: int) -> str:
        """Empty for no value. Raises InvalidValue."""
        value = self._convert(text, row) if text and not is_marker(text, self._likely_kind) else ""
        if not text:
            cost = ", so that question will not be asked" if self._kind and self.is_secret else ""
            self.remarks.add(f"is empty{cost}", row)
        elif not value:
            self.remarks.add("took a marker such as NULL or 0000-00-00 for an empty cell", row)
        elif self.is_secret and self._is_guessable(value):
            self._guessable += 1
        elif self.is_secret:
            self._counts.add(value)
        return value

    def notes(self) -> list[str]:
        notes, counts = self.remarks.lines(), self._counts
        if count := self._guessable:
            notes.append(
                f"Column {self.heading}: {count:,} profile{'s have' if count > 1 else ' has'} a "
                "placeholder such as 0000, 12345 or 1970-01-01, which counts as missing."
            )
        is_free_text = not self._kind and self.kind_name == "text"  # It may be a choice of a few.
        chance = 1 / max(1, counts.distinct) if is_free_text else self._likely_kind.guess_chance()
        if counts.is_implausible(chance):
            notes.append(
                f"Column {self.heading}: one value is implausibly common, in "
                f"{counts.top_share:.0%} of the profiles. If it is a default, empty those cells."
            )
        return notes

    def _convert(self, text: str, row: int) -> str:
        return self._read(text) or ""

    def _is_guessable(self, value: str) -> bool:
        kind = self._likely_kind
        try:
            is_parsed = self._kind or self.kind_name == "text"
            return is_guessable(value if is_parsed else kind.parse(value), kind)
        except InvalidValue:
            return False


class DigitsColumn(Column):
    """A spreadsheet drops all of a column's leading zeros, or none: so they are put back only
    where no value has one."""

    def __init__(self, name: str, heading: str, kind: Kind | None, locale: Locale | None) -> None:
        super().__init__(name, heading, kind, kind.name if kind else "digits")
        self._british = locale is not None and CONVENTIONS[locale].region == "GB"
        self._phone = bool(_PHONE_NAME.search(name))
        self._zip = bool(re.search("zip|post(al)?_?code", name)) and not self._british
        self._lengths = kind.lengths if isinstance(kind, Digits) else ()
        self._seen: Counter[int] = Counter()
        self._zeros_kept = False

    def observe(self, text: str) -> None:
        if text.isdecimal():
            self._seen[len(text)] += 1
            self._zeros_kept |= text[0] == "0" and text != "0"

    def _convert(self, text: str, row: int) -> str:
        if text == "0" and (self._zip or self._phone):
            return ""
        if not text.isdecimal():
            if self._phone and (number := without_extension(text)) != text:
                self.remarks.add("left out a phone extension", row)
                text = number
            if whole := WHOLE_WITH_POINT.fullmatch(text):
                text = whole[1]
        if text.isascii() and text.isdecimal():
            text = self._with_zeros(text, row)
            if len(text) in self._lengths:
                return text
        elif not self._kind and any(map(str.isalpha, text)):
            self.remarks.add("holds letters, so it cannot be asked as digits", row)
        if self._zip and (parts := _ZIP_PLUS_4.fullmatch(text)):
            text = f"{parts[1]}-{parts[2]}"
        return super()._convert(text, row)

    def _with_zeros(self, digits: str, row: int) -> str:
        length = len(digits) if digits[0] == "0" else self._full_length(digits)
        if length > len(digits):
            if self._zeros_kept:
                raise InvalidValue(
                    f"expected {length} digits, found {len(digits)}. If a leading zero was "
                    "dropped, add it: other rows have theirs"
                )
            self.remarks.add("put back the leading zeros that a spreadsheet drops", row)
        elif not self._lengths and self._looks_short(digits):
            self.remarks.add("is shorter than most: a spreadsheet may have dropped a zero", row)
        return digits.zfill(length)

    def _full_length(self, digits: str) -> int:
        """The length that the value had, if it can have lost zeros."""
        found = len(digits)
        if self._phone:
            fits = not self._lengths or 11 in self._lengths
            return 11 if self._british and found == 10 and fits else found
        if self._zip and set(self._lengths) <= {5, 9}:
            lost = {3: 2 * (digits >= "501"), 4: 1, 8: 1}  # The lowest zip code is 00501.
            return found + lost.get(found, 0)
        full = next((length for length in self._lengths if length >= found), found)
        return full if full - found <= _MOST_ZEROS_LOST else found

    def _looks_short(self, digits: str) -> bool:
        longest = max(self._seen, default=0)
        if self._zeros_kept or not 0 < longest - len(digits) <= _MOST_ZEROS_LOST:
            return False
        return longest >= 4 and 2 * self._seen[longest] >= self._seen.total()
