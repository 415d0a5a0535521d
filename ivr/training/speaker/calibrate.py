"""Draws trials across sessions, with much and little speech, and fits the likelihood ratio."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from operator import add
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from ivr.audio import Floats
from ivr.speaker.model import LEAST_SECONDS, VoiceModel
from ivr.speaker.sample import Sample, Summary
from ivr.training.speaker.takes import Take

_LEAST_PIECES = 5
_DRAWS = 60
_IMPOSTORS = 3
_RIDGE = 1e-6

# A talker's samples, by their session and whether Parakeet embedded them, and then by piece.
Sessions = dict[tuple[int, bool], dict[int, Sample]]


class Trial(NamedTuple):
    owner: Summary
    heard: Sample
    is_owner: bool


def draw_trials(
    model: VoiceModel, takes: Sequence[Take], random: np.random.Generator
) -> Iterator[Trial]:
    """Impostors come from the nearer half of a source, which mostly means the same sex."""
    for source in sorted({take.source for take in takes}):
        speakers = _speakers(model, [take for take in takes if take.source == source])
        if len(speakers) < 2:
            continue
        whole = [reduce(add, own[0, False].values()) for own in speakers]
        voices = np.stack([model.scoring.voice(each.total, each.seconds) for each in whole])
        for own, likeness in zip(speakers, voices @ voices.T, strict=True):
            nearer = [speakers[i] for i in np.argsort(-likeness)[1 : 1 + len(speakers) // 2]]
            for _ in range(_DRAWS):
                yield from _trials(own, nearer, random)


def logistic_weights(terms: Floats, same: NDArray[np.bool_]) -> Floats:
    """Both kinds of trial weigh the same in all, so that the log-odds are a likelihood ratio."""
    signed = terms.astype(np.float64) * np.where(same, 1, -1)[:, None]
    shares = np.where(same, 0.5 / same.sum(), 0.5 / (~same).sum())

    def cost(weights: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        margins = signed @ weights
        loss = _RIDGE * weights @ weights - shares @ log_expit(margins)
        return float(loss), 2 * _RIDGE * weights - (shares * expit(-margins)) @ signed

    return np.asarray(minimize(cost, np.zeros(terms.shape[1]), jac=True).x, np.float32)


def _trials(
    own: Sessions, strangers: Sequence[Sessions], random: np.random.Generator
) -> Iterator[Trial]:
    """One print, against other words in another session by its owner and by strangers."""
    enrolled_in, stored = list(own)[random.integers(len(own))]
    session = random.choice(sorted({number for number, _ in own} - {enrolled_in}))
    pieces = random.permutation(list(own[enrolled_in, stored])).tolist()
    count = random.integers(2, len(pieces))
    owner = reduce(add, map(own[enrolled_in, stored].__getitem__, pieces[:count])).summary()
    owner = replace(owner, parakeet_seconds=owner.seconds * stored)
    length = min(random.integers(1, 5), len(pieces) - count)
    for caller in [own, *(strangers[i] for i in random.integers(len(strangers), size=_IMPOSTORS))]:
        samples = caller[session, False]
        fresh = [piece for piece in samples if caller is not own or piece not in pieces[:count]]
        heard = [samples[piece] for piece in random.permutation(fresh)[:length]]
        if min(owner.seconds, sum(each.seconds for each in heard)) >= LEAST_SECONDS:
            yield Trial(owner, reduce(add, heard), caller is own)


def _speakers(model: VoiceModel, takes: Sequence[Take]) -> list[Sessions]:
    grouped: dict[str, Sessions] = defaultdict(lambda: defaultdict(dict))
    for take in takes:
        sample = model.of_pooled(take.pooled)
        grouped[take.talker][take.session, take.by_parakeet][take.piece] = sample
    return [own for own in grouped.values() if min(map(len, own.values())) >= _LEAST_PIECES]
