"""Loads NVIDIA's Parakeet, from which our encoder is cut and by which speech is labelled."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors import safe_open
from torch import Tensor, nn

from ivr.speaker.weights import model_file
from ivr.speech.encoder import MAX_FRAMES
from ivr.speech.mel import MEL_BANDS
from ivr.training.encoder.conformer import (
    HEAD_WIDTH,
    Attention,
    Block,
    Conformer,
    Convolution,
    FeedForward,
    SubLayer,
    Subsampler,
    linear,
)

BLOCKS = 24
VOICE_BLOCKS = range(3, 7)  # Lower blocks follow the line, and higher ones follow the words.

_REPOSITORY, _REVISION = "nvidia/parakeet-ctc-0.6b", "ad09ba1cc62743fbc9814de5d2016fca9096485a"
_WIDTH = 1024

_Read = Callable[[str], Tensor]


def parakeet_file(name: str) -> Path:
    return Path(hf_hub_download(_REPOSITORY, name, revision=_REVISION))


def load_parakeet(blocks: int = BLOCKS) -> Conformer:
    """Its first blocks. Only with all of them is the output the logits of its tokens."""
    read = safe_open(parakeet_file("model.safetensors"), "pt").get_tensor
    layers = [_block(read, f"encoder.layers.{index}") for index in range(blocks)]
    layers[0].entry = _linear(read, "encoder.subsampling.linear", gain=_WIDTH**0.5)
    _add_voice(layers)
    output = _linear(read, "ctc_head") if blocks == BLOCKS else nn.Identity()
    return Conformer(_subsampler(read), layers, output).eval()


def _add_voice(blocks: list[Block]) -> None:
    """Voiceprints live in the space that `speaker.npz` projects these blocks into."""
    with np.load(model_file()) as space:
        centres = torch.split(torch.tensor(space["centre"]).float(), _WIDTH)
        projections = torch.split(torch.tensor(space["projection"]).float(), _WIDTH)
    for index, centre, projection in zip(VOICE_BLOCKS, centres, projections, strict=True):
        blocks[index].voice = linear(projection.T, -centre @ projection)


def _subsampler(read: _Read) -> Subsampler:
    def convolution(index: int) -> nn.Conv2d:
        name = f"encoder.subsampling.layers.{index}"
        channels, inputs, size, _ = read(f"{name}.weight").shape
        groups = channels if index and inputs == 1 else 1
        layer = nn.Conv2d(inputs * groups, channels, size, 1 + size // 2, size // 2, groups=groups)
        layer.load_state_dict({part: read(f"{name}.{part}") for part in ("weight", "bias")})
        return layer

    layers = [nn.ReLU(True) if index % 3 == 1 else convolution(index) for index in range(8)]
    subsampler = Subsampler(nn.Sequential(*layers), MEL_BANDS)
    return subsampler.to(memory_format=torch.channels_last)  # type: ignore[call-overload, no-any-return]


def _block(read: _Read, name: str) -> Block:
    sublayers = [
        _feed_forward(read, name, 1),
        _attention(read, name),
        _convolution(read, name),
        _feed_forward(read, name, 2),
    ]
    return Block(nn.Identity(), sublayers, _norm(read, f"{name}.norm_out"))


def _feed_forward(read: _Read, block: str, number: int) -> SubLayer:
    name = f"{block}.feed_forward{number}"
    return FeedForward(
        _norm(read, f"{block}.norm_feed_forward{number}"),
        _linear(read, f"{name}.linear1"),
        _linear(read, f"{name}.linear2", gain=0.5),
    )


def _attention(read: _Read, block: str) -> SubLayer:
    name = f"{block}.self_attn"
    layer = Attention(
        _norm(read, f"{block}.norm_self_att"),
        _linear(read, f"{name}.q_proj", f"{name}.k_proj", f"{name}.v_proj"),
        _linear(read, f"{name}.o_proj"),
    )
    layer.content_bias = nn.Parameter(read(f"{name}.bias_u")[:, None])
    layer.distance_bias = nn.Parameter(read(f"{name}.bias_v")[:, None])
    distances = torch.arange(MAX_FRAMES - 1, -MAX_FRAMES - 1, -1)
    angles = distances[:, None] * 10000 ** (-torch.arange(0, _WIDTH, 2) / _WIDTH)
    waves = torch.stack([angles.sin(), angles.cos()], dim=2).flatten(1)
    keys = read(f"{name}.relative_k_proj.weight") @ waves.T
    layer.register_buffer("distance_keys", keys.reshape(-1, HEAD_WIDTH, len(distances)))
    return layer


def _convolution(read: _Read, block: str) -> SubLayer:
    name = f"{block}.conv"
    layer = Convolution(
        _norm(read, f"{block}.norm_conv"),
        _linear(read, f"{name}.pointwise_conv1"),
        _linear(read, f"{name}.pointwise_conv2"),
    )
    # The batch normalisation is folded into the filter.
    gain = read(f"{name}.norm.weight") / (read(f"{name}.norm.running_var") + 1e-5).sqrt()
    shift = (read(f"{name}.depthwise_conv.bias") - read(f"{name}.norm.running_mean")) * gain
    kernel = read(f"{name}.depthwise_conv.weight") * gain[:, None, None]
    layer.kernel = nn.Parameter(kernel[:, :, None])
    layer.shift = nn.Parameter(shift + read(f"{name}.norm.bias"))
    return layer


def _linear(read: _Read, *names: str, gain: float = 1) -> nn.Linear:
    """The named layers side by side. A 1x1 convolution counts as one."""
    weight = torch.cat([read(f"{name}.weight").flatten(1) for name in names])
    return linear(weight * gain, torch.cat([read(f"{name}.bias") for name in names]) * gain)


def _norm(read: _Read, name: str) -> nn.LayerNorm:
    norm = nn.LayerNorm(_WIDTH)
    norm.load_state_dict({part: read(f"{name}.{part}") for part in ("weight", "bias")})
    return norm
