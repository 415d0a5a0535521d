"""The key-phrase spotter: fillers, then a way to say the value, then fillers (Lee, 4.1)."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from math import log
from typing import NamedTuple

import numpy as np

from ivr.answers.grammar import ANY_WORD, Grammar, in_a_row
from ivr.answers.kind import Kind
from ivr.audio import Floats
from ivr.speech import fillers
from ivr.speech.graphs import (
    ANY_REST,
    ANY_START,
    MID_BREAK,
    PAUSE,
    SILENCE,
    WordGraph,
    compile_grammar,
    emissions,
)
from ivr.speech.hearing import Hearing
from ivr.speech.roles import roles
from ivr.speech.search import Chances, Graph, best_path, sweep
from ivr.speech.units import BLANK, likeliest_words

_UNLISTED_WORD_COST = 6.0  # High, or "any word" would beat every spelled letter.
_WORD_COST = 1.5  # Without it, the rivals would take any talk for more digits or letters.
_RIVALS_BEAM = 26.0
_IMPOSSIBLE = 1e-280


class SpottedWord(NamedTuple):
    word: str
    writes: str
    first_step: int
    end_step: int
    columns: list[int]  # The column of the emissions at each of its steps.

    def sounds(self, chances: Floats) -> list[str]:
        """The word itself or, if it stood for any word, what that sounded like."""
        if self.word != ANY_WORD:
            return [self.word]
        return likeliest_words(chances[self.first_step : self.end_step])


class Spotter:
    """Searches one recording for answers of one kind. Scores are log-likelihoods.

    The fillers are searched once, from each end, so a claim costs only its own words.
    """

    def __init__(self, hearing: Hearing, kind: Kind) -> None:
        self.kind = kind
        self.emissions = emissions(hearing)
        self._at_once = np.zeros(len(self.emissions) + 1)
        self._at_once[0] = 1

    def compile(self, grammar: Grammar) -> WordGraph:
        return compile_grammar(grammar, self.kind.locale, _UNLISTED_WORD_COST, word_cost=_WORD_COST)

    def all_words(self) -> list[SpottedWord]:
        """The whole recording as common words, the kind's words and others."""
        strict = self.emissions.copy()
        # No phrase of the lexicon spans a break.
        strict[:, BLANK] *= 1.001 - (strict[:, MID_BREAK] / strict[:, PAUSE]).clip(max=1)
        if not self.kind.open_vocabulary:
            # A known word should win even if blurred, so unknown ones pay more for each sound.
            strict[:, [ANY_START, ANY_REST]] *= (2 + self.emissions[:, [BLANK]]) / 3
        spotted = _path(fillers.any_speech(self.kind), strict, self._at_once, self._at_once[::-1])
        return [word for word in spotted if word.word != SILENCE]

    def align(self, phrase: WordGraph) -> list[SpottedWord]:
        """The best path through the phrase; empty if the recording is too short for it."""
        return _path(phrase, self.emissions, *self._around)

    def amid_talk(self, phrase: WordGraph) -> float:
        lead, tail = self._around
        return _log(sweep(phrase.graph, self.emissions, lead) @ tail)

    def alone_and_longer(self, words: Sequence[str]) -> tuple[float, float]:
        """These words amid talk, and with further words of the kind beside them."""
        graph = self.compile(in_a_row(words)).graph
        (lead, tail), (longer_lead, longer_tail) = self._around, self._around_longer
        if words and is_name(words[0], self.kind):
            longer_lead = longer_lead + self._around_longer_name[0]
        if words and is_name(words[-1], self.kind):
            longer_tail = longer_tail + self._around_longer_name[1]
        leaving = sweep(graph, self.emissions, lead)
        longer = sweep(graph, self.emissions, longer_lead) @ (tail + longer_tail)
        return _log(leaving @ tail), _log(longer + leaving @ longer_tail)

    def prior(self, words: Sequence[SpottedWord]) -> float:
        """The part of a score that is not due to how these words sound."""
        lead, tail = self._around
        return _log(lead[words[0].first_step] * tail[words[-1].end_step]) - _WORD_COST * len(words)

    def fit(self, word: SpottedWord) -> float:
        """The word on its own steps."""
        steps = self.emissions[word.first_step : word.end_step]
        return _log(sweep(_one_word(word.word, self.kind), steps, self._at_once)[-1])

    def lead_of_rivals(self, words: Sequence[SpottedWord]) -> float:
        """How much better all rivals together fit the steps of these consecutive words."""
        steps = self.emissions[words[0].first_step : words[-1].end_step]
        rivals = _log(sweep(any_value(self.kind).graph, steps, self._at_once)[-1])
        return rivals - sum(self.fit(word) - _WORD_COST for word in words)

    @cached_property
    def anything(self) -> float:
        """All rivals together: any value of the kind, or talk alone."""
        only_talk = _log(self._fillers[0][-1])
        return float(np.logaddexp(self.amid_talk(any_value(self.kind)), only_talk))

    @cached_property
    def _fillers(self) -> tuple[Chances, Chances]:
        """For each step, the chance that all before it is filler, and that all after it is."""
        return self._from_both_ends(
            fillers.around_value(self.kind), self._at_once, self._at_once[::-1]
        )

    @cached_property
    def _around(self) -> tuple[Chances, Chances]:
        return self._in_one_span(*self._fillers)

    @cached_property
    def _around_longer(self) -> tuple[Chances, Chances]:
        """Not needed at a pause, where we only ask whether the answer is complete."""
        return self._from_both_ends(fillers.further_words(self.kind), *self._fillers)

    @cached_property
    def _around_longer_name(self) -> tuple[Chances, Chances]:
        return self._from_both_ends(fillers.further_name(self.kind), *self._fillers)

    def _in_one_span(self, lead: Chances, tail: Chances) -> tuple[Chances, Chances]:
        """Any word of the talk could be a guess at a name, so claims are tested in one place.

        They must cover the middle of the longest word in the stretch that is least like talk.
        """
        if not self.kind.open_vocabulary:
            return lead, tail
        if not (words := _path(fillers.likely_name(self.kind), self.emissions, lead, tail)):
            return lead * 0, tail
        sounding = 1 - self.emissions[:, BLANK]
        longest = max(words, key=lambda word: sounding[word.first_step : word.end_step].sum())
        weights = sounding[longest.first_step : longest.end_step]
        middle = longest.first_step + np.searchsorted(weights.cumsum(), weights.sum() / 2)
        before = np.arange(len(lead)) <= middle
        return lead * before, tail * ~before

    def _from_both_ends(
        self, graphs: tuple[Graph, Graph], lead: Chances, tail: Chances
    ) -> tuple[Chances, Chances]:
        forward, backward = graphs
        from_the_end = sweep(backward, self.emissions[::-1].copy(), tail[::-1].copy())
        return sweep(forward, self.emissions, lead), from_the_end[::-1].copy()


