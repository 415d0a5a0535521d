"""The kernels against plain enumeration of every path."""

from itertools import groupby, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ivr.answers.grammar import END, START, Grammar, one_of
from ivr.speech.graphs import ANY_REST, COLUMNS, PAUSE, backwards, compile_grammar
from ivr.speech.neighbours import any_word_fit
from ivr.speech.search import best_path, sweep
from ivr.speech.units import BLANK, word_units

WORDS = {"/OW/": ["OW"], "/EY T/": ["EY", "T"], "/T OW/": ["T", "OW"]}
USED = sorted({BLANK, *(unit for phones in WORDS.values() for unit in word_units(phones))})
STEPS = 5


def random_emissions(seed):
    emissions = np.zeros((STEPS, COLUMNS))
    emissions[:, USED] = np.random.default_rng(seed).random((STEPS, len(USED)))
    emissions[:, PAUSE] = emissions[:, BLANK]
    return emissions


def ctc_paths(emissions, phrases):
    wanted = {tuple(u for word in phrase for u in word_units(WORDS[word])) for phrase in phrases}
    for path in product(USED, repeat=STEPS):
        if path[0] != BLANK and tuple(u for u, _ in groupby(path) if u != BLANK) in wanted:
            yield emissions[range(STEPS), path].prod(), path


def graph_of(phrases):
    grammar = Grammar()
    for phrase in phrases:
        state = START
        for word in phrase:
            grammar.add(state, after := grammar.new_state(), word)
            grammar.add(after, state := grammar.new_state(), "")
        grammar.add(state, END, "")
    return compile_grammar(grammar, "en-US").graph


AT_ONCE = np.eye(STEPS + 1)[0]
phrase_sets = st.sets(
    st.lists(st.sampled_from(list(WORDS)), min_size=1, max_size=2).map(tuple),
    min_size=1,
    max_size=3,
)


@given(phrase_sets, st.integers(0, 99))
def test_the_sum_is_that_of_ctc_from_either_end(phrases, seed):
    emissions, graph = random_emissions(seed), graph_of(phrases)
    total = sum(chance for chance, _ in ctc_paths(emissions, phrases))
    assert sweep(graph, emissions, AT_ONCE)[-1] == pytest.approx(total)
    from_the_end = sweep(backwards(graph), emissions[::-1].copy(), AT_ONCE)[-1]
    assert from_the_end == pytest.approx(total)


@given(phrase_sets, st.integers(0, 99))
def test_the_trace_is_the_best_path(phrases, seed):
    emissions, graph = random_emissions(seed), graph_of(phrases)
    _, best = max(ctc_paths(emissions, phrases))
    columns, words = best_path(graph, emissions, AT_ONCE, AT_ONCE[::-1].copy())
    assert tuple(BLANK if column == PAUSE else column for column in columns) == best
    assert (words[0, 1], words[-1, 2]) == (0, STEPS)


@given(phrase_sets, st.integers(0, 99))
def test_a_beam_drops_only_unlikely_paths(phrases, seed):
    emissions, graph = random_emissions(seed), graph_of(phrases)
    total = sweep(graph, emissions, AT_ONCE)[-1]
    assert sweep(graph._replace(beam=1e-9), emissions, AT_ONCE)[-1] == pytest.approx(total, 1e-3)
    assert sweep(graph._replace(beam=0.5), emissions, AT_ONCE)[-1] <= total * (1 + 1e-9)


@pytest.mark.parametrize("reading", [["K", "AE", "T"], ["M", "AO", "R", "G", "AH", "N"]])
def test_the_dictionary_has_words_and_not_their_reverse(reading):
    def fit(phones):
        emissions = np.zeros((len(phones), COLUMNS))
        emissions[range(len(phones)), word_units(phones)] = 1
        emissions[1:, ANY_REST] = 1
        return np.exp(any_word_fit(emissions))

    assert fit(reading) == pytest.approx(1)
    assert fit([*reversed(reading), "ZH"]) == pytest.approx(0)


def test_one_long_vowel_is_not_two_words():
    emissions = np.zeros((STEPS, COLUMNS))
    emissions[:, word_units(["OW"])] = 1
    once, twice = (compile_grammar(one_of([w]), "en-US").graph for w in ("oh", "oh oh"))
    assert sweep(once, emissions, AT_ONCE)[-1] == 1
    assert sweep(twice, emissions, AT_ONCE)[-1] == 0
