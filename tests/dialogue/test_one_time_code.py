"""A one-time code goes only to an owner whose other answers passed, and nobody can tell."""

import pytest
import yaml

from ivr.answers.commands import Command
from ivr.dialogue import actions as do
from ivr.dialogue.definition import Dialogue
from ivr.dialogue.events import Silence
from ivr.dialogue.rules import broken_rules
from ivr.store.code_sends import SENDS_IN_AN_HOUR, admit_send
from ivr.store.counts import ANSWERS
from tests.dialogue.calls import ACCOUNT, BANK, KEYS, MUMBLE, UNKNOWN, Call, bank

QUESTIONS = yaml.safe_load(BANK)["questions"]
CODE = {
    "field": "code",
    "kind": "digits",
    "length": 9,
    "prompt": "What is the code that we sent you?",
    "send": "http://127.0.0.1:9/codes",
}
WRONG_KEYS = ["01021990", "60614", "3125550100"]
WRONG_CODE = "271828182"
POLICIES = ["ask_all", {"rule": "k_of_n", "need": 2}]


def with_code(**changes):
    return bank(questions=[*QUESTIONS, CODE], **changes)


def latest_code(call):
    """Even one that was withheld, as if it had been guessed."""
    return call.all(do.SendCode)[-1].code


@pytest.mark.parametrize("policy", ["first_failure", *POLICIES, {"order": "random", "ask": 2}])
def test_the_code_comes_last_and_is_needed(store, policy):
    answers = dict(zip(("birth_date", "zip", "phone"), KEYS, strict=True))
    owner = Call(with_code(policy=policy), store, ACCOUNT, answers | {"code": latest_code})
    assert (owner.outcome, owner.steps[-1], len(owner.sent)) == ("verified", "code", 1)
    replay = Call(with_code(policy=policy), store, ACCOUNT, answers | {"code": owner.sent[0]})
    assert replay.outcome == "rejected"
    assert store.attempts.standing(ACCOUNT).answers_left == ANSWERS - 1


def test_nothing_is_sent_after_a_failed_question(store):
    call = Call(with_code(), store, ACCOUNT, KEYS[0], WRONG_KEYS[1])
    assert (call.outcome, call.all(do.SendCode)) == ("rejected", [])


@pytest.mark.parametrize("policy", POLICIES)
@pytest.mark.parametrize("last", [[WRONG_CODE], [Command.SEND_AGAIN, *[Silence()] * 3]])
def test_a_withheld_code_sounds_like_one_that_was_sent(store, policy, last):
    owner, stranger, decoy = (
        Call(with_code(policy=policy), store, account, *keys, *last)
        for account, keys in ((ACCOUNT, KEYS), (ACCOUNT, WRONG_KEYS), (UNKNOWN, WRONG_KEYS))
    )
    assert owner.perceived == stranger.perceived == decoy.perceived
    assert owner.sent
    assert stranger.sent == decoy.sent == []


@pytest.mark.parametrize("policy", POLICIES)
def test_a_withheld_code_verifies_nobody(store, policy):
    call = Call(with_code(policy=policy), store, ACCOUNT, *WRONG_KEYS, latest_code)
    assert call.outcome == "rejected"


def test_it_is_repeated_twice_at_most_and_adds_no_tries(store):
    again = [Command.SEND_AGAIN, MUMBLE] * 3
    call = Call(with_code(), store, ACCOUNT, *KEYS, *again, latest_code)
    assert call.outcome == "inconclusive"
    assert call.sent == call.sent[:1] * 3
    assert "cannot send it again" in call.heard[-2]


@pytest.mark.parametrize(
    ("resend", "outcome"), [([], "rejected"), ([Command.SEND_AGAIN], "verified")]
)
def test_a_code_expires_and_a_repeat_then_brings_a_new_one(store, clock, resend, outcome):
    def wait(call):
        clock.now += 301
        return Silence()

    call = Call(with_code(), store, ACCOUNT, *KEYS, wait, *resend, latest_code)
    assert call.outcome == outcome
    assert len(set(call.sent)) == len(call.sent)


def test_sends_are_limited_for_each_account_and_hour(store, clock):
    admitted = [admit_send(store.vault, ACCOUNT) for _ in range(SENDS_IN_AN_HOUR + 2)]
    assert sum(admitted) == SENDS_IN_AN_HOUR
    assert admit_send(store.vault, UNKNOWN)
    clock.now += 3601
    assert admit_send(store.vault, ACCOUNT)


@pytest.mark.parametrize(
    ("questions", "message"),
    [
        ([CODE], "ask another question first"),
        ([CODE, *QUESTIONS], "make it the last question"),
        ([*QUESTIONS, CODE | {"length": [6, 8]}], "one 'length'"),
        ([*QUESTIONS, CODE | {"kind": "code"}], "'kind: digits'"),
    ],
)
def test_a_code_in_the_wrong_place_or_form_is_refused(questions, message):
    dialogue = Dialogue.model_validate(yaml.safe_load(BANK) | {"questions": questions})
    assert any(message in text for _, text in broken_rules(dialogue))
