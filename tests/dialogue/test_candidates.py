"""Households, searches, lettered accounts and accounts in parts."""

import pytest
from pydantic import ValidationError

from ivr.answers.commands import Command
from ivr.dialogue import actions as do
from ivr.dialogue.accounts import MAX_CANDIDATES
from ivr.dialogue.definition import Dialogue
from ivr.dialogue.events import Silence
from ivr.dialogue.rules import broken_rules
from ivr.speech.verdict import Decision
from tests.dialogue.calls import MUMBLE, NO, WRONG, YES, Call, Said, bank, says

HOME, ALONE, NOBODY, CROWD = "+14155550177", "+14155550188", "+14155550199", "+14155550166"
ANN, BEN, CAL, DEE = "AB40712", "AC40712", "KL55203", "MN60931"  # Ann's and Ben's share their keys.
BORN = {ANN: "1985-03-04", BEN: "1983-07-19", CAL: "2004-11-30", DEE: "1961-05-22"}
CLEAN = (5, 10)
NO_IDEA = Command.DONT_KNOW

QUESTIONS = [
    {"field": "birth_date", "kind": "date", "prompt": "Your date of birth?"},
    {"field": "pin", "kind": "digits", "length": 4, "prompt": "Your PIN?"},
]
IDENTIFY = {
    "kind": "code",
    "pattern": "AA99999",
    "calling_number": "mobile",
    "search": [
        {"field": "zip", "kind": "digits", "length": 5, "prompt": "Your zip code?"},
        {"field": "ssn4", "kind": "digits", "length": 4, "prompt": "The last four?"},
    ],
}
PIN = "4071"


def members(**changes):
    return bank(**{"identify": IDENTIFY, "questions": QUESTIONS, "number_limit": "off"} | changes)


@pytest.fixture(autouse=True)
def household(store):
    store.erase("123456")
    for account, born in BORN.items():
        home = {"mobile": HOME, "zip": "94110", "ssn4": "6120"}
        away = {"mobile": ALONE, "zip": "60614", "ssn4": "3958"}
        values = {"birth_date": born, "pin": PIN, **(away if account == DEE else home)}
        store.profiles.put(account, values)


def answers(account):
    return says(BORN[account]), PIN


def spelled(account):
    return Said(digits=account), YES


def left(store, *accounts):
    standings = map(store.attempts.standing, accounts)
    return [(standing.calls_left, standing.answers_left) for standing in standings]


def lock(store, account):
    for _ in range(5):
        Call(members(), store, WRONG, account=account)


WAYS = {
    "phone": lambda: (["1"], HOME),
    "keyed search": lambda: ([NO_IDEA, "94110", "6120"], ""),
    "spoken search": lambda: (
        [NO_IDEA, Said(Decision.ACCEPT, digits="94110"), Said(Decision.ACCEPT, digits="6120")],
        "",
    ),
    "keyed letters": lambda: (["2240712"], ""),
}


@pytest.mark.parametrize("policy", ["first_failure", "ask_all", "sequential"])
@pytest.mark.parametrize("way", WAYS)
def test_the_questions_narrow_a_set_to_one_at_no_cost_to_the_others(store, way, policy):
    turns, number = WAYS[way]()
    for account in (ANN, BEN):
        call = Call(members(policy=policy), store, *turns, *answers(account), number=number)
        assert (call.outcome, call.record.account) == ("verified", account)
    assert left(store, ANN, BEN, CAL) == [CLEAN] * 3


def test_a_failure_counts_against_each_and_only_the_verified_one_is_cleared(store):
    Call(members(), store, "1", WRONG, number=HOME)
    assert left(store, ANN, BEN, CAL, DEE) == [(4, 9)] * 3 + [CLEAN]
    call = Call(members(), store, "1", MUMBLE, *answers(ANN), number=HOME)
    assert (call.outcome, left(store, ANN, BEN, CAL)) == ("verified", [CLEAN, (4, 8), (4, 8)])


