"""Why an answer was unclear. A cause follows from the audio and the question's format alone."""

from enum import StrEnum, auto

import numpy as np

from ivr.audio import FRAME_SAMPLES, Pcm, to_floats
from ivr.speech.vad import Decibels

_QUIET: Decibels = -40.0  # The loudest frame of a usual answer is near -15 dB.
# How far the loudest sound stands above the noise.
_DROWNED: Decibels = 20.0
_NOISY: Decibels = 30.0
_END_OF_WORD: Decibels = 12.0  # The last frame of a whole word is weaker than the loudest by more.


class Cause(StrEnum):
    NOISE = auto()
    TOO_QUIET = auto()
    LOST_AUDIO = auto()  # Packets were lost or came late.
    CUT_OFF = auto()  # The time or the recording ran out, or we missed the start.
    INCOMPLETE = auto()  # Only a part of a value was said or keyed.
    OTHER_TALK = auto()  # The sound was good, but it was not plainly one value.


def likely_cause(audio: Pcm, headroom: Decibels, *, complete: bool, partial: bool) -> Cause:
    """What to blame if this recording is not accepted. `partial` means a part of a value."""
    whole_frames = to_floats(audio[len(audio) % FRAME_SAMPLES :]).reshape(-1, FRAME_SAMPLES)
    levels = 10 * np.log10((whole_frames**2).mean(axis=1) + 1e-12)
    if not len(levels) or levels.max() < _QUIET:
        return Cause.TOO_QUIET
    if headroom < _DROWNED:
        return Cause.NOISE
    if not complete and levels[-1] > levels.max() - _END_OF_WORD:
        return Cause.CUT_OFF
    if partial:
        return Cause.INCOMPLETE
    return Cause.NOISE if headroom < _NOISY else Cause.OTHER_TALK
