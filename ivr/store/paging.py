"""Reads a long table newest first, a page at a time, with no transaction held between pages."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from sqlalchemy import Column, ColumnElement, func, select

from ivr.store.periods import ALWAYS, Period
from ivr.store.vault import AnyRow, Transaction, Vault

T = TypeVar("T")
Filters = Mapping[ColumnElement[Any], str | None]

_PAGE = 250  # Small enough that reading one never holds up the calls of this process.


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
    broad: Filters

    def page(self, before: int | None, limit: int) -> list[T]:
        return [row for page in self.pages(before, limit) for row in page]

    def pages(self, before: int | None = None, limit: int | None = None) -> Iterator[list[T]]:
        """At most `limit` rows in all, older than the serial `before`. A page may be empty."""
        serial = self.time.table.c.serial
        query = select(serial.table).order_by(serial.desc()).where(*self.narrow)
        query = query.where(*self.period.conditions(self.time + 0))
        for column, wanted in self.broad.items():
            if wanted is not None:
                query = query.where((column + "" if self.narrow else column) == wanted)
        if self.period != ALWAYS and not self.narrow:
            first, last = self._serials_in_period()
            query = query.where(serial >= first)
            before = last + 1 if before is None else min(before, last + 1)
        left = math.inf if limit is None else limit
        while left:
            size = int(min(left, _PAGE))
            with self.vault.read() as transaction:
                older = query if before is None else query.where(serial < before)
                rows = transaction.execute(older.limit(size)).all()
                page = [self.convert(transaction, row) for row in rows]
            yield page
            if len(rows) < size:
                return
            before, left = rows[-1].serial, left - size

    def _serials_in_period(self) -> tuple[int, int]:
        """Serials rise with time, though not strictly, since servers' clocks differ."""
        serial = self.time.table.c.serial + 0
        query = select(func.min(serial), func.max(serial)).where(*self.period.conditions(self.time))
        with self.vault.read() as transaction:
            first, last = transaction.execute(query).one()
        return first or 0, last or 0
