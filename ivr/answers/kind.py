"""What every kind of answer provides."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from random import Random
from typing import ClassVar, Self

from ivr.answers.grammar import Grammar
from ivr.answers.locales import CONVENTIONS, Conventions, Locale
from ivr.errors import IvrError


class InvalidValue(IvrError):
    """Says what was expected. It never repeats the value, which may be a secret."""


class InvalidFormat(IvrError):
    """A question's kind, locale or format cannot be used."""


@dataclass(frozen=True)
class FormatKey:
    """Annotates a field of a kind. Dialogues, `ivr verify`, tables and the API then all take it."""

    type: type[int] | type[float] | type[bool] | type[str]
    help: str
    many: bool = False  # Whether it takes a list of that type as well.


@dataclass(frozen=True, kw_only=True)
class Kind(ABC):
    """A kind with its question's format. Frozen, so that its graphs can be cached by it.

    A `value` below is a string in the form that `parse` returns.
    """

    name: ClassVar[str]
    open_vocabulary: ClassVar[bool] = False  # Whether any word at all can be a value.
    spelled: ClassVar[bool] = False  # Whether callers may spell a value.
    locale: Locale = "en-US"
    finished: bool = False  # Set by `longest`. It is no part of a question's format.

    @abstractmethod
    def parse(self, text: str) -> str:
        """The one stored form of a value, however it was typed. Raises InvalidValue."""

    @abstractmethod
    def spoken(self, value: str) -> Grammar:
        """Every way to say this value, without carrier phrases."""

    @abstractmethod
    def say(self, value: str) -> str:
        """The most usual wording, as text that a speech synthesiser reads correctly."""

    @abstractmethod
    def rivals(self) -> Grammar:
        """Every way to say any one value of the kind, of any length.

        It has each wording of `spoken` at the same cost, with ANY_WORD for open vocabulary.
        """

    @abstractmethod
    def complete(self) -> Grammar | None:
        """Every answer that fills the format, or None where only silence can end the answer."""

    @abstractmethod
    def invent(self, random: Random) -> str:
        """A plausible value in the format, for decoy profiles and test material."""

    @abstractmethod
    def guess_chance(self) -> float:
        """How often a stranger's best single guess is right."""

    def longest(self) -> Self:
        """This kind, but complete only where no further word could belong to the answer."""
        return self if self.complete() is None else replace(self, finished=True)

    @property
    def conventions(self) -> Conventions:
        return CONVENTIONS[self.locale]

    def say_hint(self) -> str:
        """A sentence that tells the caller how to say the answer."""
        return "Say just the answer."

    def key_lengths(self) -> tuple[int, ...] | None:
        """Counts of keys that make a whole answer: () for any count, None if it has no keys."""
        return None

    def keyed(self, value: str) -> frozenset[str]:
        """The key sequences that give this value."""
        return frozenset()

    def valid_keys(self, keys: str) -> bool:
        """Whether the keys give any value at all. Others are a slip, not a wrong answer."""
        lengths = self.key_lengths()
        return lengths is not None and keys.isdecimal() and (not lengths or len(keys) in lengths)

    def key_hint(self) -> str | None:
        """A sentence that tells the caller how to key the answer."""
        return None
