"""The numba kernels that sum, or pick the best of, all paths through a graph of phones.

They work on probabilities, not logarithms: a path too unlikely for a float is no answer anyway.
A claim's graph is never pruned, so the time taken does not tell how well the claim fitted.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from ivr.answers.grammar import END, START
from ivr.speech.units import UNITS

Chances = NDArray[np.float64]
Ints = NDArray[np.int32]

# Twice the same one-phone word ("oh oh") needs a blank between, or one long vowel would do for
# both. So what reaches a junction is kept apart by the vowel that it ended on: 0 is any other.
VOWEL_CLASSES = 5
_LOOK_AHEAD = 12  # Steps in which a word gets to its third phone.
_NEGLIGIBLE = 1e-250  # Flushed to zero, since denormal floats are slow.


class Graph(NamedTuple):
    """Junctions joined by words, each a chain of states, and by wordless skips."""

    junctions: int
    words: Ints  # [word, (source, target, first state, end state)]
    word_weights: Chances
    states: Ints  # [state, (column of the emissions, may be passed over, vowel class)]
    skips: Ints  # [skip, (source, target)], each after all that lead to it
    skip_weights: Chances
    beam: float  # A word is dropped below this share of the likeliest state. 0 keeps every word.


@njit(cache=True, nogil=True)  # type: ignore[untyped-decorator]
def sweep(graph: Graph, emissions: Chances, entering: Chances) -> Chances:
    """From the chance of being at START before each step, gives that of being at END."""
    leaving: Chances = _search(graph, emissions, entering, False)[0]
    return leaving


@njit(cache=True, nogil=True)  # type: ignore[untyped-decorator]
def best_path(
    graph: Graph, emissions: Chances, entering: Chances, following: Chances
) -> tuple[Ints, Ints]:
    """The Viterbi path of a forward graph, given the chance of what follows END at each step.

    Returns the column of the emissions at each step, and [(word, first step, end step)].
    """
    leaving, arrivals, last_states, moves = _search(graph, emissions, entering, True)
    columns = np.zeros(len(emissions), np.int32)
    taken, count = np.zeros((len(emissions), 3), np.int32), 0
    step = (leaving * following).argmax()
    state = -1
    if leaving[step] * following[step] > 0:
        state = last_states[step, END, arrivals[step, END].argmax()]
    firsts = graph.words[:, 2].copy()
    while state >= 0:
        word, end_step = np.searchsorted(firsts, state, side="right") - 1, step
        while state >= firsts[word]:
            step -= 1
            columns[step] = graph.states[state, 0]
            state -= moves[step, state]
        taken[count] = word, step, end_step
        count += 1
        source, barred = graph.words[word, 0], graph.states[firsts[word], 2]
        allowed = arrivals[step, source].copy()
        if barred:
            allowed[barred] = 0
        state = last_states[step, source, allowed.argmax()]
    return columns, taken[:count][::-1]


@njit(inline="always")  # type: ignore[untyped-decorator]
def _either(a: float, b: float, best: bool) -> float:
    return max(a, b) if best else a + b


@njit(inline="always")  # type: ignore[untyped-decorator]
def _arrived(at: Chances, junction: int, barred: int, best: bool) -> float:
    total = at[junction, 0]
    for vowel in range(1, VOWEL_CLASSES):
        if vowel != barred:
            total = _either(total, at[junction, vowel], best)
    return float(total)


@njit(inline="always")  # type: ignore[untyped-decorator]
def _openings(graph: Graph, none: int) -> NDArray[np.uint8]:
    """The columns of each word's first three phones. A word that they do not fit is not begun."""
    openings = np.full((len(graph.words), 3), none, np.uint8)
    for word in range(len(graph.words)):
        first, end = graph.words[word, 2], graph.words[word, 3]
        for place, state in enumerate(range(first, min(first + 5, end), 2)):
            if not graph.states[state, 1]:
                openings[word, place] = graph.states[state, 0]
    return openings


