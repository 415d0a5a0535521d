"""Follows words through a grammar, as the spotter follows sounds."""

from collections import Counter, defaultdict
from functools import lru_cache

from ivr.answers.grammar import ANY_WORD, END, START


@lru_cache(maxsize=32)
def _leaving(grammar):
    arcs = defaultdict(list)
    for arc in grammar.arcs:
        arcs[arc.source].append(arc)
    return arcs


def readings(grammar, words, any_word=True):
    """What each path with these words writes, and how many paths write it."""
    leaving = _leaving(grammar)

    def reach(found, state, written, count):
        found[state, written] += count
        for arc in leaving[state]:
            if not arc.word:
                reach(found, arc.target, written, count)

    now = Counter()
    reach(now, START, "", 1)
    for word in words.split() if isinstance(words, str) else words:
        before, now = now, Counter()
        for (state, written), count in before.items():
            for arc in leaving[state]:
                if _fits(arc.word, word) or (any_word and arc.word == ANY_WORD):
                    reach(now, arc.target, written + arc.writes, count)
    return {written: count for (state, written), count in now.items() if state == END}


def accepts(grammar, words):
    return bool(readings(grammar, words))


def wordings(grammar, without=()):
    """Every path of a grammar that has no loops, but those with one of these words."""
    leaving = _leaving(grammar)

    def walk(state, words):
        if state == END:
            yield " ".join(filter(None, words))
        for arc in leaving[state]:
            if arc.word not in without:
                yield from walk(arc.target, [*words, arc.word])

    return list(walk(START, []))


def _fits(expected, word):
    """A name may be written in lower case, but "A" is a letter and "a" is an article."""
    return expected == word or (len(word) > 1 and expected.lower() == word)
