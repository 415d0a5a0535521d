"""Trains the encoder and the phone network together, by CTC on freshly mixed speech."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils import parametrize
from torch.utils.data import DataLoader
from tqdm import tqdm

from ivr.speech.hearing import STEPS_PER_FRAME
from ivr.speech.units import BLANK
from ivr.training.batches import Batch, Pools
from ivr.training.cache import load, save
from ivr.training.encoder.activations import low_precision
from ivr.training.network import PhoneNetwork

_WARM_UP_POOLS = 2
_DECAY_SHARE = 0.7  # The rate holds at first, and falls to nothing over this share of the run.
_CHECKPOINT_POOLS = 10
_DROPOUT = 0.1
_VOICE_WEIGHT = 0.7
_SPEECH_REACH = 2  # Frames this near a phone are speech.


@dataclass(frozen=True)
class Schedule:
    pools: int
    head_rate: float  # Rates are relative to the size of each row of weights.
    encoder_rate: float = 0.0


class AcousticModel(nn.Module):
    def __init__(self, encoder: nn.Module, head: PhoneNetwork) -> None:
        super().__init__()
        self.encoder, self.head = encoder, head

    def losses(self, batch: Batch) -> Tensor:
        """The CTC loss for each phone, and the error in the speaker embeddings."""
        with low_precision():
            features, voices = self.encoder(batch.mel, batch.present)
            features = functional.dropout(features, _DROPOUT, self.training)
            logits = self.head.logits(features, batch.present)
        units = torch.tensor([unit for each in batch.units for unit in each], dtype=torch.long)
        phones = functional.ctc_loss(
            logits.log_softmax(dim=2).transpose(0, 1),
            units,
            batch.present.sum(dim=(1, 2)) * STEPS_PER_FRAME,
            torch.tensor([len(each) for each in batch.units]),
            reduction="sum",
            zero_infinity=True,
        )
        return torch.stack([phones / max(len(units), 1), _voice_error(batch, logits, voices)])


def fit(
    model: AcousticModel, pools: Pools, schedule: Schedule, checkpoint: Path, title: str
) -> AcousticModel:
    """Trains the model in place. If `checkpoint` exists, training goes on from there."""
    model.train()
    with _rows_scaled(model):
        optimiser, done = _optimiser(model, schedule), 0
        if checkpoint.exists():
            done, weights, moments = load(checkpoint)
            model.load_state_dict(weights)
            optimiser.load_state_dict(moments)
        remaining = range(done, schedule.pools)
        loader = DataLoader(pools, None, sampler=remaining, num_workers=1, collate_fn=list)
        progress = tqdm(loader, f"Training {title}", schedule.pools, initial=done)
        for index, pool in enumerate(progress, done):
            torch.manual_seed(pools.seed * schedule.pools + index)
            losses = [
                _step(model, optimiser, batch, _rate(index + place / len(pool), schedule.pools))
                for place, batch in enumerate(pool)
            ]
            phones, voice = torch.stack(losses).median(dim=0).values.tolist()
            progress.set_postfix(phones=f"{phones:.3f}", voice=f"{voice:.3f}", refresh=False)
            if (index + 1) % _CHECKPOINT_POOLS == 0:
                save(checkpoint, (index + 1, model.state_dict(), optimiser.state_dict()))
    checkpoint.unlink(missing_ok=True)
    model.zero_grad()
    return model.eval()


def _step(model: AcousticModel, optimiser: torch.optim.Adam, batch: Batch, rate: float) -> Tensor:
    losses = model.losses(batch)
    optimiser.zero_grad()
    # The last batch of a pool can be small, and must then count for less.
    size = min(int(batch.present.sum()) / 500, 1)
    torch.autograd.backward((losses[0] + _VOICE_WEIGHT * losses[1]) * size)
    for group in optimiser.param_groups:
        group["lr"] = group["peak"] * rate
    optimiser.step()
    return losses.detach()


def _rate(done: float, pools: int) -> float:
    return min((done + 0.05) / _WARM_UP_POOLS, (1 - done / pools) / _DECAY_SHARE, 1)


def _voice_error(batch: Batch, logits: Tensor, voices: Tensor) -> Tensor:
    """Keeps the mean embedding of the damaged speech where Parakeet puts that of the clean."""
    if not batch.voices:
        return torch.zeros(())
    rows, targets = list(batch.voices), torch.stack(list(batch.voices.values()))
    spoken = (logits[rows].argmax(dim=2) != BLANK).view(len(rows), -1, STEPS_PER_FRAME).any(dim=2)
    near = functional.max_pool1d(spoken.float(), 2 * _SPEECH_REACH + 1, 1, _SPEECH_REACH)
    weights = (near[..., None] + 0.01) * batch.present[rows]
    means = (voices[rows] * weights).sum(dim=1) / weights.sum(dim=1)
    errors = (means - targets).square().sum(dim=1) / targets.square().sum(dim=1)
    return errors.sum() / max(len(rows), len(batch.units) / 3)


def _optimiser(model: AcousticModel, schedule: Schedule) -> torch.optim.Adam:
    groups = []
    for part, rate in ((model.head, schedule.head_rate), (model.encoder, schedule.encoder_rate)):
        for name, weight in part.named_parameters():
            # The subsampler's few weights are slow to train, as they act on every hop.
            weight.requires_grad_(bool(rate) and not name.startswith("subsampler"))
            size = max(float(weight.detach().square().mean().sqrt()), 0.02)
            groups.append({"params": [weight], "peak": rate * size})
    return torch.optim.Adam(groups, betas=(0.9, 0.98), eps=1e-10, fused=True)


class _RowScale(nn.Module):
    def __init__(self, weight: Tensor) -> None:
        super().__init__()
        self.sizes = weight.detach().square().mean(dim=1, keepdim=True).sqrt() + 1e-8

    def forward(self, weight: Tensor) -> Tensor:
        return weight * self.sizes

    def right_inverse(self, weight: Tensor) -> Tensor:
        return weight / self.sizes


@contextmanager
def _rows_scaled(model: nn.Module) -> Iterator[None]:
    """Principal components differ widely in size, so each row learns in steps of its own size."""
    layers = [module for module in model.modules() if isinstance(module, nn.Linear)]
    for layer in layers:
        parametrize.register_parametrization(layer, "weight", _RowScale(layer.weight))
    yield
    for layer in layers:
        layer.requires_grad_()  # Otherwise the weight would come back as a buffer.
        parametrize.remove_parametrizations(layer, "weight")
