import itertools

import pytest

from ivr.answers.commands import Command
from ivr.dialogue.events import Candidate, Found, Judged, Silence, Voice
from ivr.dialogue.guessing import chance_of_passing
from ivr.dialogue.interview import Interview, StaleAttempt
from ivr.speech.verdict import Decision
from tests.dialogue.calls import ACCOUNT, MUMBLE, RIGHT, RIGHT_MUMBLE, WRONG, Call, bank, pins

SKIP = Command.DONT_KNOW
TWO_OF_THREE = {"rule": "k_of_n", "ask": 3, "need": 2}
ALL_OF_THREE = {"rule": "ask_all", "ask": 3}
QUESTIONS, PROFILE = pins(5)


@pytest.fixture
def place(store):
    def place(policy, *turns, lacking=()):
        store.profiles.put(ACCOUNT, PROFILE | dict.fromkeys(lacking, ""))
        store.attempts.unlock(ACCOUNT)
        return Call(bank(questions=QUESTIONS, policy=policy), store, ACCOUNT, *turns)

    return place


@pytest.mark.parametrize(
    ("policy", "turns", "outcome"),
    [
        ({"ask": 2}, [RIGHT, RIGHT_MUMBLE], "verified"),
        ({"ask": 2}, [SKIP], "inconclusive"),
        (ALL_OF_THREE, [RIGHT, RIGHT, RIGHT], "verified"),
        (ALL_OF_THREE, [WRONG, RIGHT, RIGHT], "rejected"),
        (ALL_OF_THREE, [WRONG, SKIP], "inconclusive"),
        (ALL_OF_THREE, [RIGHT_MUMBLE, MUMBLE, Silence(), RIGHT, RIGHT_MUMBLE], "verified"),
        (ALL_OF_THREE, [RIGHT_MUMBLE, WRONG, RIGHT, RIGHT], "rejected"),
        (TWO_OF_THREE, [RIGHT, RIGHT], "verified"),
        (TWO_OF_THREE, [RIGHT, WRONG, RIGHT], "verified"),
        (TWO_OF_THREE, [SKIP, RIGHT, RIGHT], "verified"),
        (TWO_OF_THREE, [WRONG, WRONG, RIGHT], "rejected"),
        (TWO_OF_THREE, [SKIP, SKIP], "inconclusive"),
        ("sequential", [RIGHT, RIGHT], "verified"),
        ("sequential", [WRONG, RIGHT, RIGHT], "verified"),
        ("sequential", [RIGHT, WRONG, WRONG, RIGHT, RIGHT], "verified"),
        ("sequential", [WRONG, WRONG], "rejected"),
        ("sequential", [SKIP, SKIP], "inconclusive"),
        ({"rule": "sequential", "ask": 2}, [WRONG], "rejected"),
    ],
)
def test_policy_takes_just_these_turns(place, policy, turns, outcome):
    call = place(policy, *turns)
    assert (call.outcome, len(call.steps) - 1) == (outcome, len(turns))


def test_sequential_asks_more_of_easy_questions(store):
    questions, profile = pins(6, guess_chance=0.1)
    store.profiles.put(ACCOUNT, profile)
    call = Call(bank(questions=questions, policy="sequential"), store, ACCOUNT, *[RIGHT] * 6)
    assert (call.outcome, len(call.steps) - 1) == ("verified", 5)  # 9 ** 4 < 10,000 < 9 ** 5


def test_spare_takes_the_place_of_a_missing_answer(place):
    call = place({"ask": 3}, RIGHT, RIGHT, RIGHT, lacking=["pin1", "pin3"])
    assert (call.outcome, call.steps[1:]) == ("verified", ["pin0", "pin4", "pin2"])


@pytest.mark.parametrize("policy", [{"ask": 2}, ALL_OF_THREE, TWO_OF_THREE, "sequential"])
def test_too_few_answers_on_file_is_inconclusive(place, policy):
    call = place(policy, *[RIGHT] * 5, lacking=list(PROFILE)[1:])
    assert (call.outcome, call.reason) == ("inconclusive", "missing_value")


@pytest.mark.parametrize("policy", [ALL_OF_THREE, TWO_OF_THREE])
@pytest.mark.parametrize("rest", [[WRONG] * 4, [SKIP] * 4, [MUMBLE] * 8, [SKIP, WRONG, WRONG]])
@pytest.mark.parametrize(("right", "wrong"), [(RIGHT, WRONG), (RIGHT_MUMBLE, MUMBLE)])
def test_a_failed_call_does_not_tell_whether_one_guess_was_right(place, policy, rest, right, wrong):
    assert place(policy, right, *rest).perceived == place(policy, wrong, *rest).perceived


FOUND = Found((Candidate(ACCOUNT, PROFILE),))


def record(interview, decision, clear=True):
    accepted = {ACCOUNT: Voice()} if decision is Decision.ACCEPT else {}
    interview.record(Judged(decision, clear), accepted)


def test_an_attempt_goes_on_from_its_state():
    dialogue, found = bank(questions=QUESTIONS, policy=TWO_OF_THREE), FOUND
    state, asked = None, []
    for decision in ("unsure", "accept", "reject", "accept"):
        interview = Interview(dialogue, found, state)
        asked.append(interview.question.field)
        record(interview, Decision(decision), clear=decision != "unsure")
        state = interview.state
    assert asked == ["pin0", "pin0", "pin1", "pin2"]
    assert b"4071" not in state
    assert Interview(dialogue, found, state).ending.outcome == "verified"
    with pytest.raises(StaleAttempt, match="ended"):
        record(Interview(dialogue, found, state), Decision.ACCEPT)
    with pytest.raises(StaleAttempt, match="changed"):
        Interview(bank(questions=QUESTIONS[::-1], policy=TWO_OF_THREE), found, state)


@pytest.mark.parametrize("policy", [{"ask": 2}, ALL_OF_THREE, TWO_OF_THREE, "sequential"])
def test_chance_of_guessing_is_the_sum_over_every_run_of_luck(policy):
    dialogue = bank(questions=QUESTIONS, policy=policy)
    chances = dict(zip(PROFILE, (0.5, 0.1, 0.2, 0.01, 0.3), strict=True))
    expected = 0.0
    for luck in itertools.product((True, False), repeat=5):
        interview, share = Interview(dialogue, FOUND), 1.0
        for right, chance in zip(luck, chances.values(), strict=True):
            share *= chance if right else 1 - chance
            if interview.question:
                record(interview, Decision.ACCEPT if right else Decision.REJECT)
        expected += share * (interview.ending.outcome == "verified")
    assert chance_of_passing(dialogue, chances) == pytest.approx(expected)


@pytest.mark.parametrize(("policy", "asked_next"), [(TWO_OF_THREE, "pin1"), ({"ask": 3}, "pin0")])
def test_a_noisy_answer_is_asked_again_only_where_that_gives_nothing_away(policy, asked_next):
    dialogue = bank(questions=QUESTIONS, policy=policy)
    interview = Interview(dialogue, FOUND)
    record(interview, Decision.UNSURE, clear=True)
    assert interview.question.field == asked_next
