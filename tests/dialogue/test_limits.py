"""What one call, one question and one calling number may add to the counts."""

import pytest

from ivr.dialogue import actions as do
from ivr.dialogue.events import Match, Voice
from ivr.dialogue.review import Review
from ivr.speech.verdict import Decision
from ivr.store.profiles import Profile
from ivr.store.voiceprints import Voiceprint
from tests.dialogue.calls import (
    ACCOUNT,
    AGENT,
    BANK,
    MUMBLE,
    PROFILE,
    RIGHT,
    RIGHT_MUMBLE,
    WRONG,
    Call,
    Said,
    bank,
    pins,
)

QUESTIONS, PINS = pins(4)
THREE_OF_FOUR = {"rule": "k_of_n", "need": 3}


@pytest.fixture(autouse=True)
def profile(store):
    store.profiles.put(ACCOUNT, PINS)


@pytest.mark.parametrize("policy", [THREE_OF_FOUR, "ask_all"])
def test_twelve_unclear_answers_end_after_nine_whatever_their_decisions(store, policy):
    dialogue = bank(questions=QUESTIONS, policy=policy)
    unclear = Call(dialogue, store, ACCOUNT, *[MUMBLE] * 12)
    assert (unclear.outcome, len(unclear.all(do.Compare))) == ("inconclusive", 9)
    assert store.attempts.standing(ACCOUNT).answers_left == 1
    store.attempts.unlock(ACCOUNT)
    partly_right = Call(dialogue, store, ACCOUNT, *[RIGHT_MUMBLE] * 4, *[MUMBLE] * 8)
    assert partly_right.perceived == unclear.perceived


def test_a_question_that_an_owner_always_misses_never_locks_them_out(store):
    dialogue = bank(questions=QUESTIONS, policy=THREE_OF_FOUR)
    answers = dict.fromkeys(PINS, RIGHT) | {"pin0": WRONG}
    calls = [Call(dialogue, store, ACCOUNT, answers) for _ in range(12)]
    assert {call.outcome for call in calls} == {"verified"}
    assert ["pin0" in call.steps for call in calls] == [True] * 10 + [False] * 2


def test_an_easy_pass_redraws_nothing_in_another_dialogue(store):
    questions, profile = pins(20)
    store.profiles.put(ACCOUNT, profile)
    policy = {"rule": "ask_all", "ask": 5, "order": "random"}
    strict = bank(name="strict", questions=questions, policy=policy)
    drawn = Call(strict, store, ACCOUNT, *[WRONG] * 5).steps
    assert Call(bank(questions=questions[:1]), store, ACCOUNT, RIGHT).outcome == "verified"
    assert Call(strict, store, ACCOUNT, *[WRONG] * 5).steps == drawn


def test_an_easy_pass_buys_no_more_tries_at_a_voiceprint(store, clock):
    store.voiceprints.record_consent(ACCOUNT, True, "operator")
    store.voiceprints.put(ACCOUNT, Voiceprint(b"print", "1", True, 0, 0, clock.now + 99))
    easy, strict = (bank(questions=QUESTIONS[:1], speaker=mode) for mode in (None, "require_both"))
    impostor, outcomes = Said(Decision.ACCEPT, voice=Voice(Match.MISMATCH, -30)), []
    for _ in range(6):
        outcomes.append(Call(strict, store, ACCOUNT, impostor).outcome)
        assert Call(easy, store, ACCOUNT, RIGHT).outcome == "verified"
    assert outcomes == ["rejected"] * 5 + ["locked"]


@pytest.mark.parametrize(
    ("number", "limited"),
    [
        ("+14155550177", True),
        ("(415) 555-0100", False),
        *((withheld, False) for withheld in ("", "anonymous", "0000000000", "+266696687")),
    ],
)
def test_withheld_and_exempt_numbers_are_not_limited(store, number, limited):
    limit = {"accounts": 2, "exempt": "+1 415 555 0100"}
    dialogue = bank(questions=QUESTIONS, number_limit=limit, agent=AGENT)
    for account in ("900001", "900002", "900001"):
        assert Call(dialogue, store, account, WRONG, number=number).outcome == "rejected"
    call = Call(dialogue, store, ACCOUNT, *[RIGHT] * 4, number=number)
    assert call.all(do.Transfer) == [do.Transfer(AGENT, "inconclusive")] * limited
    assert call.outcome == ("inconclusive" if limited else "verified")


def test_check_reports_shared_numbers_and_allows_for_them_in_its_odds(tmp_path):
    def review(*sizes):
        profiles = [
            Profile(f"2{home}000{member}", PROFILE | {"mobile": f"(415) 555-017{home}"})
            for home, size in enumerate(sizes)
            for member in range(size)
        ]
        return Review(path, profiles)

    path = tmp_path / "dialogue.yaml"
    path.write_text(BANK.replace("identify:\n", "identify:\n  calling_number: mobile\n"))
    assert "That allows for one call being tested on 2 accounts." in review(1, 1).notes
    shared = review(3, 7, 1)
    assert "That allows for one call being tested on 4 accounts." in shared.notes
    assert any(
        note.startswith("3 profiles (200000, 200001, 200002) share") for note in shared.notes
    )
    assert any("7 profiles" in str(one) and "more than 6" in str(one) for one in shared.warnings)
