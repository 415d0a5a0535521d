"""Reads a long table newest first, a page at a time, with no transaction held between pages."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from sqlalchemy import Column, ColumnElement, func, select

from ivr.store.periods import ALWAYS, Period
from ivr.store.vault import AnyRow, Transaction, Vault

T = TypeVar("T")

EXPORT_PAGE = 1000


@dataclass(frozen=True)
class Listing(Generic[T]):
    """The rows of a table that match a set of filters, in the order of its column `serial`.

    A database that has no statistics may pick a poor index, so all columns but those whose index
    we want are written as expressions, which have none.
    """

    vault: Vault
    convert: Callable[[Transaction, AnyRow], T]
    time: Column[float]
    period: Period
    # Conditions that only a few rows meet, such as one account. Their index is used first.
    narrow: list[ColumnElement[bool]]
    # The wanted value of each text column. None is any.
    broad: Mapping[ColumnElement[Any], str | None]

    def page(self, before: int | None, size: int) -> list[T]:
        return next(self.pages(before, size))

    def pages(self, before: int | None = None, size: int = EXPORT_PAGE) -> Iterator[list[T]]:
        """Yields at least one page. The last may be empty."""
        serial = self.time.table.c.serial
        query = select(serial.table).order_by(serial.desc()).limit(size).where(*self.narrow)
        query = query.where(*self.period.conditions(self.time + 0))
        for column, wanted in self.broad.items():
            if wanted is not None:
                query = query.where((column + "" if self.narrow else column) == wanted)
        if self.period != ALWAYS and not self.narrow:
            first, last = self._serials_in_period()
            query = query.where(serial >= first)
            before = last + 1 if before is None else min(before, last + 1)
        while True:
            with self.vault.read() as transaction:
                older = query if before is None else query.where(serial < before)
                rows = transaction.execute(older).all()
                page = [self.convert(transaction, row) for row in rows]
            yield page
            if len(rows) < size:
                return
            before = rows[-1].serial

    def _serials_in_period(self) -> tuple[int, int]:
        """Serials rise with time, though not strictly, since servers' clocks differ."""
        serial = self.time.table.c.serial + 0
        query = select(func.min(serial), func.max(serial)).where(*self.period.conditions(self.time))
        with self.vault.read() as transaction:
            first, last = transaction.execute(query).one()
        return first or 0, last or 0
