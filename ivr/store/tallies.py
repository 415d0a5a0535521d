"""Running counts of the calls that have ended, so that a chart need not read every call.

The counts always equal `measures` summed over the records: whoever changes or deletes the record
of an ended call passes it through here, in the same transaction.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, select, text

from ivr.store.periods import DAY, QUARTER
from ivr.store.schema import calls, tallies
from ivr.store.vault import AnyRow

# A call is counted under the quarter of an hour, and under the UTC day, in which it began.
SPANS = (QUARTER, DAY)
# Each delay counts under the first bound that holds it; the last also takes all longer ones.
DELAY_BOUNDS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0, 1.2, 1.5, 2.0, 3.0, 5.0, 10.0)
MEASURES = ("outcome", "reason", "reached", "decision", "cause", "delay")
UNKNOWN_ACCOUNT = "unknown_account"

COUNTED_COLUMNS = tuple(
    calls.c[name] for name in ("serial", "dialogue", "started_at", "outcome", "turns", "details")
)

_KEY = ("span", "measure", "start", "dialogue", "field", "label")
# The same text serves both databases, and SQLAlchemy need not compile it for each call.
_ADD = text(
    f"INSERT INTO tallies ({', '.join(_KEY)}, total) VALUES (:{', :'.join(_KEY)}, :total) "
    f"ON CONFLICT ({', '.join(_KEY)}) DO UPDATE SET total = tallies.total + excluded.total"
)
_DROP_IF_ZERO = delete(tallies).where(
    tallies.c.total == 0, *(tallies.c[name] == bindparam(name) for name in _KEY)
)
_RECOUNT_BATCH = 5000  # PostgreSQL ends a transaction that is idle for long between two batches.


class Measure(NamedTuple):
    name: str  # One of MEASURES.
    field: str
    label: str


def measures(call: AnyRow) -> Iterator[Measure]:
    """Everything that one call adds to the statistics. A live call adds nothing yet."""
    if call.outcome is None:
        return
    yield Measure("outcome", "", call.outcome)
    yield Measure("reason", call.outcome, call.details.get("reason", ""))
    for field in {turn["field"] for turn in call.turns}:
        yield Measure("reached", field, "")
    for turn in call.turns:
        # An answer that was tested against a decoy says nothing about its question.
        decision = UNKNOWN_ACCOUNT if turn.get("decoy") else turn["decision"]
        yield Measure("decision", turn["field"], decision)
        if decision == "unsure" and turn.get("cause"):
            yield Measure("cause", turn["field"], turn["cause"])
        if turn["reply_delay"] is not None:
            bound = DELAY_BOUNDS[bisect_left(DELAY_BOUNDS[:-1], turn["reply_delay"])]
            yield Measure("delay", "", str(bound))


def tally(
    connection: Connection, added: Iterable[AnyRow] = (), removed: Iterable[AnyRow] = ()
) -> None:
    """Takes rows with the COUNTED_COLUMNS. A change is its new row added and its old removed."""
    changes: Counter[tuple[int, str, int, str, str, str]] = Counter()
    for sign, rows in ((1, added), (-1, removed)):
        for call in rows:
            starts = [(span, int(call.started_at // span) * span) for span in SPANS]
            dialogue = call.dialogue
            for name, field, label in measures(call):
                for span, start in starts:
                    changes[span, name, start, dialogue, field, label] += sign
    # All servers lock the rows in one order, and so cannot deadlock.
    ordered = [(dict(zip(_KEY, key, strict=True)), total) for key, total in sorted(changes.items())]
    if amounts := [{**key, "total": total} for key, total in ordered if total]:
        connection.execute(_ADD, amounts)
    if lowered := [key for key, total in ordered if total < 0]:
        connection.execute(_DROP_IF_ZERO, lowered)


def recount(connection: Connection) -> None:
    """Makes all counts anew from the records."""
    connection.execute(delete(tallies))
    query = select(*COUNTED_COLUMNS).order_by(calls.c.serial).limit(_RECOUNT_BATCH)
    after = 0
    while rows := connection.execute(query.where(calls.c.serial > after)).all():
        tally(connection, added=rows)
        after = rows[-1].serial
