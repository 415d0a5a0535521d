"""The measurements of one claim: its phones against their cohorts, itself against its rivals."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from math import inf, log
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ivr.answers.carriers import phrases
from ivr.answers.grammar import ANY_WORD, END, START, Grammar, one_of
from ivr.answers.kind import Kind
from ivr.answers.letters import LETTERS
from ivr.audio import Floats
from ivr.speech.fillers import SPELLED_FROM, value_vocabulary, vocabulary
from ivr.speech.hearing import Hearing
from ivr.speech.neighbours import any_word_fit
from ivr.speech.spotter import SpottedWord, Spotter, any_value, is_name, whole_value
from ivr.speech.talk import Talk
from ivr.speech.units import BLANK, INSIDE, STARTING, UNITS, phone_index

# A wrong "complete" cuts the caller off, and a wrong "not yet" only costs a pause.
_COMPLETE_ODDS = log(0.5)
_CLEAR_EXAMPLE = -1.5
_COHORT_ETA = 2.0
_UNSTRESSED_SHARE = 0.5  # Of a function word's evidence: it is blurred in any phrase.
_FLOOR = 1e-7


class AlignedPhone(NamedTuple):
    word: str
    phone: int  # Its place in PHONES.
    first_step: int
    end_step: int
    score: float


@dataclass(frozen=True)
class Evidence:
    """Log-likelihood ratios of the claim against each alternative."""

    against_rivals: float = 0.0  # All values of the kind together.
    against_best: float = 0.0  # The likeliest of them, which may be the claim itself.
    against_longer: float = 0.0  # The value with more words of the kind before or after it.
    against_filler: float = 0.0  # Any sounds at all: a free loop of phones.
    # For each word such as a name, whose rivals cannot be listed: all words of the dictionary.
    against_dictionary: list[float] = field(default_factory=list)
    phones: list[AlignedPhone] = field(default_factory=list)
    has_symbols: bool = True  # Whether it has digits, letters or other words of the kind.
    amid_talk: bool = False
    ruled_out: bool = True  # It was not found, or the talk denies it or gives a second value.


class Examiner:
    """Gathers the evidence for claims of one kind about one recording."""

    def __init__(self, hearing: Hearing, kind: Kind, cohorts: NDArray[np.float64]) -> None:
        self._chances, self._kind, self._cohorts = hearing.chances, kind, cohorts
        self.spotter = Spotter(hearing, kind)

    @cached_property
    def talk(self) -> Talk:
        return Talk(self.spotter)

    @cached_property
    def likeliest_words(self) -> list[SpottedWord]:
        """Whichever value fits best. It knows of no claim."""
        return self.spotter.align(any_value(self._kind))

    @cached_property
    def likeliest(self) -> Evidence:
        alone, longer = self._best
        words = [
            word._replace(columns=self._chances[word.first_step : word.end_step].argmax(1).tolist())
            if word.word == ANY_WORD
            else word
            for word in self.likeliest_words
        ]
        return self._evidence(words, alone, alone - longer)

    @cached_property
    def is_complete(self) -> bool:
        whole = whole_value(self._kind)
        odds = self.spotter.amid_talk(whole) - self.spotter.anything if whole else -inf
        return odds > _COMPLETE_ODDS

    @cached_property
    def whole_words(self) -> list[SpottedWord]:
        """The likeliest value in the format, if the answer fills it."""
        whole = whole_value(self._kind)
        return self.spotter.align(whole) if whole and self.is_complete else []

    @cached_property
    def has_value(self) -> bool:
        """Whether the answer fills the format or, where there is none, holds some value."""
        return self.is_complete if whole_value(self._kind) else bool(self.talk.value_words)

    @cached_property
    def may_reject(self) -> bool:
        """Whether a whole value was given, and we can account for all that bears on it.

        Of a name that is said and not spelled, we cannot tell that it is another.
        """
        words, kind = self.likeliest_words, self._kind
        if not (words and self.has_value and self.talk.value_words):
            return False
        spelled = kind.spelled and sum(word.word.isupper() for word in words) >= SPELLED_FROM
        if kind.open_vocabulary and not spelled:
            return False
        return not self.talk.leaves_doubt(words) and not self.talk.objects_to(words)

    def examine(self, grammar: Grammar) -> Evidence:
        phrase = self.spotter.compile(grammar)
        words = self.spotter.align(phrase)
        # Only the wording that was found: "the" before a shorter one would count as more.
        alone, longer = self.spotter.alone_and_longer([word.word for word in words])
        return self._evidence(words, self.spotter.amid_talk(phrase), alone - longer)

    @cached_property
    def _best(self) -> tuple[float, float]:
        return self.spotter.alone_and_longer([word.word for word in self.likeliest_words])

    def _evidence(self, words: Sequence[SpottedWord], score: float, whole: float) -> Evidence:
        if not words:
            return Evidence()
        spotter, listed = self.spotter, vocabulary(self._kind)
        names = [word for word in words if is_name(word.word, self._kind)]
        has_symbols = not names or any(word.word in value_vocabulary(self._kind) for word in words)
        as_listed = score
        if has_symbols and any(word.word not in listed for word in words):
            as_listed = spotter.amid_talk(spotter.compile(self._with_any_names(words)))
        # Whatever follows "B as in" is not tested.
        examples = [w for w in words if w.word == ANY_WORD or not (w.word in listed or w in names)]
        fit = score - spotter.prior(words) - sum(map(spotter.fit, examples))
        return Evidence(
            against_rivals=as_listed - spotter.anything if has_symbols else 0.0,
            against_best=as_listed - self._best[0] if has_symbols else 0.0,
            against_longer=whole,
            against_filler=fit,
            against_dictionary=[self._against_dictionary(name) for name in names],
            phones=self._phones([w for w in words if w.word == ANY_WORD or w not in examples]),
            has_symbols=has_symbols,
            amid_talk=sum(map(len, self.talk.beside(words))) > 1,
            ruled_out=self.talk.objects_to(words),
        )

    def _with_any_names(self, words: Sequence[SpottedWord]) -> Grammar:
        """The words as the rivals have them, so that a clear name hides no wrong symbol.

        A clear "B as in boy" tells the letter, however that sounded, so any letter will do there.
        """
        slots: list[Sequence[str]] = []
        letter = None
        for place, word in enumerate(words):
            is_listed = word.word in vocabulary(self._kind)
            slots.append([word.word if is_listed else ANY_WORD])
            if len(word.word) == 1 and word.word.isupper():
                letter = place
            is_example = not is_listed and not is_name(word.word, self._kind)
            if (
                is_example
                and letter is not None
                and self._against_dictionary(word) > _CLEAR_EXAMPLE
            ):
                slots[letter] = LETTERS
        grammar, state = Grammar(), START
        for options in slots:
            grammar.embed(state, state := grammar.new_state(), one_of(options))
        grammar.add(state, END, "")
        return grammar

    def _against_dictionary(self, name: SpottedWord) -> float:
        rivals = any_word_fit(self.spotter.emissions[name.first_step : name.end_step])
        unstressed = name.word in phrases("function", self._kind)
        return min(self.spotter.fit(name) - rivals, 0) * (_UNSTRESSED_SHARE if unstressed else 1)

    @cached_property
    def _phone_scores(self) -> NDArray[np.float64]:
        """Each phone's log-likelihood at each step, less its anti-phone's (Lee, equation 8).

        The cohorts are [phone, sound], with 1/size for each member of the phone's cohort.
        """
        sounds = sound_chances(self._chances)
        anti = np.log(sounds**_COHORT_ETA @ self._cohorts.T) / _COHORT_ETA
        return np.asarray(np.log(sounds[:, :-1]) - anti)

    def _phones(self, words: Sequence[SpottedWord]) -> list[AlignedPhone]:
        phones, score_at = [], self._phone_scores.item
        for word in words:
            end = word.first_step
            for column, steps in groupby(word.columns):
                first, end = end, end + len(list(steps))
                if BLANK < column < UNITS:
                    phone = phone_index(column)
                    score = max([score_at(step, phone) for step in range(first, end)])
                    phones.append(AlignedPhone(word.word, phone, first, end, score))
        return phones


def sound_chances(chances: Floats) -> NDArray[np.float64]:
    """[step, sound]: the phones, wherever in a word they are, and then the blank."""
    merged = np.column_stack([chances[:, INSIDE] + chances[:, STARTING], chances[:, BLANK]])
    return merged.astype(np.float64) + _FLOOR
