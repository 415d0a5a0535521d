"""Postal addresses as systems store them, taken apart."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

from ivr.answers.kind import InvalidValue
from ivr.answers.locales import CONVENTIONS, Locale
from ivr.answers.text import entries

# Each short or full form, with the word that is said.
STREET_TYPES = {
    form: word for word, forms in entries("street-types.txt").items() for form in (word, *forms)
}
_POINTS = {"n": "north", "s": "south", "e": "east", "w": "west"}
_POINTS |= {one + other: _POINTS[one] + _POINTS[other] for one in "ns" for other in "ew"}
DIRECTIONS = _POINTS | {word: word for word in _POINTS.values()}

_BOX = re.compile(r"\b(?:(?:p ?o ?|post office )?box|pob) ?#? ?([a-z]?[0-9]+[a-z]?)\b")
_UNIT = re.compile(
    r"(?:\b(?:apartment|apt|unit|suite|ste|flat|room|rm|lot|space|spc)\b ?#?|#) ?"
    r"((?:[a-z]?-?[0-9]{1,4}|[a-z])(?:[/-]?[a-z]|[/-][0-9]{1,4})?)\b"
)
_POSTCODE = re.compile(r"\b[a-z]{1,2}[0-9][a-z0-9]? ?[0-9][a-z]{2}\b")
_HOUSE = re.compile(r"(?<!\S)([a-z]?[0-9]{1,6}[a-z]?(?:-[0-9]{1,6}[a-z]?)?)( 1/2)?,? +(?=\w)")
_EXPECTED = "expected a house number or name and a street, such as 12 Elm St, or a PO Box"

Words = tuple[str, ...]


@dataclass(frozen=True)
class AddressParts:
    """In lower case. A caller must give the house and the street, and may leave out the rest."""

    house: Words  # A number or a name.
    street: Words = ()  # Empty for a PO Box.
    direction: str = ""
    street_type: str = ""
    unit: str = ""  # Such as "4b".
    house_is_unit: bool = False  # As in "Flat 3 Rose Court".
    building: Words = ()  # Whatever comes before the house.
    town: Words = ()  # Whatever comes after the street, with any state or postcode.


@lru_cache(maxsize=256)
def read_address(text: str, locale: Locale) -> AddressParts:
    """Raises InvalidValue if the text has no house or no street."""
    text = re.sub("^one ", "1 ", text.lower())
    if (box := _BOX.search(text)) and not re.match(r"[0-9]+ \w", text):
        return AddressParts((box[1],), town=_words(text[box.end() :]))
    unit = found[1] if (found := _UNIT.search(text)) else ""
    text = _UNIT.sub(",", text)
    british = CONVENTIONS[locale].lettered_postcodes
    postcode = _POSTCODE.findall(text)[-1:] if british else []
    if postcode:
        text = text.replace(postcode[0], "")
    building, house, rest = _find_house(text, unit, british)
    line, _, town = rest.partition(",")
    read_street = _british_street if british else _american_street
    parts = _with_a_name(read_street(AddressParts(house), _words(line)))
    house_is_unit = house == (unit,) and not _HOUSE.search(text)
    return replace(
        parts,
        unit="" if house_is_unit else unit,
        house_is_unit=house_is_unit,
        building=building,
        town=parts.town + _words(" ".join([town, *postcode])),
    )


def _words(text: str) -> Words:
    return tuple(re.findall(r"[^\W_]+(?:'[^\W_]+)*", text))


def _find_house(text: str, unit: str, named_houses: bool) -> tuple[Words, Words, str]:
    """What comes before the house, the house, and the text after it."""
    if number := _HOUSE.search(text):
        before = _words(text[: number.start()])
        # In "Elm St, Dayton OH 45402 USA" the number is no house.
        if not (STREET_TYPES.keys() & {*before} and len(number[1]) == 5):
            house = (number[1], "1/2") if number[2] else (number[1],)
            return before, house, text[number.end() :]
    first, *others = [line for line in text.split(",") if _words(line)] or [""]
    is_street = bool(STREET_TYPES.keys() & {*_words(first)[-1:]})
    names_a_street = bool(others) and bool(STREET_TYPES.keys() & {*_words(others[0])[1:]})
    if unit and not names_a_street:  # "Flat 3 Rose Court"
        return (), (unit,), ",".join([first, *others])
    if others and (names_a_street or (named_houses and not is_street)):  # "Rose Cottage, Mill Lane"
        return (), _words(first), ",".join(others)
    raise InvalidValue(_EXPECTED)


def _american_street(parts: AddressParts, words: Words) -> AddressParts:
    """`usaddress` knows where the street ends, though no comma may show it."""
    import usaddress  # It loads its model.

    labels = [label for _, label in usaddress.parse(" ".join(["1", *words]))[1:]]
    if len(labels) != len(words):
        raise InvalidValue(_EXPECTED)
    for word, label in zip(words, labels, strict=True):
        if parts.town or (parts.street and not label.startswith("StreetName")):
            parts = replace(parts, town=(*parts.town, word))
        elif label.endswith("Directional") and word in DIRECTIONS and not parts.direction:
            parts = replace(parts, direction=DIRECTIONS[word])
        elif label == "StreetNamePostType" and not parts.street_type:
            parts = replace(parts, street_type=STREET_TYPES.get(word, word))
        elif parts.street_type:  # The "extension" of "Elm St Ext".
            parts = replace(parts, town=(word,))
        else:
            parts = replace(parts, street=(*parts.street, word))
    return parts


def _british_street(parts: AddressParts, words: Words) -> AddressParts:
    """The street ends with its first run of types: "Park Lane Mews", but not "St" of a town."""
    types = [at for at, word in enumerate(words) if at and word in STREET_TYPES]
    if not types:
        return replace(parts, street=words)
    end = types[0]
    while end + 1 in types and not (words[end + 1] == "st" and words[end + 2 :]):
        end += 1
    direction = DIRECTIONS.get(words[-1], "") if len(words) == end + 2 else ""
    return replace(
        parts,
        street=words[:end],
        street_type=STREET_TYPES[words[end]],
        direction=direction,
        town=() if direction else words[end + 1 :],
    )


def _with_a_name(parts: AddressParts) -> AddressParts:
    """In "North St" and "The Green", what is optional elsewhere is the street's name."""
    if not parts.street and parts.direction:
        parts = replace(parts, street=(parts.direction,), direction="")
    if parts.street in ((), ("the",)) and parts.street_type:
        parts = replace(parts, street=(*parts.street, parts.street_type), street_type="")
    if not parts.street:
        raise InvalidValue(_EXPECTED)
    return parts
