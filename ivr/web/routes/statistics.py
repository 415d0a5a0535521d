"""The figures behind the console's charts: of the ended calls that began in a period."""

from bisect import bisect_right
from collections import Counter
from datetime import datetime
from typing import Annotated, Any
from zoneinfo import ZoneInfo

from fastapi import APIRouter, HTTPException, Query

from ivr.speech.verdict import Level
from ivr.store.periods import DAY, Period, Unit, slots
from ivr.store.records import Outcome
from ivr.store.statistics import Summary
from ivr.store.store import Store
from ivr.web.backend import TheBackend
from ivr.web.gate import needs
from ivr.web.routes.queries import MAX_DAYS, PeriodQuery, Text
from ivr.web.scopes import Scope
from ivr.web.views import View

router = APIRouter(tags=["calls"], dependencies=needs(Scope.CALLS))

_LONGEST_BY_THE_HOUR = 2 * DAY


class StatisticsQuery(PeriodQuery):
    dialogue: Text | None = None


class Slot(View):
    start: datetime
    end: datetime
    whole: bool
    """False if the period begins or ends inside this hour or day."""
    outcomes: dict[Outcome, int]


class Reason(View):
    outcome: Outcome
    reason: str
    calls: int


class StepCounts(View):
    field: str
    calls: int
    """Those with at least one turn at this step."""
    decisions: dict[str, int]
    """Turns. An answer for an account that does not exist counts as `unknown_account`."""
    causes: dict[str, int]
    """Why turns were `unsure`."""


class LevelCounts(View):
    dialogue: str
    field: str
    level: Level
    """The one that was in force."""
    answers: int
    accepted_at: dict[Level, int]


class Delays(View):
    up_to: float
    """Seconds. The last band takes all longer delays too."""
    replies: int


class Statistics(View):
    since: datetime
    until: datetime
    live: int
    """The calls in progress now, which are in no other figure."""
    outcomes: dict[Outcome, int]
    reasons: list[Reason]
    """The most frequent first."""
    hours: list[Slot]
    """Calls by the hour in which they began. Hours with none are left out."""
    period_unit: Unit
    periods: list[Slot]
    """The whole period without a gap: by the hour for up to two days, and by the day beyond."""
    questions: list[StepCounts]
    """Every step that the calls took, the least often accepted first."""
    levels: list[LevelCounts]
    """Spoken answers, in the batches of 100 or more that closed in the period."""
    delays: list[Delays]
    median_delay: float | None
    """The upper end of the band that holds the median."""
    p95_delay: float | None
    unsent_webhooks: int


@router.get("/statistics")
async def read_statistics(
    backend: TheBackend, query: Annotated[StatisticsQuery, Query()]
) -> Statistics:
    """The usual period is 24 hours."""
    return await backend.run(_gather, backend.store, query)


def _gather(store: Store, query: StatisticsQuery) -> Statistics:
    now, zone = store.vault.clock(), ZoneInfo(query.zone)
    asked = query.period(now)
    until = now if asked.until is None else min(max(asked.until, 0), now)
    since = min(max(until - DAY if asked.since is None else asked.since, 0), until)
    if until - since > (MAX_DAYS + 1) * DAY:
        raise HTTPException(422, f"query.since: a period has at most {MAX_DAYS} days")
    period = Period(since, until if until < now else None)
    summary = store.statistics.summary(since, period.until, query.dialogue)
    store.levels.close_full_batches()
    unit: Unit = "hour" if until - since <= _LONGEST_BY_THE_HOUR and not query.days else "day"
    hours = _by_slot(summary, since, until, "hour", zone)
    steps = sorted(
        summary.steps.items(),
        key=lambda step: (step[1].decisions["accept"] / step[1].decisions.total(), step[0]),
    )
    return Statistics.model_validate(
        {
            "since": since,
            "until": until,
            "live": summary.live,
            "outcomes": {outcome: summary.outcomes[outcome] for outcome in Outcome},
            "reasons": [
                {"outcome": outcome, "reason": reason, "calls": calls}
                for (outcome, reason), calls in sorted(
                    summary.reasons.items(), key=lambda item: (-item[1], item[0])
                )
            ],
            "hours": [hour for hour in hours if hour["outcomes"]],
            "period_unit": unit,
            "periods": hours if unit == "hour" else _by_slot(summary, since, until, unit, zone),
            "questions": [{"field": field, **vars(counts)} for field, counts in steps],
            "levels": store.levels.totals(period, query.dialogue),
            "delays": [{"up_to": bound, "replies": n} for bound, n in summary.delays.items()],
            "median_delay": summary.delay_percentile(0.5),
            "p95_delay": summary.delay_percentile(0.95),
            "unsent_webhooks": store.outbox.count(),
        }
    )


def _by_slot(
    summary: Summary, since: float, until: float, unit: Unit, zone: ZoneInfo
) -> list[dict[str, Any]]:
    found = slots(since, until, unit, zone)
    later_starts = [slot.start for slot in found[1:]]
    counts: list[Counter[Outcome]] = [Counter() for _ in range(len(later_starts) + 1)]
    for quarter, outcomes in summary.quarters.items():
        counts[bisect_right(later_starts, quarter)].update(outcomes)
    return [{**vars(slot), "outcomes": each} for slot, each in zip(found, counts, strict=False)]
