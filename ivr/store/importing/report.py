"""What an import has to say. It names rows and columns, and never a value."""

from bisect import insort
from dataclasses import dataclass, field
from pathlib import Path

from ivr.store.errors import StoreError

_LISTED = 50


@dataclass
class Report:
    kinds: dict[str, str] = field(default_factory=dict)  # Of each field.
    added: int = 0
    updated: int = 0
    notes: list[str] = field(default_factory=list)  # What was resolved, or looks doubtful.


class Remarks:
    """What was resolved in one column, each with the first row concerned and a count."""

    def __init__(self, heading: str) -> None:
        self._heading = heading
        self._rows: dict[str, tuple[int, int]] = {}

    def add(self, what: str, row: int) -> None:
        count, first = self._rows.get(what, (0, row))
        self._rows[what] = count + 1, min(first, row)

    def lines(self) -> list[str]:
        return [
            f"Column {self._heading}, row {first}"
            + (f" and {count - 1:,} more" if count > 1 else "")
            + f": {what}."
            for what, (count, first) in self._rows.items()
        ]


@dataclass(frozen=True, order=True)
class Problem:
    row: int
    column: str
    cause: str


@dataclass
class Problems:
    """Counts them all, and keeps those nearest the top of the file."""

    count: int = 0
    first: list[Problem] = field(default_factory=list)

    def add(self, row: int, column: str, cause: str) -> None:
        self.count += 1
        insort(self.first, Problem(row, column, cause))
        del self.first[_LISTED:]


class BadRows(StoreError):
    def __init__(self, path: Path, problems: Problems) -> None:
        self.problems = problems.first
        lines = [f"  row {one.row}, column {one.column}: {one.cause}" for one in problems.first]
        if problems.count > len(lines):
            lines.append(f"  and {problems.count - len(lines):,} more")
        super().__init__("\n".join([f"Nothing was imported. Correct these in {path}:", *lines]))
