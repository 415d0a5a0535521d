"""A person's name: said, spelled, or both."""

import re
from dataclasses import dataclass
from random import Random

from ivr.answers.aliases import as_said, is_latin, read_aliases, write_aliases, written
from ivr.answers.grammar import Grammar
from ivr.answers.kind import InvalidValue, Kind
from ivr.answers.name_parts import SUFFIXES, NameParts
from ivr.answers.spoken_names import any_name, one_name
from ivr.answers.text import entries, on_keys

MAX_LETTERS = 80

_COMMA_BEFORE_SUFFIX = re.compile(rf", ?(?=({'|'.join(SUFFIXES)})\b)", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class Name(Kind):
    name = "name"
    open_vocabulary = True
    spelled = True

    def parse(self, text: str) -> str:
        if text.isascii() and text.isalpha() and len(text) <= MAX_LETTERS:
            return text.title()
        aliases = read_aliases(text, _split)
        if any(len(on_keys(written(alias))) > MAX_LETTERS for alias in aliases):
            raise InvalidValue(f"expected a name of at most {MAX_LETTERS} letters")
        return write_aliases(aliases)

    def spoken(self, value: str) -> Grammar:
        return one_name([NameParts.of(alias) for alias in read_aliases(value)], self.locale)

    def say(self, value: str) -> str:
        words = NameParts.of(read_aliases(value)[0]).words
        return re.sub(r"\bSt ", "Saint ", as_said(words))

    def rivals(self) -> Grammar:
        return any_name(self.locale)

    def complete(self) -> None:
        return None

    def invent(self, random: Random) -> str:
        return random.choice(entries("decoys.txt")["name"])

    def guess_chance(self) -> float:
        return 0.01  # About the share of the commonest surname.

    def say_hint(self) -> str:
        return "Say just the name."

    def key_lengths(self) -> tuple[int, ...]:
        return ()

    def keyed(self, value: str) -> frozenset[str]:
        return frozenset(
            on_keys(written(words))
            for alias in read_aliases(value)
            for words in (alias, *NameParts.of(alias).with_and_without_initials())
        )

    def valid_keys(self, keys: str) -> bool:
        return bool(re.fullmatch("[2-9]+", keys))

    def key_hint(self) -> str:
        end = self.conventions.hash_key
        return f"Spell it on the keypad, with one press for each letter, then press {end}."


def _split(text: str) -> list[str]:
    text = _COMMA_BEFORE_SUFFIX.sub(" ", text)
    if "," in text:
        raise InvalidValue(
            "expected a name in the order in which it is said, with | between aliases"
        )
    text = re.sub(" ?- ?", "-", text.replace(".", " ")).replace("\u0130", "I")
    words = [word.strip("'").title() for word in text.split()]
    if not all(is_latin(part) for word in words for part in re.split("[-']", word)):
        raise InvalidValue("expected a name in Latin letters, with any hyphens and apostrophes")
    return words
