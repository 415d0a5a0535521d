"""Tells the rows of customers from the rest of a report: units, totals, footers and counts."""

import re
from collections.abc import Iterator

from ivr.store.importing.report import Problems, Remarks
from ivr.tables import Row, Table, column_name

_TOTAL = re.compile(r"((grand|sub)? ?totals?|sum|count|rows|records|trailer):?", re.IGNORECASE)
_WORDS = re.compile(r"[^\W\d]{3}[ :]|[ (][a-z]{3}|^\D*$")
_ACCOUNT = re.compile(r"[\w./-]*\d[\w./-]*")
_SPACED_ACCOUNT = re.compile(r"[^\W\d]+( \w*\d\w*)+")


def customer_rows(table: Table, place: int, remarks: Remarks, problems: Problems) -> Iterator[Row]:
    """`place` is that of the account's column. What is left out gets a remark."""
    heading = table.header[place].strip()
    last: Row | None = None  # Held back, since a report may end with a count of its rows.
    texts: list[int] = []  # The rows of mere text since then. They are a footer if the file ends.
    count, shortest = 0, 1000
    endings: set[int] = set()  # The lengths of the last cell, in the rows before the last.
    for row in table:
        account = row.cells[place].strip()
        if _holds_rows(row, place, table.source.separator):
            problems.add(row.number, heading, "a stray quote makes one cell of the rows below")
        if not account.isdecimal():
            names = list(map(column_name, row.cells))
            has_digits = any(map(str.isdecimal, "".join(row.cells)))
            is_units = not (last or account or has_digits)
            if is_units or _TOTAL.fullmatch(account) or not any(names) or _is_header(names, table):
                remarks.add("left out a row of totals, headings or lines", row.number)
                continue
            if not has_digits and column_name(heading) in names:
                problems.add(row.number, heading, "another table starts here: give it its own file")
                continue
            if _is_text(row, place):
                texts.append(row.number)
                continue
        for number in texts:
            problems.add(number, heading, "the row holds only text. If it is no profile, delete it")
        texts.clear()
        if last:
            count, shortest = count + 1, min(shortest, len(last.cells[place].strip()))
            endings.add(len(last.cells[-1]))
            yield last
        last = row
    for number in texts:
        remarks.add("left out a footer", number)
    if last is None:
        return
    account = last.cells[place].strip()
    has_values = "".join(last.cells).strip() != account
    digits = re.sub(r"[,. ]", "", account)
    is_count, is_short = digits == str(count), count and len(digits) < shortest - 2
    is_bare_number = digits.isdecimal() and not has_values
    if is_bare_number and (is_count or is_short):
        remarks.add("left out a count of the rows", last.number)
    elif (is_count and is_short) or (is_bare_number and count and len(digits) < shortest):
        problems.add(last.number, heading, "this looks like a count of the rows: delete the row")
    elif table.source.ends_mid_line and last is row and _lacks_digits(last.cells[-1], endings):
        raise table.cut_off(last.number)
    else:
        yield last


def _lacks_digits(cell: str, usual_lengths: set[int]) -> bool:
    is_short = len(usual_lengths) == 1 and len(cell) < min(usual_lengths)
    return is_short and cell[-1:].isdecimal()


def _is_header(names: list[str], table: Table) -> bool:
    return names == list(map(column_name, table.header))


def _is_text(row: Row, place: int) -> bool:
    """A line of words, which a comma may have split in two. It has no account."""
    first, *others = (cell.strip() for cell in row.cells)
    if not _WORDS.search(first) or re.match(rf"{_ACCOUNT.pattern}[;,|\t]", first):
        return False
    if place == 0 and _SPACED_ACCOUNT.fullmatch(first) and others and all(others):
        return False
    # One word in the account's column may be a user name.
    may_be_split = place == 0 and (" " in first or ":" in first)
    return bool(first) and not any(others[1:] if may_be_split else others)


def _holds_rows(row: Row, place: int, separator: str) -> bool:
    """Whether a later line of a quoted cell would be a row with an account, if it stood alone."""
    text = separator.join(row.cells)
    if not separator or ("\n" not in text and "\r" not in text):
        return False
    shortest = max(3, len(row.cells[place].strip()) - 2)
    for line in text.splitlines()[1:]:
        cells = line.split(separator)
        account = cells[place].strip(' "') if len(cells) > max(place, 1) else ""
        if len(account) >= min(shortest, len(row.cells[place])) and _ACCOUNT.fullmatch(account):
            return True
    return False
