"""The ways to say one letter."""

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


def example_words(letter: str) -> list[str]:
    """The usual words after "T for"."""
    return alphabet_words(letter) + entries("spelling-examples.txt")[letter]


def one_letter(builder: Builder, letters: str, then: Rest) -> Rest:
    """Any of the letters: "T", "tango", or "T for" any word."""
    if then is None or not letters:
        return None
    # For a known letter the usual words are listed too, since all their sounds are evidence.
    usual = example_words(letters) if len(letters) == 1 else []
    example = builder.fork(*[(word, then) for word in [*usual, ANY_WORD]])
    named = builder.paths([("", then), *[(link, example) for link in LINKS]])
    return builder.fork(
        *[(letter, named, letter) for letter in letters],
        *[(word, then, letter) for letter in letters for word in alphabet_words(letter)],
    )


def repeated_letter(builder: Builder, letters: str, times: int, then: Rest, named: bool) -> Rest:
    """What may follow "double". Not "U", which would be heard as a W.

    Unless the letters are `named`, any word stands for them.
    """
    if not letters:
        return None
    words = alphabet_words(letters) if len(letters) == 1 else [ANY_WORD]
    return builder.fork(
        *[(letter, then, letter * times) for letter in letters if named and letter != "U"],
        *[(word, then, letters * times if len(letters) == 1 else "") for word in words],
    )


def spelling_phrases() -> list[str]:
    """All that spelling is made of, for a loop of rivals."""
    words = [word for letter in LETTERS for word in alphabet_words(letter)]
    return [*LETTERS, *words, *(f"{link} {ANY_WORD}" for link in LINKS)]


def say_letter(letter: str, locale: Locale) -> str:
    """A synthesiser takes a lone "A" for the article, and an American one says "zee"."""
    return {"A": "eigh", "Z": CONVENTIONS[locale].letter_z}.get(letter, letter)


def say_with_example(letter: str) -> str:
    """As in "B as in bravo". Alone on a telephone line, B, D and P are too alike."""
    return f"{say_letter(letter, 'en-US')} as in {alphabet_words(letter)[0]}"
