"""The models of all that is not the value: carrier phrases, and free talk (Lee, 4.1).

Talk is a loop of common words and of any other word. It meets a value at a break or at a link
word, such as "is". Elsewhere it may too, at a cost, as its last word could belong to the value.
All costs are negative log priors.
"""

from collections.abc import Sequence
from functools import lru_cache

from ivr.answers import carriers
from ivr.answers.carriers import phrases
from ivr.answers.commands import Command, backchannels
from ivr.answers.grammar import ANY_WORD, END, START, Arc, Grammar, one_of
from ivr.answers.kind import Kind
from ivr.speech.graphs import BREAK, SILENCE, WordGraph, backwards, compile_grammar
from ivr.speech.roles import roles
from ivr.speech.search import Graph

_CARRIER_COST = 1.5
_HESITATION_COST = 3.0
_FUNCTION_WORD_COST = 3.0
_COMMON_WORD_COST = 4.5
_ANY_WORD_COST = 6.5
_MARKER_COST = 3.0  # Of a denial, a backchannel or the like.
_COMMAND_COST = 2.0
_COMMAND_COST_AMID_NAMES = 4.5  # A blurred name must not pass for "agent" or "a minute".
_TALK_COST = 3.0  # That there is any talk on one side of the value.
_FALSE_START_COST = 8.0  # Of one unknown word that runs straight into the value.
_LINK_COST = 2.5
_RUN_ON_COST = 7.0  # Of talk that meets the value with neither a break nor a link.
_EXTRA_WORD_COST = 2.0
_EXTRA_NAME_COST = 8.0
_FIRST_VALUE_WORD_COST, _NEXT_VALUE_WORD_COST = 5.0, 2.5
SPELLED_FROM = 3  # Fewer letters may be syllables.
_MOST_NAME_WORDS = 3
_TALK_BEAM = 12.0  # Any word fits at its cost, so a path far behind the best is of no use.

# The states of the talk loop. Its words lead to the second, and a pause from there to the third.
_WORD_STARTS, _WORD_ENDS, _BETWEEN_WORDS = 2, 3, 4


@lru_cache(maxsize=256)
def around_value(kind: Kind) -> tuple[Graph, Graph]:
    """All that may come before a value, and all that may follow it, to be searched backwards."""
    before, after = (
        compile_grammar(grammar, kind.locale, beam=_TALK_BEAM, unpaused_into=_WORD_ENDS).graph
        for grammar in (_before(kind), _after(kind))
    )
    return before, backwards(after)


@lru_cache(maxsize=256)
def further_words(kind: Kind) -> tuple[Graph, Graph]:
    """Words that would lengthen a value or deny it: before it, and backwards from after it."""
    retractions = () if kind.name == "yes_no" else phrases("retraction", kind)
    before, after = (
        compile_grammar(_further_words(kind, denials), kind.locale, beam=2 * _TALK_BEAM).graph
        for denials in (phrases("denial", kind), [each for each in retractions if "n't" in each])
    )
    return before, backwards(after)


@lru_cache(maxsize=256)
def further_name(kind: Kind) -> tuple[Graph, Graph]:
    """One more word of a name or phrase, forwards and backwards."""
    graph = compile_grammar(one_of([ANY_WORD]), kind.locale, _EXTRA_NAME_COST).graph
    return graph, backwards(graph)


@lru_cache(maxsize=256)
def any_speech(kind: Kind) -> WordGraph:
    """Talk, markers and the kind's own words, in any order. The kind's words write themselves."""
    markers = [*backchannels(kind), *phrases("hesitation", kind)]
    for role in ("denial", "retraction", "alternative"):
        markers += phrases(role, kind)
    costs = dict.fromkeys(markers, _MARKER_COST)
    costs |= {word: min(cost, costs.get(word, cost)) for word, cost in _talk_words(kind).items()}
    command_cost = _COMMAND_COST_AMID_NAMES if kind.open_vocabulary else _COMMAND_COST
    costs |= {phrase: command_cost for each in Command for phrase in phrases(each, kind)}
    values = roles(kind).values
    grammar = _talk_loop({word: cost for word, cost in costs.items() if word not in values})
    _join(grammar, START, _WORD_STARTS, "", SILENCE)
    grammar.add(_WORD_STARTS, END, "")
    value_starts, value_ends = grammar.new_state(), grammar.new_state()
    grammar.add(_WORD_STARTS, value_starts, "", cost=_FIRST_VALUE_WORD_COST)
    for word in sorted(values):
        grammar.add(value_starts, value_ends, word)
    grammar.add(value_ends, value_starts, "", cost=_NEXT_VALUE_WORD_COST)
    grammar.add(value_ends, _WORD_STARTS, "")
    return compile_grammar(grammar, kind.locale, beam=_TALK_BEAM, unpaused_into=_WORD_ENDS)


