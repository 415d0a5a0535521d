"""Fits the projection and the cohort that voices are compared with, in closed form."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import eigh

from ivr.audio import Floats
from ivr.speaker.model import Scoring, unit
from ivr.training.speaker.takes import Take

_SHRINKAGE = 0.1
_DAMPING = 2.0  # Keeps the strongest directions, such as sex and age, from ruling the cosine.


def fit_scoring(takes: Sequence[Take]) -> Scoring:
    """Linear discriminant analysis, with all sessions of a talker as a class. Not calibrated."""
    embeddings = np.stack([take.pooled.mean for take in takes])
    _, classes = np.unique([take.talker for take in takes], return_inverse=True)
    means = np.stack([embeddings[classes == each].mean(axis=0) for each in np.unique(classes)])
    centre = means.mean(axis=0)
    within = np.cov((embeddings - means[classes]).T)
    within += _SHRINKAGE * within.diagonal().mean() * np.eye(len(within))
    spreads, directions = eigh(np.cov(means.T), within)
    spreads = np.maximum(spreads, 0)
    projection: Floats = (directions * np.sqrt(spreads / (spreads + _DAMPING))).astype(np.float32)
    nothing = np.zeros(1, np.float32)
    return Scoring(centre, projection, unit((means - centre) @ projection), nothing, nothing)
