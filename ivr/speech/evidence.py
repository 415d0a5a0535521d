"""The measurements of one claim: its phones against their cohorts, itself against its rivals."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby, takewhile
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ivr.answers.commands import Command
from ivr.answers.grammar import ANY_WORD, Grammar
from ivr.answers.kind import Kind
from ivr.audio import Floats
from ivr.speech.fillers import SPELLED_FROM
from ivr.speech.hearing import Hearing
from ivr.speech.neighbours import any_word_fit
from ivr.speech.objections import Objections
from ivr.speech.roles import roles
from ivr.speech.spotter import SpottedWord, Spotter, any_value, is_name, whole_value
from ivr.speech.talk import Talk
from ivr.speech.units import BLANK, INSIDE, STARTING, UNITS, phone_index

# Of the format against any value. Below even odds, since most answers do fill the format.
_COMPLETE_ODDS = -2.0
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
    nearest_clauses: tuple[int, int] = (0, 0)  # The words in each, before the value and after it.
    ruled_out: bool = True  # It was not found, or the talk denies it or gives a second value.


class Examiner:
    """Gathers the evidence for claims of one kind about one recording."""

    def __init__(self, hearing: Hearing, kind: Kind, cohorts: NDArray[np.float64]) -> None:
        self._chances, self._kind, self._cohorts = hearing.chances, kind, cohorts
        self._roles = roles(kind)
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
        if not whole or self.spotter.amid_talk(whole) - self.spotter.anything < _COMPLETE_ODDS:
            return False
        # A short sentence can be forced into a date. Read as talk, it has no number in it.
        values = self._roles.values
        symbols = sum(word.word in values for word in self.likeliest_words)
        return sum(word.text in values for word in self.talk.words) >= symbols // 2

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
        return not Objections(self.talk, words).leave_doubt()

    def command(self) -> Command | None:
        return self.talk.command(answered=self.has_value and bool(self.talk.value_words))

    def read(self) -> str | None:
        """The likeliest value in the format, to be read back. It verifies nothing."""
        whole = whole_value(self._kind)
        words = self.spotter.align(whole) if whole and self.is_complete else []
        if not words or Objections(self.talk, words).rule_out():
            return None
        return "".join(word.writes for word in words) or None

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
        spotter, kind, listed = self.spotter, self._kind, self._roles.listed
        names = [word for word in words if is_name(word.word, kind)]
        # A remark such as "with an E" is no more than talk.
        unremarked = takewhile(lambda word: word.word != "with", words)
        has_symbols = not names or any(word.word in self._roles.values for word in unremarked)
        as_listed = score + self._to_listed(words) if has_symbols else score
        # Whatever follows "B as in" is not tested.
        examples = [word for word in words if word.word not in listed and word not in names]
        untested = examples + [word for word in words if word.word == ANY_WORD]
        objections = Objections(self.talk, words)
        return Evidence(
            against_rivals=as_listed - spotter.anything if has_symbols else 0.0,
            against_best=as_listed - self._best[0],
            against_longer=whole,
            against_filler=score - spotter.prior(words) - sum(map(spotter.fit, untested)),
            against_dictionary=[self._against_dictionary(name) for name in names],
            phones=self._phones([word for word in words if word not in examples]),
            has_symbols=has_symbols,
            nearest_clauses=objections.nearest_clauses(),
            ruled_out=objections.rule_out(),
        )

    def _to_listed(self, words: Sequence[SpottedWord]) -> float:
        """What to add to a score so that only the words that the rivals list count against them.

        Otherwise a clear name would hide a wrong digit. A clear "B as in boy" tells the letter,
        however that sounded, so then the letter does not count either.
        """
        spotter, total, end, letter = self.spotter, 0.0, 0, 0
        for is_listed, group in groupby(words, lambda word: word.word in self._roles.listed):
            run = list(group)
            first, end = end, end + len(run)
            if is_listed:
                letters = [at for at in range(first, end) if words[at].word.isupper()]
                letter = letters[-1] if letters else first
            elif is_name(run[0].word, self._kind):
                total += spotter.lead_of_rivals(run)
            elif self._against_dictionary(run[0]) > _CLEAR_EXAMPLE:
                total += spotter.lead_of_rivals(words[letter:end])
            else:
                total += spotter.fit(run[0]._replace(word=ANY_WORD)) - spotter.fit(run[0])
        return total

    def _against_dictionary(self, name: SpottedWord) -> float:
        rivals = any_word_fit(self.spotter.emissions[name.first_step : name.end_step])
        unstressed = name.word in self._roles.function_words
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
