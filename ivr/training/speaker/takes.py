"""Answer-sized pieces of many voices, each heard in several sessions and embedded."""

import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from tqdm import tqdm

from ivr.audio import SAMPLE_RATE, Pcm
from ivr.speaker.pooling import Pooled, pool
from ivr.speech.encoder import Encoder
from ivr.speech.phone_models import PhoneModels
from ivr.speech.silence import spectrogram
from ivr.training.corpus import Utterance
from ivr.training.speaker.sessions import Session

FOLDS = 3

_PIECE_SAMPLES = 3 * SAMPLE_RATE
_FIRST_RELEASE = 0  # The session that Parakeet embeds as well.


@dataclass(frozen=True)
class Talker:
    name: str
    source: str  # Strangers are drawn from the same source, as they sound the most alike.
    pieces: list[Pcm]
    sessions: int  # The odd ones are on a mobile line.

    @property
    def fold(self) -> int:
        return zlib.crc32(self.name.encode()) % FOLDS


@dataclass(frozen=True, eq=False)
class Take:
    talker: str
    source: str
    fold: int
    piece: int  # Takes with the same number hold the same words.
    session: int
    by_parakeet: bool  # As release 0.1.0 made the prints that users have stored.
    pooled: Pooled


def talkers(speech: Sequence[Utterance], source: str, pieces: int, sessions: int) -> list[Talker]:
    """Each labelled speaker who has two pieces or more, from different recordings if possible."""
    recordings: dict[str, list[tuple[int, Pcm]]] = defaultdict(list)
    for each in speech:
        if each.speaker and len(each.audio) > SAMPLE_RATE:
            count = max(1, round(len(each.audio) / _PIECE_SAMPLES))
            recordings[each.speaker] += enumerate(np.array_split(each.audio, count))
    return [
        Talker(name, source, [piece for _, piece in sorted(own, key=_place)[:pieces]], sessions)
        for name, own in recordings.items()
        if len(own) >= 2
    ]


def record_takes(
    everyone: Sequence[Talker],
    models: PhoneModels,
    parakeet: Encoder,
    noises: Sequence[Pcm],
    seed: int,
) -> list[Take]:
    def takes(talker: Talker) -> Iterator[Take]:
        for number in range(talker.sessions):
            session = Session(noises, number % 2 == 1, random)
            for piece, audio in enumerate(map(session.record, talker.pieces)):
                hearing = models.hear(audio)
                if len(hearing.voice):
                    about = (talker.name, talker.source, talker.fold, piece, number)
                    yield Take(*about, False, pool(hearing))
                    if number == _FIRST_RELEASE:
                        voice = parakeet.encode(spectrogram(audio)[0]).voice
                        yield Take(*about, True, pool(replace(hearing, voice=voice)))

    random = np.random.default_rng(seed)
    shown = tqdm(everyone, desc="Recording voices", mininterval=1)
    return [take for talker in shown for take in takes(talker) if take.pooled.seconds]


def _place(numbered: tuple[int, Pcm]) -> int:
    return numbered[0]
