"""Audio that is lost, late or poor makes an answer unclear, and the record says why."""

import numpy as np
import pytest

from ivr.answers.kinds import make_kind
from ivr.audio import FRAME_SAMPLES, to_pcm
from ivr.call import jobs
from ivr.call.clock import frames
from ivr.call.line import LOST
from ivr.simulate.handset import Handset
from ivr.speech.voice import synthesize
from tests.call.calls import KEYED, PHONE

VOICE = "en_US-john-medium"
AREA_CODE = frames(0.9)


@pytest.fixture
def break_answer(monkeypatch):
    """Changes the frames of the caller's first answer on their way."""

    def install(change):
        carry, waiting, count = Handset.carry, [], [0]

        def broken(handset, spoken, heard):
            frame = carry(handset, spoken, heard)
            count[0] += bool(count[0] or frame.any())
            waiting.extend(change(count[0], frame))
            return waiting.pop(0)

        monkeypatch.setattr(Handset, "carry", broken)

    return install


def test_seven_digits_that_are_left_of_ten_are_not_rejected(call, break_answer):
    break_answer(lambda number, frame: [LOST if 0 < number < AREA_CODE else frame])
    result = call([*KEYED[:3], PHONE, KEYED[3]], expect="verified")
    assert (result.turns[3].decision, result.turns[3].cause) == ("unsure", "lost_audio")


def test_a_stall_in_mid_answer_does_not_end_the_turn(call, break_answer):
    break_answer(lambda number, frame: [LOST] * 100 * (number == frames(1.9)) + [frame])
    result = call([*KEYED[:3], PHONE], expect="verified")
    assert result.decisions[3:] == ["accept"]


def test_a_guess_that_a_gap_made_unclear_stays_counted(call, hotline, break_answer):
    before = hotline.store.attempts.standing("123456").answers_left
    break_answer(lambda number, frame: [LOST if number == 30 else frame])
    result = call([*KEYED[:2], {"say": "nine four one one two"}, "hang_up"])
    assert result.decisions[2] == "unsure"
    assert hotline.store.attempts.standing("123456").answers_left == before - 1


def test_too_few_keys_are_incomplete(call):
    result = call([*KEYED[:2], {"keys": "941#"}, *KEYED[2:]])
    assert [turn.cause for turn in result.turns] == [None, None, "incomplete", None, None]


def noisy(audio):
    return to_pcm((audio + np.random.default_rng(0).normal(0, audio.std(), len(audio))) / 32768)


@pytest.mark.parametrize(
    ("words", "damage", "cause"),
    [
        ("nine four one one zero", noisy, "noise"),
        ("nine four one one zero", lambda audio: audio // 80, "too_quiet"),
        ("nine four nine", lambda audio: audio[: np.abs(audio[4000:]).argmax() + 4160], "cut_off"),
        ("nine four one", None, "incomplete"),
        ("I am calling about my mortgage", None, "other_talk"),
    ],
)
def test_the_cause_follows_from_the_audio(engine, words, damage, cause):
    audio = np.pad(synthesize(words, VOICE), 10 * FRAME_SAMPLES)
    utterance = jobs.listen(
        engine, damage(audio) if damage else audio, make_kind("digits", length=5)
    )
    assert utterance.cause == cause
