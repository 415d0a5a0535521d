"""Trials made from a corpus's read sentences: talk joined to answers, and pass phrases."""

import csv
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from random import Random

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein
from tqdm import tqdm

from ivr.answers.kind import Kind
from ivr.audio import SAMPLE_RATE, Pcm, read_audio, to_floats, to_pcm, write_wav
from ivr.speech import channel
from ivr.speech.lexicon import is_known, pronounce
from ivr.speech.roles import roles
from ivr.speech.trials import Trial, read_trials
from ivr.speech.voice import trim_silence
from ivr.training.corpus import read_rows

PASS_PHRASES = "phrases"  # Their source in a table of trials.
OTHER_ACCENTS = "2"  # The fold of all accents but the American and the English.
_COLUMNS = ("audio", "kind", "expected", "group", "source", "line", "fold", "talk")
_LINES = ("landline", "mobile")
_FOLDS = {"us": "0", "england": "1"}
_TALK_WORDS = range(3, 11)
_PHRASE_WORDS = range(3, 8)
_LONGEST_GAP = 0.3  # Seconds, beside the silence that the answer's recording has.
_LEAST_LETTERS = 4  # A claim that differs only in "a" or "the" is the same pass phrase.
_WRONG_CLAIMS = 3

TrialRow = dict[str, str]


@dataclass(frozen=True)
class Sentence:
    audio: Path
    words: tuple[str, ...]
    fold: str


def held_out_sentences(corpus: Path) -> list[Sentence]:
    """The sentences of `more.csv` that state an accent and no speaker, which training leaves out.

    Accents share no speaker, so they make the folds.
    """
    return [
        Sentence(corpus / row["audio"], words, _FOLDS.get(row["accent"], OTHER_ACCENTS))
        for row in read_rows(corpus / "more.csv", "transcript", "accent")
        if (words := tuple(row["transcript"].lower().split()))
        and row["accent"]
        and not row["speaker"]
    ]


class TalkTrials:
    """Writes recordings and their tables of trials to a folder, the same every time."""

    def __init__(self, corpus: Path, folder: Path, sentences: Sequence[Sentence]) -> None:
        self._corpus, self._folder, self._sentences = corpus, folder, sentences
        self._counts = Counter(word for each in sentences for word in set(each.words))
        self._talk_for = cache(self._without_values)
        for line in _LINES:
            (folder / line).mkdir(parents=True, exist_ok=True)

    def with_talk(self, trials: Sequence[Trial]) -> list[Trial]:
        """The same claims, with a sentence before or after each recording."""
        recordings = defaultdict(list)
        for trial in trials:
            recordings[trial.audio].append(trial)
        rows = [
            row
            for claims in tqdm(recordings.values(), "Joining talk", mininterval=1, delay=1)
            for row in self._joined(claims)
        ]
        return self._save("talk.csv", rows)

    def pass_phrases(self) -> list[Trial]:
        """Each short sentence as a phrase, with a word changed, dropped or added, and others."""
        short = [each for each in self._sentences if len(each.words) in _PHRASE_WORDS]
        rows = [
            row
            for sentence in tqdm(short, "Making pass phrases", mininterval=1, delay=1)
            for row in self._pass_phrase(sentence, short)
        ]
        return self._save("phrases.csv", rows)

    def _joined(self, claims: Sequence[Trial]) -> Iterator[TrialRow]:
        first = claims[0]
        random, line = Random(first.audio.name), first.columns["line"]
        sentence = random.choice(self._talk_for(first.claim()[0]))
        side = random.choice(["before", "after"])
        name = f"{line}/{first.audio.name}"
        if not (self._folder / name).exists():
            answer = read_audio(first.audio)
            speech = to_pcm(trim_silence(to_floats(read_audio(sentence.audio))))
            gap = int(random.uniform(0, _LONGEST_GAP) * SAMPLE_RATE)
            padded = np.pad(speech, (0, gap) if side == "before" else (gap, 0))
            talk = self._over_line(padded, line, name)
            gain = np.sqrt(channel.speech_power(answer) / channel.speech_power(talk))
            parts = [to_pcm(to_floats(talk) * np.float32(gain)), answer]
            write_wav(self._folder / name, np.concatenate(parts[:: 1 if side == "before" else -1]))
        for claim in claims:
            yield claim.columns | {"audio": name, "talk": side}

    def _without_values(self, kind: Kind) -> list[Sentence]:
        """Talk for an answer. Transcripts have no capitals, so a rare word counts as a name."""
        values = roles(kind).values
        return [
            each
            for each in self._sentences
            if len(each.words) in _TALK_WORDS
            and values.isdisjoint(each.words)
            and not (kind.open_vocabulary and min(self._counts[word] for word in each.words) == 1)
        ]

    def _pass_phrase(self, sentence: Sentence, others: Sequence[Sentence]) -> Iterator[TrialRow]:
        random, words = Random(sentence.audio.name), sentence.words
        claims = [("true", words), ("part", (*words, random.choice(list(self._readings))))]
        claims += [("other", each.words) for each in random.sample(others, _WRONG_CLAIMS)]
        places = [at for at, word in enumerate(words) if len(word) >= _LEAST_LETTERS]
        claims += [
            ("part", words[:at] + words[at + 1 :]) for at in places if at in (0, len(words) - 1)
        ]
        for at in random.choices(places, k=_WRONG_CLAIMS) if places else ():
            near = random.choice(self._near_words(words[at]))
            claims.append(("near", (*words[:at], near, *words[at + 1 :])))
        for line in _LINES:
            name = f"{line}/phrase-{sentence.audio.stem}.wav"
            if not (self._folder / name).exists():
                write_wav(
                    self._folder / name, self._over_line(read_audio(sentence.audio), line, name)
                )
            for group, claim in dict.fromkeys(claims):
                if group == "true" or claim != words:
                    cells = (name, "phrase", " ".join(claim), group, PASS_PHRASES, line)
                    yield dict(zip(_COLUMNS, (*cells, sentence.fold, ""), strict=True))

    @cached_property
    def _readings(self) -> dict[str, tuple[str, ...]]:
        words = sorted(word for word in self._counts if len(word) >= _LEAST_LETTERS)
        return {word: pronounce(word)[0] for word in words if word.isalpha() and is_known(word)}

    def _near_words(self, word: str) -> list[str]:
        """The nearest words that are two or more phones from every reading of this one."""
        nearest = process.extract(
            pronounce(word)[0], self._readings, scorer=Levenshtein.distance, limit=100
        )
        return [
            other
            for _, _, other in nearest
            if min(Levenshtein.distance(a, b) for a in pronounce(word) for b in pronounce(other))
            > 1
        ][:10]

    @cached_property
    def _noises(self) -> list[Pcm]:
        return [read_audio(path) for path in sorted((self._corpus / "noise").glob("*.wav"))]

    def _over_line(self, speech: Pcm, line: str, name: str) -> Pcm:
        """As the corpus's own lines were made."""
        if line == "landline":
            return channel.through_codec(channel.band_limit(speech), "pcmu")
        random = np.random.default_rng(zlib.crc32(name.encode()))
        noise = to_floats(self._noises[random.integers(len(self._noises))])
        noisy = channel.band_limit(channel.add_noise(speech, noise, 15, random))
        return channel.lose_frames(channel.through_codec(noisy, "amr"), 0.02, random)

    def _save(self, name: str, rows: Sequence[TrialRow]) -> list[Trial]:
        with (self._folder / name).open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, _COLUMNS, extrasaction="ignore")
            writer.writeheader()
            writer.writerows(rows)
        return read_trials(self._folder / name)[1]
