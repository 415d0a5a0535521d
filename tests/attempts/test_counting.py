"""The counting rules. Calls and uploads pass the same tests."""

import asyncio
import itertools
from collections import Counter
from functools import partial

import pytest
from prometheus_client import REGISTRY

from ivr.store.errors import StoreError
from ivr.store.store import Store
from tests.attempts.callers import FIELDS, RIGHT, WRONG, ByCall, ByUpload, serve
from tests.store.conftest import Clock

CLEAN = (5, 10)  # Calls and answers left.

_numbers = (f"+1415555{line}" for line in itertools.count(2000))


@pytest.fixture(scope="module")
def site(ivr_runner, ivr_simulator):
    with Store.temporary(clock=Clock()) as store:
        yield from serve(ivr_runner, store, ivr_simulator.speech)


@pytest.fixture(params=[ByCall, ByUpload])
def begin(request, site):
    return partial(request.param, site)


def fail(*_, **__):
    raise StoreError("The disk is full.")


def test_an_attempt_counts_from_its_first_answer_until_it_is_verified(site, begin):
    account = site.account()
    attempt = begin("strict", account)
    assert site.left(account) == CLEAN
    assert (attempt.give(RIGHT).outcome, site.left(account)) == (None, (4, 10))
    assert (attempt.give(RIGHT).outcome, site.left(account)) == ("verified", CLEAN)
    assert [turn.decision for turn in attempt.record.turns] == ["accept", "accept"]


def test_hanging_up_buys_nothing(site, begin):
    account = site.account()
    attempt = begin("strict", account).give(RIGHT)
    attempt.hang_up()
    assert (attempt.record.outcome, site.left(account)) == ("abandoned", (4, 10))


@pytest.mark.parametrize(("known", "reason"), [(True, "wrong_answer"), (False, "unknown_account")])
def test_five_failures_lock_real_and_unknown_accounts_alike(site, begin, known, reason):
    site.account()
    account = site.account(known)
    attempts = [begin("easy", account).give(WRONG) for _ in range(6)]
    assert [attempt.outcome for attempt in attempts] == ["rejected"] * 5 + ["locked"]
    assert attempts[0].record.details["reason"] == reason


def test_of_seven_attempts_at_once_five_are_scored(site, begin):
    async def all_at_once():
        await asyncio.gather(*(attempt.answer(WRONG) for attempt in attempts))

    account = site.account()
    attempts = [begin("easy", account) for _ in range(7)]
    site.run(all_at_once())
    ends = Counter((attempt.outcome, attempt.record.turns[0].decision) for attempt in attempts)
    assert ends == {("rejected", "reject"): 5, ("locked", "locked"): 2}


def test_one_attempt_cannot_lock_a_clean_account_and_scores_nothing_uncounted(site, begin):
    account = site.account()
    attempt = begin("long", account).give(*[WRONG] * len(FIELDS))
    assert (attempt.outcome, site.left(account)) == ("rejected", (4, 1))
    assert [turn.decision for turn in attempt.record.turns].count("reject") == 9


def test_passing_an_easy_dialogue_buys_no_guesses_at_a_strict_one(site, begin):
    account, outcomes = site.account(), []
    for _ in range(6):
        outcomes.append(begin("strict", account).give(RIGHT, WRONG).outcome)
        assert begin("easy", account).give(RIGHT).outcome == "verified"
    assert outcomes == ["rejected"] * 5 + ["locked"]
    site.store.vault.clock.now += 15 * 60
    assert begin("strict", account).give(RIGHT, RIGHT).outcome == "verified"
    assert site.left(account) == CLEAN


def test_the_outcome_and_the_clearing_are_one_transaction(site, begin, monkeypatch):
    def fail_if_verified(transaction, call, outcome, *rest):
        close(transaction, call, outcome, *rest)
        if outcome == "verified":
            fail()

    from ivr.store.calls import _close as close

    account = site.account()
    begin("easy", account).give(WRONG)
    monkeypatch.setattr("ivr.store.calls._close", fail_if_verified)
    attempt = begin("easy", account).give(RIGHT)
    assert (attempt.outcome, attempt.record.outcome) == ("error", "error")
    assert site.left(account) == (4, 9)


@pytest.mark.parametrize(
    ("answers", "left"), [([RIGHT, RIGHT], CLEAN), ([RIGHT, WRONG], (4, 9)), ([WRONG] * 2, (4, 8))]
)
def test_an_error_gives_the_try_back_only_if_all_was_accepted(
    site, begin, monkeypatch, answers, left
):
    account = site.account()
    attempt = begin("long", account).give(answers[0])
    monkeypatch.setattr(site.store.attempts, "settle", fail)
    assert (attempt.give(answers[1]).outcome, site.left(account)) == ("error", left)


def test_asking_for_an_agent_ends_the_attempt(site, begin):
    record = begin("staffed", site.account()).give("0").record
    assert (record.outcome, record.details["reason"]) == ("inconclusive", "asked_for_agent")


def test_an_attempt_makes_one_look_up(site, begin, monkeypatch):
    accounts, asked = site.hotline.accounts["strict"], []
    find = accounts.find
    monkeypatch.setattr(accounts, "find", lambda *given: asked.append(given) or find(*given))
    assert begin("strict", site.account()).give(RIGHT, RIGHT).outcome == "verified"
    assert len(asked) == 1


def test_the_callers_own_id_is_in_the_record_and_finds_it(site, begin):
    own_id = f"pbx {site.account()}"
    attempt = begin("easy", site.account(), external_id=own_id).give(RIGHT)
    listed = site.run(site.client.get("/v1/calls", params={"external_id": own_id})).json()
    assert [(call["id"], call["external_id"]) for call in listed["items"]] == [
        (attempt.call_id, own_id)
    ]


def test_one_number_may_fail_on_five_accounts_in_an_hour(site, begin):
    def limited():
        labels = {"dialogue": "staffed"}
        return REGISTRY.get_sample_value("ivr_calling_number_limited_total", labels) or 0

    number, before = next(_numbers), limited()
    accounts = [site.account(known=index % 2) for index in range(6)]
    assert begin("easy", site.account(), number=number).give(RIGHT).outcome == "verified"
    waiting = begin("staffed", accounts[5], number=number)
    for account in accounts[:5]:
        assert begin("easy", account, number=number).give(WRONG).outcome == "rejected"
    for attempt in (waiting.give(RIGHT), begin("staffed", accounts[5], number=number[2:])):
        reason = attempt.record.details["reason"]
        assert (attempt.outcome, reason) == ("inconclusive", "calling_number_limit")
    assert (site.left(accounts[5]), limited()) == (CLEAN, before + 2)
    site.store.vault.clock.now += 3601
    assert begin("easy", accounts[5], number=number).give(RIGHT).outcome == "verified"