@njit(inline="always")  # type: ignore[untyped-decorator]
def _search(
    graph: Graph, emissions: Chances, entering: Chances, best: bool
) -> tuple[Chances, Chances, Ints, NDArray[np.int8]]:
    """One pass over the steps. With `best`, paths compete instead of adding up.

    The way back is then kept too: what reached each junction, from which state, and how many
    states back each state's best path came from.
    """
    steps, words, states, skips = len(emissions), graph.words, graph.states, graph.skips
    rows = steps + 1 if best else 2
    arrivals = np.zeros((rows, graph.junctions, VOWEL_CLASSES))
    last_states = np.empty((rows, graph.junctions, VOWEL_CLASSES), np.int32)
    moves = np.empty((rows, len(states)), np.int8)
    inside, leaving = np.zeros(len(states)), np.zeros(steps + 1)
    # Any word and silence are never dropped, as they are the way on when all else fails.
    lasting = states[words[:, 2], 0] >= UNITS
    alive, totals = lasting.copy(), np.zeros(graph.junctions)
    # How well each column fits now, and at best in the next steps. The last stands for none.
    sure, soon = np.ones((2, emissions.shape[1] + 1))
    openings = _openings(graph, emissions.shape[1])
    top = 0.0
    for step in range(steps + 1):
        row = step % rows
        at, last = arrivals[row], last_states[row]
        at[START, 0], last[START, 0] = entering[step], -1
        for skip in range(len(skips)):
            source, target = skips[skip, 0], skips[skip, 1]
            for vowel in range(VOWEL_CLASSES):
                passed = at[source, vowel] * graph.skip_weights[skip]
                if best and passed > at[target, vowel]:
                    last[target, vowel] = last[source, vowel]
                at[target, vowel] = _either(at[target, vowel], passed, best)
        for junction in range(graph.junctions):
            totals[junction] = _arrived(at, junction, 0, best)
        leaving[step] = totals[END]
        if step == steps:
            break
        reached, last = arrivals[(step + 1) % rows], last_states[(step + 1) % rows]
        reached[:] = 0
        emitted, moved = emissions[step], moves[row]
        least, top = top * graph.beam, 0.0
        if least:
            for column in range(len(emitted)):
                sure[column] = soon[column] = emitted[column]
            for later in range(step + 1, min(step + _LOOK_AHEAD, steps)):
                for column in range(len(emitted)):
                    soon[column] = max(soon[column], emissions[later, column])
        for word in range(len(words)):
            source, weight = words[word, 0], graph.word_weights[word]
            promise = sure[openings[word, 0]] * soon[openings[word, 1]] * soon[openings[word, 2]]
            if not alive[word] and totals[source] * weight * promise < least:
                continue
            target, first, end = words[word, 1], words[word, 2], words[word, 3]
            before, over, most = _arrived(at, source, states[first, 2], best) * weight, 0.0, 0.0
            if states[first, 1]:  # A word searched backwards opens with its optional pause.
                here = inside[first]
                chance = _either(here, before, best) * emitted[states[first, 0]]
                inside[first] = most = chance if chance > _NEGLIGIBLE else 0.0
                first += 1
                before, over = here, _arrived(at, source, states[first, 2], best) * weight
            for state in range(first, end):
                here = inside[state]
                chance = _either(_either(here, before, best), over, best)
                if best:
                    moved[state] = (chance != here) * (1 + (chance != before))
                chance *= emitted[states[state, 0]]
                inside[state] = chance if chance > _NEGLIGIBLE else 0.0
                most = max(most, chance)
                over = before if states[state, 1] else 0.0
                before = here
            top, alive[word] = max(top, most), most >= least or lasting[word]
            if not alive[word]:
                for state in range(words[word, 2], end):
                    inside[state] = 0
                continue
            for state in range(end - 1 - states[end - 1, 1], end):
                vowel = states[state, 2]
                if best and inside[state] > reached[target, vowel]:
                    last[target, vowel] = state
                reached[target, vowel] = _either(reached[target, vowel], inside[state], best)
    return leaving, arrivals, last_states, moves
