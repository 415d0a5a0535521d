"""Counts how many spoken answers each level would have accepted.

For a single answer that would tell how close it came. So the counts stay in this process's memory
until a batch is full, and only then reach the store.
"""

import threading
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import func, insert, select

from ivr.speech.verdict import Level
from ivr.store.periods import Period
from ivr.store.schema import level_batches
from ivr.store.vault import Vault

BATCH = 100

_QUESTION = ("dialogue", "field", "level")
_COUNTERS = ("answers", *map(str, Level))


@dataclass(frozen=True)
class LevelCounts:
    dialogue: str
    field: str
    level: Level  # The one that was in force.
    answers: int
    accepted_at: dict[Level, int]


class Levels:
    def __init__(self, vault: Vault) -> None:
        self._vault = vault
        self._open: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
        self._lock = threading.Lock()

    def count(
        self, dialogue: str, field: str, level: Level, accepted_at: Collection[Level]
    ) -> None:
        """Counts one answer. It touches no database, so a call can do it at once."""
        with self._lock:
            self._open[dialogue, field, level].update(["answers", *map(str, accepted_at)])

    def close_full_batches(self) -> None:
        """A batch that cannot be written is lost, which leaves every stored one true."""
        with self._lock:
            full = [key for key, counts in self._open.items() if counts["answers"] >= BATCH]
            batches = {key: self._open.pop(key) for key in full}
        for key, counts in batches.items():
            row = dict(zip(_QUESTION, key, strict=True))
            with self._vault.write() as transaction:
                totals = {name: counts[name] for name in _COUNTERS}
                transaction.execute(
                    insert(level_batches), {**row, **totals, "closed_at": transaction.now}
                )

    def totals(self, period: Period, dialogue: str | None = None) -> list[LevelCounts]:
        """The sums of the batches that closed in the period."""
        groups = [level_batches.c[name] for name in _QUESTION]
        query = select(*groups, *(func.sum(level_batches.c[name]) for name in _COUNTERS))
        query = query.where(*period.conditions(level_batches.c.closed_at))
        if dialogue is not None:
            query = query.where(level_batches.c.dialogue == dialogue)
        with self._vault.read() as transaction:
            rows = transaction.execute(query.group_by(*groups).order_by(*groups)).all()
        return [
            LevelCounts(name, field, Level(level), answers, dict(zip(Level, accepted, strict=True)))
            for name, field, level, answers, *accepted in rows
        ]
