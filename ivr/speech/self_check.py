"""int8 arithmetic can overflow without any error on some CPUs, so each start checks it."""

import json

import numpy as np

from ivr.audio import SAMPLE_RATE, Floats, Pcm, to_pcm
from ivr.speech.downloads import ModelError
from ivr.speech.encoder import Encoder
from ivr.speech.mel import mel_power

# The encoder's file notes, under this key, what it makes of `known_audio` in float32.
EXPECTED = "self_check"
_LEAST_SIMILARITY = 0.9  # Sound arithmetic gives over 0.97, and an overflow about 0.3.


def known_audio() -> Pcm:
    """A second of a warbling buzz."""
    time = np.arange(SAMPLE_RATE) / SAMPLE_RATE
    phase = 2 * np.pi * (130 * time + 3 * np.sin(9 * time))
    buzz = sum(np.sin(k * phase) * np.cos(k * time * 2) ** 2 / k for k in range(1, 25))
    return to_pcm(np.asarray(0.1 * buzz * np.sin(11 * time) ** 2, np.float32))


def similarity(a: Floats, b: Floats) -> float:
    return float(np.vdot(a, b) / (np.linalg.norm(a) * np.linalg.norm(b)))


def check_encoder(encoder: Encoder) -> None:
    expected = np.array(json.loads(encoder.notes[EXPECTED]), np.float32)
    found = encoder.encode(mel_power(known_audio())).features
    if not (agreement := similarity(found, expected)) >= _LEAST_SIMILARITY:
        raise ModelError(
            f"the encoder gives wrong results for a known input (similarity {agreement:.2f}). "
            "Either its file is damaged (install ivr again), or this CPU or ONNX Runtime computes "
            "int8 wrongly."
        )
