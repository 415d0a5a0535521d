"""A postal address. The house number and the street's name are what is tested."""

import re
from dataclasses import dataclass
from random import Random

from ivr.answers.aliases import is_latin
from ivr.answers.grammar import Grammar
from ivr.answers.kind import InvalidValue, Kind
from ivr.answers.locales import Locale
from ivr.answers.numbers import SMALL, cardinal, ordinal, two_digits
from ivr.answers.spoken_addresses import NUMBERED_STREET, USUAL_TYPES, any_address, one_address
from ivr.answers.text import entries, tidy
from ivr.answers.written_addresses import (
    read_address,
)

MAX_WORDS = 30


@dataclass(frozen=True, kw_only=True)
class Address(Kind):
    name = "address"
    open_vocabulary = True

    def parse(self, text: str) -> str:
        """As it was written, in capitals and on one line."""
        text = re.sub(r"\([^()]*\)|\.0$", "", tidy(re.sub(r"[\r\n;]+", ",", text[:1000])))
        lines = [" ".join(line.split()) for line in re.sub(r"[.()]", " ", text).split(",")]
        stored = tidy(", ".join(filter(None, lines)).replace("\u0130", "I").upper())
        signs = re.sub("[0-9 ,#/&'-]", "", stored)
        if (signs and not is_latin(signs)) or re.search("[0-9]{13}", stored):
            raise InvalidValue("expected one address, in Latin letters and digits")
        if len(re.findall(r"\w+", stored)) > MAX_WORDS:
            raise InvalidValue(f"expected an address of at most {MAX_WORDS} words")
        read_address(stored, self.locale)
        return stored

    def spoken(self, value: str) -> Grammar:
        return one_address(read_address(value, self.locale), self.locale)

    def say(self, value: str) -> str:
        parts = read_address(value, self.locale)
        house = [self._say_word(word, is_street=False) for word in parts.house]
        if not parts.street:
            return " ".join(["post office box", *house])
        street = [self._say_word(word, is_street=bool(parts.street_type)) for word in parts.street]
        words = [*house[:-1], house[-1] + ",", parts.direction, *street, parts.street_type]
        return " ".join(filter(None, words))

    def rivals(self) -> Grammar:
        return any_address(self.locale)

    def complete(self) -> None:
        return None

    def invent(self, random: Random) -> str:
        number = round(10 ** random.uniform(0.3, 2.3 if self.conventions.lettered_postcodes else 4))
        street = random.choice(entries("decoys.txt")["street"])
        return f"{number} {street} {random.choice(USUAL_TYPES[:5])}".upper()

    def guess_chance(self) -> float:
        return 0.001  # A stranger may know the town, and low numbers on its main street are common.

    def say_hint(self) -> str:
        return "Say the house number and the street."

    def _say_word(self, word: str, is_street: bool) -> str:
        if is_street and (nth := NUMBERED_STREET.fullmatch(word)):
            return ordinal(int(nth[1]))
        if word == "1/2":
            return "and a half"
        if not re.search("[0-9]", word):
            return entries("abbreviations.txt").get(word, [word])[0]
        return " ".join(
            say_house_number(run, self.locale) if run.isdecimal() else run.upper()
            for run in re.findall("[0-9]+|[a-z]", word)
        )


def say_house_number(digits: str, locale: Locale) -> str:
    """As in "fourteen twenty eight" and "three oh five"."""
    hundreds, rest = divmod(int(digits), 100)
    if digits.startswith("0") or hundreds >= 100:
        return " ".join(SMALL[int(digit)] for digit in digits)
    if not hundreds or int(digits) % 1000 == 0:
        return cardinal(int(digits))
    return f"{cardinal(hundreds)} {two_digits(rest, locale)[0] if rest else 'hundred'}"
