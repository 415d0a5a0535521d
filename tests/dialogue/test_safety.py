"""Guessing buys nothing, and a stranger learns nothing about an account."""

from collections import Counter

import pytest

from ivr.answers.commands import Command
from ivr.dialogue import actions as do
from ivr.dialogue.accounts import Accounts
from ivr.dialogue.events import Silence
from ivr.store.queries import ByAccount
from tests.dialogue.calls import (
    ACCOUNT,
    KEYS,
    MUMBLE,
    PROFILE,
    RIGHT,
    UNKNOWN,
    WRONG,
    Call,
    bank,
    pins,
)

either_account = pytest.mark.parametrize("account", [ACCOUNT, UNKNOWN])


@either_account
def test_of_twelve_calls_at_once_five_are_scored(store, account):
    calls = [Call(bank(), store, account, WRONG, run=False).run(do.Charge) for _ in range(12)]
    assert Counter(call.run().outcome for call in calls) == {"rejected": 5, "locked": 7}
    assert sum(len(call.all(do.Compare)) for call in calls) == 5
    owner = Call(bank(), store, account, *KEYS)
    assert (owner.outcome, owner.steps) == ("locked", ["account"])


def test_hanging_up_after_an_answer_counts_and_before_one_does_not(store):
    for _ in range(6):
        assert Call(bank(), store, ACCOUNT).outcome == "abandoned"
    outcomes = [Call(bank(), store, ACCOUNT, RIGHT).outcome for _ in range(6)]
    assert outcomes == ["abandoned"] * 5 + ["locked"]


@either_account
def test_no_more_than_ten_unclear_answers_are_scored(store, account):
    calls = [Call(bank(), store, account, MUMBLE, MUMBLE, MUMBLE) for _ in range(5)]
    assert [len(call.all(do.Compare)) for call in calls] == [3, 3, 3, 1, 0]
    assert calls[3].outcome == "locked"


def test_owner_gets_in_when_the_lock_ends_and_that_clears_the_count(store, clock):
    for _ in range(5):
        Call(bank(), store, ACCOUNT, WRONG)
    clock.now += 15 * 60 + 1
    assert Call(bank(), store, ACCOUNT, *KEYS).outcome == "verified"
    assert {Call(bank(), store, ACCOUNT, WRONG).outcome for _ in range(5)} == {"rejected"}


@pytest.mark.parametrize("policy", ["first_failure", "ask_all", "sequential"])
@pytest.mark.parametrize(
    "turns",
    [
        [WRONG] * 3,
        ["01011970", "11111", "2222222"],
        [MUMBLE, Command.HELP, Silence(), *[WRONG] * 3],
        [RIGHT, WRONG, WRONG],
        [Command.DONT_KNOW] * 3,
    ],
)
def test_unknown_account_sounds_like_a_real_one(store, policy, turns):
    real, decoy = (Call(bank(policy=policy), store, who, *turns) for who in (ACCOUNT, UNKNOWN))
    assert real.perceived == decoy.perceived


def test_decoy_is_stable_and_never_verified(store):
    first = Call(bank(), store, UNKNOWN, RIGHT, RIGHT, RIGHT)
    kinds = bank().kinds
    keys = [
        min(kinds[field].keyed(value)) for field, value in first.found.candidates[0].values.items()
    ]
    second = Call(bank(), store, UNKNOWN, *keys)
    assert [settle.decision for settle in second.all(do.Settle)] == ["accept"] * 3
    assert first.outcome == second.outcome == "rejected"
    assert (
        Call(bank(), store, "888888").found.candidates[0].values != first.found.candidates[0].values
    )


def test_decoys_lack_answers_as_real_profiles_do(store):
    for index in range(10):
        store.profiles.put(f"20000{index}", PROFILE | {"zip": "94110" * (index % 2)})
    accounts = Accounts(bank(), store)
    decoys = [accounts.find(ByAccount(f"9{index:05}")).candidates[0] for index in range(60)]
    assert {"zip" in decoy.values for decoy in decoys} == {True, False}


def test_decoys_lack_what_real_profiles_cannot_be_asked(store):
    store.profiles.put(ACCOUNT, PROFILE | {"zip": "9411"})
    real, decoy = (Call(bank(), store, who, RIGHT, WRONG) for who in (ACCOUNT, UNKNOWN))
    assert real.perceived == decoy.perceived


def test_decoys_are_not_modelled_on_the_profiles_of_another_hotline(store):
    store.profiles.put("12345678", {"surname": "Lee"})
    accounts = Accounts(bank(), store)
    assert all(
        len(accounts.find(ByAccount(f"9{n:05}")).candidates[0].values) == 3 for n in range(30)
    )


