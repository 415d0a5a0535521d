"""Finds the table in a file: its sheet or separator, its header, and its rows."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path

from ivr.tables.cells import column_name
from ivr.tables.source import MAX_COLUMNS, Lines, Source, TableError
from ivr.tables.text_files import SEPARATORS, csv_source, json_lines
from ivr.tables.workbooks import sheets

_HEADER_WITHIN = 50  # Rows from the top.
_NUMBER = re.compile(r"[\W_]*\d[\W\d_]*")


class NoHeader(TableError):
    """No row near the top names all the required columns."""


class SeveralSheets(TableError):
    """More than one sheet of a workbook could be the table."""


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
    source: Source
    _lines: Lines
    other_sheets: list[str] = field(default_factory=list)  # Those that hold anything.

    def __iter__(self) -> Iterator[Row]:
        """The rows that are not empty. They can be read once."""
        width = len(self.names)
        places = {name: place for place, name in enumerate(self.names)}
        number, cells, fewest = 0, self.header, width
        for line in self._lines:
            if not "".join(line[1]).strip():
                continue
            fewest = min(fewest, len(cells))
            number, cells = line
            if "".join(cells[width:]).strip():
                raise TableError(
                    f"{self.path}, row {number}: more cells than the header's {width}. "
                    "Put quotes around a value that holds the separator."
                )
            padded = cells if len(cells) == width else (cells + [""] * width)[:width]
            yield Row(number, padded, places)
        # Its missing cells would pass for empty ones. A closing note starts with a word.
        if self.source.ends_mid_line and len(cells) < fewest and re.match(r"[A-Z]*\d", cells[0]):
            raise self.cut_off(number)

    def cut_off(self, row: int) -> TableError:
        return TableError(
            f"{self.path}, row {row}: the file ends in the middle of this row. "
            "If it was not cut off, add a line break."
        )


@contextmanager
def open_table(
    path: Path,
    required: Sequence[str],
    rename: Mapping[str, str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Iterator[Table]:
    """Finds the separator or sheet, and the header below any title, by the required columns.

    `rename` gives other names to columns, except where the new name is taken.
    """
    rename = {column_name(old): column_name(new) for old, new in (rename or {}).items()}
    with ExitStack() as stack:
        sources = _chosen(path, list(_sources(path, encoding, stack)), sheet)
        tops = [_Top(source, required, rename) for source in sources]
        found = [top for top in tops if top.place is not None and (sheet or not top.source.hidden)]
        if not found:
            raise _no_header(path, tops, required)
        best = max(found, key=lambda top: top.width)
        if best.fault:
            raise best.fault
        table = best.table(path)
        others = [top for top in tops if top is not best and top.source.sheet and top.width]
        # A sheet as wide as the table may be the rest of it, with no header of its own.
        rivals = [top for top in others if top in found or top.width == best.width]
        if any(not top.source.hidden for top in rivals):
            names = ", ".join(repr(top.source.sheet) for top in tops if top in (best, *rivals))
            raise SeveralSheets(f"{path} has a table on more than one sheet: {names}.")
        table.other_sheets = [top.source.sheet for top in others]
        yield table


def _sources(path: Path, encoding: str | None, stack: ExitStack) -> Iterator[Source]:
    suffix = path.suffix.lower()
    if not path.is_file():
        raise TableError(f"{path}: no such file. A table is read twice, so it cannot be a pipe.")
    if not path.stat().st_size and suffix != ".xls":
        raise TableError(f"{path} is empty.")
    if suffix in (".xls", ".ods", ".numbers"):
        raise TableError(f"{path}: save it as XLSX or CSV.")
    if suffix in (".xlsx", ".xlsm"):
        yield from sheets(path, stack)
    elif suffix in (".jsonl", ".ndjson", ".json"):
        yield Source(json_lines(path, encoding))
    else:
        yield from (csv_source(path, encoding, separator) for separator in SEPARATORS)


def _chosen(path: Path, sources: list[Source], sheet: str | None) -> list[Source]:
    if sheet is None:
        return sources
    if named := [one for one in sources if one.sheet.strip().lower() == sheet.strip().lower()]:
        return named[:1]
    names = ", ".join(repr(source.sheet) for source in sources if source.sheet)
    raise TableError(f"{path} has no sheet {sheet!r}: it has {names or 'none'}.")


class _Top:
    """The first rows of a source, and the place of the header among them."""

    def __init__(self, source: Source, required: Sequence[str], rename: Mapping[str, str]) -> None:
        self.source = source
        self._rows: list[tuple[int, list[str]]] = []
        self.fault: TableError | None = None  # It counts only if this source is the right one.
        try:
            self._rows.extend(islice(source.lines, _HEADER_WITHIN))
        except TableError as fault:
            self.fault = fault
        self.names = [_names(cells, rename) for _, cells in self._rows]
        widths = [_width(cells) for _, cells in self._rows]
        places = [place for place, names in enumerate(self.names) if set(required) <= set(names)]
        # A title can hold the word "account", and so can a row of data, which has numbers too.
        places[1:] = [at for at in places[1:] if not any(map(_NUMBER.fullmatch, self._rows[at][1]))]
        self.place = max(places, key=lambda place: widths[place], default=None)
        self.width = max(widths, default=0) if self.place is None else widths[self.place]

    def table(self, path: Path) -> Table:
        assert self.place is not None
        if self.width > MAX_COLUMNS:
            raise TableError(f"{path}: more than {MAX_COLUMNS} columns.")
        header, names = self._rows[self.place][1][: self.width], self.names[self.place]
        for name in names:
            if name and names.count(name) > 1:
                raise TableError(f"{path}: two columns are named {name}. Rename one.")
        lines = chain(self._rows[self.place + 1 :], self.source.lines)
        return Table(path, header, names[: self.width], self.source, lines)


def _width(cells: list[str]) -> int:
    return next((end for end in range(len(cells), 0, -1) if cells[end - 1].strip()), 0)


def _names(cells: list[str], rename: Mapping[str, str]) -> list[str]:
    names = [column_name(cell) for cell in cells[:MAX_COLUMNS]]
    for old, new in rename.items():
        if new not in names:
            names = [new if name == old else name for name in names]
    return names


def _no_header(path: Path, tops: list[_Top], required: Sequence[str]) -> TableError:
    if tops and tops[0].fault and all(top.fault for top in tops):
        return tops[0].fault
    rows = (set(names) for top in tops if not top.source.hidden for names in top.names)
    nearest = max((names.intersection(required) for names in rows), key=len, default=set())
    missing = ", ".join(name for name in required if name not in nearest)
    return NoHeader(
        f"{path} has no header with the column {missing} in its first {_HEADER_WITHIN} rows."
    )
