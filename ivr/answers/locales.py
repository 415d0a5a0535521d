"""Everything that differs between varieties of English. A new variety is added here alone."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

Locale = Literal["en-US", "en-GB"]


@dataclass(frozen=True, kw_only=True)
class Conventions:
    """How the callers of one locale write and say things."""

    region: str  # The country, as `phonenumbers` names it.
    day_first: bool  # Whether 3/4 is the third of April.
    zeros: tuple[str, ...]
    repeats: Mapping[str, int]  # As in "double seven".
    letter_z: str  # As a synthesiser should be given it.
    slashes: tuple[str, ...]  # What callers call /.
    hash_key: str  # What callers call #.
    currency_signs: tuple[str, ...]  # As they are written beside a sum, in lower case.
    currency_words: tuple[str, ...]  # The plural, the singular, and then informal words.
    cent_words: tuple[str, ...]  # In the same order.
    phone_length: int  # Of most numbers, without the country or trunk code.
    phone_first_digits: str
    lettered_postcodes: bool  # SW1A 1AA, and not a zip code.
    time_zone: str | None  # If the country has only one.
    espeak_voice: str
    silent_r: bool  # Whether most speakers sound an R only before a vowel.


CONVENTIONS: dict[Locale, Conventions] = {
    "en-US": Conventions(
        region="US",
        day_first=False,
        zeros=("oh", "zero"),
        repeats={"double": 2, "triple": 3},
        letter_z="Z",
        slashes=("slash",),
        hash_key="pound",
        currency_signs=("us$", "$", "usd"),
        currency_words=("dollars", "dollar", "bucks", "buck"),
        cent_words=("cents", "cent"),
        phone_length=10,
        phone_first_digits="23456789",
        lettered_postcodes=False,
        time_zone=None,
        espeak_voice="en-us",
        silent_r=False,
    ),
    "en-GB": Conventions(
        region="GB",
        day_first=True,
        zeros=("oh", "zero", "nought"),
        repeats={"double": 2, "triple": 3, "treble": 3},
        letter_z="zed",
        slashes=("slash", "stroke"),
        hash_key="hash",
        currency_signs=("£", "gbp"),
        currency_words=("pounds", "pound", "quid"),
        cent_words=("pence", "penny", "P"),
        phone_length=10,
        phone_first_digits="1235789",
        lettered_postcodes=True,
        time_zone="Europe/London",
        espeak_voice="en",
        silent_r=True,
    ),
}