def _path(phrase: WordGraph, steps: Chances, lead: Chances, tail: Chances) -> list[SpottedWord]:
    path, words = best_path(phrase.graph, steps, lead, np.ascontiguousarray(tail))
    columns, arcs = path.tolist(), phrase.arcs
    return [
        SpottedWord(arcs[word].word, arcs[word].writes, first, end, columns[first:end])
        for word, first, end in words.tolist()
    ]


def is_name(word: str, kind: Kind) -> bool:
    """Whether a word of a claim has no listed rivals. In a spelling, "boy" only shows a B."""
    is_example = kind.spelled and word.islower()
    return kind.open_vocabulary and not is_example and word not in roles(kind).listed


@lru_cache(maxsize=256)
def any_value(kind: Kind) -> WordGraph:
    return compile_grammar(
        kind.rivals(), kind.locale, _UNLISTED_WORD_COST, _RIVALS_BEAM, _WORD_COST
    )


@lru_cache(maxsize=256)
def whole_value(kind: Kind) -> WordGraph | None:
    if not (grammar := kind.complete()):
        return None
    return compile_grammar(grammar, kind.locale, _UNLISTED_WORD_COST, _RIVALS_BEAM, _WORD_COST)


@lru_cache(maxsize=1024)
def _one_word(word: str, kind: Kind) -> Graph:
    return compile_grammar(in_a_row([word]), kind.locale, _UNLISTED_WORD_COST).graph


def _log(chance: float) -> float:
    return log(chance + _IMPOSSIBLE)
