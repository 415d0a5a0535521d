"""Ranks a network's hidden units by what their removal costs, and spends a budget on the best.

This is optimal brain surgeon (Hassibi and Stork, 1993) on whole units: the cost of a unit is the
error that is left when the others have been refitted to stand in for it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.linalg import inv
from torch import Tensor
from tqdm import tqdm

from ivr.audio import Floats
from ivr.training.encoder.activations import Activations
from ivr.training.encoder.conformer import Conformer

_DAMPING = 0.003
_REMOVED_AT_ONCE = 0.06
_UNIT_STEP = 32  # Matrix kernels work on blocks of this many columns.


@dataclass(frozen=True)
class Ranking:
    groups: NDArray[np.intp]  # The most needed first.
    gains: Floats  # For each group, the share of the residual's variance that it saves.
    group_width: int
    rows: int  # The rows and columns of weights that a group has.


@torch.no_grad()
def rank_units(teacher: Conformer, mels: Activations) -> list[list[Ranking]]:
    """For each block, a ranking of each sub-layer."""
    x, rankings = mels.through(teacher.subsampler), []
    for block in tqdm(teacher.blocks, desc="Ranking units"):
        x, of_block = x.through(block.entry), []
        for layer in block.sublayers:
            hidden = x.through(layer.norm).through(layer.inward).within(layer.hidden)
            x = x + hidden.through(layer.outward)
            outward = layer.outward.weight / x.frames().std(dim=0)[:, None]
            width = layer.group_width
            groups, gains = rank(outward, hidden.frames(), width)
            of_block.append(Ranking(groups, gains, width, width * (layer.inputs_per_unit + 1)))
        x = x.through(block.norm)
        rankings.append(of_block)
    return rankings


def spend(rankings: Sequence[Sequence[Ranking]], rows: int) -> list[list[Tensor]]:
    """The groups to keep in each sub-layer, so that about so many rows of weights remain."""
    every = [ranking for block in rankings for ranking in block]
    worth = np.concatenate([each.gains / each.rows for each in every])
    costs = np.concatenate([np.full(len(each.gains), each.rows) for each in every])
    order = np.argsort(-worth)
    least = worth[order[np.cumsum(costs[order]) <= rows][-1]]

    def kept(ranking: Ranking) -> Tensor:
        step = max(_UNIT_STEP // ranking.group_width, 1)
        count = round(np.sum(ranking.gains / ranking.rows >= least) / step) * step
        return torch.from_numpy(np.sort(ranking.groups[:count]))

    return [[kept(ranking) for ranking in block] for block in rankings]


def rank(outward: Tensor, hidden: Tensor, width: int) -> tuple[NDArray[np.intp], Floats]:
    """The groups of `width` units, the most needed first, and the mean squared error each saves."""
    centred = (hidden - hidden.mean(dim=0)).numpy()
    covariance = centred.T @ centred / len(centred)
    covariance[np.diag_indices_from(covariance)] += _DAMPING * covariance.diagonal().mean()
    inverse = inv(covariance, check_finite=False)
    weights = (outward / len(outward) ** 0.5).numpy()
    alive = np.arange(len(inverse) // width)
    removed, errors = [], []
    while len(alive):
        units = np.arange(len(inverse)).reshape(-1, width)
        grouped = weights.T[units]
        solved = np.linalg.inv(inverse[units[:, :, None], units[:, None]]) @ grouped
        order = np.argsort((grouped * solved).sum(axis=(1, 2)))
        count = max(int(len(alive) * _REMOVED_AT_ONCE), 1)
        gone, rest = units[order[:count]].ravel(), units[order[count:]].ravel()
        shared, across = inv(inverse[np.ix_(gone, gone)]), inverse[np.ix_(gone, rest)]
        lost = weights[:, gone] @ shared
        errors += [np.sum(lost * weights[:, gone]) / count] * count
        removed += alive[order[:count]].tolist()
        weights = weights[:, rest] - lost @ across
        inverse = inverse[np.ix_(rest, rest)] - across.T @ (shared @ across)
        alive = alive[order[count:]]
    gains = np.sort(np.array(errors, np.float32))[::-1]
    return np.array(removed[::-1]), gains
