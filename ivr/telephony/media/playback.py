"""Audio that is waiting to go out, a frame at a time."""

from collections import deque

import numpy as np

from ivr.audio import FRAME_SAMPLES, Pcm
from ivr.telephony.media.concealer import SILENCE


class Playback:
    """The part of a `Line` that plays, which lines inherit."""

    def __init__(self) -> None:
        self._unplayed: deque[Pcm] = deque()

    @property
    def playing(self) -> bool:
        return bool(self._unplayed)

    def play(self, audio: Pcm, text: str = "") -> None:
        if len(audio):
            self._unplayed.append(audio)

    def stop_playing(self) -> None:
        self._unplayed.clear()

    def next_frame(self) -> Pcm:
        """Pieces follow one another with no gap; silence follows the last."""
        if not self._unplayed:
            return SILENCE
        frame = self._next_samples(FRAME_SAMPLES)
        while len(frame) < FRAME_SAMPLES:
            missing = FRAME_SAMPLES - len(frame)
            rest = self._next_samples(missing) if self._unplayed else SILENCE[:missing]
            frame = np.concatenate((frame, rest))
        return frame

    def _next_samples(self, count: int) -> Pcm:
        audio = self._unplayed.popleft()
        if len(audio) > count:
            self._unplayed.appendleft(audio[count:])
        return audio[:count]
