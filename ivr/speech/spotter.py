"""The key-phrase spotter: fillers, then a way to say the value, then fillers (Lee, 4.1)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import log

import numpy as np

from ivr.answers import carriers
from ivr.answers.grammar import ANY_WORD, END, START, Grammar, in_a_row, one_of
from ivr.answers.kind import Kind
from ivr.answers.yes_no import PlainYesNo
from ivr.audio import Floats
from ivr.speech.graphs import SILENCE, WordGraph, backwards, compile_grammar, emissions
from ivr.speech.search import Chances, Graph, sweep, trace
from ivr.speech.units import likeliest_words

# Costs are negative log priors.
_CARRIER_COST = 1.5
_HESITATION_COST = 3.0
_EXTRA_WORD_COST = 1.0
# A stray could be a misheard digit. People seldom add one after an answer, so it costs more there.
_STRAY_COST_BEFORE = 8.0
_STRAY_COST_AFTER = 11.0
_EXTRA_NAME_COST = 10.0
_UNLISTED_WORD_COST = 9.0  # High, or "any word" would beat every spelled letter.
_SECOND_NAME_COST = 16.0  # Any word could be a second name, so hardly any passes as a stray.
# The rivals have these words, but one more of them does not make another value.
_MAKE_NO_VALUE = {ANY_WORD, "a", "and", "as", "i", "in", "is", "it", "it's", "of", "that's", "the"}
_IMPOSSIBLE = 1e-280


@dataclass(frozen=True)
class SpottedWord:
    word: str
    writes: str
    first_step: int
    columns: list[int]  # The column of the emissions at each of its steps.

    def sounds(self, chances: Floats) -> list[str]:
        """The word itself or, if it stood for any word, what that sounded like."""
        if self.word != ANY_WORD:
            return [self.word]
        return likeliest_words(chances[self.first_step :][: len(self.columns)])


class Spotter:
    """Searches one recording for answers of one kind. Scores are log-likelihoods.

    The fillers are searched once, from each end, so a claim costs only its own words.
    """

    def __init__(self, chances: Floats, kind: Kind) -> None:
        self.kind = kind
        self._emissions = emissions(chances)
        self._plain = self._fillers(wide=False)

    @cached_property
    def _wide(self) -> tuple[Chances, Chances]:
        """Not needed at a pause, where we only ask whether the answer is complete."""
        return self._fillers(wide=True)

    def compile(self, grammar: Grammar) -> WordGraph:
        return _compile(grammar, self.kind)

    def alone(self, phrase: WordGraph) -> float:
        """The phrase amid carrier phrases, hesitations and stray words."""
        return self._score(phrase.graph, *self._plain)

    def with_any_names(self, words: Sequence[str]) -> float:
        """These words, with any word at all in the place of each that the kind does not list."""
        listed = vocabulary(self.kind)
        grammar = in_a_row(word if word in listed else ANY_WORD for word in words)
        return self.alone(compile_grammar(grammar, self.kind.locale))

    def within_more(self, phrase: WordGraph) -> float:
        """As `alone`, but further words of the kind may surround it: a longer value, or two."""
        return self._score(phrase.graph, *self._wide)

    @cached_property
    def anything(self) -> float:
        """All rivals together: any value of the kind, or none."""
        nothing = log(self._plain[0][-1] + _IMPOSSIBLE)
        return float(np.logaddexp(self.alone(any_value(self.kind)), nothing))

    @property
    def holds_value(self) -> bool:
        return self.anything > log(2 * self._plain[0][-1] + _IMPOSSIBLE)

    def align(self, phrase: WordGraph) -> list[SpottedWord]:
        """The best path through the phrase; empty if the recording is too short for it."""
        lead, tail = self._plain
        leaving, *history = sweep(phrase.graph, self._emissions, lead, True)
        if not phrase.arcs or not (ending := leaving * tail).any():
            return []
        path, words = trace(phrase.graph, *history, int(ending.argmax()))
        columns = phrase.graph.states[path, 0].tolist()
        return [
            SpottedWord(phrase.arcs[word].word, phrase.arcs[word].writes, first, columns[first:end])
            for word, first, end in words.tolist()
        ]

    def _score(self, graph: Graph, lead: Chances, tail: Chances) -> float:
        return log(sweep(graph, self._emissions, lead, False)[0] @ tail + _IMPOSSIBLE)

    def _fillers(self, *, wide: bool) -> tuple[Chances, Chances]:
        """For each step, the chance that all before it is filler, and that all after it is."""
        before, after = _filler_graphs(self.kind, wide)
        at_once = np.zeros(len(self._emissions) + 1)
        at_once[0] = 1
        lead = sweep(before, self._emissions, at_once, False)[0]
        tail = sweep(after, self._emissions[::-1].copy(), at_once, False)[0][::-1]
        return lead, tail


@lru_cache(maxsize=256)
def vocabulary(kind: Kind) -> frozenset[str]:
    return frozenset(kind.rivals().words())


@lru_cache(maxsize=256)
def any_value(kind: Kind) -> WordGraph:
    return _compile(kind.rivals(), kind)


@lru_cache(maxsize=256)
def whole_value(kind: Kind) -> WordGraph | None:
    grammar = kind.complete()
    return _compile(grammar, kind) if grammar else None


def _compile(grammar: Grammar, kind: Kind) -> WordGraph:
    return compile_grammar(grammar, kind.locale, _UNLISTED_WORD_COST)


@lru_cache(maxsize=512)
def _filler_graphs(kind: Kind, wide: bool) -> tuple[Graph, Graph]:
    shared = [(carriers.hesitations(), _HESITATION_COST)]
    strays = _STRAY_COST_BEFORE, _STRAY_COST_AFTER
    if kind.open_vocabulary:
        strays = (_EXTRA_NAME_COST,) * 2 if wide else (_SECOND_NAME_COST,) * 2
    if isinstance(kind, PlainYesNo):
        strays = (_SECOND_NAME_COST * 2,) * 2
    if wide:
        shared.append((one_of(sorted(vocabulary(kind) - _MAKE_NO_VALUE)), _EXTRA_WORD_COST))
    stray = one_of([ANY_WORD])
    before = _loop([(carriers.before(kind), _CARRIER_COST), (stray, strays[0]), *shared], SILENCE)
    after = _loop([(carriers.after(kind), _CARRIER_COST), (stray, strays[1]), *shared])
    return (
        compile_grammar(before, kind.locale).graph,
        backwards(compile_grammar(after, kind.locale).graph),
    )


def _loop(fillers: list[tuple[Grammar, float]], opening: str = "") -> Grammar:
    grammar = Grammar()
    between = grammar.new_state()
    for word in dict.fromkeys(["", opening]):
        grammar.add(START, between, word)
    for filler, cost in fillers:
        chosen = grammar.new_state()
        grammar.add(between, chosen, "", cost=cost)
        grammar.embed(chosen, between, filler)
    grammar.add(between, END, "")
    return grammar
