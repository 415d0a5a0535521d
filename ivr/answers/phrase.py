"""Some words: a pass phrase, a town, a pet's name."""

import re
from dataclasses import dataclass
from functools import cache
from random import Random

from ivr.answers.aliases import Alias, as_said, is_latin, read_aliases, write_aliases
from ivr.answers.builder import Builder, Rest
from ivr.answers.grammar import ANY_WORD, END, Grammar
from ivr.answers.kind import InvalidValue, Kind
from ivr.answers.locales import Locale
from ivr.answers.numbers import ordinal
from ivr.answers.strings import StringWordings
from ivr.answers.text import entries, tidy, unaccented

MAX_WORDS = 20

_ORDINAL = re.compile("([1-9][0-9]{0,2})(?:st|nd|rd|th)")
_TOKEN = re.compile(r"[1-9][0-9]{0,2}(?:st|nd|rd|th)\b|[0-9]{1,12}|[^0-9\s.,;:!?\"“”/_#-]+")


@dataclass(frozen=True, kw_only=True)
class Phrase(Kind):
    name = "phrase"
    open_vocabulary = True

    def parse(self, text: str) -> str:
        town, comma, code = tidy(text).rpartition(",")
        state = entries("states.txt").get(code.strip(" .").lower()) if code.isupper() else None
        if comma and state and "|" not in town:  # Callers give "Dayton, OH" with or without Ohio.
            text = f"{town} {state[0]} | {town} | {town} {code}"
        return write_aliases(read_phrases(text))

    def spoken(self, value: str) -> Grammar:
        builder = Builder()
        return builder.finish(phrase_wordings(builder, self.locale, read_aliases(value)))

    def say(self, value: str) -> str:
        return as_said(read_aliases(value)[0])

    def rivals(self) -> Grammar:
        return _rivals()

    def complete(self) -> None:
        return None

    def invent(self, random: Random) -> str:
        return random.choice(entries("decoys.txt")["phrase"])

    def guess_chance(self) -> float:
        return 0.05  # A town of birth is often the nearest city.


def read_phrases(text: str) -> list[Alias]:
    aliases = read_aliases(text, _split)
    if any(len(alias) > MAX_WORDS for alias in aliases):
        raise InvalidValue(f"expected at most {MAX_WORDS} words")
    return aliases


def phrase_wordings(builder: Builder, locale: Locale, aliases: list[Alias]) -> Rest:
    firsts = []
    for alias in aliases:
        then: Rest = END
        for index, word in reversed(list(enumerate(alias))):
            skippable = index == 0 and word.written == "the" and len(alias) > 1
            then = builder.fork(
                ("", phrase_word(builder, locale, word.written, then)),
                (word.sound, then if word.sound else None),
                ("", then if skippable else None),
            )
        firsts.append(then)
    return builder.either(*firsts)


def phrase_word(builder: Builder, locale: Locale, word: str, then: Rest) -> Rest:
    """The wordings of one word in lower case, which may be a number or a short form."""
    if number := _ORDINAL.fullmatch(word):
        return builder.phrases([ordinal(int(number[1]))], then)
    if word.isdecimal():
        return StringWordings(builder, locale, word, then=then).build()
    if len(word) == 1:
        letter = unaccented(word).upper()
        return builder.phrases([letter, "a"] if word == "a" else [letter], then)
    return builder.phrases(entries("abbreviations.txt").get(word, [word]), then)


def _split(text: str) -> list[str]:
    text = text.replace("\u0130", "I").lower().replace("&", " and ")
    text = re.sub("(?<=[0-9]),(?=[0-9]{3})", "", text)
    text = re.sub(r"(?<=[0-9])\.(?=[0-9])", " point ", text)
    words = [token.strip("'") for token in _TOKEN.findall(text) if token.strip("'")]
    if not all(re.match("[0-9]", word) or is_latin(word.replace("'", "")) for word in words):
        raise InvalidValue("expected words in Latin letters, or numbers")
    return words


@cache
def _rivals() -> Grammar:
    builder = Builder()
    return builder.finish(builder.repeat([ANY_WORD]))
