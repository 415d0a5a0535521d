"""A person's name: said, spelled, or both."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cache
from random import Random

from ivr.answers.aliases import Alias, Word, as_said, is_latin, read_aliases, write_aliases, written
from ivr.answers.builder import Builder, Rest
from ivr.answers.grammar import ANY_WORD, END, Grammar
from ivr.answers.kind import InvalidValue, Kind
from ivr.answers.letters import LINKS, spelling_phrases
from ivr.answers.locales import CONVENTIONS, Locale
from ivr.answers.strings import Groups
from ivr.answers.text import entries, on_keys, unaccented

MAX_LETTERS = 80

_THEN_SPELLED = ("spelled", "spelt", "that's", "that's spelled", "that's spelt", "it's spelled")
_MARKS = {"-": ("hyphen", "dash"), "'": ("apostrophe",)}
_ACCENTS = {
    "\u0300": "grave",
    "\u0301": "acute",
    "\u0302": "circumflex",
    "\u0303": "tilde",
    "\u0308": "umlaut",
    "\u0327": "cedilla",
}
_ANY_ACCENT = ("accent", "with an accent")
_WITHOUT_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})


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
        builder = Builder()
        wordings = _Wordings(builder, self.locale)
        return builder.finish(builder.either(*map(wordings.name, read_aliases(value))))

    def say(self, value: str) -> str:
        return as_said(read_aliases(value)[0])

    def rivals(self) -> Grammar:
        return _rivals(self.locale)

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
        return frozenset(on_keys(written(alias)) for alias in read_aliases(value))

    def valid_keys(self, keys: str) -> bool:
        return bool(re.fullmatch("[2-9]+", keys))

    def key_hint(self) -> str:
        end = self.conventions.hash_key
        return f"Spell it on the keypad, with one press for each letter, then press {end}."


def _split(text: str) -> list[str]:
    text = re.sub(r", ?(?=(jr|sr|ii|iii|iv)\b)", " ", text, flags=re.IGNORECASE)
    if "," in text:
        raise InvalidValue(
            "expected a name in the order in which it is said, with | between aliases"
        )
    text = re.sub(" ?- ?", "-", text.replace(".", " ")).replace("\u0130", "I")
    words = [word.strip("'").title() for word in text.split()]
    if not all(is_latin(part) for word in words for part in re.split("[-']", word)):
        raise InvalidValue("expected a name in Latin letters, with any hyphens and apostrophes")
    return words


@dataclass
class _Wordings:
    builder: Builder
    locale: Locale

    def name(self, words: Alias) -> Rest:
        """Word by word, or all of it one way and then all of it the other."""
        builder = self.builder
        each: Rest = END
        for index in reversed(range(len(words))):
            each = self._word(words[index], each)
            if index:
                each = builder.optional(["space"], each)
        if len(words) == 1:
            return each
        said_first = self._said(words, builder.optional(_THEN_SPELLED, self._spelled(words, END)))
        return builder.either(each, said_first, self._spelled(words, self._said(words, END)))

    def _word(self, word: Word, then: Rest) -> Rest:
        builder = self.builder
        if len(word.written) == 1 and not word.sound:  # An initial is said by spelling it.
            return self._spelled((word,), then)
        spelled = self._spelled((word,), builder.either(then, self._said((word,), then)))
        after_said = builder.either(then, builder.optional(_THEN_SPELLED, spelled))
        return builder.either(self._said((word,), after_said), spelled)

    def _said(self, words: Alias, then: Rest) -> Rest:
        for word in reversed(words):
            parts = [
                unaccented(part) if len(part) == 1 else part for part in word.written.split("-")
            ]
            plain = self.builder.phrases([" ".join(parts), " hyphen ".join(parts)], then)
            then = self.builder.fork(("", plain), (word.sound, then if word.sound else None))
        return then

    def _spelled(self, words: Alias, then: Rest) -> Rest:
        plain = written(words).lower()
        spellings = dict.fromkeys([plain, plain.translate(_WITHOUT_UMLAUTS)])
        return self.builder.either(*(self._letters(spelling, then) for spelling in spellings))

    def _letters(self, spelling: str, then: Rest) -> Rest:
        """Runs of letters, between which a mark or an accent may be named."""
        for run in reversed(re.findall(r"[a-z]*[^a-z' -]|[a-z]+|.", spelling)):
            if run in " -'":
                then = self.builder.optional(_MARKS.get(run, ["space"]), then)
                continue
            if not run.isascii():
                marks = unicodedata.normalize("NFD", run[-1])
                accents = [_ACCENTS[mark] for mark in marks if mark in _ACCENTS]
                then = self.builder.optional([*accents, *_ANY_ACCENT], then)
            letters = unaccented(run).upper()
            then = Groups(self.builder, self.locale, letters, then=then, open_links=LINKS).build()
        return self.builder.optional(["capital"], then)


@cache
def _rivals(locale: Locale) -> Grammar:
    builder = Builder()
    marks = [word for words in _MARKS.values() for word in words]
    asides = [
        *marks,
        *_ACCENTS.values(),
        *_ANY_ACCENT,
        "space",
        "capital",
        "spelled",
        "spelt",
        "that's",
        "it's",
    ]
    return builder.finish(
        builder.repeat([ANY_WORD, *spelling_phrases(), *CONVENTIONS[locale].repeats, *asides])
    )
