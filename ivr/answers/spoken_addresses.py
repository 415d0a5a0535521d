"""The wordings of addresses."""

import re
from dataclasses import dataclass
from functools import cache

from ivr.answers.builder import Builder, Rest
from ivr.answers.grammar import ANY_WORD, END, Grammar
from ivr.answers.letters import LETTERS
from ivr.answers.locales import CONVENTIONS, Locale
from ivr.answers.numbers import SMALL, TENS, any_number, joined, ordinal
from ivr.answers.phrase import phrase_word
from ivr.answers.strings import StringWordings
from ivr.answers.text import entries, unaccented
from ivr.answers.written_addresses import (
    DIRECTIONS,
    STREET_TYPES,
    AddressParts,
    Words,
)

_UNIT_WORDS = tuple(joined(["apartment", "unit", "suite", "flat"], ["", "number"]))
_BOX_WORDS = tuple(joined(["P O box", "post office box", "box"], ["", "number"]))
_THEN_SPELLED = ("spelled", "that's")
_FEWEST_SPELLED = 3  # Letters. With fewer, "Elm" would be L M.
_ANY_DIRECTION = tuple(dict.fromkeys(DIRECTIONS.values()))
# A caller may add one of these to a street that is stored without its type.
USUAL_TYPES = (
    *("street", "road", "avenue", "drive", "lane", "court", "place", "way", "close", "circle"),
    *("boulevard", "terrace", "crescent", "gardens", "grove", "parkway", "highway", "square"),
)
NUMBERED_STREET = re.compile("([1-9][0-9]{0,2})(?:st|nd|rd|th)?")


def one_address(parts: AddressParts, locale: Locale) -> Grammar:
    builder = Builder()
    return builder.finish(_Wordings(builder, locale, parts).address())


@dataclass
class _Wordings:
    """An optional part must be the stored one. Where none is stored, any will do."""

    builder: Builder
    locale: Locale
    parts: AddressParts

    def address(self) -> Rest:
        builder, parts = self.builder, self.parts
        town = self._town(closed=True)
        if not parts.street:
            return builder.phrases(_BOX_WORDS, self._house(town))
        unit = self._unit(town, named=not parts.unit)
        spelled = builder.optional(_THEN_SPELLED, self._spelled(parts.street, END))
        closed = builder.either(town, unit, spelled)
        directions = [parts.direction] if parts.direction else _ANY_DIRECTION
        types = [parts.street_type] if parts.street_type else USUAL_TYPES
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
        first, *others = self.parts.street
        for word in reversed(others):
            then = self._street_word(word, then)
        skippable = first == "the" and bool(others)
        return self.builder.either(self._street_word(first, then), then if skippable else None)

    def _street_word(self, word: str, then: Rest) -> Rest:
        builder, spelled = self.builder, self._spelled((word,), then)
        if len(word) == 1 and word.isalpha():
            # The dictionary has a letter as "b.", which is then tested like any other name.
            return builder.phrases([f"{word}.", DIRECTIONS.get(word, f"{word}.")], then)
        in_full = STREET_TYPES.get(word) or DIRECTIONS.get(word, word)
        if word.isdecimal() and NUMBERED_STREET.fullmatch(word):  # New York writes "42 St".
            in_full = ordinal(int(word))
        is_short = in_full != word and word not in entries("abbreviations.txt")
        said = self._word(word, builder.either(then, builder.optional(_THEN_SPELLED, spelled)))
        return builder.either(said, spelled, builder.phrases([in_full] if is_short else [], then))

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
        then = StringWordings(self.builder, self.locale, last, then=then).build()
        for run in reversed(leading):
            gap = self.builder.optional(["dash", "slash", "to"], then)
            then = StringWordings(self.builder, self.locale, run, then=gap).build()
        return then


@cache
def any_address(locale: Locale) -> Grammar:
    """Numbers and words in turn. One or two letters come only beside a number."""
    builder = Builder()
    repeats = CONVENTIONS[locale].repeats
    after_word, after_number = builder.new_state(), builder.new_state()
    ordinals = [ordinal(number) for number in (*range(1, 20), *range(20, 101, 10))]
    links = ["in", "at", "on", *_THEN_SPELLED]
    word = builder.phrases(
        [ANY_WORD, *_ANY_DIRECTION, *USUAL_TYPES, *ordinals, "ave", *links], after_word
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
