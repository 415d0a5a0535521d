"""A random network of Parakeet's design, small enough to prune and train in a moment."""

import torch
from torch import nn

from ivr.speech.encoder import MAX_FRAMES
from ivr.speech.hearing import VOICE_DIMENSIONS
from ivr.training.encoder import conformer

WIDTH, CHANNELS, UNITS = 48, 8, 128


def small_teacher(blocks=2):
    torch.manual_seed(0)
    layers = [nn.Conv2d(1, CHANNELS, 3, 2, 1), nn.ReLU()]
    for _ in range(2):
        depthwise = nn.Conv2d(CHANNELS, CHANNELS, 3, 2, 1, groups=CHANNELS)
        layers += [depthwise, nn.Conv2d(CHANNELS, CHANNELS, 1), nn.ReLU()]
    for layer in layers:
        if isinstance(layer, nn.Conv2d):
            nn.init.kaiming_normal_(layer.weight)
    made = [_block() for _ in range(blocks)]
    made[0].entry, made[-1].voice = (
        nn.Linear(10 * CHANNELS, WIDTH),
        nn.Linear(WIDTH, VOICE_DIMENSIONS),
    )
    subsampler = conformer.Subsampler(nn.Sequential(*layers), 80)
    return conformer.Conformer(subsampler, made, nn.Identity()).eval()


def _block():
    kinds = (conformer.FeedForward, conformer.Attention, conformer.Convolution)
    feed_forward, attention, convolution = (
        kind(
            nn.LayerNorm(WIDTH),
            nn.Linear(WIDTH, UNITS * kind.inputs_per_unit),
            nn.Linear(UNITS, WIDTH),
        )
        for kind in kinds
    )
    attention.content_bias = nn.Parameter(torch.randn(1, 1, UNITS))
    attention.distance_bias = nn.Parameter(torch.randn(1, 1, UNITS))
    attention.register_buffer("distance_keys", torch.randn(1, UNITS, 2 * MAX_FRAMES))
    convolution.kernel = nn.Parameter(torch.randn(UNITS, 1, 1, 9))
    convolution.shift = nn.Parameter(torch.randn(UNITS))
    return conformer.Block(
        nn.Identity(), [feed_forward, attention, convolution], nn.LayerNorm(WIDTH)
    )