def test_a_locked_candidate_drops_out_silently(store):
    before = Call(members(), store, "1", WRONG, number=HOME).perceived
    lock(store, ANN)
    assert Call(members(), store, "1", *answers(ANN), number=HOME).steps[-1] == "account"
    assert Call(members(), store, "1", WRONG, number=HOME).perceived == before
    assert Call(members(), store, "2240712", *answers(BEN)).record.account == BEN
    assert store.attempts.standing(ANN).locked


def test_every_set_sounds_alike_and_takes_as_many_tests(store):
    for index in range(MAX_CANDIDATES + 1):
        store.profiles.put(
            f"ZZ9000{index}", {"birth_date": "1990-02-03", "pin": PIN, "mobile": CROWD}
        )
    lock(store, DEE)
    turns = ("1", MUMBLE, WRONG, *spelled("XY31415"), WRONG)
    calls = [Call(members(), store, *turns, number=one) for one in (HOME, ALONE, NOBODY, CROWD)]
    assert all(call.perceived == calls[0].perceived for call in calls)
    for call in calls:
        assert [len(compare.claims) for compare in call.all(do.Compare)] == [6, 6, 1]


def test_a_call_that_fails_under_its_number_goes_on_once_and_each_leg_counts(store):
    call = Call(members(), store, "1", says(BORN[DEE]), *spelled(DEE), *answers(DEE), number=HOME)
    assert (call.outcome, call.record.account) == ("verified", DEE)
    assert left(store, ANN, DEE) == [(4, 9), CLEAN]
    call = Call(members(), store, "1", WRONG, *spelled(DEE), WRONG, WRONG, number=ALONE)
    assert (call.outcome, len(call.all(do.LookUp))) == ("rejected", 2)
    assert left(store, DEE) == [(3, 8)]


def test_a_second_leg_that_finds_nobody_keeps_the_first_ones_outcome(store):
    call = Call(members(), store, "1", WRONG, *[Silence()] * 3, number=HOME)
    assert (call.outcome, call.reason) == ("rejected", "wrong_answer")


@pytest.mark.parametrize("policy", ["first_failure", "ask_all"])
def test_two_legs_together_cannot_lock_a_clean_account(store, policy):
    leg = [MUMBLE, MUMBLE, says(BORN[DEE]), MUMBLE, MUMBLE, MUMBLE]
    Call(members(policy=policy), store, "1", *leg, *spelled(DEE), *leg, number=ALONE)
    assert left(store, DEE) == [(3, 1)]


def test_twins_are_told_apart_by_a_spare_or_else_nobody_is_verified(store):
    store.profiles.put(BEN, store.profiles.get(ANN) | {"pin": "8352"})
    dialogue = members(policy={"ask": 1})
    assert Call(dialogue, store, "2240712", says(BORN[ANN]), "8352").record.account == BEN
    call = Call(dialogue, store, "2240712", says(BORN[ANN]), "9999")
    assert (call.outcome, call.reason) == ("inconclusive", "ambiguous_account")


def test_answers_from_two_members_verify_neither(store):
    store.profiles.put(BEN, store.profiles.get(BEN) | {"pin": "8352"})
    for policy in ("first_failure", "ask_all"):
        call = Call(members(policy=policy), store, "2240712", says(BORN[ANN]), "8352")
        assert call.outcome == "rejected"


def test_a_member_who_lacks_an_answer_gets_a_spare(store):
    spare = {"field": "card", "kind": "digits", "length": 4, "prompt": "Your card?"}
    store.profiles.put(BEN, store.profiles.get(BEN) | {"pin": "", "card": "8352"})
    dialogue = members(questions=[*QUESTIONS, spare], policy={"ask": 2})
    assert Call(dialogue, store, "2240712", *answers(ANN)).record.account == ANN
    assert Call(dialogue, store, "2240712", says(BORN[BEN]), "8352").record.account == BEN


def test_locks_do_not_show_what_a_search_found(store):
    def outcomes(ssn4):
        calls = [Call(members(), store, NO_IDEA, "60614", ssn4, WRONG) for _ in range(6)]
        return [call.perceived for call in calls]

    lock(store, DEE)
    found = outcomes("3958")
    assert found == outcomes("7305")
    assert [outcome for *_, outcome in found] == ["rejected"] * 5 + ["locked"]


