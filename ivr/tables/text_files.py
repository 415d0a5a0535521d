"""The rows of CSV, JSON and JSON Lines files."""

import csv
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from ivr.tables.cells import cell_text, column_name
from ivr.tables.source import MAX_COLUMNS, Lines, Source, TableError

MAX_LINE_CHARACTERS = 1_000_000
MAX_JSON_ARRAY_BYTES = 50 * 2**20  # It is read whole.
SEPARATORS = ",;\t|"

# Numbers stay as they are written.
_decode = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str).decode


class WrongEncoding(TableError):
    """The file's bytes are no text in the encoding that was asked for."""


def csv_source(path: Path, encoding: str | None, separator: str) -> Source:
    def rows() -> Lines:
        line, number = "", 1
        with _open(path, encoding) as file:
            lines = (line := each for each in _text_lines(path, file))
            # Unless it is strict, the reader lets a quote that is never closed swallow the rest.
            reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
            try:
                for cells in reader:
                    yield number, cells
                    number = reader.line_num + 1
            except csv.Error as error:
                cause = f"a quote is out of place, or a cell is too long ({error})"
                raise TableError(f"{path}, row {number}: {cause}.") from None
        source.ends_mid_line = not line.endswith(("\r", "\n"))

    source = Source(rows(), separator=separator)
    return source


def json_lines(path: Path, encoding: str | None) -> Lines:
    """The header is every key that any object has. Keys of one name share a column."""
    header: dict[str, str] = {}
    names: dict[str, str] = {}
    for _, record in _json_records(path, encoding):
        for key in record:
            if key not in names:
                names[key] = column_name(key)
                header.setdefault(names[key], key)
        if len(names) > MAX_COLUMNS:
            raise TableError(f"{path}: more than {MAX_COLUMNS} different keys.")
    yield 0, list(header.values())
    for number, record in _json_records(path, encoding):
        cells = {names[key]: cell_text(value) for key, value in record.items()}
        yield number, [cells.get(name, "") for name in header]


@contextmanager
def _open(path: Path, encoding: str | None) -> Iterator[TextIO]:
    """Without an encoding, the file is UTF-8 unless a byte order mark says otherwise."""
    with path.open("rb") as binary:
        encoding = encoding or json.detect_encoding(binary.read(4))
    try:
        with path.open(encoding=encoding, newline="") as file:
            yield file
    except UnicodeError:
        name = encoding.upper().removesuffix("-SIG")
        raise WrongEncoding(f'{path} is not {name} text. Save it as "CSV UTF-8" or XLSX.') from None


def _text_lines(path: Path, file: TextIO) -> Iterator[str]:
    while line := file.readline(MAX_LINE_CHARACTERS):
        if len(line) == MAX_LINE_CHARACTERS:
            raise TableError(f"{path}: a line has over {MAX_LINE_CHARACTERS:,} characters.")
        yield line


def _json_records(path: Path, encoding: str | None) -> Iterator[tuple[int, dict[str, Any]]]:
    """The objects of JSON Lines by their line, or of one array by their place in it."""
    with _open(path, encoding) as file:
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
        return enumerate(_decode(file.read()), 1)
    except json.JSONDecodeError as error:
        raise TableError(f"{path}, line {error.lineno}: not valid JSON ({error.msg}).") from None
    except RecursionError:
        raise TableError(f"{path} is nested too deeply.") from None
