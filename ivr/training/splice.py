"""Cuts speech into words and joins them anew, as callers speak and read sentences do not.

A few words said alone teach names and phrases. Strings with pauses and uneven loudness teach that
a quiet word is still a word: dropping it would let a part of a value pass for the whole.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from pathlib import Path
from random import Random

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein
from tqdm import tqdm

from ivr.audio import SAMPLE_RATE, to_floats, to_pcm
from ivr.speech.lexicon import is_known, pronounce
from ivr.speech.mel import HOP_SAMPLES, HOP_SECONDS, mel_power
from ivr.speech.phone_models import PhoneModels
from ivr.speech.units import BLANK, STARTING
from ivr.training.corpus import Utterance, units_of

_NAME_PHONES = 4
_PHRASE_PHONES = range(_NAME_PHONES, 30)
_TAKES_PER_WORD = 4  # In each fold.
_PEAK_DELAY_HOPS = 3  # The models mark a phone a little after it starts.
_STRINGS_PER_PIECE = 2
_PAUSE_DIP = 10**-2.2  # A gap this far below the loudest sound can be cut cleanly.


# For each word, the hops of its first and last phone, where they were found.
Spans = Sequence[tuple[int | None, int | None]]


class Splicer:
    def __init__(self, models: Path) -> None:
        self._models = PhoneModels(models)

    def lone_words(self, sentences: Sequence[Utterance]) -> list[Utterance]:
        """Longer words, a few takes of each, so that rare ones are heard as often as common."""
        takes: dict[tuple[str, str], list[Utterance]] = defaultdict(list)
        for each in tqdm(sentences, desc="Cutting words", mininterval=1):
            for piece in _pieces(each, self._counted(each), np.inf):
                word, *more = piece.words
                if not more and is_known(word) and len(pronounce(word)[0]) >= _NAME_PHONES:
                    takes[word, piece.fold].append(piece)
        return [take for of_word in takes.values() for take in of_word[:_TAKES_PER_WORD]]

    def phrases(self, sentences: Sequence[Utterance]) -> list[Utterance]:
        """Cuts each sentence wherever the models are sure of a word boundary, and so into words
        and short phrases. A sentence may be long, and heard with errors elsewhere.
        """
        shown = tqdm(sentences, desc="Cutting phrases", mininterval=1)
        pieces = (piece for each in shown for piece in _pieces(each, self._matched(each), np.inf))
        return [piece for piece in pieces if len(units_of(piece.words)) in _PHRASE_PHONES]

    def at_pauses(self, answers: Sequence[Utterance]) -> list[Utterance]:
        shown = tqdm(answers, desc="Cutting answers", mininterval=1)
        return [piece for each in shown for piece in _pieces(each, self._matched(each), _PAUSE_DIP)]

    def _counted(self, utterance: Utterance) -> Spans:
        """Trusts the likeliest path only if it has as many words as were said."""
        units, hops = self._likeliest(utterance)
        words = np.split(hops, np.flatnonzero(units >= STARTING.start))[1:]
        return [(word[0], word[-1]) for word in words] if len(words) == len(utterance.words) else []

    def _matched(self, utterance: Utterance) -> Spans:
        """Finds the phones that were said among those of the likeliest path."""
        units, hops = self._likeliest(utterance)
        found = {
            step.src_start + offset: hops[step.dest_start + offset]
            for step in Levenshtein.opcodes(units_of(utterance.words), units.tolist())
            if step.tag in ("equal", "replace")
            for offset in range(step.src_end - step.src_start)
        }
        ends = accumulate((len(units_of([word])) for word in utterance.words), initial=0)
        return [(found.get(start), found.get(end - 1)) for start, end in pairwise(ends)]

    def _likeliest(self, utterance: Utterance) -> tuple[NDArray[np.intp], list[int]]:
        """The units of the likeliest path, and the hop of each."""
        hearing = self._models.hear(utterance.audio)
        units = hearing.chances.argmax(axis=1)
        steps = np.flatnonzero((units != BLANK) & (np.diff(units, prepend=BLANK) != 0))
        return units[steps], [round(time / HOP_SECONDS) for time in hearing.times[steps]]


def _pieces(utterance: Utterance, spans: Spans, dip: float) -> Iterator[Utterance]:
    """Cuts at the quietest moment before each word, if that is quiet enough."""
    if not spans:
        return
    loudness = np.convolve(mel_power(utterance.audio).sum(axis=1), np.ones(3), "same")
    cuts = [(0, max((spans[0][0] or 0) - 20, 0))]
    for index, ((_, last_phone), (first_phone, _)) in enumerate(pairwise(spans), 1):
        if last_phone is not None and first_phone is not None:
            latest = max(first_phone - _PEAK_DELAY_HOPS, 0)
            earliest = min(max(last_phone, first_phone - 15), latest)
            hop = earliest + int(loudness[earliest : latest + 1].argmin())
            if loudness[hop] <= dip * loudness.max():
                cuts.append((index, hop))
    cuts.append((len(spans), min((spans[-1][1] or len(loudness)) + 30, len(loudness))))
    for (first, start), (last, end) in pairwise(cuts):
        # A little overlap: a clipped consonant harms more than a trace of the next word.
        audio = utterance.audio[max(start - 1, 0) * HOP_SAMPLES : (end + 2) * HOP_SAMPLES]
        if end - start >= 15:
            yield replace(utterance, audio=audio, words=utterance.words[first:last], voice=None)


def strings(pieces: Sequence[Utterance], seed: int) -> list[Utterance]:
    """Joins a few pieces of one speaker."""
    random, by_speaker = Random(seed), defaultdict(list)
    for piece in pieces:
        by_speaker[piece.speaker].append(piece)
    pools = [pool for speaker, pool in by_speaker.items() if speaker and len(pool) >= 2]
    return [_string(pool, random) for pool in pools for _ in range(_STRINGS_PER_PIECE * len(pool))]


def _string(pool: Sequence[Utterance], random: Random) -> Utterance:
    chosen = random.sample(pool, random.randint(2, min(5, len(pool))))
    spread_db = random.choice([4, 4, 12, 20])
    parts = []
    for piece in chosen:
        samples = to_floats(piece.audio)
        gain = 10 ** (-random.uniform(0, spread_db) / 20) / (np.abs(samples).max() + 1e-6)
        pause = random.choice([0.02, 0.1, 0.25, 0.6]) * SAMPLE_RATE
        parts.append(np.pad(samples * np.float32(gain / 2), (0, int(pause))))
    words = tuple(word for piece in chosen for word in piece.words)
    audio = to_pcm(np.concatenate(parts))
    return replace(chosen[0], audio=audio, words=words, harsh=spread_db < 10)
