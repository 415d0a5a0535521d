"""Whole calls to the example bank, with synthetic voices."""

from random import Random
from string import digits

import pytest

from tests.call.calls import ACCOUNT, BIRTH_DATE, KEYED, SPOKEN, ZIP, bank_with, scenario
from tests.speaker.voices import IMPOSTOR, OWNER

NUMBER = ACCOUNT["keys"]
YES, NO = {"keys": "1", "to": "consent"}, {"keys": "2", "to": "consent"}
NAMES = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]


class Bank:
    def __init__(self, simulate, hotline, dialogue):
        self._simulate, self._dialogue, self.store = simulate, dialogue, hotline.store
        self.prints = self.store.voiceprints

    def call(self, turns, voice=OWNER, **keys):
        return self._simulate(**dict(scenario(turns, self._dialogue, voice=voice, **keys)))

    def ending(self, turns, voice=OWNER, **keys):
        result = self.call(turns, voice, **keys)
        return result.outcome, result.reason

    def enrol(self):
        self.call([*SPOKEN, YES], expect="verified")
        assert self.prints.confirm(NUMBER)
        return self


@pytest.fixture
def bank(simulate, ivr_runner, ivr_simulator, tmp_path):
    def start(speaker):
        dialogue = bank_with(tmp_path, f"speaker: {speaker}\n")
        hotline = ivr_runner.run(ivr_simulator.hotline(scenario([], dialogue)))
        return Bank(simulate, hotline, dialogue)

    return start


def asked(result):
    return [turn.field for turn in result.turns]


def test_a_print_needs_a_verified_call_and_a_yes(bank):
    bank = bank("require_both")
    assert "consent" not in asked(bank.call([ACCOUNT, BIRTH_DATE, {"keys": "11111"}, YES]))
    assert "consent" not in asked(bank.call([*KEYED, YES], expect="verified"))
    assert "consent" in asked(bank.call([*SPOKEN, NO], expect="verified"))
    assert (bank.prints.get(NUMBER), bank.prints.consent(NUMBER).granted) == (None, False)

    bank.prints.delete(NUMBER)
    result = bank.call([*SPOKEN, {"say": "Yes, I agree"}], expect="verified")
    assert bank.prints.consent(NUMBER).source == f"spoken in call {result.call_id}"
    assert not bank.prints.get(NUMBER).confirmed
    # Until it is confirmed, the print turns nobody away.
    result = bank.call(SPOKEN, IMPOSTOR, expect="verified")
    assert bank.store.calls.get(result.call_id).details["voice"] == "mismatch"


def test_under_require_both_right_answers_are_not_enough(bank):
    bank = bank("require_both").enrol()
    enrolled = bank.prints.get(NUMBER)
    assert bank.ending(SPOKEN, IMPOSTOR) == ("rejected", "voice_mismatch")
    assert bank.ending(KEYED) == ("inconclusive", "voice_not_assessed")
    assert bank.call([ACCOUNT, BIRTH_DATE, {"keys": "11111"}]).outcome == "rejected"
    assert bank.prints.get(NUMBER) == enrolled
    assert bank.ending(SPOKEN, speed=1.1) == ("verified", "answers_and_voice")
    assert bank.prints.get(NUMBER).data != enrolled.data

    bank.prints.delete(NUMBER)
    assert "voiceprint" in bank.call([*SPOKEN, "hang_up"], IMPOSTOR, expect="verified").prompts[-1]
    assert bank.prints.get(NUMBER) is None


def test_a_replayed_call_fails_the_challenge(bank, monkeypatch):
    def challenge(seed):
        monkeypatch.setattr("ivr.dialogue.challenge.SystemRandom", lambda: Random(seed))
        words = " ".join(NAMES[int(digit)] for digit in Random(seed).sample(digits, 6))
        return {"say": words, "to": "challenge"}

    bank = bank("{mode: require_both, challenge: 6}").enrol()
    recorded = [*SPOKEN, *[challenge(1)] * 3]
    assert bank.ending(recorded) == ("verified", "answers_and_voice")
    fresh = challenge(2)
    replay = bank.call(recorded)
    assert replay.outcome != "verified"
    assert replay.decisions[1:4] == ["accept"] * 3
    assert replay.turns[-1].field == "challenge"
    assert bank.ending([*KEYED, fresh], IMPOSTOR) == ("rejected", "voice_mismatch")


def test_when_fused_a_mismatch_is_not_verified_and_a_match_undoes_no_wrong_answer(bank):
    bank = bank("fused").enrol()
    assert bank.ending(SPOKEN, IMPOSTOR) == ("inconclusive", "voice_mismatch")
    assert bank.call([ACCOUNT, BIRTH_DATE, {"keys": "11111"}]).outcome == "rejected"
    assert bank.call(SPOKEN).outcome == "verified"


def test_an_unknown_account_sounds_like_one_with_a_print_and_one_without(bank):
    bank = bank("{mode: require_both, challenge: 6}").enrol()
    wrong = [{"say": "June second, nineteen sixty one"}, ZIP, "hang_up"]
    calls = [bank.call([{"keys": number}, *wrong]) for number in (NUMBER, "234567", "999999")]
    assert len({(call.outcome, call.seconds, *call.prompts) for call in calls}) == 1


def test_with_the_voice_off_no_sample_is_made(simulate, ivr_simulator, monkeypatch):
    results, run = [], ivr_simulator.speech.run

    async def watch(*arguments, **options):
        results.append(await run(*arguments, **options))
        return results[-1]

    monkeypatch.setattr(ivr_simulator.speech, "run", watch)
    assert "consent" not in asked(simulate(**dict(scenario(SPOKEN, expect="verified"))))
    assert {result.voice for result in results if hasattr(result, "voice")} == {None}
