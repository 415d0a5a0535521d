"""Undoes what exports and spreadsheets do to a cell, whatever its kind."""

import re
import unicodedata
from decimal import Decimal

from ivr.answers.kind import InvalidValue
from ivr.store.profiles import HALF_A_CHARACTER, MAX_VALUE_LENGTH
from ivr.tables import plain_cell

_FORMULA_ERRORS = frozenset(["#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!"])
_EXPONENT = re.compile(r"[0-9](\.[0-9]+)?[eE][+-][0-9]{1,2}")
_DIGITS_SHOWN_IN_FULL = 6


def clean(cell: str) -> str:
    """Raises InvalidValue where the value is beyond repair."""
    if len(cell) > MAX_VALUE_LENGTH:
        raise InvalidValue(f"expected at most {MAX_VALUE_LENGTH} characters")
    if cell.isascii() and cell.isalnum():
        return cell
    if not cell.isascii() and HALF_A_CHARACTER.search(cell):
        raise InvalidValue("holds half of a character, such as an emoji that was cut")
    text = plain_cell(" ".join(unicodedata.normalize("NFKC", cell.replace("\0", "")).split()))
    if text in _FORMULA_ERRORS or text.startswith("####"):
        raise InvalidValue("expected a value, found a spreadsheet's error mark")
    if _EXPONENT.fullmatch(text):
        number = Decimal(text)
        text = f"{number:f}"
        if int(number.as_tuple().exponent) > 0 and len(text) > _DIGITS_SHOWN_IN_FULL:
            raise InvalidValue(
                "a spreadsheet has rounded this number (as in 1.23E+11): export the column as text"
            )
    return text
