"""A postal address. The house number and the street's name are what is tested."""

import re
from dataclasses import dataclass
from functools import cache
from random import Random

from ivr.answers.aliases import is_latin
from ivr.answers.builder import Builder, Rest
from ivr.answers.grammar import ANY_WORD, END, Grammar
from ivr.answers.kind import InvalidValue, Kind
from ivr.answers.letters import LETTERS
from ivr.answers.locales import CONVENTIONS, Locale
from ivr.answers.numbers import SMALL, TENS, any_number, cardinal, joined, ordinal, two_digits
from ivr.answers.phrase import phrase_word
from ivr.answers.strings import Groups
from ivr.answers.text import entries, tidy, unaccented
from ivr.answers.written_addresses import (
    DIRECTIONS,
    STREET_TYPES,
    AddressParts,
    Words,
    read_address,
)

MAX_WORDS = 30

_UNIT_WORDS = tuple(joined(["apartment", "unit", "suite", "flat"], ["", "number"]))
_BOX_WORDS = tuple(joined(["P O box", "post office box", "box"], ["", "number"]))
_THEN_SPELLED = ("spelled", "that's")
_FEWEST_SPELLED = 3  # Letters. With fewer, "Elm" would be L M.
_ANY_DIRECTION = tuple(dict.fromkeys(DIRECTIONS.values()))
# A caller may add one of these to a street that is stored without its type.
_USUAL_TYPES = (
    *("street", "road", "avenue", "drive", "lane", "court", "place", "way", "close", "circle"),
    *("boulevard", "terrace", "crescent", "gardens", "grove", "parkway", "highway", "square"),
)
_ORDINAL = re.compile("([1-9][0-9]{0,2})(?:st|nd|rd|th)?")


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
        builder = Builder()
        return builder.finish(
            _Wordings(builder, self.locale, read_address(value, self.locale)).all()
        )

    def say(self, value: str) -> str:
        parts = read_address(value, self.locale)
        house = [self._say_word(word, is_street=False) for word in parts.house]
        if not parts.street:
            return " ".join(["post office box", *house])
        street = [self._say_word(word, is_street=bool(parts.street_type)) for word in parts.street]
        words = [*house[:-1], house[-1] + ",", parts.direction, *street, parts.street_type]
        return " ".join(filter(None, words))

    def rivals(self) -> Grammar:
        return _rivals(self.locale)

    def complete(self) -> None:
        return None

    def invent(self, random: Random) -> str:
        number = round(10 ** random.uniform(0.3, 2.3 if self.conventions.lettered_postcodes else 4))
        street = random.choice(entries("decoys.txt")["street"])
        return f"{number} {street} {random.choice(_USUAL_TYPES[:5])}".upper()

    def guess_chance(self) -> float:
        return 0.001  # A stranger may know the town, and low numbers on its main street are common.

    def say_hint(self) -> str:
        return "Say the house number and the street."

    def _say_word(self, word: str, is_street: bool) -> str:
        if is_street and (nth := _ORDINAL.fullmatch(word)):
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


