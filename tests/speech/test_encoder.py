import shutil

import numpy as np
import pytest

from ivr.audio import resample, to_floats
from ivr.resources import PHONE_MODELS
from ivr.speech import downloads, self_check
from ivr.speech.encoder import ENCODER_FILE, Encoder
from ivr.speech.engine import Engine
from ivr.speech.mel import mel_power
from ivr.speech.normalise import as_a_sentence
from ivr.speech.self_check import similarity
from ivr.speech.voice import synthesize


@pytest.fixture(scope="module")
def encoder():
    return Encoder(PHONE_MODELS / ENCODER_FILE)


@pytest.fixture(scope="module")
def speech():
    return synthesize("March the ninth, nineteen eighty four.", downloads.CALLER_VOICE)


def test_the_spectrogram_is_parakeets_within_the_telephone_band(speech):
    transformers = pytest.importorskip("transformers", reason="needs the extra `reference`")
    wide = resample(to_floats(speech), 8000, 16000)
    theirs = transformers.ParakeetFeatureExtractor()(wide, sampling_rate=16000).input_features[0]
    ours = as_a_sentence(mel_power(speech))
    frames = len(ours) - 1
    assert similarity(ours[:frames, 8:56], np.asarray(theirs)[:frames, 8:56]) > 0.995


def test_wrong_arithmetic_stops_the_start(encoder, monkeypatch):
    self_check.check_encoder(encoder)
    sound = encoder.encode(mel_power(self_check.known_audio()))
    wrong = sound._replace(features=np.roll(sound.features, 1, axis=1))
    monkeypatch.setattr(encoder, "encode", lambda power: wrong)
    with pytest.raises(downloads.ModelError, match="int8"):
        self_check.check_encoder(encoder)


def test_long_audio_is_encoded_in_pieces_and_loses_no_frame(encoder, speech):
    power = mel_power(np.resize(speech, 32 * 8000))
    assert [len(part) for part in encoder.encode(power)] == [len(power) // 8] * 2


def test_the_encoder_is_shipped_and_needs_no_download(tmp_path, monkeypatch):
    monkeypatch.setenv("IVR_CACHE", str(tmp_path))
    Engine()
    assert not downloads.models_folder().exists()
    assert (PHONE_MODELS / ENCODER_FILE).stat().st_size < 50e6


def test_a_folder_adapted_for_the_old_encoder_says_what_to_do(tmp_path):
    old = shutil.copytree(PHONE_MODELS, tmp_path / "old", ignore=lambda *_: [ENCODER_FILE])
    with pytest.raises(downloads.ModelError, match=r"release 0\.1\.0.*`ivr train`"):
        Engine(old)
