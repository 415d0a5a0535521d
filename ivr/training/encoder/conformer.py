"""The FastConformer in PyTorch, at any size: Parakeet and our encoder are both made of it.

Tensors are [batch, frame, channel]. `present` is a [batch, frame, 1] mask that is false on
padding, or None if there is no padding.
"""

from collections.abc import Sequence
from typing import cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from ivr.speech.encoder import MAX_FRAMES

HEAD_WIDTH = 128


def linear(weight: Tensor, bias: Tensor) -> nn.Linear:
    layer = nn.Linear(weight.shape[1], len(weight), device="meta")
    layer.weight, layer.bias = nn.Parameter(weight.contiguous()), nn.Parameter(bias.contiguous())
    return layer


class SubLayer(nn.Module):
    """Reads the residual into hidden units, and writes those back. Pruning removes groups."""

    group_width = 1  # The hidden units that are kept or removed together.
    inputs_per_unit = 1

    def __init__(self, norm: nn.LayerNorm, inward: nn.Linear, outward: nn.Linear) -> None:
        super().__init__()
        self.norm, self.inward, self.outward = norm, inward, outward

    def hidden(self, inputs: Tensor, present: Tensor | None) -> Tensor:
        raise NotImplementedError

    def keep(self, groups: Tensor) -> None:
        """Cuts the weights between `inward` and `outward` down to these groups."""

    def forward(self, x: Tensor, present: Tensor | None) -> Tensor:
        change: Tensor = self.outward(self.hidden(self.inward(self.norm(x)), present))
        return change


class FeedForward(SubLayer):
    def hidden(self, inputs: Tensor, present: Tensor | None) -> Tensor:
        return functional.silu(inputs)


class Attention(SubLayer):
    """Self-attention with relative positions, whose keys are a table by distance."""

    group_width = HEAD_WIDTH
    inputs_per_unit = 3  # A query, a key and a value.

    content_bias: Tensor  # [head, 1, HEAD_WIDTH]
    distance_bias: Tensor  # [head, 1, HEAD_WIDTH]
    distance_keys: Tensor  # [head, HEAD_WIDTH, distance], from MAX_FRAMES - 1 downwards.

    def hidden(self, inputs: Tensor, present: Tensor | None) -> Tensor:
        # Sizes that are ints become constants in the exported graph, which saves operations.
        batch, frames, heads = len(inputs), inputs.shape[1], len(self.content_bias)
        by_head = inputs.reshape(batch, -1, 3 * heads, HEAD_WIDTH).permute(0, 2, 1, 3)
        query, key, value = torch.split(by_head, heads, dim=1)
        scores = (query + self.content_bias.to(query.dtype)) @ key.permute(0, 1, 3, 2)
        keys = self.distance_keys[:, :, MAX_FRAMES - frames : MAX_FRAMES + frames]
        by_distance = (query + self.distance_bias.to(query.dtype)) @ keys
        # Rows one shorter than before shift each by one, which lines distances up with frames.
        by_distance = by_distance.reshape(batch, heads, -1)[:, :, frames - 1 : -1]
        scores = scores + by_distance.reshape(batch, heads, frames, -1)[..., :frames]
        if present is not None:
            scores = scores.masked_fill(~present[:, None, None, :, 0], -torch.inf)
        mixed: Tensor = (scores * HEAD_WIDTH**-0.5).softmax(dim=3) @ value
        return mixed.permute(0, 2, 1, 3).reshape(batch, -1, heads * HEAD_WIDTH)

    def keep(self, groups: Tensor) -> None:
        self.content_bias = nn.Parameter(self.content_bias[groups])
        self.distance_bias = nn.Parameter(self.distance_bias[groups])
        self.distance_keys = self.distance_keys[groups]


class Convolution(SubLayer):
    inputs_per_unit = 2  # A signal and its gate.

    kernel: Tensor  # [channel, 1, 1, tap]
    shift: Tensor  # [channel]

    def hidden(self, inputs: Tensor, present: Tensor | None) -> Tensor:
        x = functional.glu(inputs, dim=2)
        x = x if present is None else x * present
        return functional.silu(depthwise(x, self.kernel, self.shift))

    def keep(self, groups: Tensor) -> None:
        self.kernel = nn.Parameter(self.kernel[groups])
        self.shift = nn.Parameter(self.shift[groups])


def depthwise(x: Tensor, kernel: Tensor, shift: Tensor) -> Tensor:
    """Filters each channel over time, as an image one pixel high: only 2-D kernels are fast."""
    channels, _, _, taps = map(int, kernel.shape)
    image = x.unsqueeze(1).permute(0, 3, 1, 2)
    filtered = functional.conv2d(image, kernel, shift, padding=(0, taps // 2), groups=channels)
    return filtered.permute(0, 2, 3, 1).reshape(len(x), -1, channels)


class Block(nn.Module):
    """`entry` maps the block before into this one's residual. `voice` reads the speaker."""

    def __init__(self, entry: nn.Module, sublayers: list[SubLayer], norm: nn.LayerNorm) -> None:
        super().__init__()
        self.entry, self.norm = entry, norm
        self.sublayers = cast(Sequence[SubLayer], nn.ModuleList(sublayers))
        self.voice: nn.Linear | None = None

    def forward(self, x: Tensor, present: Tensor | None) -> Tensor:
        x = self.entry(x).float()
        for sublayer in self.sublayers:
            x = x + sublayer(x, present)
        normalised: Tensor = self.norm(x)
        return normalised


class Subsampler(nn.Module):
    """Convolutions that turn eight hops of the lowest `bands` mel bands into one frame."""

    def __init__(self, layers: nn.Sequential, bands: int) -> None:
        super().__init__()
        self.layers, self.bands = layers, bands

    def forward(self, mel: Tensor) -> Tensor:
        images: Tensor = self.layers(mel[:, None, :, : self.bands])
        return images.permute(0, 2, 1, 3).flatten(2)


class Conformer(nn.Module):
    def __init__(self, subsampler: Subsampler, blocks: list[Block], output: nn.Module) -> None:
        super().__init__()
        self.subsampler, self.output = subsampler, output
        self.blocks = cast(Sequence[Block], nn.ModuleList(blocks))

    def forward(self, mel: Tensor, present: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """For each frame, the features and the speaker embedding."""
        x, voices = self.subsampler(mel), []
        for block in self.blocks:
            x = block(x, present)
            if block.voice:
                voices.append(block.voice(x).float())
        return self.output(x), sum(voices[1:], voices[0])
