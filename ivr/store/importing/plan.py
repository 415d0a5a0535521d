"""Finds each column's field and kind: from the dialogue, or else from its first values."""

import re
import shlex
from collections.abc import Callable, Collection
from contextlib import suppress

from ivr.answers.any_of import AnyOf
from ivr.answers.kind import InvalidValue, Kind
from ivr.answers.missing import MARKERS
from ivr.answers.written_dates import UnclearDay, is_null_date, readings
from ivr.store.errors import StoreError
from ivr.store.importing.columns import Column, DigitsColumn, Expectations
from ivr.store.importing.date_column import SERIAL_DATE, DateColumn
from ivr.store.phone_numbers import without_extension
from ivr.store.profiles import MAX_FIELDS
from ivr.tables import Row, Table, column_name

_DATE_NAME = re.compile(r"(^|_)(date|dob|birthdate|birthday|dateofbirth)($|_)")
_CLEARLY_DATE = re.compile(r"[A-Za-z]{3}|[0-9]{4}[^0-9]|[^0-9][0-9]{4}")
_DIGITS = re.compile(r"[0-9+(][0-9 ()/-]*|[0-9]+\.0|[0-9]+(\.[0-9]{3,}){2,}")
_AMOUNT = re.compile(r"[$£]? ?[0-9][0-9,. ]*")


def plan_columns(
    table: Table,
    accounts: Collection[int],
    sample: list[Row],
    given: Expectations,
    notes: list[str],
) -> dict[int, Column]:
    """The columns to import, by their place. `accounts` are the places of the account's."""
    _check_choices(table, given)
    kinds = {column_name(field): kind for field, kind in {**given.search, **given.kinds}.items()}
    # "Post Code" is the dialogue's `postcode`.
    alike = {name.replace("_", ""): name for name in kinds if name not in table.names}
    skipped = set(map(column_name, given.skip))
    columns = {}
    for place, (heading, name) in enumerate(zip(table.header, table.names, strict=True)):
        values = [row.cells[place].strip() for row in sample]
        if not name and any(values):
            notes.append(f"Column {place + 1} has no heading, and was left out.")
        if (
            name not in ("", "account")
            and place not in accounts
            and column_name(heading) not in skipped
        ):
            name = alike.pop(name.replace("_", ""), name)
            columns[place] = _make_column(name, heading.strip(), kinds.get(name), values, given)
    for column in columns.values():
        column.is_secret = column.name not in given.search
    if not 1 <= len(columns) <= MAX_FIELDS:
        raise StoreError(f"{table.path}: expected 1 to {MAX_FIELDS} columns beside the account.")
    free = {
        column.heading: [row.cells[place].strip() for row in sample]
        for place, column in columns.items()
        if column.name not in kinds
    }
    names = [column.name for column in columns.values()]
    lacking = [_lack(field, kind, free) for field, kind in kinds.items() if field not in names]
    if kinds and len(lacking) == len(kinds):
        raise StoreError("\n".join([f"{table.path} has none of the dialogue's fields.", *lacking]))
    notes += lacking
    return columns


def _lack(field: str, kind: Kind, free: dict[str, list[str]]) -> str:
    """Suggests a column only if its heading has a word of the field's, or it alone has the kind."""
    words = set(field.split("_")) - {"last", "number", "code", "date", "name", "id"} or {field}
    fitting = [heading for heading, cells in free.items() if _fits(cells, kind)]
    named = [heading for heading in free if words & set(column_name(heading).split("_"))]
    likely = [heading for heading in named if heading in fitting] or named or fitting
    is_sure = len(likely) == 1 and (named or not kind.open_vocabulary)
    option = shlex.quote(f"{likely[0] if is_sure else 'COLUMN'}={field}")
    return f"No column holds {field}. If one has another name, add --map {option}."


def _fits(cells: list[str], kind: Kind) -> bool:
    fitting = 0
    for cell in cells:
        with suppress(InvalidValue):
            fitting += bool(kind.parse(cell))
    return 2 * fitting > sum(map(bool, cells))


def _check_choices(table: Table, given: Expectations) -> None:
    named = dict(zip(map(column_name, table.header), table.names, strict=True))
    for heading in (*given.rename, *given.skip):
        if column_name(heading) not in named:
            raise StoreError(f"{table.path} has no column {heading!r}.")
    for heading, field in given.rename.items():
        if named[column_name(heading)] != column_name(field):
            raise StoreError(
                f"{table.path} has a column {field} already. Map that to another name."
            )


def _make_column(
    name: str, heading: str, kind: Kind | None, sample: list[str], given: Expectations
) -> Column:
    kind_name = kind.name if kind else _infer(name, sample)
    if isinstance(kind, AnyOf):
        return Column(name, heading, kind, kind_name)
    if kind_name == "date":
        return DateColumn(name, heading, kind, given)
    if kind_name == "digits":
        return DigitsColumn(name, heading, kind, given.locale)
    return Column(name, heading, kind, kind_name)


def _infer(name: str, sample: list[str]) -> str:
    values = [text for text in sample if text and text not in MARKERS]

    def share(fits: Callable[[str], object]) -> float:
        return sum(bool(fits(text)) for text in values) / max(1, len(values))

    if _DATE_NAME.search(name):
        if (
            share(lambda text: _is_date(text) or is_null_date(text) or SERIAL_DATE.fullmatch(text))
            >= 0.5
        ):
            return "date"
    # A sort code such as 12-05-34, or eight digits, can be read as a date too.
    elif share(lambda text: _CLEARLY_DATE.search(text) and _is_date(text)) > 0.5:
        return "date"
    digits = share(lambda text: _DIGITS.fullmatch(without_extension(text)))
    amounts = share(_AMOUNT.fullmatch)
    if max(digits, amounts) < 0.5:
        return "text"
    return "digits" if digits >= amounts else "amount"


def _is_date(text: str) -> bool:
    try:
        return bool(readings(text))
    except InvalidValue as error:
        return isinstance(error, UnclearDay)
