"""The wordings of names: said, spelled, or both."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

from ivr.answers.aliases import Alias, Word, written
from ivr.answers.builder import Builder, Rest
from ivr.answers.grammar import ANY_WORD, Grammar
from ivr.answers.letters import spelling_phrases
from ivr.answers.locales import CONVENTIONS, Locale
from ivr.answers.name_parts import SUFFIXES, NameParts
from ivr.answers.numbers import joined
from ivr.answers.strings import StringWordings
from ivr.answers.text import unaccented

_THEN_SPELLED = ("spelled", "spelt", "that's", "that's spelled", "that's spelt", "it's spelled")
_MARKS = {"-": ("hyphen", "dash"), "'": ("apostrophe", "space"), " ": ("space", "hyphen", "dash")}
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
_ANY_SUFFIX = ("junior", "senior", "the second", "the third", "the fourth")
_AT_THE_END = ("on the end", "at the end")
_OFTEN_DOUBLED = "BCDEFGLMNOPRSTZ"
# Systems store these apart from the next word, or run them into it: MC DONALD, DELACRUZ.
_PARTICLES = frozenset("d da de del della den der di du fitz la le los mac mc o van von".split())  # noqa: SIM905
_RUN_IN = re.compile("(de)(la|los)(?=.{3})|(van|von)(der|den|de|)(?=.{4})|(st)(?=[^aeiouyr].{3})")


def one_name(aliases: list[NameParts], locale: Locale) -> Grammar:
    builder = Builder()
    wordings = _Wordings(builder, locale)
    return builder.finish(builder.either(*map(wordings.name, aliases)))


@cache
def any_name(locale: Locale) -> Grammar:
    builder = Builder()
    plurals = [f"{letter.lower()}'s" for letter in _OFTEN_DOUBLED]
    asides = [
        *(word for words in _MARKS.values() for word in words),
        *_ACCENTS.values(),
        *_ANY_ACCENT,
        *_ANY_SUFFIX,
        *_AT_THE_END,
        *joined(["with"], ["", "a", "an", "one", *joined(["two"], plurals)]),
        *("capital", "spelled", "spelt", "that's", "it's"),
    ]
    words = [ANY_WORD, *spelling_phrases(), *CONVENTIONS[locale].repeats, *asides]
    return builder.finish(builder.repeat(words))


@dataclass
class _Wordings:
    builder: Builder
    locale: Locale

    def name(self, parts: NameParts) -> Rest:
        """Word by word, or all of it one way and then all of it the other."""
        builder, words = self.builder, parts.words
        suffixes = SUFFIXES[parts.suffix] if parts.suffix else _ANY_SUFFIX
        end = builder.optional(suffixes)
        each = end
        for index in reversed(range(len(words))):
            then, each = each, self._word(words, index, each)
            if index:
                each = builder.optional(
                    _MARKS["'" if words[index - 1].written == "O" else " "], each
                )
            if parts.is_middle_initial(index):
                each = builder.either(each, then)
        if len(words) == 1:
            return each
        said_first = self._said(words, builder.optional(_THEN_SPELLED, self._spelled(words, end)))
        spelled_first = self._spelled(words, self._said(words, end))
        return builder.either(each, said_first, spelled_first, self._run_together(words, end))

    def _word(self, words: Alias, index: int, then: Rest) -> Rest:
        builder, word = self.builder, words[index]
        if len(word.written) == 1 and not word.sound:  # An initial is said by spelling it.
            return self._spelled((word,), then)
        spelled = self._spelled((word,), builder.either(then, self._said((word,), then)))
        # "John Smith, with an H": a remark at the very end may be about any of the words.
        remark = self._remark(words if index == len(words) - 1 else (word,), then)
        after_said = builder.either(then, remark, builder.optional(_THEN_SPELLED, spelled))
        return builder.either(self._said((word,), after_said), spelled)

    def _run_together(self, words: Alias, then: Rest) -> Rest:
        """With each particle as the start of the next word: "Van der Berg" as "Vanderberg"."""
        merged = [words[0]]
        for before, word in pairwise(words):
            if before.written.lower() in _PARTICLES and not (before.sound or word.sound):
                merged[-1] = Word(merged[-1].written + word.written.lower())
            else:
                merged.append(word)
        if len(merged) == len(words):
            return None
        spelled = self.builder.optional(_THEN_SPELLED, self._spelled(words, then))
        return self._said(tuple(merged), self.builder.either(then, spelled))

    def _said(self, words: Alias, then: Rest) -> Rest:
        for word in reversed(words):
            parts = [
                unaccented(part) if len(part) == 1 else part for part in word.written.split("-")
            ]
            wordings = [gap.join(parts) for gap in (" ", " hyphen ", " dash ")]
            plain = self.builder.phrases(wordings + _apart(word.written), then)
            then = self.builder.fork(("", plain), (word.sound, then if word.sound else None))
        return then

    def _remark(self, words: Alias, then: Rest) -> Rest:
        """What is true of the spelling: "with an E", "with a P H", "with two L's"."""
        builder = self.builder
        spellings = re.findall("[A-Z]+", unaccented(written(words)).upper())
        letters = sorted({*"".join(spellings)})
        pairs = sorted({one + other for each in spellings for one, other in pairwise(each)})
        ending = builder.optional(_AT_THE_END, then)
        some = builder.paths(
            (" ".join(run), ending if any(each.endswith(run) for each in spellings) else then)
            for run in letters + pairs
        )
        doubled = [letter for letter in letters if letter * 2 in pairs]
        repeated = [one for one in letters if any(each.count(one) > 1 for each in spellings)]
        counted = [f"one {letter}" for letter in letters if letter not in doubled]
        counted += [f"two {letter.lower()}'s" for letter in repeated if letter in _OFTEN_DOUBLED]
        counted += joined(["double", "a double"], doubled)
        remark = builder.paths([("a", some), ("an", some), *((words, then) for words in counted)])
        return builder.phrases(["with", "spelled with", "that's with"], remark)

    def _spelled(self, words: Alias, then: Rest) -> Rest:
        plain = written(words).lower()
        spellings = dict.fromkeys([plain, plain.translate(_WITHOUT_UMLAUTS)])
        return self.builder.either(*(self._letters(spelling, then) for spelling in spellings))

    def _letters(self, spelling: str, then: Rest) -> Rest:
        """Runs of letters, between which a mark or an accent may be named."""
        spelling = re.sub(r"\bo(?=[^o' -][a-z]{2})|\bo (?=[a-z])", "o'", spelling)  # As in OBRIEN.
        for run in reversed(re.findall(r"[a-z]*[^a-z' -]|[a-z]+|.", spelling)):
            if run in " -'":
                then = self.builder.optional(_MARKS[run], then)
                continue
            if not run.isascii():
                marks = unicodedata.normalize("NFD", run[-1])
                accents = [_ACCENTS[mark] for mark in marks if mark in _ACCENTS]
                then = self.builder.optional([*accents, *_ANY_ACCENT], then)
            letters = unaccented(run).upper()
            then = StringWordings(
                self.builder, self.locale, letters, then=then, before_letter=["capital"]
            ).build()
        return then


def _apart(word: str) -> list[str]:
    """A word that starts with particles, as it is said: DELACRUZ as "De La Cruz"."""
    if word == "St":
        return ["Saint"]
    if not (found := _RUN_IN.match(word.lower())) or not word.isalpha():
        return []
    particles = ["saint" if each == "st" else each for each in found.groups() if each]
    return [" ".join([*particles, word[found.end() :]]).title()]
