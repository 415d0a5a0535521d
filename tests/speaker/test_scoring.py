"""The measures, the calibration and the model's file."""

import csv
from dataclasses import replace

import numpy as np
import pytest

from ivr.audio import read_audio
from ivr.errors import IvrError
from ivr.speaker.model import THRESHOLD, VoiceModel, voice_model
from ivr.speaker.sample import Sample, Summary
from ivr.speaker.subword import measures
from ivr.speaker.weights import model_file
from tests.speaker.voices import FIRST_CALL, IMPOSTOR, LATER_CALL, OWNER


@pytest.fixture
def owner(said):
    return (said(FIRST_CALL[0], OWNER) + said(FIRST_CALL[1], OWNER)).summary()


def test_every_measure_puts_the_owner_above_an_impostor(owner, said):
    true, false = (voice_model().measures(owner, said(*LATER_CALL, v)) for v in (OWNER, IMPOSTOR))
    for name in ("cosine", "M1", "M2", "M3", "M4", "M5"):
        assert true[name] > false[name], name


def test_saying_the_enrolled_words_does_not_pass_an_impostor(owner, said):
    heard = said(FIRST_CALL[0], IMPOSTOR) + said(FIRST_CALL[1], IMPOSTOR)
    assert voice_model().compare(owner, heard).decision == "reject"


def test_the_subword_measures_follow_the_papers_equations():
    """Two phones in one dimension. The owner's means are both 2; impostors vary by 1 and by 2."""
    counts = np.array([1.0, 1.0])
    owner = Summary(3.0, np.ones(1), counts, np.array([[2.0], [2.0]]))
    heard = Sample(3.0, np.ones(1), np.eye(2), np.array([3.0, 1.0]), np.array([[1.1], [0.8]]))
    ratios = np.array([0.2, -0.4])  # (v ** 2 - (v - 2) ** 2) / 2
    bounded = 1 / (1 + np.exp(-10 * ratios))
    weights = np.array([4, 1]) / 5  # The distances are 2 and 1.
    assert measures(owner, heard, np.array([[1.0], [4.0]])) == pytest.approx(
        {
            "M1": (3 * 0.2 - 0.4) / 4,
            "M2": ratios.mean(),
            "M3": bounded.mean(),
            "M4": weights @ ratios,
            "M5": weights @ bounded,
        }
    )


def test_a_word_is_too_little_to_assess(owner, said):
    assert voice_model().compare(owner, said("yes", OWNER)).decision == "unsure"


def test_noise_is_not_counted_as_speech(engine, owner):
    noise = np.random.default_rng(0).normal(0, 2000, 5 * 8000).astype(np.int16)
    assert voice_model().compare(owner, voice_model().sample(engine.hear(noise))).score == 0


def test_a_poor_likeness_is_held_more_firmly_against_more_speech(owner, said):
    heard = said(*LATER_CALL, IMPOSTOR)
    short, long = (voice_model().compare(owner, replace(heard, seconds=s)).score for s in (1.5, 9))
    assert long < min(short, THRESHOLD)


def test_a_damaged_model_is_named(tmp_path):
    path = tmp_path / "speaker.npz"
    path.write_bytes(model_file().read_bytes()[:1000])
    with pytest.raises(IvrError, match=r"speaker\.npz is not a speaker model"):
        VoiceModel.load(tmp_path)


def test_real_speakers_are_told_apart_on_both_lines(engine, corpus):
    """A check of the parts together. The shipped model knows these speakers: it is no measure."""
    with (corpus / "speaker_trials.csv").open() as file:
        rows = list(csv.DictReader(file))
    trials = [row for row in rows if row["enrol"] == rows[0]["enrol"]]
    trials = {(row["group"], row["line"]): row for row in trials}

    def sample(cell):
        heard = [voice_model().sample(engine.hear(read_audio(corpus / p))) for p in cell.split(";")]
        return sum(heard[1:], heard[0])

    owner = sample(rows[0]["enrol"]).summary()
    found = {key: voice_model().compare(owner, sample(row["test"])) for key, row in trials.items()}
    assert found["true", "landline"].decision == "accept"
    assert found["other", "landline"].decision == found["other", "mobile"].decision == "reject"
    assert found["true", "mobile"].score > found["other", "mobile"].score + THRESHOLD