@lru_cache(maxsize=256)
def likely_name(kind: Kind) -> WordGraph:
    """A few uncommon words, or a run of the kind's own: what marks a name or phrase in talk."""
    grammar, state = Grammar(), START
    for _ in range(_MOST_NAME_WORDS):
        # Further words cost more, or the name would take in a word of talk to save talk's cost.
        cost = _ANY_WORD_COST + _TALK_COST * (state != START)
        grammar.add(state, state := grammar.new_state(), ANY_WORD, cost=cost)
        grammar.add(state, END, "")
    listed, state = one_of(sorted(roles(kind).values)), START
    for _ in range(SPELLED_FROM):
        _embed(grammar, state, state := grammar.new_state(), listed, _NEXT_VALUE_WORD_COST)
    grammar.add(state, state - 1, "")
    grammar.add(state, END, "")
    return compile_grammar(grammar, kind.locale, beam=2 * _TALK_BEAM)


def _before(kind: Kind) -> Grammar:
    grammar = _talk_loop(_talk_words(kind))
    ready, carried = grammar.new_state(), grammar.new_state()
    _join(grammar, START, ready, "", SILENCE)
    grammar.add(ready, _WORD_STARTS, "", cost=_TALK_COST)
    for state in (ready, _BETWEEN_WORDS):
        grammar.add(state, carried, "")
    _embed(grammar, carried, ready, carriers.before(kind), _CARRIER_COST)
    _embed(grammar, carried, ready, carriers.hesitations(), _HESITATION_COST)
    grammar.add(ready, END, "")
    if kind.spelled or not kind.open_vocabulary:
        grammar.add(
            ready, END, ANY_WORD, cost=_FALSE_START_COST + _TALK_COST * kind.open_vocabulary
        )
    # A lone "in" before letters is rather an N. Before a name it is a link.
    linked = _WORD_STARTS if kind.open_vocabulary else _BETWEEN_WORDS
    _meet(grammar, _BETWEEN_WORDS, END, kind)
    _link(grammar, linked, END, "link-before", kind)
    return grammar


def _after(kind: Kind) -> Grammar:
    grammar = _talk_loop(_talk_words(kind))
    ready, closed, talking, linked = (grammar.new_state() for _ in range(4))
    grammar.add(START, ready, "")
    _embed(grammar, ready, closed, carriers.after(kind), _CARRIER_COST)
    _embed(grammar, ready, ready, carriers.hesitations(), _HESITATION_COST)
    _meet(grammar, ready, talking, kind)
    _link(grammar, ready, linked, "link-after", kind)
    for state in (closed, linked):
        grammar.add(state, talking, "")
    grammar.add(linked, END, "", cost=_TALK_COST + _LINK_COST)
    grammar.add(talking, _WORD_STARTS, "", cost=_TALK_COST)
    for state in (ready, closed, _BETWEEN_WORDS):
        grammar.add(state, END, "")
    return grammar


def _further_words(kind: Kind, denials: Sequence[str]) -> Grammar:
    grammar = Grammar()
    first, said = grammar.new_state(), grammar.new_state()
    grammar.add(START, first, "", cost=_EXTRA_WORD_COST)
    grammar.embed(first, said, one_of(sorted(roles(kind).values)))
    _embed(grammar, said, said, carriers.hesitations(), _HESITATION_COST)
    grammar.add(said, first, "", cost=_EXTRA_WORD_COST + _NEXT_VALUE_WORD_COST)
    grammar.add(said, END, "")
    _embed(grammar, START, END, one_of(denials), _COMMON_WORD_COST + _LINK_COST)
    return grammar


def _talk_words(kind: Kind) -> dict[str, float]:
    costs = {
        **dict.fromkeys(phrases("common", kind) + phrases("saying", kind), _COMMON_WORD_COST),
        **dict.fromkeys(phrases("function", kind), _FUNCTION_WORD_COST),
    }
    return {word: cost for word, cost in costs.items() if word not in roles(kind).values}


def _talk_loop(costs: dict[str, float]) -> Grammar:
    """A loop with no way in or out yet. A phrase is one arc, so that it is found whole."""
    arcs = [Arc(_WORD_STARTS, _WORD_ENDS, phrase, cost=cost) for phrase, cost in costs.items()]
    grammar = Grammar(arcs, states=_BETWEEN_WORDS + 1)
    _join(grammar, _WORD_ENDS, _BETWEEN_WORDS, "", SILENCE)
    grammar.add(_WORD_STARTS, _WORD_ENDS, ANY_WORD, cost=_ANY_WORD_COST)
    grammar.add(_BETWEEN_WORDS, _WORD_STARTS, "")
    return grammar


def _meet(grammar: Grammar, source: int, target: int, kind: Kind) -> None:
    grammar.add(source, target, BREAK)
    grammar.add(source, target, "", cost=_RUN_ON_COST * (2 if kind.name == "phrase" else 1))


def _link(grammar: Grammar, source: int, target: int, role: str, kind: Kind) -> None:
    costs = _talk_words(kind)
    for word in phrases(role, kind):
        grammar.add(source, target, word, cost=costs.get(word, _COMMON_WORD_COST) + _LINK_COST)


def _join(grammar: Grammar, source: int, target: int, *words: str) -> None:
    for word in words:
        grammar.add(source, target, word)


def _embed(grammar: Grammar, source: int, target: int, other: Grammar, cost: float) -> None:
    grammar.add(source, chosen := grammar.new_state(), "", cost=cost)
    grammar.embed(chosen, target, other)