@pytest.mark.parametrize("ways", ["kkkkks", "sssssk", "kskskks", "ooooosk"])
def test_locks_do_not_show_which_lettered_accounts_exist(store, ways):
    def heard(account, keys, other):
        turns = {"k": [keys], "s": spelled(account), "o": spelled(other)}
        calls = [Call(members(), store, *turns[way], WRONG) for way in ways]
        return [(call.steps, call.heard[-1], call.outcome) for call in calls]

    real = heard(DEE, "6660931", "NM60931")
    assert real == heard("MN70931", "6670931", "NM70931")
    assert real[-1][-1] == "locked"


def test_an_unlock_serves_every_way_to_give_the_account(store):
    for _ in range(5):
        Call(members(), store, "6660931", WRONG)
    store.attempts.unlock(DEE)
    assert Call(members(), store, "6660931", WRONG).outcome == "rejected"
    assert Call(members(), store, "6660931", *answers(DEE)).outcome == "verified"


def test_spoken_and_keyed_letters_draw_the_same_questions_whether_or_not_they_exist(store):
    for account, keys in ((ANN, "2240712"), ("MN70931", "6670931")):
        found = [Call(members(), store, *turns).found for turns in (spelled(account), [keys])]
        assert len({one.draw_seed for each in found for one in each.candidates}) == 1


def test_a_search_value_is_not_read_back_and_a_doubtful_one_is_asked_again(store):
    sure = Said(Decision.ACCEPT, digits="60614")
    call = Call(members(), store, NO_IDEA, Said(digits="60615"), sure, "3958", *answers(DEE))
    assert (call.outcome, call.steps[:4]) == ("verified", ["account", "zip", "zip", "ssn4"])
    assert Call(members(), store, NO_IDEA, NO_IDEA).reason == "not_identified"


SORT_CODE = {"field": "sort_code", "length": 6, "prompt": "Your sort code?"}
NUMBER = {"field": "number", "length": [7, 8], "prompt": "Your account number?"}


def test_an_account_in_parts(store):
    store.profiles.put("20417755203918", store.profiles.get(DEE))
    dialogue = members(identify={"parts": [SORT_CODE, NUMBER], "tries": 2})
    turns = (Said(digits="204178"), NO, *spelled("204177"), "55203918", *answers(DEE))
    call = Call(dialogue, store, *turns)
    assert call.steps[:5] == ["sort_code", "read_back", "sort_code", "read_back", "number"]
    assert (call.outcome, dialogue.account_kind.lengths) == ("verified", (13, 14))
    assert dialogue.steps["number"].tries == 2


@pytest.mark.parametrize(
    ("identify", "message"),
    [
        ({"parts": [NUMBER, SORT_CODE]}, "only the last part's may vary"),
        ({"parts": [SORT_CODE], "length": 6}, "each part has its own 'length'"),
        ({"search": [{"field": "town", "kind": "name", "prompt": "Where?"}]}, "'digits'"),
    ],
)
def test_an_account_that_could_not_be_found_is_refused(identify, message):
    with pytest.raises(ValidationError, match=message):
        members(identify=identify)


@pytest.mark.parametrize("key", ["search", "parts"])
def test_what_finds_an_account_is_never_a_question(key):
    written = {"name": "x", "identify": {key: [QUESTIONS[1]]}, "questions": QUESTIONS}
    [(_, message)] = broken_rules(Dialogue.model_validate(written))
    assert "proves nothing" in message


@pytest.mark.parametrize(("account", "keys"), [(DEE, "6660931"), ("MN70931", "6670931")])
def test_a_lock_that_outlasts_another_is_told_alike_for_any_account(store, clock, account, keys):
    store.profiles.put(DEE, {"birth_date": BORN[DEE], "pin": PIN, "zip": "60614", "ssn4": "3958"})
    dialogue = members()

    def fail(times, *turns):
        return [Call(dialogue, store, "2", *turns, WRONG) for _ in range(times)][-1]

    fail(4, keys)
    fail(1, *spelled(account))
    clock.now += 600
    fail(4, *spelled(account))
    clock.now += 360
    last = fail(1, *spelled(account))
    assert (last.outcome, last.all(do.Compare)) == ("locked", [])
