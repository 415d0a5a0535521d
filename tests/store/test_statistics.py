"""The running counts always equal a count of the records, and so does any period's summary."""

from collections import Counter
from datetime import datetime
from random import Random
from zoneinfo import ZoneInfo

import pytest
from sqlalchemy import select

from ivr.speech.verdict import Level
from ivr.store.periods import ALWAYS, DAY, HOUR, Period, slots, start_of_last_days
from ivr.store.schema import tallies
from ivr.store.tallies import recount
from tests.store.mix import record_mix


def stored_tallies(store):
    with store.vault.read() as transaction:
        return sorted(transaction.execute(select(tallies)))


def test_any_period_counts_the_calls_that_began_in_it(store, clock):
    now, random = clock.now, Random(3)
    record_mix(store, clock, random, now, days=5, count=80)
    store.retention.set_days(4)
    assert store.retention.purge() > 0
    calls = store.calls.page(limit=1000)
    edges = [call.started_at for call in calls] + [now // DAY * DAY - DAY * n for n in range(4)]
    for _ in range(30):
        since, until = sorted(random.sample(edges, 2))
        inside = [call for call in calls if since <= call.started_at < until]
        assert store.calls.listing(period=Period(since, until)).page(None, 1000) == inside
        ended = [call for call in inside if call.outcome]
        summary = store.statistics.summary(since, until)
        assert summary.outcomes == Counter(call.outcome for call in ended)
        assert sum(summary.quarters.values(), Counter()) == summary.outcomes
        turns = Counter(turn.field for call in ended for turn in call.turns)
        assert {name: step.decisions.total() for name, step in summary.steps.items()} == turns

    running = stored_tallies(store)
    with store.vault.write() as transaction:
        recount(transaction.connection)
    assert running == stored_tallies(store)


@pytest.mark.parametrize(
    ("name", "day", "hours"),
    [
        ("Asia/Kathmandu", (2027, 1, 10), 24),
        ("America/St_Johns", (2027, 3, 14), 23),
        ("Australia/Lord_Howe", (2027, 4, 4), 24.5),
        ("America/Havana", (2027, 3, 14), 23),  # That day has no midnight.
    ],
)
def test_days_follow_the_zones_clock(name, day, hours):
    zone = ZoneInfo(name)
    now = datetime(*day, 12, tzinfo=zone).timestamp() + DAY
    first, changing, today = slots(start_of_last_days(3, now, zone), now, "day", zone)
    assert (first.whole, changing.whole, today.whole) == (True, True, False)
    assert changing.end - changing.start == hours * HOUR


def test_the_levels_counters_reach_the_store_only_in_full_batches(store):
    def answer(times, *accepted_at):
        for _ in range(times):
            store.levels.count("bank", "zip", Level.STANDARD, accepted_at)
            store.levels.close_full_batches()
        return store.levels.totals(ALWAYS)

    assert answer(90, *Level) == answer(9, Level.LENIENT) == []
    (batch,) = answer(1)
    assert (batch.answers, batch.accepted_at) == (
        100,
        {"lenient": 99, "standard": 90, "strict": 90},
    )
    assert answer(99, Level.LENIENT) == [batch]
