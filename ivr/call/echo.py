"""Our own prompt, coming back from a speakerphone.

Echo is recognised by its loudness over time, which survives codecs, loss and a room.
"""

from collections import deque

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ivr.audio import FRAME_SAMPLES, Pcm, to_floats, to_pcm
from ivr.call.clock import Frames, frames
from ivr.speech.vad import Decibels, Meter

LONGEST_DELAY = frames(0.8)

_MEMORY = frames(4)
_AUDIBLE: Decibels = -55.0
_LOUD: Decibels = -35.0
_MARGIN: Decibels = 6.0
_REVERBERATION: Decibels = 3.0  # How far a room's sound falls in one frame.
_STANDING_OUT: Decibels = 6.0
_FILTER_TAPS = 64
_SILENT_FRAME = bytes(2 * FRAME_SAMPLES)


class EchoModel:
    """Predicts how loud the echo can be in each frame, from what was played before it."""

    def __init__(self) -> None:
        self._meter = Meter()
        self._since_prompt = LONGEST_DELAY + 1
        # Only frames within reach of a prompt are kept. `_played` starts one delay earlier.
        self._frames: deque[Frames] = deque(maxlen=_MEMORY)
        self._heard: deque[Decibels] = deque(maxlen=_MEMORY)
        self._played = deque([self._meter.level] * LONGEST_DELAY, _MEMORY + LONGEST_DELAY)
        self.present = False  # Whether this line was last found to echo.

    @property
    def possible(self) -> bool:
        """Whether the latest frame can hold echo."""
        return self._since_prompt <= LONGEST_DELAY

    def add(self, frame: Frames, heard: Decibels, played: Pcm) -> None:
        if not self.possible and played.tobytes() == _SILENT_FRAME:  # Most frames of a call.
            return
        level = self._meter.measure(played)
        self._since_prompt = 0 if level > _AUDIBLE else self._since_prompt + 1
        if self.possible:
            self._frames.append(frame)
            self._heard.append(heard)
            self._played.append(level)

    def explained(self) -> set[Frames]:
        """The recent frames that are no louder than their echo could be."""
        if not self._heard:
            return set()
        heard = np.array(self._heard)
        played = np.array(self._played)
        gains = _gains(heard, sliding_window_view(played, len(heard)))
        self.present = len(heard) > LONGEST_DELAY and gains.max() - np.median(gains) > _STANDING_OUT
        falling = _REVERBERATION * np.arange(len(played))
        ringing = np.maximum.accumulate(played + falling) - falling
        echo = (sliding_window_view(ringing, len(heard)) + gains[:, None]).max(axis=0)
        return set(np.array(self._frames)[heard < echo + _MARGIN].tolist())


def _gains(heard: NDArray[np.float64], delayed: NDArray[np.float64]) -> NDArray[np.float64]:
    """For each delay, the most that the line can return.

    At the true delay, heard minus played is steady. At any other, or with no echo, it often
    drops very low. The caller's speech can only raise it, so a low quantile is safe from that.
    """
    loud = delayed > _LOUD
    ratios = np.sort(np.where(loud, heard - delayed, np.inf), axis=1)
    low: NDArray[np.float64] = ratios[np.arange(len(ratios)), loud.sum(axis=1) // 6]
    return low.clip(max=0.0)


def cancel_echo(heard: Pcm, played: Pcm) -> Pcm:
    """Subtracts the echo's waveform, and mutes the frames that held little else."""
    near, far = to_floats(heard), to_floats(played)
    size = 1 << (len(near) + LONGEST_DELAY * FRAME_SAMPLES).bit_length()
    spectrum = np.fft.rfft(far, size)
    cross = np.fft.irfft(np.fft.rfft(near, size) * spectrum.conj())
    own = np.fft.irfft(np.abs(spectrum) ** 2)[:_FILTER_TAPS].astype(np.float64)
    own[0] = own[0] * 1.001 + 1e-9  # Keeps the filter tame where the prompt has no energy.
    delay = max(int(np.abs(cross[: LONGEST_DELAY * FRAME_SAMPLES]).argmax()) - _FILTER_TAPS // 4, 0)
    taps = np.arange(_FILTER_TAPS)
    path = np.linalg.solve(own[np.abs(taps - taps[:, None])], cross[delay + taps])
    echo = np.pad(np.convolve(far, path.astype(np.float32)), (delay, 0))[: len(near)]
    before, after = near.reshape(-1, FRAME_SAMPLES), (near - echo).reshape(-1, FRAME_SAMPLES)
    mostly_echo = (after**2).sum(axis=1) < 0.2 * (before**2).sum(axis=1)
    after[mostly_echo] *= 0.1
    return to_pcm(after.ravel())
