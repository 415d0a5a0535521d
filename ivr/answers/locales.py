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
    hash_key: str  # What callers call #.
    currency_signs: tuple[str, ...]  # As they are written beside a sum, in lower case.
    currency_words: tuple[str, ...]  # The plural, the singular, and then informal words.
    cent_words: tuple[str, ...]  # In the same order.
    freephone: Mapping[int, str]  # How a free number of each length starts.
    lettered_postcodes: bool  # SW1A 1AA, and not a zip code.
    espeak_voice: str
    silent_r: bool  # Whether most speakers sound an R only before a vowel.


CONVENTIONS: dict[Locale, Conventions] = {
    "en-US": Conventions(
        region="US",
        day_first=False,
        zeros=("oh", "zero"),
        repeats={"double": 2, "triple": 3},
        letter_z="Z",
        hash_key="pound",
        currency_signs=("us$", "$", "usd"),
        currency_words=("dollars", "dollar", "bucks"),
        cent_words=("cents", "cent"),
        freephone={10: "800", 11: "1800"},
        lettered_postcodes=False,
        espeak_voice="en-us",
        silent_r=False,
    ),
    "en-GB": Conventions(
        region="GB",
        day_first=True,
        zeros=("oh", "zero", "nought"),
        repeats={"double": 2, "triple": 3, "treble": 3},
        letter_z="zed",
        hash_key="hash",
        currency_signs=("£", "gbp"),
        currency_words=("pounds", "pound", "quid"),
        cent_words=("pence", "penny", "P"),
        freephone={10: "0800", 11: "0800"},
        lettered_postcodes=True,
        espeak_voice="en",
        silent_r=True,
    ),
}
