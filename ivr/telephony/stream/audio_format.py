"""Raw audio as a client sends and receives it, and its conversion to and from our frames."""

import io
from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np
import soundfile

from ivr.audio import FRAME_SAMPLES, SAMPLE_RATE, AudioError, Floats, Pcm, to_floats, to_pcm
from ivr.telephony.media.terms import CODECS

Encoding = Literal["pcm", "mulaw"]  # PCM is 16-bit and little-endian.
RATES = (8000, 16000, 22050, 24000, 32000, 44100, 48000)

_CUT_OFF_HZ = 3750
_FILTER_SECONDS = 0.008
_KAISER_BETA = 7.0


@dataclass(frozen=True)
class AudioFormat:
    """Mono audio without a header."""

    encoding: Encoding = "pcm"
    rate: int = SAMPLE_RATE

    def __post_init__(self) -> None:
        if self.rate not in RATES:
            raise AudioError(f"rate: expected one of {', '.join(map(str, RATES))}")

    @property
    def frame_samples(self) -> int:
        return self.rate * FRAME_SAMPLES // SAMPLE_RATE

    def decode(self, data: bytes) -> Pcm:
        """The samples, still at this format's rate."""
        if self.encoding == "mulaw":
            data = CODECS["PCMU"].decode(data)
        elif len(data) % 2:
            raise AudioError("audio: 16-bit PCM cannot have an odd number of bytes")
        return np.frombuffer(data, "<i2")

    def as_wav(self, data: bytes) -> io.BytesIO:
        """A whole recording as a file, so that it meets the same checks as any other."""
        file = io.BytesIO()
        soundfile.write(file, self.decode(data), self.rate, format="WAV")
        file.seek(0)
        return file

    def encode(self, samples: Pcm) -> bytes:
        data = samples.astype("<i2", copy=False).tobytes()
        return CODECS["PCMU"].encode(data) if self.encoding == "mulaw" else data


class FrameResampler:
    """Converts a stream a frame at a time, with a delay of 4 ms.

    soxr's stream resampler works in blocks, which hold audio back for 40 to 150 ms.
    """

    def __init__(self, rate: int, new_rate: int) -> None:
        self._matrix = None if rate == new_rate else _filter_matrix(rate, new_rate)
        self._history = np.zeros(round(_FILTER_SECONDS * rate), np.float32)

    def convert(self, frame: Pcm) -> Pcm:
        if self._matrix is None:
            return frame
        samples = np.concatenate((self._history, to_floats(frame)))
        self._history = samples[-len(self._history) :]
        return to_pcm(self._matrix @ samples)


@cache
def _filter_matrix(rate: int, new_rate: int) -> Floats:
    """A windowed sinc for each sample of a new frame, over the old frame and what preceded it."""
    history, half = round(_FILTER_SECONDS * rate), _FILTER_SECONDS / 2
    old_times = np.arange(-history, AudioFormat(rate=rate).frame_samples) / rate
    new_times = np.arange(AudioFormat(rate=new_rate).frame_samples) / new_rate - half
    offsets = new_times[:, None] - old_times
    window = np.i0(_KAISER_BETA * np.sqrt(np.maximum(1 - (offsets / half) ** 2, 0)))
    weights = np.sinc(2 * _CUT_OFF_HZ * offsets) * window * (np.abs(offsets) < half)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float32)
