"""Yes or no."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from random import Random
from typing import ClassVar, Self

from ivr.answers.builder import Builder
from ivr.answers.grammar import Grammar
from ivr.answers.kind import InvalidValue, Kind
from ivr.answers.text import entries, tidy

_WRITTEN = {
    **dict.fromkeys(["yes", "y", "true", "t", "1", "1.0"], "yes"),
    **dict.fromkeys(["no", "n", "false", "f", "0", "0.0"], "no"),
}
_MOST_REPEATS = 3
_KEYS = {"yes": "1", "no": "2"}


@dataclass(frozen=True, kw_only=True)
class YesNo(Kind):
    name = "yes_no"
    plain: ClassVar[bool] = False

    def parse(self, text: str) -> str:
        if value := _WRITTEN.get(tidy(text).lower().rstrip(".!")):
            return value
        raise InvalidValue("expected yes or no")

    def spoken(self, value: str) -> Grammar:
        return _grammar(self.plain, value)

    def say(self, value: str) -> str:
        return value

    def rivals(self) -> Grammar:
        return _grammar(self.plain, "yes", "no")

    def complete(self) -> Grammar:
        return self.rivals()

    def longest(self) -> Self:
        return self

    def invent(self, random: Random) -> str:
        return random.choice(["yes", "no"])

    def guess_chance(self) -> float:
        return 0.5

    def say_hint(self) -> str:
        return "Say yes or no."

    def key_lengths(self) -> tuple[int, ...]:
        return (1,)

    def keyed(self, value: str) -> frozenset[str]:
        return frozenset([_KEYS[value]])

    def valid_keys(self, keys: str) -> bool:
        return keys in _KEYS.values()

    def key_hint(self) -> str:
        return "Press 1 for yes, or 2 for no."


@dataclass(frozen=True, kw_only=True)
class PlainYesNo(YesNo):
    """For consent: the word itself, with no other talk around it."""

    plain = True


def agree(value: str, words: Iterable[str]) -> bool:
    """Whether all the words belong to wordings of this value, "yes" or "no"."""
    return _grammar(False, value).words().issuperset(words)


@cache
def _grammar(plain: bool, *values: str) -> Grammar:
    words, builder = entries("yes-no.txt"), Builder()
    firsts = []
    for value in values:
        ending = builder.optional(words[f"{value} phrase"])
        repeated = None
        for _ in range(_MOST_REPEATS):
            repeated = builder.phrases(words[value], builder.either(repeated, ending))
        firsts.append(repeated)
        if not plain:
            firsts.append(builder.phrases(words[f"{value} phrase"]))
    return builder.finish(builder.either(*firsts))
