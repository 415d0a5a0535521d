"""Training how voices are compared, on invented voices so that it is quick."""

import numpy as np
import pytest

from ivr.speaker.model import VoiceModel, voice_model
from ivr.speaker.pooling import Pooled
from ivr.speech.hearing import VOICE_DIMENSIONS
from ivr.speech.voice import synthesize
from ivr.training.evaluation.statistics import Curve

pytest.importorskip("torch", reason="needs the extra `train`")

from ivr.training.speaker.calibrate import draw_trials
from ivr.training.speaker.sessions import Session
from ivr.training.speaker.takes import Take
from ivr.training.speaker.train import train_on

# What a microphone does, in a few directions, is four times what sets voices apart.
MICROPHONE = np.random.default_rng(0).normal(size=(4, VOICE_DIMENSIONS))


def invented_takes(numbers):
    for number in numbers:
        random = np.random.default_rng(number)
        voice = random.normal(size=VOICE_DIMENSIONS) / 2
        for session in range(4):
            heard = voice + random.normal(size=len(MICROPHONE)) @ MICROPHONE
            for piece in range(5):
                rows = (heard + random.normal(size=(3, VOICE_DIMENSIONS))).astype("f4")
                pooled = Pooled(2.0, rows[0], np.arange(2), np.ones(2, "f4"), rows[1:])
                yield Take(str(number), "", number % 3, piece, session, False, pooled)


@pytest.fixture
def train(monkeypatch):
    monkeypatch.setattr("ivr.training.speaker.calibrate._DRAWS", 2)
    anti_speaker = voice_model().anti_speaker
    return lambda takes: VoiceModel(anti_speaker, train_on(list(takes), anti_speaker, seed=0))


def test_strangers_are_told_apart_across_microphones(train):
    model, scores = train(invented_takes(range(150))), {True: [], False: []}
    unseen = list(invented_takes(range(150, 180)))
    for trial in draw_trials(model, unseen, np.random.default_rng(1)):
        scores[trial.is_owner].append(model.compare(trial.owner, trial.heard).score)
    assert Curve.of(scores[True], scores[False]).equal_error_rate < 0.1
    assert np.median(scores[True]) > 0 > np.median(scores[False])


def test_fewer_speakers_than_dimensions_still_give_a_model(train):
    scoring = train(invented_takes(range(30))).scoring
    assert all(np.isfinite(array).all() for array in vars(scoring).values())


def test_a_session_follows_from_its_seed():
    speech = synthesize("nine four one")
    first, again, other = (
        Session([], True, np.random.default_rng(seed)).record(speech).tobytes()
        for seed in (0, 0, 1)
    )
    assert first == again != other
