"""The phone models in PyTorch, and their way to and from the shipped ONNX file."""

from pathlib import Path

import torch
from torch import Tensor, nn

from ivr.speech.hearing import STEPS_PER_FRAME
from ivr.speech.lexicon import PHONES
from ivr.training.encoder.conformer import depthwise
from ivr.training.export import export, read_halved, save_halved

_WIDTH, _DEPTH, _TAPS = 256, 2, 5


class PhoneBlock(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.kernel = nn.Parameter(torch.randn(_WIDTH, 1, 1, _TAPS) / _TAPS)
        self.shift = nn.Parameter(torch.randn(_WIDTH) / 100)
        self.norm = nn.LayerNorm(_WIDTH)
        self.expand = nn.Linear(_WIDTH, 2 * _WIDTH)
        self.reduce = nn.Linear(2 * _WIDTH, _WIDTH)

    def forward(self, x: Tensor) -> Tensor:
        mixed = x + depthwise(x, self.kernel, self.shift)
        result: Tensor = x + self.reduce(nn.functional.silu(self.expand(self.norm(mixed))))
        return result


class PhoneNetwork(nn.Module):
    """The few layers on top of the encoder. They alone are adapted to an integrator's callers."""

    def __init__(self, features: int) -> None:
        super().__init__()
        self.project = nn.Linear(features, _WIDTH)
        self.blocks = nn.ModuleList(PhoneBlock() for _ in range(_DEPTH))
        self.norm = nn.LayerNorm(_WIDTH)
        self.output = nn.Linear(_WIDTH, STEPS_PER_FRAME * (2 + 2 * len(PHONES)))

    def logits(self, features: Tensor, present: Tensor | None = None) -> Tensor:
        """[batch, step, unit]. `present` is 0 on padding, which must look like the audio's end."""
        x = self.project(features)
        for block in self.blocks:
            x = block(x if present is None else x * present)
        x = self.output(self.norm(x)).float().reshape(x.shape[0], -1, 2 + 2 * len(PHONES))
        blank, onset, phones, starting = x.split([1, 1, len(PHONES), len(PHONES)], dim=2)
        # A phone shares its evidence between both of its units, as some rarely start a word.
        return torch.cat([blank, phones, phones + onset + 0.3 * starting], dim=2)

    def forward(self, features: Tensor) -> Tensor:
        return self.logits(features).softmax(dim=2)


def save_network(network: PhoneNetwork, path: Path) -> None:
    save_halved(export(network, "features", network.project.in_features, ["chances"]), path)


def load_network(path: Path) -> PhoneNetwork:
    weights = read_halved(path)
    network = PhoneNetwork(weights["project.weight"].shape[1])
    network.load_state_dict(weights)
    return network
