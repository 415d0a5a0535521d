"""Turns a grammar of words into a graph of phone states, and phone chances into its emissions."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import islice, product
from math import exp, inf

import numpy as np

from ivr.answers.grammar import ANY_WORD, END, START, Arc, Grammar
from ivr.answers.locales import Locale
from ivr.speech.hearing import STEP_SECONDS, Hearing
from ivr.speech.lexicon import pronounce
from ivr.speech.search import Chances, Graph, Ints
from ivr.speech.units import BLANK, INSIDE, STARTING, UNITS, word_units

# The emissions have these columns after those of the units.
PAUSE, ANY_START, ANY_REST, MID_BREAK = range(UNITS, UNITS + 4)
COLUMNS = MID_BREAK + 1
SILENCE = "<silence>"
BREAK = "<break>"  # A silence as long as one between clauses.

_VOWEL_CLASS = {word_units([vowel])[0]: n for n, vowel in enumerate(["EY", "IY", "AY", "OW"], 1)}
_HESITATING = [*word_units(["AH", "M"]), *word_units(["ER"])]
_HESITATION_WEIGHT = 0.05
_BOUNDARY_DOUBT = 0.08  # The models may be wrong about where a word starts.
_ANY_PHONE_WEIGHT = 0.35  # Low, or one unknown word would take the place of several known ones.
_BLANK_WEIGHT = 0.3  # In doubt, CTC models hear nothing, and so drop short words.
_FLOOR = 1e-7
_BREAK_SECONDS = 0.28  # Between two phones. A shorter gap is less likely to be a break.
_SHORT_GAP_COST = 30.0  # For each second less.
_MOST_READINGS = 12  # Of a phrase.
_SPECIAL_CHAINS = {
    SILENCE: [(PAUSE, 0, 0)],
    BREAK: [(MID_BREAK, 0, 0), (PAUSE, 1, 0)],
    ANY_WORD: [(ANY_START, 0, 0), (ANY_REST, 0, 0), (PAUSE, 1, 0)],
}


@dataclass(frozen=True, eq=False)
class WordGraph:
    graph: Graph
    arcs: list[Arc]  # For each word of the graph.


def emissions(hearing: Hearing) -> Chances:
    """[step, column]: how well each step fits each unit, a pause, any word, and a break."""
    units = hearing.chances.astype(np.float64)
    units[:, BLANK] *= _BLANK_WEIGHT
    columns = (units / units.sum(axis=1, keepdims=True)) @ _mixture()
    sounding = np.flatnonzero(hearing.chances[:, BLANK] < 0.5)
    gaps = np.diff(hearing.times[sounding]) - STEP_SECONDS
    middles = (sounding[:-1] + sounding[1:]) // 2
    weights = np.exp(_SHORT_GAP_COST * np.minimum(gaps - _BREAK_SECONDS, 0))
    columns[middles, MID_BREAK] = weights * columns[middles, PAUSE]
    # One word holds neither a break nor the start of another.
    columns[middles, ANY_REST] *= 1 - (1 - _BOUNDARY_DOUBT**2) * weights
    columns[:, ANY_REST] *= 1 - (1 - _BOUNDARY_DOUBT) * hearing.chances[:, STARTING].sum(axis=1)
    return np.asarray(columns + _FLOOR)


@lru_cache
def _mixture() -> Chances:
    """[unit, column]: what each unit's chance gives to each column."""
    units = np.eye(UNITS)
    blank, inside, starting = units[:, BLANK], units[:, INSIDE], units[:, STARTING]
    columns = [
        blank,
        inside + _BOUNDARY_DOUBT * starting,
        starting + _BOUNDARY_DOUBT * inside,
        blank + _HESITATION_WEIGHT * units[:, _HESITATING].sum(axis=1),
        _ANY_PHONE_WEIGHT * (starting + _BOUNDARY_DOUBT * inside).sum(axis=1),
        blank + _ANY_PHONE_WEIGHT * inside.sum(axis=1),
        np.zeros(UNITS),
    ]
    return np.column_stack(columns)


def compile_grammar(
    grammar: Grammar,
    locale: Locale,
    any_word_cost: float = 0,
    beam: float = inf,
    word_cost: float = 0,
    unpaused_into: int | None = None,
) -> WordGraph:
    """`beam` is how far a word may fall behind the best, in log-likelihood.

    Each word ends in an optional pause, except those that lead to the state `unpaused_into`. In a
    large loop the pause is better put after that state, as words that wait in it cannot be pruned.
    """
    arcs, chains, weights = [], [], []
    words: list[int] = []
    states = 0
    for arc in grammar.arcs:
        if arc.word:
            weight = exp(-arc.cost - word_cost - any_word_cost * (arc.word == ANY_WORD))
            for chain in _chains(arc.word, locale, arc.target != unpaused_into):
                words += (arc.source, arc.target, states, states := states + len(chain))
                arcs.append(arc)
                chains.append(chain)
                weights.append(weight)
    skips = _in_order([arc for arc in grammar.arcs if not arc.word], grammar.states)
    graph = Graph(
        grammar.states,
        np.array(words, np.int32).reshape(-1, 4),
        np.array(weights, np.float64),
        np.concatenate([np.zeros((0, 3), np.int32), *chains]),
        np.array([arc[:2] for arc in skips], np.int32).reshape(-1, 2),
        np.array([exp(-arc.cost) for arc in skips], np.float64),
        exp(-beam),
    )
    return WordGraph(graph, arcs)


def backwards(graph: Graph) -> Graph:
    """The same paths from END to START, to be searched from the end of the recording."""
    swapped = np.arange(graph.junctions, dtype=np.int32)
    swapped[[START, END]] = END, START
    words = [swapped[graph.words[:, 1::-1]], len(graph.states) - graph.words[:, :1:-1]]
    return graph._replace(
        words=np.ascontiguousarray(np.hstack(words), np.int32),
        states=graph.states[::-1].copy(),
        skips=np.ascontiguousarray(swapped[graph.skips[::-1, ::-1]]),
        skip_weights=graph.skip_weights[::-1].copy(),
    )


@lru_cache(maxsize=8192)
def _chains(phrase: str, locale: Locale, paused: bool) -> list[Ints]:
    """For each reading: every phone and then an optional blank, the last of them a pause."""
    if phrase in _SPECIAL_CHAINS:
        states = _SPECIAL_CHAINS[phrase]
        return [np.array(states if paused else states[:2], np.int32)]
    words = [phrase] if phrase.startswith("/") else phrase.split()
    chains = []
    for readings in islice(product(*(pronounce(word, locale) for word in words)), _MOST_READINGS):
        states = []
        for unit in (unit for reading in readings for unit in word_units(reading)):
            states += [(unit, 0, _VOWEL_CLASS.get(unit, 0)), (BLANK, 1, 0)]
        chains.append(np.array(states[:-1] + [(PAUSE, 1, 0)] * paused, np.int32))
    return chains


def _in_order(skips: list[Arc], junctions: int) -> list[Arc]:
    """Sorts wordless arcs by the longest run of them that leads to each."""
    depth, changed = [0] * junctions, True
    while changed:
        changed = False
        for arc in skips:
            if depth[arc.target] <= depth[arc.source]:
                depth[arc.target], changed = depth[arc.source] + 1, True
    return sorted(skips, key=lambda arc: depth[arc.source])
