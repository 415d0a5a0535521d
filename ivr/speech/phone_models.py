"""The networks that turn audio into the chances of phones: the encoder, and a head on top of it."""

from pathlib import Path

import numpy as np

from ivr.audio import SAMPLE_RATE, Pcm
from ivr.speech.downloads import ModelError
from ivr.speech.encoder import ENCODER_FILE, HOPS_PER_FRAME, Encoder, open_session
from ivr.speech.hearing import STEPS_PER_FRAME, Hearing
from ivr.speech.mel import HOP_SECONDS
from ivr.speech.self_check import check_encoder
from ivr.speech.silence import headroom_db, spectrogram
from ivr.speech.units import UNITS

HEAD_FILE = "phones.onnx"


class PhoneModels:
    """It refuses to load if this CPU computes the encoder wrongly."""

    def __init__(self, folder: Path) -> None:
        require_encoder(folder)
        self._encoder = Encoder(folder / ENCODER_FILE)
        self._head = open_session(folder / HEAD_FILE)
        check_encoder(self._encoder)

    def hear(self, audio: Pcm) -> Hearing:
        seconds = len(audio) / SAMPLE_RATE
        power, hops = spectrogram(audio)
        if not len(power):
            return Hearing(np.zeros((0, UNITS), np.float32), np.zeros(0, np.float32), seconds)
        features, voice = self._encoder.encode(power)
        chances = self._head.run(None, {"features": features[None]})[0][0]
        times = hops[:: HOPS_PER_FRAME // STEPS_PER_FRAME].astype(np.float32) * HOP_SECONDS
        times = np.pad(times, (0, len(chances) - len(times)), "edge")
        return Hearing(chances, times, seconds, voice, headroom_db(power))


def require_encoder(folder: Path) -> None:
    if (folder / HEAD_FILE).exists() and not (folder / ENCODER_FILE).exists():
        raise ModelError(
            f"{folder} has no {ENCODER_FILE}: its models were made for the encoder of release "
            "0.1.0. Unset IVR_PHONE_MODELS, and run `ivr train` on your recordings again."
        )
