"""The ways to say one letter."""

from collections.abc import Iterable
from string import ascii_uppercase

from ivr.answers.builder import Builder, Rest
from ivr.answers.grammar import ANY_WORD
from ivr.answers.locales import CONVENTIONS, Locale
from ivr.answers.text import entries

LETTERS = ascii_uppercase
LINKS = ("for", "as in", "like")


def alphabet_words(letter: str) -> list[str]:
    """Words that stand for the letter by themselves, such as "tango"."""
    return entries("spelling-alphabet.txt")[letter]


def one_letter(builder: Builder, letters: str, then: Rest, open_links: Iterable[str]) -> Rest:
    """Any of the letters: "T", "tango" or "T for Tommy". Any word may follow an open link."""
    if then is None or not letters:
        return None
    if len(letters) == 1:
        examples = alphabet_words(letters) + entries("spelling-examples.txt")[letters]
        listed = builder.fork(*[(word, then) for word in examples])
        unlisted = builder.fork(("", listed), (ANY_WORD, then))
        links = [(link, unlisted if link in open_links else listed) for link in LINKS]
    else:
        links = [(link, builder.fork((ANY_WORD, then))) for link in LINKS]
    named = builder.paths([("", then), *links])
    return builder.fork(
        *[(letter, named) for letter in letters],
        *[(word, then) for letter in letters for word in alphabet_words(letter)],
    )


def repeated_letter(builder: Builder, letters: str, then: Rest) -> Rest:
    """What may follow "double". Not "U", which would be heard as a W."""
    if not letters:
        return None
    names = [letter for letter in letters if letter != "U"]
    words = alphabet_words(letters) if len(letters) == 1 else [ANY_WORD]
    return builder.fork(*[(word, then) for word in names + words])


def spelling_phrases() -> list[str]:
    """All that spelling is made of, for a loop of rivals."""
    words = [word for letter in LETTERS for word in alphabet_words(letter)]
    return [*LETTERS, *words, *(f"{link} {ANY_WORD}" for link in LINKS)]


def say_letter(letter: str, locale: Locale) -> str:
    """A synthesiser takes a lone "A" for the article, and an American one says "zee"."""
    return {"A": "eigh", "Z": CONVENTIONS[locale].letter_z}.get(letter, letter)
