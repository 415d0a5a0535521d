"""Draws utterances from several sources, damages each afresh, and packs them into batches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from torch.utils.data import Dataset

from ivr.audio import Floats, Pcm
from ivr.speech.encoder import HOPS_PER_FRAME, MAX_FRAMES
from ivr.speech.normalise import as_an_answer
from ivr.speech.silence import spectrogram
from ivr.training.augment import Augmenter
from ivr.training.cache import digest
from ivr.training.corpus import Utterance, units_of

HARSH_SHARE = 0.55  # The other mixes are mild.
POOL_FRAMES = 16_000  # So many are drawn together, so that examples of like length can be found.

_BATCH_FRAMES = 1000
_UNANSWERED_SHARE = 0.03


@dataclass(frozen=True, eq=False, repr=False)
class Source:
    utterances: Sequence[Utterance]
    share: float  # Of the speech that is heard, beside the other sources' shares.
    paced: float = 0.0  # The share whose tempo changes too, apart from its pitch.

    def __repr__(self) -> str:
        """Tells the cache when a step's material has changed."""
        content = digest(" ".join(each.digest for each in self.utterances).encode())
        return f"Source({content}, {self.share}, {self.paced})"


class Example(NamedTuple):
    mel: Floats
    units: list[int]
    voice: Floats | None


class Batch(NamedTuple):
    mel: Tensor  # [example, hop, band]
    present: Tensor  # [example, frame, 1], false on padding.
    units: list[list[int]]
    voices: dict[int, Tensor]  # The speaker embedding to aim at, by example.


@dataclass(frozen=True, eq=False)
class Pools(Dataset[list[Batch]]):
    """Each pool of batches follows from the seed and its number, so training can be resumed."""

    sources: Sequence[Source]
    noises: Sequence[Pcm]
    talkers: Sequence[Pcm]
    seed: int
    frames: int
    harsh_share: float = HARSH_SHARE

    def __getitem__(self, index: int) -> list[Batch]:
        random = np.random.default_rng([self.seed, index])
        batches: list[list[Example]] = [[]]
        for example in sorted(self._examples(random), key=lambda each: -len(each.mel)):
            if batches[-1] and len(batches[-1]) * _frames(batches[-1][0]) >= _BATCH_FRAMES:
                batches.append([])
            batches[-1].append(example)
        return [_packed(batches[place]) for place in random.permutation(len(batches))]

    def _examples(self, random: np.random.Generator) -> Iterator[Example]:
        augmenter, frames = Augmenter(self.noises, self.talkers, random), 0
        while frames < self.frames:
            if example := self._example(augmenter, random):
                frames += _frames(example)
                yield example

    def _example(self, augmenter: Augmenter, random: np.random.Generator) -> Example | None:
        if random.random() < _UNANSWERED_SHARE:
            power, _ = spectrogram(augmenter.no_speech())
            return Example(as_an_answer(power), [], None) if len(power) else None
        source = self.sources[random.choice(len(self.sources), p=self._chances)]
        utterance = source.utterances[int(random.integers(len(source.utterances)))]
        # Another speed is another voice, and then only the words are known.
        voice = utterance.voice if random.random() < 0.6 else None
        mild = random.random() > self.harsh_share * utterance.harsh
        power, _ = spectrogram(augmenter.mix(utterance.audio, mild=mild, respeed=voice is None))
        if not 0 < len(power) <= MAX_FRAMES * HOPS_PER_FRAME * 0.8:
            return None
        power = augmenter.at_pace(power) if random.random() < source.paced else power
        return Example(as_an_answer(power), units_of(utterance.words), voice)

    @cached_property
    def _chances(self) -> Floats:
        """A source of short utterances is drawn more often, to fill its share of the time."""
        lengths = [[len(each.audio) for each in source.utterances] for source in self.sources]
        rates = [
            source.share / np.mean(own) if own else 0
            for source, own in zip(self.sources, lengths, strict=True)
        ]
        return np.asarray(rates / np.sum(rates))


def _frames(example: Example) -> int:
    return -(-len(example.mel) // HOPS_PER_FRAME)


def _packed(examples: Sequence[Example]) -> Batch:
    frames = torch.tensor([_frames(each) for each in examples])
    return Batch(
        pad_sequence([torch.from_numpy(each.mel) for each in examples], batch_first=True),
        (torch.arange(int(frames.max())) < frames[:, None])[..., None],
        [each.units for each in examples],
        {i: torch.tensor(each.voice) for i, each in enumerate(examples) if each.voice is not None},
    )
