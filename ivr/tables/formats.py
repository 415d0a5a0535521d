"""The rows of CSV, XLSX and JSON files as lists of text, one at a time."""

import csv
import datetime
import json
import re
import warnings
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, TextIO

from ivr.errors import IvrError

UTF_8 = "utf-8-sig"  # With or without a byte order mark.
MAX_COLUMNS = 1000
MAX_LINE_CHARACTERS = 1_000_000
MAX_WORKBOOK_BYTES = 2**30  # Unpacked.
MAX_JSON_ARRAY_BYTES = 50 * 2**20  # It is read whole.
_SEPARATORS = ",;\t|"

# Numbers stay as they are written.
_decode = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str).decode

Lines = Iterator[tuple[int, list[str]]]


class TableError(IvrError):
    """The file cannot be read as a table."""


class WrongEncoding(TableError):
    """The file's bytes are no text in the encoding that was asked for."""


def readings(
    path: Path, encoding: str, key_name: Callable[[str], str], stack: ExitStack
) -> Iterator[Lines]:
    """Each way in which the file might hold a table. JSON keys of one name share a column."""
    suffix = path.suffix.lower()
    if not path.is_file():
        raise TableError(f"{path}: no such file. A table is read twice, so it cannot be a pipe.")
    if suffix in (".xls", ".ods", ".numbers"):
        raise TableError(f"{path}: save it as XLSX or CSV.")
    if suffix in (".xlsx", ".xlsm"):
        yield from _sheets(path, stack)
    elif suffix in (".jsonl", ".ndjson", ".json"):
        yield _json_lines(path, encoding, key_name)
    else:
        for separator in _SEPARATORS:
            file = stack.enter_context(path.open(encoding=encoding, newline=""))
            yield _csv_lines(path, file, separator)


def _text_lines(path: Path, file: TextIO) -> Iterator[str]:
    with _text_faults(path, file):
        while line := file.readline(MAX_LINE_CHARACTERS):
            if len(line) == MAX_LINE_CHARACTERS:
                raise TableError(f"{path}: a line has over {MAX_LINE_CHARACTERS:,} characters.")
            yield line


@contextmanager
def _text_faults(path: Path, file: TextIO) -> Iterator[None]:
    try:
        yield
    except UnicodeError:
        name = "UTF-8" if file.encoding == UTF_8 else file.encoding
        raise WrongEncoding(f'{path} is not {name} text. Save it as "CSV UTF-8" or XLSX.') from None


def _csv_lines(path: Path, file: TextIO, separator: str) -> Lines:
    line = ""
    lines = (line := each for each in _text_lines(path, file))
    # Unless it is strict, the reader lets one stray quote swallow the rows after it.
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    number, before, last = 1, [""], [""]
    try:
        for cells in reader:
            yield number, cells
            number, before, last = reader.line_num + 1, last, cells
    except csv.Error as error:
        raise TableError(
            f"{path}, row {number}: a quote is out of place, or a cell is too long ({error})."
        ) from None
    # Its missing cells would pass for empty ones. A closing note or total starts with a word.
    if 0 < len(last) < len(before) and last[0][:1].isdecimal() and line[-1] not in "\r\n":
        raise TableError(
            f"{path}, row {reader.line_num}: the file ends in the middle of this row. "
            "If it was not cut off, add a line break."
        )


def _json_lines(path: Path, encoding: str, key_name: Callable[[str], str]) -> Lines:
    """The header is every key that any line has."""
    header: dict[str, str] = {}
    names: dict[str, str] = {}
    for _, record in _json_records(path, encoding):
        for key in record:
            if key not in names:
                names[key] = key_name(key)
                header.setdefault(names[key], key)
        if len(names) > MAX_COLUMNS:
            raise TableError(f"{path}: more than {MAX_COLUMNS} different keys.")
    yield 0, list(header.values())
    for number, record in _json_records(path, encoding):
        cells = {names[key]: _cell_text(value) for key, value in record.items()}
        yield number, [cells.get(name, "") for name in header]


def _json_records(path: Path, encoding: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """The objects of JSON Lines by their line, or of one array by their place in it."""
    with path.open(encoding=encoding) as file:
        with _text_faults(path, file):
            is_array = file.read(1000).lstrip().startswith("[")
        file.seek(0)
        for number, record in _array(path, file) if is_array else _decoded_lines(path, file):
            if not isinstance(record, dict):
                raise TableError(
                    f"{path}, row {number}: expected JSON Lines (one whole object on each line, "
                    "with no comment or trailing comma), or one array of objects."
                )
            yield number, record


def _decoded_lines(path: Path, file: TextIO) -> Iterator[tuple[int, object]]:
    for number, line in enumerate(_text_lines(path, file), 1):
        if line.strip():
            try:
                yield number, _decode(line)
            except (ValueError, RecursionError):
                yield number, None


def _array(path: Path, file: TextIO) -> Iterator[tuple[int, object]]:
    if path.stat().st_size > MAX_JSON_ARRAY_BYTES:
        raise TableError(f"{path}: a JSON array may have 50 MiB. Save it as JSON Lines or CSV.")
    try:
        with _text_faults(path, file):
            return enumerate(_decode(file.read()), 1)
    except json.JSONDecodeError as error:
        raise TableError(f"{path}, line {error.lineno}: not valid JSON ({error.msg}).") from None
    except RecursionError:
        raise TableError(f"{path} is nested too deeply.") from None


def _sheets(path: Path, stack: ExitStack) -> Iterator[Lines]:
    import openpyxl

    with _workbook_faults(path):
        with zipfile.ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_WORKBOOK_BYTES:
                raise TableError(f"{path} unpacks to more than 1 GiB. Save it as CSV.")
        with warnings.catch_warnings(action="ignore"):  # They are about styles.
            book = openpyxl.load_workbook(path, read_only=True, data_only=True)
    stack.callback(book.close)
    for sheet in book.worksheets:
        if sheet.sheet_state == "visible":
            yield _sheet_lines(path, sheet)


def _sheet_lines(path: Path, sheet: Any) -> Lines:
    sheet.reset_dimensions()  # Some programs state too small a size.
    with _workbook_faults(path):
        for number, cells in enumerate(sheet.iter_rows(), 1):
            yield number, [_shown(cell) for cell in cells]


def _shown(cell: Any) -> str:
    """A number that is formatted as 00000 has the leading zeros that its owner sees."""
    text = _cell_text(cell.value)
    if cell.data_type == "n" and text.isdecimal() and re.fullmatch(r"[0\\ -]+", cell.number_format):
        return text.zfill(cell.number_format.count("0"))
    return text


@contextmanager
def _workbook_faults(path: Path) -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, SyntaxError, LookupError, ValueError, TypeError):
        raise TableError(
            f"{path} is not an XLSX workbook, is damaged, or has a password."
        ) from None


def _cell_text(value: object) -> str:
    match value:
        case str():
            return value
        case None:
            return ""
        case datetime.datetime():
            return value.date().isoformat()
        case float():
            return f"{value:.15g}"  # All that a spreadsheet keeps.
        case bool() | list() | dict():
            return json.dumps(value)
    return str(value)
