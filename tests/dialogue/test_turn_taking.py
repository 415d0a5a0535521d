"""Holds, corrections and keypad hints, as the machine sees them."""

import pytest

from ivr.answers.commands import Command
from ivr.dialogue import actions as do
from ivr.dialogue.events import Corrected, Done, Failed, HungUp, Silence, Spoke
from ivr.dialogue.turns import FREE_DETOURS, MOST_HOLDS
from ivr.store.counts import ANSWERS
from tests.dialogue.calls import ACCOUNT, KEYS, MUMBLE, RIGHT, WRONG, Call, bank


class CorrectingCall(Call):
    """`afterwards` is what happens in the second after each spoken answer."""

    def __init__(self, *arguments, afterwards):
        self._afterwards = iter(afterwards)
        super().__init__(*arguments)

    def _perform(self, action):
        if isinstance(action, do.AwaitCorrection):
            return next(self._afterwards, Done())
        event = super()._perform(action)
        return Spoke(correctable=True) if event == Spoke() else event


@pytest.mark.parametrize("policy", ["first_failure", "ask_all"])
def test_a_correction_is_one_counted_try_whatever_the_first_answer_was(store, policy):
    def after(first, afterwards):
        store.attempts.unlock(ACCOUNT)
        turns = [ACCOUNT, first, MUMBLE, MUMBLE]
        call = CorrectingCall(bank(policy=policy), store, *turns, afterwards=afterwards)
        return call.steps, call.outcome, store.attempts.standing(ACCOUNT).answers_left

    unclear = after(MUMBLE, [])
    assert unclear[-1] == ANSWERS - 3
    assert after(RIGHT, [Corrected()]) == after(WRONG, [Corrected()]) == unclear


def test_the_reply_that_starts_early_is_the_one_that_follows(store):
    call = CorrectingCall(bank(), store, ACCOUNT, MUMBLE, RIGHT, RIGHT, RIGHT, afterwards=[])
    early = [action.prompts for action in call.all(do.AwaitCorrection)]
    assert early == [action.prompts for action in call.all(do.Listen | do.Say)[2:]]


@pytest.mark.parametrize(("event", "outcome"), [(HungUp(), "verified"), (Failed(), "error")])
def test_an_accepted_answer_is_not_lost_if_the_call_ends_in_that_second(store, event, outcome):
    call = CorrectingCall(bank(), store, ACCOUNT, *KEYS[:2], RIGHT, afterwards=[event])
    assert call.outcome == outcome
    assert store.attempts.standing(ACCOUNT).answers_left == ANSWERS


def test_a_hold_that_runs_out_costs_no_try(store):
    holds = [Command.HOLD_ON, Silence()] * MOST_HOLDS
    call = Call(bank(tries=1), store, ACCOUNT, *holds, *KEYS)
    assert call.outcome == "verified"
    assert [listen.timeouts.start for listen in call.all(do.Listen)[1:4]] == [5, 30, 5]


def test_holds_are_bounded_for_each_call(store):
    call = Call(bank(tries=1), store, ACCOUNT, *[Command.HOLD_ON] * 20)
    assert call.outcome == "inconclusive"
    assert call.heard.count("Take your time.") == MOST_HOLDS
    assert len(call.steps) <= 2 + 2 * MOST_HOLDS + FREE_DETOURS


@pytest.mark.parametrize(
    ("turns", "keypad_hint"),
    [(["0304"], True), ([KEYS[0], Silence()], True), ([KEYS[0], MUMBLE], False)],
)
def test_a_caller_on_the_keypad_gets_its_hint_at_the_first_re_ask(store, turns, keypad_hint):
    assert ("keypad" in Call(bank(), store, ACCOUNT, *turns).heard[-1]) == keypad_hint
