"""Consent, the modes of fusion and the challenge."""

from dataclasses import replace

import pytest

from ivr.answers.commands import Command
from ivr.dialogue import actions as do
from ivr.dialogue.events import Match, Silence, Voice
from ivr.store.voiceprints import Voiceprint
from tests.dialogue.calls import (
    ACCOUNT,
    AGENT,
    MUMBLE,
    NO,
    RIGHT,
    UNKNOWN,
    WRONG,
    YES,
    Call,
    bank,
    pins,
)

QUESTIONS, PROFILE = pins(4)
KEYED = "4071"


def in_voice(log_ratio, said=RIGHT):
    match = Match.MATCH if log_ratio > 0 else Match.MISMATCH
    return replace(said, voice=Voice(match, log_ratio, enough=True))


OWNER, HOARSE, DOUBTFUL, IMPOSTOR = in_voice(12), in_voice(2), in_voice(-3), in_voice(-30)
UNCLEAR = replace(RIGHT, voice=Voice(Match.NOT_ASSESSED, 0.5, enough=True))
NEWCOMER = replace(RIGHT, voice=Voice(enough=True))
CHALLENGE = {"mode": "require_both", "challenge": 6}


@pytest.fixture
def place(store, clock):
    store.profiles.put(ACCOUNT, PROFILE)

    def place(speaker, *turns, confirmed=True, account=ACCOUNT, fail=(), **changes):
        if confirmed is not None:
            store.voiceprints.record_consent(ACCOUNT, True, "operator")
            now = clock.now
            store.voiceprints.put(ACCOUNT, Voiceprint(b"print", "1", confirmed, now, now, now + 99))
        dialogue = bank(**{"questions": QUESTIONS, "policy": {"ask": 2}} | changes, speaker=speaker)
        return Call(dialogue, store, account, *turns, fail=fail)

    return place


@pytest.mark.parametrize(
    ("speaker", "turns", "outcome", "reason"),
    [
        ("report", [IMPOSTOR, IMPOSTOR], "verified", "answers_accepted"),
        ("require_both", [RIGHT, OWNER], "verified", "answers_and_voice"),
        ("require_both", [OWNER, IMPOSTOR], "rejected", "voice_mismatch"),
        ("require_both", [IMPOSTOR, KEYED], "rejected", "voice_mismatch"),
        ("require_both", [KEYED, KEYED], "inconclusive", "voice_not_assessed"),
        ("require_both", [OWNER, in_voice(12, WRONG)], "rejected", "wrong_answer"),
        ("fused", [OWNER], "verified", "answers_and_voice"),
        ("fused", [HOARSE, HOARSE], "verified", "answers_accepted"),
        ("fused", [KEYED, KEYED], "inconclusive", "voice_not_assessed"),
        ({"mode": "fused", "challenge": 6}, [KEYED, KEYED, OWNER], "verified", "answers_and_voice"),
        ("fused", [DOUBTFUL, KEYED, KEYED], "verified", "answers_accepted"),
        ("fused", [DOUBTFUL, DOUBTFUL, WRONG], "rejected", "wrong_answer"),
        ("fused", [UNCLEAR, UNCLEAR, UNCLEAR], "verified", "answers_accepted"),
        ("require_both", [UNCLEAR, UNCLEAR], "inconclusive", "voice_not_assessed"),
        (CHALLENGE, [UNCLEAR, UNCLEAR, OWNER], "verified", "answers_and_voice"),
        ("fused", [IMPOSTOR, IMPOSTOR], "inconclusive", "voice_mismatch"),
        ("fused", [in_voice(99, WRONG)], "rejected", "wrong_answer"),
        (CHALLENGE, [OWNER, OWNER, MUMBLE, OWNER], "verified", "answers_and_voice"),
        (CHALLENGE, [KEYED, KEYED, OWNER], "verified", "answers_and_voice"),
        (CHALLENGE, [OWNER, OWNER, in_voice(12, WRONG)], "rejected", "challenge_failed"),
        (CHALLENGE, [OWNER, OWNER, IMPOSTOR], "rejected", "voice_mismatch"),
        (CHALLENGE, [OWNER, OWNER, RIGHT], "inconclusive", "voice_not_assessed"),
        (CHALLENGE, [OWNER, OWNER, *["135790"] * 3], "inconclusive", "challenge_unanswered"),
        (CHALLENGE, [IMPOSTOR, IMPOSTOR], "rejected", "voice_mismatch"),
    ],
)
def test_voice_and_answers_decide(place, speaker, turns, outcome, reason):
    call = place(speaker, *turns)
    assert (call.outcome, call.reason, len(call.steps) - 1) == (outcome, reason, len(turns))
    assert call.all(do.LearnVoice) == [do.LearnVoice(ACCOUNT)] * (outcome == "verified")


