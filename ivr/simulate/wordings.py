"""The usual ways for a simulated caller to say or key one value."""

import re

from ivr.answers.grammar import END, START, Grammar
from ivr.answers.kind import Kind

# A random path through a kind's grammar is seldom what a person would say, so we make the changes
# that people make to the usual wording, and keep those that the grammar allows.
_REWRITES = (
    (r"\bzero\b", "oh"),
    (r"\b(\w+),? \1\b", r"double \1"),
    (r"^(\w+) ([\w ]+), ", r"the \2 of \1, "),
    (r"^the ([\w ]+) of (\w+), ", r"\2 the \1, "),
    (r" and ([\w ]+) (cents|pence)$", r" \1"),
    (r" (dollars|pounds) and ([\w ]+) (cents|pence)$", r" \2"),
)
_FRAMES = ("It's {}", "Um, {}")


def wordings(kind: Kind, value: str) -> list[str]:
    """The most usual wording comes first."""
    usual, grammar = kind.say(value), kind.spoken(value)
    rewritten = (re.sub(pattern, replacement, usual) for pattern, replacement in _REWRITES)
    others = [text for text in rewritten if _allows(grammar, text)]
    return list(dict.fromkeys([usual, *others, *(frame.format(usual) for frame in _FRAMES)]))


def keys_for(kind: Kind, value: str) -> str:
    """The longest keys that give the value, with # unless they end the answer by themselves."""
    keys = max(filter(kind.valid_keys, sorted(kind.keyed(value))), key=len)
    return keys if len(keys) == max(kind.key_lengths() or (0,)) else f"{keys}#"


def _allows(grammar: Grammar, text: str) -> bool:
    def step(states: set[int], word: str) -> set[int]:
        return {a.target for a in grammar.arcs if a.source in states and a.word.lower() == word}

    def with_wordless(states: set[int]) -> set[int]:
        further = step(states, "") - states
        return with_wordless(states | further) if further else states

    states = with_wordless({START})
    for word in re.findall(r"[\w']+", text.lower()):
        states = with_wordless(step(states, word))
    return END in states
