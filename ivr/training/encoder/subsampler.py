"""Narrows the subsampler, whose convolutions would take a quarter of a small encoder's time."""

from typing import cast

import torch
from torch import Tensor, nn

from ivr.training.encoder.conformer import Subsampler
from ivr.training.encoder.prune import fitted
from ivr.training.encoder.ranking import rank


@torch.no_grad()
def narrow(subsampler: Subsampler, channels: tuple[int, int], mel: Tensor) -> None:
    """Each stage is a convolution, a depthwise filter, and a pointwise one that is refitted."""
    layers, images = subsampler.layers, mel[:, None, :, : subsampler.bands]
    targets = [_pixels(layers[: mixer + 1](images)) for mixer in (3, 6)]
    for source, count, target in zip((0, 3), channels, targets, strict=True):
        first, depthwise, mixer = (cast(nn.Conv2d, layers[source + k]) for k in (0, 2, 3))
        hidden = _pixels(layers[: source + 3](images))
        kept = torch.from_numpy(rank(mixer.weight.flatten(1), hidden, 1)[0][:count])
        refitted = fitted(hidden[:, kept], target)
        _replace(mixer, refitted.weight[:, :, None, None], refitted.bias)
        for layer in (first, depthwise):
            _replace(layer, *(weight[kept] for weight in layer.parameters()))
        depthwise.groups = count


def _pixels(images: Tensor) -> Tensor:
    return images.permute(0, 2, 3, 1).flatten(0, 2)


def _replace(layer: nn.Module, weight: Tensor, bias: Tensor) -> None:
    layer.weight = nn.Parameter(weight.contiguous(memory_format=torch.channels_last))
    layer.bias = nn.Parameter(bias)
