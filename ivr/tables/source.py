"""What the reader of each file format provides."""

from collections.abc import Iterator
from dataclasses import dataclass

from ivr.errors import IvrError

MAX_COLUMNS = 1000

Lines = Iterator[tuple[int, list[str]]]  # Each row's number, and its cells.


class TableError(IvrError):
    """The file cannot be read as a table."""


@dataclass
class Source:
    """One way in which a file may hold a table: a sheet, or its text split at one separator."""

    lines: Lines
    sheet: str = ""
    hidden: bool = False
    separator: str = ""
    ends_mid_line: bool = False  # Whether the text lacks its last line break. Set at its end.
