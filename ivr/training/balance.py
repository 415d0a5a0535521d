"""Shifts the confidence's tests against each other, so that one threshold suits all wrong claims.

GPD sets each test's slope. A threshold that then kept the worst group of wrong claims to its limit
would be needlessly high for all the others.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from ivr.speech.confidence import TERMS, Arrays, soft_minimum, with_subwords
from ivr.training.gpd import Weights

Claims = NDArray[np.bool_]

# The weights that only move a test up or down, for all claims or for one sort of them.
_OFFSETS = (
    ("value", "one"),
    ("value", "talk"),
    ("names", "one"),
    ("names", "names"),
    ("whole", "one"),
    ("whole", "talk"),
    ("whole", "stray"),
    ("whole", "open"),
    ("whole", "open_talk"),
)
_SMOOTHING = 0.5  # Few wrong claims lie near the threshold, so each counts as a soft step.
_EXCESS_COST = 5.0  # Of twice a limit, where missing all true answers costs 1.
_PULL_TO_START = 1.5e-3
_HOPELESS = -25.0


def balance(
    weights: Weights,
    arrays: Arrays,
    misses: list[tuple[Claims, float]],
    limits: list[tuple[Claims, float]],
) -> Weights:
    """Minimises the misses at a threshold of 0, while each set of wrong claims keeps to its limit.

    `misses` has sets of true claims, each with what missing all of it costs.
    """
    terms = with_subwords(np, weights, arrays)
    matter = soft_minimum(np, weights, terms) > _HOPELESS
    terms = {name: term[matter] for name, term in terms.items() if term.ndim == 1}
    missed = sum(cost * claims[matter] / max(claims.sum(), 1) for claims, cost in misses)
    shares = np.array([claims[matter] / max(claims.sum(), 1) / limit for claims, limit in limits])

    def shifted(shifts: NDArray[np.float64]) -> Weights:
        moved = {name: weight.copy() for name, weight in weights.items()}
        for (test, term), shift in zip(_OFFSETS, shifts, strict=True):
            moved[test][TERMS[test].index(term)] += shift
        return moved

    def loss(shifts: NDArray[np.float64]) -> float:
        accepted = expit(soft_minimum(np, shifted(shifts), terms) / _SMOOTHING)
        excess = np.log2(np.maximum(shares @ accepted, 1))
        pull = _PULL_TO_START * shifts @ shifts
        return float((1 - accepted) @ missed + _EXCESS_COST * excess @ excess + pull)

    return shifted(minimize(loss, np.zeros(len(_OFFSETS)), method="L-BFGS-B").x)
