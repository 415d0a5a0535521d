"""Outcomes, reasons, turns and reply delays of the ended calls that began in a period."""

import math
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate

from sqlalchemy import ColumnElement, func, select

from ivr.store.periods import DAY, QUARTER, Period
from ivr.store.records import Outcome
from ivr.store.schema import calls, tallies
from ivr.store.tallies import COUNTED_COLUMNS, DELAY_BOUNDS, MEASURES, Measure, measures
from ivr.store.vault import Transaction, Vault

_FAR_FUTURE = 2.0**40


@dataclass
class StepCounts:
    calls: int = 0  # Those with at least one turn at this step.
    decisions: Counter[str] = field(default_factory=Counter)
    causes: Counter[str] = field(default_factory=Counter)  # Of the turns that were `unsure`.


@dataclass
class Summary:
    live: int  # Now, whatever the period.
    # The outcomes by the start of each quarter of an hour that has any.
    quarters: dict[int, Counter[Outcome]] = field(default_factory=lambda: defaultdict(Counter))
    reasons: Counter[tuple[Outcome, str]] = field(default_factory=Counter)
    steps: dict[str, StepCounts] = field(default_factory=lambda: defaultdict(StepCounts))
    delays: dict[float, int] = field(default_factory=lambda: dict.fromkeys(DELAY_BOUNDS, 0))

    @property
    def outcomes(self) -> Counter[Outcome]:
        counts: Counter[Outcome] = Counter()
        for (outcome, _), total in self.reasons.items():
            counts[outcome] += total
        return counts

    def delay_percentile(self, share: float) -> float | None:
        """The bound that this share of the replies kept to, or None without replies."""
        totals = list(accumulate(self.delays.values()))
        return DELAY_BOUNDS[bisect_left(totals, share * totals[-1])] if totals[-1] else None

    def add(self, measure: Measure, total: int, quarter: int = 0) -> None:
        name, field, label = measure
        match name:
            case "outcome":
                self.quarters[quarter][Outcome(label)] += total
            case "reason":
                self.reasons[Outcome(field), label] += total
            case "reached":
                self.steps[field].calls += total
            case "decision":
                self.steps[field].decisions[label] += total
            case "cause":
                self.steps[field].causes[label] += total
            case "delay":
                self.delays[float(label)] += total


class Statistics:
    def __init__(self, vault: Vault) -> None:
        self._vault = vault

    def summary(
        self, since: float, until: float | None = None, dialogue: str | None = None
    ) -> Summary:
        """Whole days and quarters come from the tallies, and the minutes left from the calls."""
        until = _FAR_FUTURE if until is None else until
        quarters, odd_minutes = _split(since, until, QUARTER)
        days, odd_quarters = _split(*quarters, DAY)
        with self._vault.read() as transaction:
            reader = _Reader(transaction, dialogue)
            summary = Summary(reader.live())
            for ends in odd_minutes:
                for measure, quarter in reader.from_calls(*ends):
                    summary.add(measure, 1, quarter)
            for span, ends in [(DAY, days), *((QUARTER, ends) for ends in odd_quarters)]:
                for measure, total in reader.totals(span, *ends):
                    summary.add(measure, total)
            for quarter, outcome, total in reader.outcomes(*quarters):
                summary.add(Measure("outcome", "", outcome), total, quarter)
        return summary


_Ends = tuple[float, float]


def _split(since: float, until: float, span: int) -> tuple[_Ends, list[_Ends]]:
    """The whole spans inside a period, and what is left at its two ends."""
    first, last = math.ceil(since / span) * span, math.floor(until / span) * span
    if first >= last:
        return (0, 0), [(since, until)]
    return (first, last), [(since, first), (last, until)]


class _Reader:
    """The queries behind one summary."""

    def __init__(self, transaction: Transaction, dialogue: str | None) -> None:
        self._execute, self._dialogue = transaction.execute, dialogue

    def live(self) -> int:
        query = select(func.count()).where(calls.c.outcome.is_(None), *self._of(calls.c.dialogue))
        return int(self._execute(query).scalar_one())

    def from_calls(self, since: float, until: float) -> Iterator[tuple[Measure, int]]:
        began = Period(since, until).conditions(calls.c.started_at)
        for call in self._execute(
            select(*COUNTED_COLUMNS).where(*began, *self._of(calls.c.dialogue))
        ):
            quarter = int(call.started_at // QUARTER) * QUARTER
            yield from ((measure, quarter) for measure in measures(call))

    def totals(self, span: int, since: float, until: float) -> Iterator[tuple[Measure, int]]:
        """Of all measures but the outcome, which is read by the quarter."""
        groups = (tallies.c.measure, tallies.c.field, tallies.c.label)
        query = select(*groups, func.sum(tallies.c.total)).group_by(*groups)
        wanted = tallies.c.measure.in_([name for name in MEASURES if name != "outcome"])
        for *measure, total in self._execute(query.where(wanted, *self._in(span, since, until))):
            yield Measure(*measure), int(total)

    def outcomes(self, since: float, until: float) -> Iterator[tuple[int, str, int]]:
        groups = (tallies.c.start, tallies.c.label)
        query = select(*groups, func.sum(tallies.c.total)).group_by(*groups)
        query = query.where(tallies.c.measure == "outcome", *self._in(QUARTER, since, until))
        return ((start, outcome, int(total)) for start, outcome, total in self._execute(query))

    def _in(self, span: int, since: float, until: float) -> list[ColumnElement[bool]]:
        starts = Period(int(since), int(until)).conditions(tallies.c.start)
        return [tallies.c.span == span, *starts, *self._of(tallies.c.dialogue)]

    def _of(self, column: ColumnElement[str]) -> list[ColumnElement[bool]]:
        """As an expression, so that the database keeps to the index on time."""
        return [] if self._dialogue is None else [column + "" == self._dialogue]
