"""Cuts a small encoder out of a large one, and refits each matrix to match the large one's work.

The student's residual is the teacher's in its principal components, block by block. Going through
the sub-layers in order, each matrix is fitted by least squares from what the student has to what
the teacher has, so it also makes up for the errors before it.
"""

import copy
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from ivr.training.encoder.activations import Activations
from ivr.training.encoder.conformer import Block, Conformer, SubLayer, Subsampler, linear

_BANDS = 64  # The bands above are over 4 kHz, and always zero.
_RIDGE = 1e-3
# Evening out the components' sizes speeds training and suits int8 activations. Evening them out
# wholly would move the whole spread into the int8 weights.
_WHITENING = 0.7


@torch.no_grad()
def prune(
    teacher: Conformer, kept: Sequence[Sequence[Tensor]], width: int, mels: Activations
) -> Conformer:
    """`kept` has the groups of hidden units that each sub-layer keeps. It may keep none."""
    subsampler = Subsampler(copy.deepcopy(teacher.subsampler.layers), _BANDS)
    theirs, ours = mels.through(teacher.subsampler), mels.through(subsampler)
    blocks = []
    for model, groups in zip(tqdm(teacher.blocks, desc="Pruning"), kept, strict=True):
        residuals, inputs = [theirs.through(model.entry)], []
        for layer, of_layer in zip(model.sublayers, groups, strict=True):
            inner = residuals[-1].through(layer.norm).through(layer.inward)
            inputs.append(inner.frames()[:, _input_rows(layer, of_layer)])
            residuals.append(residuals[-1] + inner.within(layer.hidden).through(layer.outward))
        theirs = residuals[-1].through(model.norm)
        targets = _principal_components([each.frames() for each in residuals], width)
        entry = fitted(ours.frames(), targets[0])
        ours, layers = ours.through(entry), []
        for layer, *aims in zip(model.sublayers, groups, inputs, targets[1:], strict=True):
            if len(aims[0]):
                layers.append(_cut(layer, ours, *aims))
                ours = ours + ours.within(layers[-1])
        blocks.append(Block(entry, layers, _whitening_norm(ours)))
        ours = ours.through(blocks[-1].norm)
        if model.voice:
            blocks[-1].voice = fitted(ours.frames(), model.voice(theirs.frames()))
    return Conformer(subsampler, blocks, nn.Identity())


def _cut(
    model: SubLayer, residual: Activations, groups: Tensor, inputs: Tensor, target: Tensor
) -> SubLayer:
    layer = copy.deepcopy(model)
    layer.keep(groups)
    layer.norm = _whitening_norm(residual)
    normalised = residual.through(layer.norm)
    layer.inward = fitted(normalised.frames(), inputs)
    hidden = normalised.through(layer.inward).within(layer.hidden)
    layer.outward = fitted(hidden.frames(), target - residual.frames())
    return layer


def _input_rows(layer: SubLayer, groups: Tensor) -> Tensor:
    rows = torch.arange(len(layer.inward.weight))
    return rows.reshape(layer.inputs_per_unit, -1, layer.group_width)[:, groups].ravel()


def _principal_components(residuals: Sequence[Tensor], width: int) -> list[Tensor]:
    """All in one basis. It keeps each frame's length, which layer normalisation divides by."""
    centred = [(x - x.mean(dim=1, keepdim=True)).numpy() for x in residuals]
    moments = np.sum([x.T @ x / np.square(x).mean() for x in centred], axis=0)
    basis = np.linalg.eigh(moments)[1][:, -width:] / np.sqrt(np.square(centred[0]).mean())
    return [torch.from_numpy(x @ basis) for x in centred]


def _whitening_norm(residual: Activations) -> nn.LayerNorm:
    frames = residual.frames()
    norm = nn.LayerNorm(frames.shape[1])
    deviations, means = torch.std_mean(norm(frames), dim=0)
    gains = deviations**-_WHITENING
    gains /= (gains * deviations).square().mean().sqrt()
    norm.load_state_dict({"weight": gains, "bias": -means * gains})
    return norm


def fitted(inputs: Tensor, targets: Tensor) -> nn.Linear:
    """The linear layer that maps the inputs to the targets with the least squared error."""
    mean = inputs.mean(dim=0)
    centred = (inputs - mean).numpy()
    scatter = centred.T @ centred
    scatter[np.diag_indices_from(scatter)] += _RIDGE * scatter.diagonal().mean()
    weight = torch.from_numpy(np.linalg.solve(scatter, centred.T @ targets.numpy()))
    return linear(weight.T, targets.mean(dim=0) - mean @ weight)