@pytest.mark.parametrize("speaker", [None, "off"])
def test_voice_is_unused_by_default(place, speaker):
    call = place(speaker, IMPOSTOR, IMPOSTOR)
    assert (call.outcome, call.all(do.LearnVoice)) == ("verified", [])
    assert {verify.voice for verify in call.all(do.Compare)} == {"ignore"}


def test_the_best_voice_saves_one_hard_question_and_none_after_a_wrong_answer(place):
    assert len(place("fused", *[in_voice(99)] * 4, policy={"ask": 4}).steps) - 1 == 3
    call = place("fused", WRONG, OWNER, OWNER, policy={"rule": "k_of_n", "ask": 3, "need": 2})
    assert (call.outcome, len(call.steps) - 1) == ("verified", 3)


def test_voice_does_not_stand_in_for_a_missing_answer(place, store):
    store.profiles.put(ACCOUNT, {"pin0": "4071"})
    assert place("fused", OWNER, OWNER).outcome == "inconclusive"


def test_provisional_print_cannot_lock_the_owner_out(place):
    call = place(CHALLENGE, IMPOSTOR, IMPOSTOR, confirmed=False)
    assert (call.outcome, call.all(do.Conclude)[0].voice.match) == ("verified", "mismatch")


def test_challenge_is_fresh_and_is_what_the_caller_heard(place):
    calls = [place(CHALLENGE, OWNER, OWNER, OWNER) for _ in range(4)]
    asked = [call.all(do.Compare)[-1] for call in calls]
    assert len({verify.claims[0].value for verify in asked}) > 1
    assert asked[0].voice == "alone"
    words = bank().wording.digits
    heard = calls[0].all(do.Listen)[-1].prompts[-6:]
    assert "".join(str(words.index(prompt)) for prompt in heard) == asked[0].claims[0].value


@pytest.mark.parametrize(
    ("turns", "consent"),
    [
        ([YES], "spoken"),
        ([MUMBLE, "1"], "keyed"),
        ([NO], None),
        (["2"], None),
        ([MUMBLE, Silence(), MUMBLE], None),
        ([Command.DONT_KNOW], None),
        ([], None),
    ],
)
def test_only_a_clear_yes_is_consent(place, turns, consent):
    call = place("require_both", NEWCOMER, NEWCOMER, *turns, confirmed=None)
    assert (call.outcome, call.steps[3]) == ("verified", "consent")
    assert call.all(do.LearnVoice) == ([do.LearnVoice(ACCOUNT, consent)] if consent else [])


def test_after_a_no_the_question_rests_for_half_a_year(place, clock):
    def is_asked(*reply):
        return "consent" in place("report", NEWCOMER, NEWCOMER, *reply, confirmed=None).steps

    assert [is_asked(), is_asked(NO), is_asked()] == [True, True, False]
    clock.now += 181 * 24 * 3600
    assert is_asked()


def test_asking_for_an_agent_at_consent_hands_on_a_verified_call(place):
    call = place("report", NEWCOMER, NEWCOMER, "0", confirmed=None, agent=AGENT)
    assert call.all(do.Transfer | do.LearnVoice) == [do.Transfer(AGENT, "verified")]


@pytest.mark.parametrize(
    ("turns", "account"),
    [([NEWCOMER, WRONG], ACCOUNT), ([KEYED, KEYED], ACCOUNT), ([NEWCOMER] * 2, UNKNOWN)],
)
def test_no_consent_without_verification_and_speech(place, turns, account):
    call = place("report", *turns, YES, confirmed=None, account=account)
    assert ("consent" in call.steps, call.all(do.LearnVoice)) == (False, [])


def test_failure_to_keep_a_print_ends_in_error(place):
    assert place("report", OWNER, OWNER, fail=do.LearnVoice).outcome == "error"


@pytest.mark.parametrize("speaker", ["fused", CHALLENGE])
@pytest.mark.parametrize("policy", [{"ask": 2}, "ask_all"])
def test_unknown_account_sounds_like_an_enrolled_one(place, speaker, policy):
    real = place(speaker, IMPOSTOR, *[in_voice(-30, WRONG)] * 3, policy=policy)
    decoy = place(speaker, RIGHT, *[WRONG] * 3, policy=policy, account=UNKNOWN)
    assert real.perceived == decoy.perceived
