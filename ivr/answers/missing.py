"""What customer systems write where they have no value. Anyone could guess it, so it is no answer.

Some of it is a marker, such as NULL or 0000-00-00. Some is a well-formed value, such as the PIN
0000 or the birth date 1970-01-01.
"""

import re
from collections import Counter
from contextlib import suppress

from ivr.answers.amount import Amount
from ivr.answers.any_of import SEPARATOR, AnyOf, listed_values
from ivr.answers.kind import InvalidValue, Kind
from ivr.answers.written_dates import is_null_date

# As they are written. Case matters: Null and Nan are names.
MARKERS = frozenset(
    [
        *("-", "--", "---", ".", "?", "??", "???", "n/a", "N/A", "#N/A", "NA", "n.a.", "N.A."),
        *("(blank)", "(null)", "<null>", "<NA>", "unknown", "Unknown", "UNKNOWN", "undefined"),
        *("NULL", "null", "\\N", "None", "none", "NONE", "NaN", "nan", "NaT", "TBD", "TBC"),
    ]
)

_FILLER_WORDS = re.compile(
    r"unknown|unk|none|n a|tbd|tbc|x{3,}|z{3,}|[fl]nu|n[fl]n|blank|missing|pending|redacted|refused"
    r"|test( test)?|dummy|default|placeholder|password|change ?me|asdf|qwerty|(john|jane) doe"
    r"|not (applicable|available|given|known|provided|on file|set)|same as above|homeless"
    r"|no (name|address|phone|fixed abode)|address unknown",
    re.IGNORECASE,
)
# Where the calendars of common systems start or end, and what clerks type for "unknown".
_FILLER_DATES = frozenset(
    [
        *("1901-01-01", "1901-12-13", "1904-01-01", "1904-01-02", "1911-11-11", "1960-01-01"),
        *("1969-12-31", "1970-01-01", "1980-01-01", "1999-09-09", "2000-01-01", "2001-01-01"),
        *("2038-01-19", "2079-06-06", "2099-01-01", "2099-12-31"),
    ]
)
_FILLER_SUM = re.compile(r"0\.0[01]|9{4,}\.99|9{5,}\.00")
_FILLER_DIGITS = re.compile(
    r"0+|(.)\1{2,}|(..)\2{2,}|(...)\3+|0{4,}1|1212|1122|112233|1112223333"
    r"|0101(1900|1970)|(1900|1970)0101"
    r"|[01]?...((?P<same>.)(?P=same){6}|1234567|5551212)"  # A phone number with a real area code.
)
_RUNS = "01234567890 09876543210"
_FILLER_CODE = re.compile(r"ZZ99.*|([A-Z])(\1|0)*|([AXZ])\3*([0-9])(\3|\4){2,}")
_PHONE_PREFIX = re.compile(r"^\+(1|44)?")


def is_marker(text: str, kind: Kind | None) -> bool:
    """Whether the text says that there is no value, as an empty cell does."""
    if text in MARKERS:
        with suppress(InvalidValue):  # It is none of the options.
            return not (kind and kind.name == "choice" and kind.parse(text))
        return True
    return kind is not None and kind.name == "date" and is_null_date(text)


def is_guessable(value: str, kind: Kind) -> bool:
    """Whether a parsed value is one that a stranger would try first."""
    if isinstance(kind, AnyOf):
        return all(is_guessable(one, kind.inner) for one in value.split(SEPARATOR))
    if kind.name in ("choice", "yes_no"):
        return False
    if kind.name == "date":
        return value in _FILLER_DATES or value.startswith("1900")
    if isinstance(kind, Amount):
        return float(value) <= kind.tolerance or bool(_FILLER_SUM.fullmatch(value))
    digits = _PHONE_PREFIX.sub("", value) if kind.name == "phone" else value
    if digits.isdecimal():
        return (len(digits) >= 3 and digits in _RUNS) or bool(_FILLER_DIGITS.fullmatch(digits))
    if kind.name == "code" and len(value) >= 3 and _FILLER_CODE.fullmatch(value):
        return True
    return bool(_FILLER_WORDS.fullmatch(value))


def read_value(text: str, kind: Kind) -> str | None:
    """The text parsed, or None if it holds no value. Raises InvalidValue."""
    if isinstance(kind, AnyOf):
        values = [one for part in listed_values(text) if (one := read_value(part, kind.inner))]
        secrets = [one for one in values if not is_guessable(one, kind.inner)]
        return kind.parse(SEPARATOR.join(secrets or values[:1])) if values else None
    text = text.strip()
    if not text or is_marker(text, kind):
        return None
    try:
        return kind.parse(text)
    except InvalidValue:
        if _FILLER_WORDS.fullmatch(text) or re.fullmatch(
            r"[0 ()-]+|[9 ()-]{3,}|[Xx* ()-]{3,}", text
        ):
            return None
        raise


def expected_value(text: str, kind: Kind) -> str | None:
    """What a profile's text lets us ask for, or None if it is missing. Raises InvalidValue."""
    value = read_value(text, kind)
    return None if value is None or is_guessable(value, kind) else value


class ValueCounts:
    """Finds a default that no list knows by how often it occurs, in bounded memory."""

    _MOST_KEPT = 20_000
    _BY_CHANCE = 4  # So many profiles can share a value in any small table.

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._total = 0

    def add(self, value: str) -> None:
        self._total += 1
        self._counts[value] = self._counts.get(value, 0) + 1
        if len(self._counts) > self._MOST_KEPT:
            self._counts = Counter(dict(self._counts.most_common(self._MOST_KEPT // 10)))

    @property
    def distinct(self) -> int:
        return len(self._counts)

    @property
    def top_share(self) -> float:
        """The share of the most common value, or 0 if chance explains it."""
        most = max(self._counts.values(), default=0)
        return most / self._total if most > self._BY_CHANCE else 0.0

    def is_implausible(self, guess_chance: float) -> bool:
        return self.top_share > max(0.01, 2 * guess_chance)
