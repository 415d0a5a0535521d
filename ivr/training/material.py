"""What each step of training hears: which speech, and in what shares."""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from random import Random

from ivr.audio import SAMPLE_RATE
from ivr.training.batches import POOL_FRAMES, Pools, Source
from ivr.training.cache import Cache
from ivr.training.corpus import Utterance, list_clips, read_answers, read_noises, read_speech
from ivr.training.held_out import training_clips, unlike, voice_clips
from ivr.training.splice import Splicer, strings
from ivr.training.synthetic import synthetic_answers
from ivr.training.teacher import with_model_labels

_SYNTHETIC_PER_ANSWER = 4.9
_MOST_LABELLED = 4400  # Labelling an hour of speech takes as long as training on it twice.
_MOST_CUT = 6000
_LONGEST_SAMPLES = 10 * SAMPLE_RATE


class Material:
    def __init__(self, corpus: Path, work: Path, cache: Cache, seed: int) -> None:
        self._clips, self._cache, self._seed = list_clips(corpus), cache, seed
        self._answers = read_answers(corpus)
        self._speech = read_speech([c for c in training_clips(self._clips) if c.words], cache)
        count = round(_SYNTHETIC_PER_ANSWER * len(self._answers) / 100) * 100
        self._synthetic = synthetic_answers(count, work / "synthetic", seed)
        self.noises = read_noises(corpus, held_out=False)
        self.folds = sorted({each.fold for each in self._answers} - {""})

    def pools(self, sources: Sequence[Source], step: int) -> Pools:
        # People talking in the background are never speakers that we test on.
        talkers = [e.audio for e in self._speech if not e.fold and len(e.audio) > 3 * SAMPLE_RATE]
        return Pools(sources, self.noises, talkers[::10], 100 * self._seed + step, POOL_FRAMES)

    def transcribed(self) -> list[Source]:
        """For the first steps, which have no phone models to cut speech with."""
        speech = [each for each in self._speech if not each.fold]
        return [
            Source(_sentences(speech), 0.7),
            Source(_single_words(speech), 0.08),
            Source(self._synthetic, 0.22, paced=0.3),
        ]

    def general(self, aligner: Path, heard: Callable[[str], bool]) -> list[Source]:
        """All but real answers, from the speakers whose fold is `heard`."""
        speech = [each for each in [*self._speech, *self._labelled] if heard(each.fold)]
        words = _single_words(speech)
        return [
            Source(_sentences(speech), 0.6),
            Source([each for each in self._cut_words(aligner) if heard(each.fold)], 0.16),
            Source(words, 0.03),
            Source(strings(words, self._seed), 0.07, paced=0.3),
            Source(self._synthetic, 0.14, paced=0.3),
        ]

    def answer_like(self, models: Path, heard: Callable[[str], bool]) -> list[Source]:
        """Answers, and short pieces of long sentences. The general shares beside these sum to 1."""
        long = [each for each in self._speech if len(each.audio) >= _LONGEST_SAMPLES]
        pieces, phrases = self._cache.get(
            self._cache.path("pieces", models.name, Source([*self._answers, *long], 1)),
            lambda: (Splicer(models).at_pauses(self._answers), Splicer(models).phrases(long)),
        )
        return [
            Source([each for each in self._answers if heard(each.fold)], 0.9, paced=0.3),
            Source(strings([each for each in pieces if heard(each.fold)], self._seed), 0.3),
            Source([each for each in phrases if heard(each.fold)], 0.4),
        ]

    def speakers(self) -> tuple[list[Utterance], list[Utterance], list[Utterance]]:
        """For the voice: answers, speech from the table with accents, and all other speech."""
        accented = {clip.speaker for clip in self._clips if clip.accent is not None}
        speech = [*self._speech, *self._labelled]
        answering = {each.speaker for each in self._answers} - {each.speaker for each in speech}
        return (
            [each for each in self._answers if each.speaker in answering],
            [each for each in speech if each.speaker in accented],
            [each for each in speech if each.speaker not in accented],
        )

    @cached_property
    def _labelled(self) -> list[Utterance]:
        speech = read_speech([clip for clip in self._clips if not clip.words], self._cache)
        held_out = read_speech(voice_clips(self._clips), self._cache)
        return unlike(
            with_model_labels(speech[:_MOST_LABELLED], self._cache),
            with_model_labels(held_out, self._cache),
        )

    def _cut_words(self, aligner: Path) -> list[Utterance]:
        sentences = [each for each in [*self._speech, *self._labelled] if len(each.words) > 3]
        chosen = Random(self._seed).sample(sentences, min(len(sentences), _MOST_CUT))
        path = self._cache.path("words", aligner.name, Source(chosen, 1))
        return self._cache.get(path, lambda: Splicer(aligner).lone_words(chosen))


def _sentences(speech: Sequence[Utterance]) -> list[Utterance]:
    return [each for each in speech if len(each.words) > 1 and len(each.audio) < _LONGEST_SAMPLES]


def _single_words(speech: Sequence[Utterance]) -> list[Utterance]:
    return [each for each in speech if len(each.words) == 1]
