"""What a sample of speech looks like at one point in a network."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor


def low_precision() -> torch.autocast:
    """Several times faster where the CPU has bfloat16, and far slower where it is emulated."""
    return torch.autocast("cpu", enabled=torch.cpu._is_avx512_bf16_supported())


@dataclass(frozen=True)
class Activations:
    batches: list[Tensor]  # [batch, frame, channel]
    present: list[Tensor]  # [batch, frame, 1], false on padding.

    def through(self, layer: Callable[[Tensor], Tensor]) -> "Activations":
        return self.within(lambda x, _: layer(x))

    def within(self, layer: Callable[[Tensor, Tensor], Tensor]) -> "Activations":
        """For a layer that looks across frames, and so must know which are padding."""
        with low_precision():
            pairs = zip(self.batches, self.present, strict=True)
            return Activations([layer(x, present).float() for x, present in pairs], self.present)

    def __add__(self, other: "Activations") -> "Activations":
        return Activations(list(map(torch.add, self.batches, other.batches)), self.present)

    def frames(self) -> Tensor:
        """[frame, channel], without the padding."""
        pairs = zip(self.batches, self.present, strict=True)
        return torch.cat([x[present[..., 0]] for x, present in pairs])
