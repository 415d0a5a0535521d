"""Stands in for a call on another day: another microphone, room and line."""

from collections.abc import Sequence

import numpy as np
from scipy.signal import fftconvolve, firwin2

from ivr.audio import SAMPLE_RATE, Floats, Pcm, to_floats, to_pcm
from ivr.speech import channel
from ivr.training.augment import Augmenter, room_response

_MICROPHONE_DB = 5.0  # The deviation of its response, at points 500 Hz apart.


class Session:
    """One microphone and room, over a landline or a noisy mobile line."""

    def __init__(self, noises: Sequence[Pcm], mobile: bool, random: np.random.Generator) -> None:
        self._mobile, self._random = mobile, random
        self._noises = Augmenter(noises, [], random)
        gains = 10 ** (random.normal(0, _MICROPHONE_DB, 9) / 20)
        self._response: Floats = firwin2(65, np.linspace(0, 1, len(gains)), gains)
        if random.random() < 0.5:
            self._response = fftconvolve(self._response, room_response(random))

    def record(self, speech: Pcm) -> Pcm:
        random = self._random
        samples = fftconvolve(np.pad(to_floats(speech), SAMPLE_RATE // 5), self._response)
        samples /= 2 * np.abs(samples).max() + 1e-6
        audio = channel.band_limit(to_pcm(samples))
        noise = self._noises.noise(len(audio)) / np.float32(20)
        noise = to_floats(channel.band_limit(to_pcm(noise)))
        snr_db = random.uniform(12, 22) if self._mobile else random.uniform(30, 50)
        audio = channel.add_noise(audio, noise, snr_db, random)
        if not self._mobile:
            return channel.through_codec(audio, "pcmu")
        audio = channel.through_codec(audio, "amr" if random.random() < 0.7 else "gsm")
        return channel.lose_frames(audio, 0.02, random)