@pytest.mark.parametrize(
    "other",
    ["+14155550177", "5155550177", "155550177", "+334155550177", "04155550177", "x4155550177"],
)
def test_locks_do_not_show_which_calling_numbers_are_on_file(store, other):
    store.profiles.put(ACCOUNT, PROFILE | {"mobile": "4155550177"})
    dialogue = bank(identify={"length": 6, "calling_number": "mobile"})

    def after_locking(ending):
        for _ in range(5):
            Call(dialogue, store, "1", WRONG, number="41555501" + ending)
        return Call(dialogue, store, "1", WRONG, number=other[:-2] + ending).outcome

    assert after_locking("77") == after_locking("88")


def test_near_and_far_keyed_answers_end_alike(store):
    near, far = (Call(bank(), store, ACCOUNT, RIGHT, keys) for keys in ("94111", "20573"))
    assert near.perceived == far.perceived


def test_turn_taking_never_sees_the_stored_value(store):
    store.profiles.put("222222", PROFILE | {"phone": "5550119"})
    long, short = (Call(bank(), store, who, RIGHT, RIGHT, WRONG) for who in (ACCOUNT, "222222"))
    assert long.all(do.Listen) == short.all(do.Listen)


@pytest.mark.parametrize("value", ["", "  ", "n/a", "9411", "00000"])
def test_missing_value_is_never_passed(store, value):
    store.profiles.put(ACCOUNT, PROFILE | {"zip": value})
    call = Call(bank(), store, ACCOUNT, RIGHT, RIGHT, RIGHT)
    assert (call.outcome, call.reason) == ("inconclusive", "missing_value")


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("name", "UNKNOWN"),
        ("name", "NULL"),
        ("digits", "999-999-9999"),
        ("phrase", "Not known"),
        ("date", "1/1/1900"),
        ("date", "1/1/1970"),
        ("digits", "0000"),
        ("digits", "111-111-1111"),
        ("phone", "(555) 555-5555"),
        ("amount", "0.00"),
    ],
)
def test_what_systems_write_for_no_value_is_never_passed(store, kind, text):
    store.profiles.put(ACCOUNT, {"fact": text})
    dialogue = bank(questions=[{"field": "fact", "kind": kind, "prompt": "What is it?"}])
    assert Call(dialogue, store, ACCOUNT, RIGHT).reason == "missing_value"


@pytest.mark.parametrize(
    ("format", "text"),
    [
        ({"kind": "name"}, "Null"),
        ({"kind": "digits"}, "0040"),
        ({"kind": "amount"}, "0.40"),
        ({"kind": "choice", "options": ["none", "some"]}, "None"),
    ],
)
def test_a_value_that_only_looks_like_none_is_asked(store, format, text):
    store.profiles.put(ACCOUNT, {"fact": text})
    dialogue = bank(questions=[{"field": "fact", "prompt": "What is it?", **format}])
    assert Call(dialogue, store, ACCOUNT, RIGHT).outcome == "verified"


@pytest.mark.parametrize(
    "part", [do.Listen, do.LookUp, do.Charge, do.Compare, do.Settle, do.Conclude]
)
def test_any_failure_ends_in_error(store, part):
    call = Call(bank(), store, ACCOUNT, RIGHT, RIGHT, RIGHT, fail=part)
    assert call.outcome == call.all(do.Conclude)[-1].outcome == "error"
    assert "something went wrong" in call.heard[-1]


def test_drawn_questions_stay_until_the_account_is_verified(store):
    questions, profile = pins(20)
    store.profiles.put(ACCOUNT, profile)
    dialogue = bank(questions=questions, policy={"rule": "ask_all", "ask": 5, "order": "random"})
    failed = [Call(dialogue, store, ACCOUNT, WRONG, *[RIGHT] * 4).steps for _ in range(3)]
    store.attempts.unlock(ACCOUNT)
    verified = Call(dialogue, store, ACCOUNT, *[RIGHT] * 5)
    assert verified.outcome == "verified"
    assert failed == [verified.steps] * 3
    assert Call(dialogue, store, ACCOUNT, *[RIGHT] * 5).steps != verified.steps


def test_actions_and_events_print_no_answer(store):
    call = Call(bank(), store, ACCOUNT, RIGHT, "94110", RIGHT)
    printed = repr([call.actions, call.found])
    assert not [secret for secret in (ACCOUNT, "1985", "94110", "5550132") if secret in printed]
