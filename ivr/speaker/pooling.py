"""Averages the encoder's speaker embedding over an answer's speech, and over each of its phones."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ivr.audio import Floats, Seconds
from ivr.speech.hearing import STEP_SECONDS, STEPS_PER_FRAME, Hearing
from ivr.speech.units import BLANK, phone_index

_REACH = 4  # Steps. The phone models mark a phone at one moment, and it lasts about this long.


@dataclass(frozen=True, eq=False)
class Pooled:
    seconds: Seconds  # Of speech: pauses and noise do not count.
    mean: Floats  # [dimension]
    phones: NDArray[np.intp]  # [spoken]: places in PHONES.
    lengths: Floats  # [spoken], in steps.
    segments: Floats  # [spoken, dimension]


def pool(hearing: Hearing) -> Pooled:
    """Aligns by the likeliest path, which needs no expected value and so can tell nothing of it."""
    frames = hearing.voice
    units = hearing.chances.argmax(axis=1)
    starts = np.flatnonzero((units != BLANK) & (np.diff(units, prepend=BLANK) != 0))
    ends = np.minimum(starts + _REACH, np.append(starts[1:], len(units)))
    after = np.arange(len(units)) - starts[:, None]
    inside = (after >= 0) & (after < (ends - starts)[:, None])
    speech = (np.abs(after) <= _REACH).any(axis=0)

    steps = np.vstack([speech, inside]).astype(np.float32)
    weights = steps.reshape(len(steps), len(frames), STEPS_PER_FRAME).sum(axis=2)
    lengths = weights.sum(axis=1)
    means = (weights / np.maximum(lengths, 1)[:, None]) @ frames
    phones = np.array([phone_index(unit) for unit in units[starts]], np.intp)
    return Pooled(float(lengths[0]) * STEP_SECONDS, means[0], phones, lengths[1:], means[1:])
