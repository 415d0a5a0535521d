"""Every figure on the pages, against a count made here from the records of a seeded mix of calls.

Adelaide is nine and a half hours from UTC, and its daylight saving ended on the last day.
"""

import math
import re
from collections import Counter
from datetime import datetime, timedelta
from random import Random
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from tests.store.conftest import backend, clock, data, open_store, postgres, store  # noqa: F401
from tests.store.mix import CAUSES, OUTCOMES, record_mix
from tests.web.console.browsing import card, enter, go, pages_only, rows

ZONE = ZoneInfo("Australia/Adelaide")
NOW = datetime(2027, 4, 4, 15, 52, 20, tzinfo=ZONE).timestamp()
PERIODS = {
    "24h": NOW - 24 * 3600,
    "7d": datetime(2027, 3, 29, tzinfo=ZONE).timestamp(),
}
PASSING = ("accept", "given")
BANDS = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1, 1.2, 1.5, 2, 3, 5]


def title(name):
    special = {"read_back": "Read-back", "this_number": "Calling number"}
    return special.get(name, name.replace("_", " ").capitalize())


def percent(part, whole):
    return f"{math.floor(1000 * part / whole + 0.5) / 10:.1f}%"


def noun(count, word):
    return f"{count} {word}{'s' * (count != 1)}"


def numbers(cells):
    return [int(cell.replace(",", "")) for cell in cells]


def group(turn):
    if turn.decoy:
        return "unknown"
    named = {"reject": "wrong", "unsure": "unclear", "silence": "silent"}
    return "passed" if turn.decision in PASSING else named.get(turn.decision, "other")


@pytest.fixture
def calls(store, clock):  # noqa: F811
    record_mix(store, clock, Random(16), NOW, days=9, count=260)
    return store.calls.page(limit=10_000)


def test_every_figure_equals_a_count_of_the_records(new_page, dialogues, store, calls):  # noqa: F811
    page = new_page(timezone_id=ZONE.key)
    live = [call for call in calls if not call.outcome]
    with pages_only(dialogues, store) as site:
        main = enter(page, site)
        for period, since in PERIODS.items():
            ended = [call for call in calls if call.outcome and call.started_at >= since]
            go(page, f"overview?period={period}")
            expect(main).to_contain_text("By the hour" if period == "24h" else "By the day")
            check_outcomes(page, ended, len(live))
            check_columns(page, ended, period)
            check_turns(page, [turn for call in ended for turn in call.turns])

            card(page, "Outcomes").get_by_role("link", name="Locked").click()
            expect(page.get_by_role("combobox", name="Period")).to_have_value(period)
            locked = [call for call in ended if call.outcome == "locked"]
            assert [row[5] for row in rows(page, "Past calls")] == list(map(length, locked))

        go(page, "dialogue?name=ask-all")
        check_diagram(page, [call for call in ended if call.dialogue == "ask-all"])

        go(page, "overview?since=2027-03-30T09:07&until=2027-04-04T04:41&dialogue=example-bank")
        since = datetime(2027, 3, 30, 9, 7, tzinfo=ZONE).timestamp()
        until = datetime(2027, 4, 4, 4, 41, tzinfo=ZONE).timestamp()
        ours = [call for call in calls if call.dialogue == "example-bank"]
        check_outcomes(
            page,
            [call for call in ours if call.outcome and since <= call.started_at < until],
            sum(not call.outcome for call in ours),
        )


def length(call):
    seconds = int(call.ended_at - call.started_at)
    return f"{seconds // 60}:{seconds % 60:02}"


def check_outcomes(page, calls, live):
    counts, total = Counter(call.outcome for call in calls), len(calls)
    tiles = page.locator(".tile")
    expect(tiles.nth(0)).to_have_text(f"Calls{total}{counts['abandoned']} abandoned")
    verified = f"{percent(counts['verified'], total)}{counts['verified']} of {total} calls"
    expect(tiles.nth(1)).to_have_text(f"Verified{verified}")
    expect(tiles.nth(3).locator("strong")).to_have_text(str(live))
    expect(page.locator(".ring strong")).to_have_text(str(total))
    expect(page.locator(".outcomes li")).to_have_text(
        [f"{title(each)}{counts[each]}{percent(counts[each], total)}" for each in OUTCOMES]
    )
    reasons = Counter(
        (call.details["reason"], call.outcome) for call in calls if call.outcome != "verified"
    )
    assert sorted(rows(page, "Why calls fail")) == sorted(
        [title(reason), title(outcome), str(count), percent(count, total)]
        for (reason, outcome), count in reasons.items()
    )