@dataclass
class _Wordings:
    """An optional part must be the stored one. Where none is stored, any will do."""

    builder: Builder
    locale: Locale
    parts: AddressParts

    def all(self) -> Rest:
        builder, parts = self.builder, self.parts
        town = self._town(closed=True)
        if not parts.street:
            return builder.phrases(_BOX_WORDS, self._house(town))
        unit = self._unit(town, named=not parts.unit)
        spelled = builder.optional(_THEN_SPELLED, self._spelled(parts.street, END))
        closed = builder.either(town, unit, spelled)
        directions = [parts.direction] if parts.direction else _ANY_DIRECTION
        types = [parts.street_type] if parts.street_type else _USUAL_TYPES
        types = [*types, "ave"] if "avenue" in types else types
        after_name = builder.either(
            builder.phrases(types, builder.optional(directions, closed)),
            builder.phrases(directions, closed),
            self._unit(town),
            self._town(closed=False),
        )
        street = builder.optional(directions, self._street(after_name))
        house = builder.optional(["number"], self._house(builder.optional(["on"], street)))
        building = self._in_order(parts.building, house, optional=False)
        first = builder.either(house, building)
        # A longer unknown flat could swallow the start of the house number.
        return builder.either(first, self._unit(builder.optional(["at"], first), most_words=1))

    def _house(self, then: Rest) -> Rest:
        for word in reversed(self.parts.house):
            if word == "1/2":
                then = self.builder.optional(["and a half"], then)
            else:
                then = self._word(word, then)
        return self.builder.optional(_UNIT_WORDS if self.parts.house_is_unit else [], then)

    def _street(self, then: Rest) -> Rest:
        builder, street = self.builder, self.parts.street
        for index, word in reversed(list(enumerate(street))):
            others = [
                full[word] for full in (STREET_TYPES, DIRECTIONS) if full.get(word, word) != word
            ]
            if word.isdecimal() and _ORDINAL.fullmatch(word):  # New York writes "42 St".
                others = [ordinal(int(word))]
            if word in entries("abbreviations.txt"):
                others = []
            if word == "the" and not index:
                others = [""]
            # The dictionary has a letter as "b.", which is tested like any other name.
            plain = builder.fork((f"{word}.", then)) if word in {*LETTERS.lower()} else None
            spelled = self._spelled((word,), then)
            said = plain or self._word(
                word, builder.either(then, builder.optional(_THEN_SPELLED, spelled))
            )
            then = builder.either(said, spelled, builder.phrases(others, then))
        return then

    def _spelled(self, words: Words, then: Rest) -> Rest:
        letters = unaccented("".join(words)).upper()
        if len(letters) < _FEWEST_SPELLED or not letters.isalpha():
            return None
        return self.builder.phrases([" ".join(letters)], then)

    def _unit(self, then: Rest, named: bool = True, most_words: int = 3) -> Rest:
        builder = self.builder
        if self.parts.unit:
            label = self._word(self.parts.unit, then)
        else:
            letter = builder.phrases(LETTERS, then)
            label = builder.either(letter, self._number(most_words, builder.either(then, letter)))
        words = [*_UNIT_WORDS, "number"]
        return builder.phrases(words if named else ["", *words], label)

    def _town(self, closed: bool) -> Rest:
        """Straight after the street's name, an unknown word could be more of that name."""
        builder, stored = self.builder, self.parts.town
        postcode = None if re.search("[0-9]", "".join(stored)) else self._any_postcode()
        end = builder.either(END, postcode)
        if stored:
            town = builder.optional(["in"], self._in_order(stored, end, optional=True))
            return builder.either(END, town)
        town = builder.fork((ANY_WORD, builder.optional([ANY_WORD], end)))
        return builder.fork(("", END), ("in", town), ("", town if closed else None))

    def _any_postcode(self) -> Rest:
        builder, conventions = self.builder, CONVENTIONS[self.locale]
        digits = [*conventions.zeros, *SMALL[1:10]]
        if not conventions.lettered_postcodes:
            zip_code: Rest = END
            for _ in range(5):
                zip_code = builder.phrases(digits, zip_code)
            return zip_code
        inward = builder.phrases(digits, builder.phrases(LETTERS, builder.phrases(LETTERS)))
        district = self._number(2, inward)
        return builder.phrases(LETTERS, builder.optional(LETTERS, district))

    def _number(self, most_words: int, then: Rest) -> Rest:
        """Any number of a few words, which are too few to hide a second address."""
        builder = self.builder
        words = [*CONVENTIONS[self.locale].zeros, *SMALL[1:], *TENS.values()]
        number = builder.phrases(words, then)
        for _ in range(most_words - 1):
            number = builder.phrases(words, builder.either(then, number))
        return number

    def _in_order(self, words: Words, then: Rest, optional: bool) -> Rest:
        """At least one of the words, or else all of them."""
        builder = self.builder
        some: Rest = None
        for word in reversed(words):
            after = builder.either(some, then) if optional or some is None else some
            state = builder.phrases(entries("states.txt").get(word, []), after)
            some = builder.either(self._word(word, after), state, some if optional else None)
        return some

    def _word(self, word: str, then: Rest) -> Rest:
        if not re.search("[0-9]", word) or re.fullmatch("[1-9][0-9]{0,2}(st|nd|rd|th)", word):
            return phrase_word(self.builder, self.locale, word.strip("-"), then)
        *leading, last = re.findall("[A-Z0-9]+", unaccented(word).upper())
        then = Groups(self.builder, self.locale, last, then=then).build()
        for run in reversed(leading):
            gap = self.builder.optional(["dash", "slash", "to"], then)
            then = Groups(self.builder, self.locale, run, then=gap).build()
        return then


@cache
def _rivals(locale: Locale) -> Grammar:
    """Numbers and words in turn. One or two letters come only beside a number."""
    builder = Builder()
    repeats = CONVENTIONS[locale].repeats
    after_word, after_number = builder.new_state(), builder.new_state()
    ordinals = [ordinal(number) for number in (*range(1, 20), *range(20, 101, 10))]
    links = ["in", "at", "on", *_THEN_SPELLED]
    word = builder.phrases(
        [ANY_WORD, *_ANY_DIRECTION, *_USUAL_TYPES, *ordinals, "ave", *links], after_word
    )
    more_letters = builder.new_state()
    spelled = builder.phrases(LETTERS, more_letters)
    builder.define(more_letters, ("", spelled), ("", after_word))
    for _ in range(_FEWEST_SPELLED - 1):
        spelled = builder.phrases(LETTERS, spelled)
    word = builder.either(word, spelled)
    number = any_number(builder, locale, after_number, repeats, between=["dash"])
    letter = builder.phrases(LETTERS, builder.either(END, word, number))
    lettered = any_number(builder, locale, builder.optional(LETTERS, letter), repeats)
    label = builder.either(number, letter, lettered)
    labelled = builder.phrases([*_UNIT_WORDS, *_BOX_WORDS, "number"], label)
    postcode = None
    if CONVENTIONS[locale].lettered_postcodes:
        postcode = builder.phrases(LETTERS, builder.optional(LETTERS, lettered))
    goes_on = builder.either(END, word, labelled)
    builder.define(after_word, ("", goes_on), ("", number), ("", postcode))
    house_letter = builder.phrases([*"ABCDEF", "and a half"], goes_on)
    builder.define(after_number, ("", goes_on), ("", house_letter))
    return builder.finish(builder.either(word, number, labelled))
