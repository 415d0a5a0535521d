"""One of a few options that the dialogue lists."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from random import Random
from typing import Annotated, ClassVar, Self

from ivr.answers.aliases import Alias, as_said, written
from ivr.answers.builder import Builder
from ivr.answers.grammar import Grammar
from ivr.answers.kind import FormatKey, InvalidFormat, InvalidValue, Kind
from ivr.answers.locales import Locale
from ivr.answers.phrase import phrase_wordings, read_phrases

MAX_OPTIONS = 100

_OPTIONS = FormatKey(str, "For a choice: what there is to choose from.", many=True)


@dataclass(frozen=True, kw_only=True)
class Choice(Kind):
    name = "choice"
    fewest_options: ClassVar[int] = 2
    options: Annotated[Sequence[str], _OPTIONS] = ()

    def __post_init__(self) -> None:
        count = len(self.options) if isinstance(self.options, list | tuple) else -1
        if not self.fewest_options <= count <= MAX_OPTIONS:
            raise InvalidFormat(f"a choice needs options: a list of 2 to {MAX_OPTIONS}")
        if not all(type(option) in (str, int) for option in self.options):
            raise InvalidFormat("each option must be text: put it in quotes")
        object.__setattr__(self, "options", tuple(map(str, self.options)))
        first_use: dict[str, int] = {}
        for number, option in enumerate(self.options, start=1):
            try:
                aliases = read_phrases(option)
            except InvalidValue as error:
                raise InvalidFormat(f"option {number}: {error}") from error
            for alias in aliases:
                first = first_use.setdefault(written(alias).removeprefix("the "), number)
                if first != number:
                    raise InvalidFormat(f"options {first} and {number} are said alike")

    @cached_property
    def _aliases(self) -> dict[str, list[Alias]]:
        """By the option's value, which is its first alias."""
        return {written(aliases[0]): aliases for aliases in map(read_phrases, self.options)}

    def parse(self, text: str) -> str:
        given = list(map(written, read_phrases(text)))
        for value, aliases in self._aliases.items():
            if set(given) <= set(map(written, aliases)):
                return value
        raise InvalidValue(f"expected one of: {', '.join(self._aliases)}")

    def spoken(self, value: str) -> Grammar:
        return _grammar(self.locale, tuple(self._aliases[value]))

    def say(self, value: str) -> str:
        return as_said(self._aliases[value][0])

    def rivals(self) -> Grammar:
        return _grammar(self.locale, self._every_alias())

    def complete(self) -> Grammar:
        return _grammar(self.locale, self._last_words() if self.finished else self._every_alias())

    def longest(self) -> Self:
        return self if self._last_words() == self._every_alias() else super().longest()

    def invent(self, random: Random) -> str:
        return random.choice(list(self._aliases))

    def guess_chance(self) -> float:
        return 1 / len(self.options)

    def key_lengths(self) -> tuple[int, ...] | None:
        return (1,) if len(self.options) <= 9 else None

    def keyed(self, value: str) -> frozenset[str]:
        return frozenset([str(list(self._aliases).index(value) + 1)] if self.key_lengths() else [])

    def valid_keys(self, keys: str) -> bool:
        return super().valid_keys(keys) and 1 <= int(keys) <= len(self.options)

    def key_hint(self) -> str | None:
        hints = (
            f"For {self.say(value)}, press {key}." for key, value in enumerate(self._aliases, 1)
        )
        return " ".join(hints) if self.key_lengths() else None

    def _every_alias(self) -> tuple[Alias, ...]:
        return tuple(alias for aliases in self._aliases.values() for alias in aliases)

    def _last_words(self) -> tuple[Alias, ...]:
        """The aliases that are not the start of another, as "savings" is of "savings plus"."""
        aliases = self._every_alias()
        starts = {alias[:count] for alias in aliases for count in range(len(alias))}
        return tuple(alias for alias in aliases if alias not in starts)


@lru_cache(maxsize=256)
def _grammar(locale: Locale, aliases: tuple[Alias, ...]) -> Grammar:
    builder = Builder()
    return builder.finish(phrase_wordings(builder, locale, list(aliases)))
