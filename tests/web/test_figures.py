"""Real answers in the statistics, and calls by time and as CSV, through the API and the command."""

import csv
import json
import time
from datetime import UTC, datetime

import pytest
from click.testing import CliRunner

from ivr.cli.main import main
from ivr.store import levels
from ivr.store.store import Store
from ivr.web import gate
from ivr.web.routes import calls as calls_route
from tests.call.calls import BANK
from tests.web.hosting import BIRTH_DATE, recording


def statistics(site):
    return site.api.get("/v1/statistics", params={"dialogue": "example-bank"}).json()


def decisions(site, field):
    steps = {step["field"]: step["decisions"] for step in statistics(site)["questions"]}
    return steps.get(field, {})


def test_an_unknown_account_is_its_own_reason_and_no_fault_of_the_question(site):
    before = decisions(site, "birth_date")
    attempt = site.fail(site.unknown_account())
    call = site.api.get(f"/v1/calls/{attempt['call_id']}").json()
    assert call["details"]["reason"] == "unknown_account"
    more = before.get("unknown_account", 0) + 1
    assert decisions(site, "birth_date") == before | {"unknown_account": more}
    found = site.api.get("/v1/calls", params={"reason": "unknown_account", "limit": 1}).json()
    assert found["items"] == [call]


def test_a_read_back_refused_by_key_is_not_accepted(simulate, ivr_runner, ivr_simulator):
    refusal = [{"say": "one two three four five six"}, {"keys": "2"}]
    result = simulate(dialogue=BANK, turns=refusal * 3, expect="inconclusive")
    store = ivr_runner.run(ivr_simulator.hotline(result.scenario)).store
    assert store.statistics.summary(0).steps["read_back"].decisions == {"reject": 3}


def test_the_levels_count_spoken_answers_for_real_accounts_in_closed_batches(site, monkeypatch):
    def counted():
        for found in statistics(site)["levels"]:
            if found["field"] == "birth_date":
                return found["answers"], found["accepted_at"]["standard"]
        return 0, 0

    def say(account, text):
        site.answer(site.begin(account), audio=recording(text))

    monkeypatch.setattr(levels, "BATCH", 1)  # Closes what earlier tests have left open.
    answers, accepted = counted()
    monkeypatch.setattr(levels, "BATCH", 2)
    say(site.new_account(), BIRTH_DATE)
    say(site.unknown_account(), BIRTH_DATE)
    site.fail(site.new_account())
    assert counted() == (answers, accepted)
    say(site.new_account(), "July ninth, nineteen sixty.")
    assert counted() == (answers + 2, accepted + 1)


@pytest.mark.parametrize(
    "query",
    [
        "calls?from=2027-01-01",
        "calls?since=yesterday",
        "calls?since=2027-02-01&until=2027-01-01",
        "calls?hours=1&since=2027-01-01",
        "audit?who=me",
        "locks?account=1",
        "profiles?since=2027-01-01",
        "voiceprints?since=2027-01-01",
        "statistics?zone=../Mars",
        "statistics?since=1999-01-01",
    ],
)
def test_a_filter_that_cannot_be_applied_is_refused(site, query):
    assert site.api.get(f"/v1/{query}").status_code == 422


def test_calls_are_filtered_by_time_and_exported_with_text_kept_as_text(site):
    account, name = site.new_account(), '=HYPERLINK("x"), Zoë\n'
    first, second = (site.succeed(account, display_name=name)["call_id"] for _ in range(2))
    began = site.api.get(f"/v1/calls/{second}").json()["started_at"]
    ends = [site.store.calls.get(first).ended_at, site.store.calls.get(second).started_at]
    between = datetime.fromtimestamp(sum(ends) / 2, UTC).isoformat()  # Its + is not escaped.

    def found(query):
        calls = site.api.get(f"/v1/calls?account={account}&{query}").json()["items"]
        return [call["id"] for call in calls]

    assert (found(f"since={between}"), found(f"until={between}")) == ([second], [first])
    export = site.api.get(f"/v1/calls?account={account}&format=csv&limit=1")
    assert export.headers["content-type"].startswith("text/csv")
    rows = list(csv.DictReader(export.text.splitlines(keepends=True)))
    assert [row["id"] for row in rows] == [second, first]
    assert (rows[0]["started_at"], rows[0]["display_name"]) == (began, f"'{name}")
    assert rows[0]["turns"] == "birth_date:accept zip:accept phone:accept"


def test_an_export_may_take_longer_than_a_requests_body_may_stall(site, monkeypatch):
    def slow_csv(_pages):
        yield b"first,"
        time.sleep(1.5)  # The store is slow.
        yield b"last"

    monkeypatch.setattr(gate, "STALL_SECONDS", 1)
    monkeypatch.setattr(calls_route, "calls_csv", slow_csv)
    assert site.api.get("/v1/calls?format=csv").text == "first,last"


def test_the_command_filters_by_time_and_exports_past_one_page(tmp_path):
    start = datetime(2027, 3, 1, tzinfo=UTC).timestamp()
    with Store.open(tmp_path) as store:
        for minute in range(260):
            store.calls.start(str(minute), dialogue="b", line="sip", started_at=start + 60 * minute)

    def calls(*options):
        return CliRunner().invoke(main, ["calls", "--data", str(tmp_path), *options])

    assert len(list(csv.DictReader(calls("--csv").stdout.splitlines()))) == 260
    span = ["--since", "2027-03-01T05:31:00+05:30", "--until", "2027-03-01t00:03:00z"]
    assert [
        json.loads(line)["started_at"] for line in calls("--json", *span).stdout.splitlines()
    ] == [
        "2027-03-01T00:02:00Z",
        "2027-03-01T00:01:00Z",
    ]
    assert "expected a time" in calls("--since", "March").output