def check_columns(page, calls, period):
    def column(moment):
        local = datetime.fromtimestamp(moment, ZONE)
        return (local.date(), local.hour, local.fold) if period == "24h" else local.date()

    columns = list(dict.fromkeys(map(column, range(int(PERIODS[period]), int(NOW), 60))))
    counts = Counter((column(call.started_at), call.outcome) for call in calls)
    shown = rows(page, "Calls over time")
    assert [numbers(row[1:]) for row in shown] == [
        [counts[each, outcome] for outcome in OUTCOMES] for each in columns
    ]
    parts = [index for index, row in enumerate(shown) if "(part)" in row[0]]
    assert parts == ([0, 24] if period == "24h" else [6])
    assert page.locator("[data-partial]").count() == len(parts)
    if period == "7d":
        days = (datetime(2027, 3, 29) + timedelta(day) for day in range(6))
        assert [row[0] for row in shown[:6]] == [f"{day:%b} {day.day}" for day in days]


def check_turns(page, turns):
    counts = Counter((turn.field, group(turn)) for turn in turns)
    groups = ("passed", "wrong", "unclear", "silent", "other", "unknown")
    expected = {title(turn.field): [counts[turn.field, each] for each in groups] for turn in turns}
    assert {row[0]: numbers(row[1:]) for row in rows(page, "Where callers stumble")} == expected
    bars = {}
    for name, (passed, *missed, _) in expected.items():
        stumbles, total = sum(missed), passed + sum(missed)
        bars[f"{name}{stumbles} of {total}{percent(stumbles, total)}"] = stumbles
    shown = page.locator(".stumbles li").all_text_contents()
    assert [bars[text] for text in shown] == sorted(bars.values(), reverse=True)[:7]

    unclear = [turn for turn in turns if group(turn) == "unclear"]
    causes = Counter((turn.field, turn.cause) for turn in unclear)
    assert {row[0]: numbers(row[1:]) for row in rows(page, "Why answers were unclear")} == {
        title(turn.field): [causes[turn.field, cause] for cause in (*CAUSES, None)]
        for turn in unclear
    }

    def band(delay):
        return next((f"≤ {bound} s" for bound in BANDS if delay <= bound), "> 5 s")

    delays = sorted(turn.reply_delay for turn in turns if turn.reply_delay is not None)
    shown = {name: int(replies) for name, replies in rows(page, "Reply delay") if replies != "0"}
    assert shown == Counter(map(band, delays))
    median, p95 = (band(delays[math.ceil(share * len(delays)) - 1]) for share in (0.5, 0.95))
    expect(page.locator(".tile").nth(2)).to_have_text(f"Median reply{median}95%: {p95}")


def check_diagram(page, calls):
    diagram = page.locator(".diagram")
    expect(diagram.locator("h2").first).to_have_text(f"Greeting{len(calls)} calls")
    counts = Counter(call.outcome for call in calls)
    assert sorted(diagram.locator(".ending h2").all_text_contents()) == sorted(
        f"{title(outcome)}{noun(counts[outcome], 'call')}" for outcome in OUTCOMES
    )
    for outcome in OUTCOMES[1:]:
        shown = diagram.locator(f".ending[data-tone={outcome}] .figure").text_content()
        assert {name: int(n) for name, n in re.findall(r"(\w[\w ]*): (\d+)", shown)} == Counter(
            title(call.details["reason"]) for call in calls if call.outcome == outcome
        )
    fields = {turn.field for call in calls for turn in call.turns}
    assert {"menu", "account", "read_back", "retired_question"} <= fields
    for field in fields:
        step = diagram.locator(f"li[data-key={field}]")
        reached = sum(any(turn.field == field for turn in call.turns) for call in calls)
        expect(step.locator("h3 small")).to_have_text(noun(reached, "call"))
        groups = Counter(group(t) for call in calls for t in call.turns if t.field == field)
        unknown = groups.pop("unknown", 0)
        passed, total = groups["passed"], groups.total()
        figure = f"{passed} of {noun(total, 'turn')} accepted ({percent(passed, total)})"
        expect(step.locator(".figure")).to_have_text(
            figure + (f" · {unknown} for an unknown account" if unknown else "")
        )
