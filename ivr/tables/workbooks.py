"""The rows of XLSX workbooks, within limits that a small file cannot get around."""

import io
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from ivr.tables.cells import cell_text
from ivr.tables.source import MAX_COLUMNS, Lines, Source, TableError

MAX_UNPACKED_BYTES = 2**30
MAX_ROWS = 1_048_576  # As in Excel.
MAX_SHEETS = 200
# openpyxl makes an object of each XML tag in a row or in the styles, and holds them all at once.
MAX_TAGS_AT_ONCE = 500_000
_MAX_PACKING_RATIO = 100  # Real sheets pack to a tenth or so.
_SMALL_PART_BYTES = 4 * 2**20
_SPREADSHEET_DIGITS = 15
_NEXT_ITEM = re.compile(rb"<(\w+:)?(row|si)[ >/]")  # A sheet's row, or a shared string.


def sheets(path: Path, stack: ExitStack) -> Iterator[Source]:
    from openpyxl.reader.excel import ExcelReader

    with _workbook_faults(path):
        reader = ExcelReader(path, read_only=True, data_only=True, keep_links=False)
        reader.archive.close()
        reader.archive = archive = stack.enter_context(_LimitedArchive(path))
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise TableError(f"{path} unpacks to more than 1 GiB. Save it as CSV.")
        with warnings.catch_warnings(action="ignore"):  # They are about styles.
            reader.read()
    for sheet in reader.wb.worksheets:
        yield Source(_lines(path, sheet), sheet.title, hidden=sheet.sheet_state != "visible")


def _lines(path: Path, sheet: Any) -> Lines:
    sheet.reset_dimensions()  # Some programs state too small a size.
    with _workbook_faults(path):
        for number, cells in enumerate(sheet.iter_rows(), 1):
            if number > MAX_ROWS or len(cells) > MAX_COLUMNS:
                raise TableError(
                    f"{path}, sheet {sheet.title}: a cell lies beyond row {MAX_ROWS:,} or column "
                    f"{MAX_COLUMNS:,}. Delete it, or save the sheet as CSV."
                )
            if cells:
                yield number, [_shown(cell) for cell in cells]


def _shown(cell: Any) -> str:
    """A number that is formatted as 00000 has the leading zeros that its owner sees."""
    text = cell_text(cell.value)
    if cell.data_type != "n" or not text.isdecimal():
        return text
    if len(text) > _SPREADSHEET_DIGITS and not text[_SPREADSHEET_DIGITS:].strip("0"):
        return cell_text(float(text))  # The exponent shows that it was rounded.
    if re.fullmatch(r"[0\\ -]+", cell.number_format):
        return text.zfill(cell.number_format.count("0"))
    return text


class _LimitedArchive(zipfile.ZipFile):
    """Checks each part as openpyxl reads it, so parts that it never reads may have any size."""

    _opened = 0

    def open(self, name: Any, *args: Any, **kwargs: Any) -> Any:
        part = self.getinfo(name)
        self._opened += 1
        if self._opened > 3 * MAX_SHEETS:  # A sheet is opened for its links, its size and its rows.
            raise TableError(f"{self.filename} has too many sheets. Save one as CSV.")
        if part.file_size > max(_SMALL_PART_BYTES, _MAX_PACKING_RATIO * part.compress_size):
            raise _bloated(self.filename, name)
        return _LimitedPart(super().open(name, *args, **kwargs), self.filename, name)


class _LimitedPart(io.BufferedIOBase):
    def __init__(self, file: IO[bytes], workbook: str | None, name: str) -> None:
        self._file, self._workbook, self._name = file, workbook, name
        self._tags = 0

    def read(self, size: int | None = -1) -> bytes:
        """A part that is read in pieces is parsed one row or string at a time."""
        if size is None or size < 0:
            return b"".join(iter(lambda: self._counted(self._file.read(2**20)), b""))
        piece = self._file.read(size)
        if _NEXT_ITEM.search(piece):
            self._tags = 0
        return self._counted(piece)

    def close(self) -> None:
        self._file.close()

    def _counted(self, piece: bytes) -> bytes:
        self._tags += piece.count(b"<")
        if self._tags > MAX_TAGS_AT_ONCE:
            raise _bloated(self._workbook, self._name)
        return piece


def _bloated(workbook: str | None, part: str) -> TableError:
    return TableError(
        f"{workbook}: its part {part} is far larger than any table needs. Save as CSV."
    )


@contextmanager
def _workbook_faults(path: Path) -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, SyntaxError, LookupError, ValueError, TypeError):
        raise TableError(
            f"{path} is not an XLSX workbook, is damaged, or has a password."
        ) from None
