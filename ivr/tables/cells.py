"""The text of headings and cells."""

import datetime
import json
import re
import unicodedata

_FORMULA_STARTS = ("=", "+", "-", "@")


def column_name(heading: str) -> str:
    """One form for " Birth Date", "BIRTH-DATE" and "birthDate": birth_date."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", heading))
    return "_".join(re.findall(r"[^\W_]+", words.casefold()))


def safe_cell(text: str) -> str:
    """Text that no spreadsheet takes for a formula."""
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text


def plain_cell(text: str) -> str:
    """Undoes `safe_cell`, and the two ways to keep a spreadsheet off a number: '012 and ="012"."""
    if text.startswith("'") and (text[1:].startswith(_FORMULA_STARTS) or text[1:].isdecimal()):
        return text[1:]
    return text[2:-1] if text.startswith('="') and text.endswith('"') else text


def cell_text(value: object) -> str:
    """A value from a workbook or from JSON, as a CSV file would hold it."""
    match value:
        case str():
            return value
        case None:
            return ""
        case datetime.datetime():
            return value.isoformat(" ", "seconds").removesuffix(" 00:00:00")
        case float():
            return f"{value:.15g}"  # All that a spreadsheet keeps.
        case [*items] if all(isinstance(item, str) for item in items):
            return "; ".join(map(str, items))  # The several right values of one field.
        case bool() | list() | dict():
            return json.dumps(value)
    return str(value)
