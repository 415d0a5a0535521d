"""A field with several right values, such as the last three payments."""

from dataclasses import dataclass, replace
from random import Random
from typing import Self

from ivr.answers.grammar import END, START, Grammar
from ivr.answers.kind import InvalidValue, Kind

MAX_VALUES = 5
SEPARATOR = "; "


def listed_values(text: str) -> list[str]:
    """The values of a cell such as "42.10; 38.00"."""
    return [part for part in map(str.strip, text.split(";")) if part]


@dataclass(frozen=True, kw_only=True)
class AnyOf(Kind):
    """The caller gives one value of the inner kind, and it must be one of those stored.

    A stored value is up to `count` values of the inner kind, joined by SEPARATOR. They are tested
    together in one grammar, so an answer counts once and is scored once.
    """

    inner: Kind
    count: int

    def __post_init__(self) -> None:
        for trait in ("name", "open_vocabulary", "spelled", "locale", "finished"):
            object.__setattr__(self, trait, getattr(self.inner, trait))

    def parse(self, text: str) -> str:
        values = dict.fromkeys(map(self.inner.parse, listed_values(text)))
        if not 1 <= len(values) <= self.count:
            raise InvalidValue(f"expected 1 to {self.count} values, with ; between them")
        return SEPARATOR.join(values)

    def spoken(self, value: str) -> Grammar:
        grammar = Grammar()
        for one in value.split(SEPARATOR):
            grammar.embed(START, END, self.inner.spoken(one))
        return grammar

    def keyed(self, value: str) -> frozenset[str]:
        return frozenset().union(*map(self.inner.keyed, value.split(SEPARATOR)))

    def say(self, value: str) -> str:
        return self.inner.say(value.split(SEPARATOR)[0])

    def invent(self, random: Random) -> str:
        return SEPARATOR.join(dict.fromkeys(self.inner.invent(random) for _ in range(self.count)))

    def guess_chance(self) -> float:
        return min(1, self.count * self.inner.guess_chance())

    def longest(self) -> Self:
        return replace(self, inner=self.inner.longest())

    def rivals(self) -> Grammar:
        return self.inner.rivals()

    def complete(self) -> Grammar | None:
        return self.inner.complete()

    def say_hint(self) -> str:
        return self.inner.say_hint()

    def key_lengths(self) -> tuple[int, ...] | None:
        return self.inner.key_lengths()

    def valid_keys(self, keys: str) -> bool:
        return self.inner.valid_keys(keys)

    def key_hint(self) -> str | None:
        return self.inner.key_hint()
