"""The steps from Parakeet to our encoder and phone models, each kept in the cache."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import torch

from ivr.speaker.weights import model_version
from ivr.speech.encoder import ENCODER_FILE
from ivr.speech.phone_models import HEAD_FILE
from ivr.training.batches import HARSH_SHARE, Source
from ivr.training.cache import Cache, load, save
from ivr.training.encoder.activations import Activations
from ivr.training.encoder.parakeet import load_parakeet
from ivr.training.encoder.prune import prune
from ivr.training.encoder.ranking import rank_units, spend
from ivr.training.encoder.subsampler import narrow
from ivr.training.export import export_encoder, save_halved
from ivr.training.fit import AcousticModel, Schedule, fit
from ivr.training.material import Material
from ivr.training.network import PhoneNetwork, save_network

_TUNING_HARSH_SHARE = 0.4  # The last step is for the detail that tells B from D.


@dataclass(frozen=True)
class Shape:
    blocks: int
    width: int
    weights: int  # In the sub-layers.
    sample_pools: int  # The speech that units are ranked and refitted on.


@dataclass(frozen=True)
class Recipe:
    shape: Shape
    head: Schedule  # On the pruned encoder as it is, since a random head would wreck it.
    aligner: Schedule  # Until the models can cut speech into words.
    subsampler_channels: tuple[int, int]
    base: Schedule
    tuning: Schedule  # With real answers, once without each fold.


RECIPE = Recipe(
    Shape(blocks=12, width=512, weights=27_000_000, sample_pools=2),
    head=Schedule(5, 0.06),
    aligner=Schedule(20, 0.03, 0.004),
    subsampler_channels=(96, 160),
    base=Schedule(90, 0.015, 0.004),
    tuning=Schedule(34, 0.015, 0.0025),
)


class AcousticTraining:
    """Each step gives the path of its model in the cache, and that name stands for its inputs."""

    def __init__(self, material: Material, cache: Cache, recipe: Recipe) -> None:
        self._material, self._cache, self._recipe = material, cache, recipe
        # These steps serve every fold, so they hear only the speakers who are in none.
        sources = material.transcribed()
        head = self._fit("the head", self._pruned(sources), sources, recipe.head, 1)
        aligner = self._fit("the aligner", head, sources, recipe.aligner, 2)
        self._aligner = _as_folder(aligner)
        narrowed = self._narrowed(aligner, sources)
        sources = material.general(self._aligner, lambda fold: not fold)
        self._base = self._fit("the base", narrowed, sources, recipe.base, 3)

    def tuned(self, without_fold: str) -> Path:
        def heard(fold: str) -> bool:
            return fold != without_fold

        sources = [
            *self._material.general(self._aligner, heard),
            *self._material.answer_like(_as_folder(self._base), heard),
        ]
        title, step = f"without fold {without_fold}", 4 + self._material.folds.index(without_fold)
        return self._fit(title, self._base, sources, self._recipe.tuning, step, _TUNING_HARSH_SHARE)

    def _pruned(self, sources: list[Source]) -> Path:
        shape, pools = self._recipe.shape, self._material.pools(sources, 0)
        path = self._cache.path("pruned", shape, sources, pools.seed, model_version())
        if not path.exists():
            batches = [batch for index in range(shape.sample_pools) for batch in pools[index]]
            mels = Activations([each.mel for each in batches], [each.present for each in batches])
            teacher = load_parakeet(shape.blocks)
            kept = spend(rank_units(teacher, mels), shape.weights // shape.width)
            encoder = prune(teacher, kept, shape.width, mels)
            save(path, AcousticModel(encoder, PhoneNetwork(shape.width)))
        return path

    def _narrowed(self, start: Path, sources: list[Source]) -> Path:
        channels = self._recipe.subsampler_channels
        path = self._cache.path("narrowed", start.name, channels)
        if not path.exists():
            model, batches = load(start), self._material.pools(sources, 0)[0]
            mel = torch.cat([example for batch in batches for example in batch.mel[:3]])
            narrow(model.encoder.subsampler, channels, mel[None])
            save(path, model)
        return path

    def _fit(
        self,
        title: str,
        start: Path,
        sources: list[Source],
        schedule: Schedule,
        step: int,
        harsh_share: float = HARSH_SHARE,
    ) -> Path:
        pools = replace(self._material.pools(sources, step), harsh_share=harsh_share)
        path = self._cache.path("model", start.name, sources, schedule, pools.seed)
        if not path.exists():
            save(path, fit(load(start), pools, schedule, path.with_suffix(".checkpoint"), title))
        return path


def _as_folder(cached: Path) -> Path:
    if not (cached.with_suffix("") / HEAD_FILE).exists():
        write_models([cached], cached.with_suffix(""))
    return cached.with_suffix("")


def write_models(cached: Sequence[Path], folder: Path) -> None:
    """Writes the mean of these models. Tuned from one base, they are close enough to average."""
    models = [load(path) for path in cached]
    model, weights = models[0], [each.state_dict() for each in models]
    means = {name: torch.stack([each[name] for each in weights]).mean(dim=0) for name in weights[0]}
    model.load_state_dict(means)
    save_halved(export_encoder(model.encoder), folder / ENCODER_FILE)
    save_network(model.head, folder / HEAD_FILE)
