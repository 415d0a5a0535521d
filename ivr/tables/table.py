"""Tables as people save them: where the header is, what its columns are called, and safe cells."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path

from ivr.tables.formats import MAX_COLUMNS, UTF_8, Lines, TableError, readings

_HEADER_WITHIN = 50  # Rows from the top.
_FORMULA_STARTS = ("=", "+", "-", "@")


class NoHeader(TableError):
    """No row near the top names all the required columns."""


@dataclass(slots=True)
class Row:
    number: int  # As an editor or a spreadsheet shows it.
    cells: list[str] = field(repr=False)  # As written, one for each column.
    _places: Mapping[str, int] = field(repr=False)

    def __getitem__(self, name: str) -> str:
        return self.cells[self._places[name]].strip()


@dataclass
class Table:
    path: Path
    header: list[str]  # As written.
    names: list[str]  # By `column_name`, and renamed. A column with no heading has "".
    _lines: Lines

    def __iter__(self) -> Iterator[Row]:
        """The rows that are not empty. They can be read once."""
        width = len(self.names)
        places = {name: place for place, name in enumerate(self.names)}
        for number, cells in self._lines:
            if not "".join(cells).strip():
                continue
            if len(cells) != width:
                if "".join(cells[width:]).strip():
                    raise TableError(
                        f"{self.path}, row {number}: more cells than the header's {width}. "
                        "Put quotes around a value that holds the separator."
                    )
                cells = (cells + [""] * width)[:width]
            yield Row(number, cells, places)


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


@contextmanager
def open_table(
    path: Path,
    required: Sequence[str],
    rename: Mapping[str, str] | None = None,
    encoding: str = UTF_8,
) -> Iterator[Table]:
    """Finds the separator or sheet, and the header below any title, by the required columns.

    `rename` gives other names to columns, except where the new name is taken.
    """
    rename = {column_name(old): column_name(new) for old, new in (rename or {}).items()}
    with ExitStack() as stack:
        tables, faults = [], []
        nearest: set[str] = set()
        for lines in readings(path, encoding, column_name, stack):
            top, fault = _top(lines)
            faults.append(fault)
            for place, (_, header) in enumerate(top):
                names = _renamed([column_name(cell) for cell in header[:MAX_COLUMNS]], rename)
                nearest = max(nearest, set(required) & set(names), key=len)
                if set(required) <= set(names):
                    tables.append(
                        (Table(path, header, names, chain(top[place + 1 :], lines)), fault)
                    )
        if not tables and faults and faults[0] and all(faults):
            raise faults[0]
        if not tables and not path.stat().st_size:
            raise TableError(f"{path} is empty.")
        if not tables:
            missing = ", ".join(name for name in required if name not in nearest)
            cause = f"has no header with the column {missing} in its first {_HEADER_WITHIN} rows"
            raise NoHeader(f"{path} {cause}.")
        table, fault = max(tables, key=lambda found: sum(map(bool, found[0].names)))
        if fault:
            raise fault
        _check_header(table)
        yield table


def _top(lines: Lines) -> tuple[list[tuple[int, list[str]]], TableError | None]:
    """The first rows, up to any fault: it counts only if this is the right reading."""
    top = []
    try:
        for line in islice(lines, _HEADER_WITHIN):
            top.append(line)
    except TableError as fault:
        return top, fault
    return top, None


def _renamed(names: list[str], rename: Mapping[str, str]) -> list[str]:
    for old, new in rename.items():
        if new not in names:
            names = [new if name == old else name for name in names]
    return names


def _check_header(table: Table) -> None:
    if len(table.header) > MAX_COLUMNS:
        raise TableError(f"{table.path}: more than {MAX_COLUMNS} columns.")
    while not table.header[-1].strip():
        del table.header[-1], table.names[-1]
    for name in table.names:
        if name and table.names.count(name) > 1:
            raise TableError(f"{table.path}: two columns are named {name}. Rename one.")
