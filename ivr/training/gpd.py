"""Trains the confidence's weights for minimum verification error, by GPD (Lee, section 6)."""

from collections.abc import Mapping

import numpy as np
import torch
from numpy.typing import NDArray

from ivr.speech.confidence import TERMS, Arrays, combine
from ivr.speech.lexicon import PHONES

Weights = dict[str, NDArray[np.float64]]

STARTING_WEIGHTS: Mapping[str, Mapping[str, float]] = {
    "value": {
        "rivals": 1.5,
        "best": 1.3,
        "subwords": 0.5,
        "filler": 0.3,
        "phones": 1.0,
        "letters": 0.5,
        "one": 4.0,
    },
    "names": {
        "worst_name": 1.5,
        "all_names": 0.5,
        "best": 0.5,
        "subwords": 0.3,
        "phones": 2.0,
        "names": 2.0,
        "one": 6.0,
    },
    "whole": {"longer": 2.0, "one": -0.5},
    "sounds": {"filler": 0.6, "subwords": 0.5, "open": 1.0, "one": 8.0},
}
# What accepting all of a group's claims costs, where missing all true answers costs 1.
_FALSE_ACCEPT_COSTS = {"near": 20.0, "part": 12.0, "other": 30.0, "list": 8.0, "noise": 4.0}
# Whoever is one word from a pass phrase knows it nearly all, so those errors cost less.
_PHRASE_COSTS = {"phrase true": 0.3, "phrase near": 1.5, "phrase part": 0.5, "phrase other": 10.0}
_SLOPE = 1.0
_STEPS = 250
_PULL_TO_START = {"phones": 2e-2, **dict.fromkeys(TERMS, 2e-3)}
# More evidence must never lower the confidence. Training sees only the wrong claims that come
# close, and would otherwise be free to drop a term that stops all the others.
_EVIDENCE = ("rivals", "best", "subwords", "filler", "worst_name", "all_names", "longer")
_LEAST_SHARE = 0.25  # Of their starting weights.


def starting_weights() -> Weights:
    weights = {
        test: np.array([STARTING_WEIGHTS[test].get(n, 0.0) for n in names])
        for test, names in TERMS.items()
    }
    return {**weights, "phones": np.zeros(len(PHONES))}


def descend(arrays: Arrays, groups: NDArray[np.str_]) -> Weights:
    """Minimises a smooth count of errors: a sigmoid of each claim's margin (equation 12)."""
    start = starting_weights()
    costs = np.zeros(len(groups))
    for group in set(groups):
        costs[groups == group] = (_FALSE_ACCEPT_COSTS | _PHRASE_COSTS).get(group, 1.0) / np.sum(
            groups == group
        )
    # Claims that are plainly wrong have no slope, and they are most of the list.
    true = np.char.endswith(groups, "true")
    matter = true | (combine(np, start, arrays) > -12)
    tensors = {name: torch.from_numpy(array[matter]) for name, array in arrays.items()}
    signs = torch.from_numpy(np.where(true[matter], -_SLOPE, _SLOPE))
    weights = {name: torch.tensor(value, requires_grad=True) for name, value in start.items()}
    optimiser = torch.optim.Adam(weights.values(), lr=0.02)
    for _ in range(_STEPS):
        errors = torch.sigmoid(signs * combine(torch, weights, tensors))
        loss = errors @ torch.from_numpy(costs[matter])
        for name, weight in weights.items():
            loss = (
                loss
                + _PULL_TO_START[name] * (weight - torch.from_numpy(start[name])).square().sum()
            )
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        optimiser.step()
        for test, terms in TERMS.items():
            least = np.where(np.isin(terms, _EVIDENCE), _LEAST_SHARE * start[test], -np.inf)
            weights[test].data.clamp_(min=torch.from_numpy(least))
    return {name: weight.detach().numpy() for name, weight in weights.items()}
