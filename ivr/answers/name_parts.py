"""The parts of a stored name: what a caller must say, and what may be left out."""

from dataclasses import dataclass
from typing import Self

from ivr.answers.aliases import Alias
from ivr.answers.text import entries

# A spoken title is talk before the name. Ranks such as Major and Bishop are surnames too.
_TITLES = ("mr", "mrs", "ms", "mx", "miss", "dr", "prof", "rev")
SUFFIXES = entries("name-suffixes.txt")


@dataclass(frozen=True)
class NameParts:
    words: Alias  # Without the title and the suffix.
    suffix: str = ""  # A key of SUFFIXES.

    @classmethod
    def of(cls, alias: Alias) -> Self:
        suffix = ""
        if len(alias) > 1 and alias[-1].written.lower() in SUFFIXES:
            alias, suffix = alias[:-1], alias[-1].written.lower()
        if len(alias) > 1 and alias[0].written.lower() in _TITLES:
            alias = alias[1:]
        return cls(alias, suffix)

    def is_middle_initial(self, index: int) -> bool:
        """A single letter that follows a whole word."""
        whole = [len(word.written) > 1 for word in self.words]
        return not whole[index] and any(whole[:index])

    def with_and_without_initials(self) -> tuple[Alias, Alias]:
        kept = [word for at, word in enumerate(self.words) if not self.is_middle_initial(at)]
        return self.words, tuple(kept)
