"""A telephone number, with or without its country code or trunk code."""

from dataclasses import dataclass
from functools import cache
from random import Random
from string import digits as DIGITS

import phonenumbers
from phonenumbers import PhoneMetadata, PhoneNumberFormat, ValidationResult

from ivr.answers.builder import Builder
from ivr.answers.digits import any_digits, say_digits
from ivr.answers.grammar import END, Grammar
from ivr.answers.kind import InvalidValue, Kind
from ivr.answers.locales import CONVENTIONS, Locale
from ivr.answers.numbers import any_number, cardinal, digit_by_digit, joined
from ivr.answers.strings import StringWordings
from ivr.answers.text import tidy

_SEPARATORS = ("dash", "hyphen", "dot", "then", "and then")
_AREA_CODE = "area code"


@dataclass(frozen=True, kw_only=True)
class Phone(Kind):
    name = "phone"

    def parse(self, text: str) -> str:
        """In E.164, such as +14155550123. An extension is dropped."""
        if number := self._read(tidy(text).removesuffix(".0")):
            return phonenumbers.format_number(number, PhoneNumberFormat.E164)
        raise InvalidValue(
            "expected one phone number with its area code, and with + and its country code "
            "if it is abroad"
        )

    def spoken(self, value: str) -> Grammar:
        number = phonenumbers.parse(value)
        slots = phonenumbers.national_significant_number(number)
        return _grammar(self, number.country_code or 0, list(slots))

    def say(self, value: str) -> str:
        number = phonenumbers.parse(value)
        at_home = number.country_code == _home_code(self.locale)
        style = PhoneNumberFormat.NATIONAL if at_home else PhoneNumberFormat.INTERNATIONAL
        written = phonenumbers.format_number(number, style)
        groups = "".join(sign if sign in DIGITS else " " for sign in written).split()
        return ("" if at_home else "plus ") + ", ".join(map(say_digits, groups))

    def rivals(self) -> Grammar:
        return _rivals(self.locale)

    def complete(self) -> Grammar:
        """The numbers of the home country. Silence ends any other."""
        return _complete(self)

    def invent(self, random: Random) -> str:
        first = random.choice(self.conventions.phone_first_digits)
        others = "".join(random.choices(DIGITS, k=self.conventions.phone_length - 1))
        return f"+{_home_code(self.locale)}{first}{others}"

    def guess_chance(self) -> float:
        return 1e-6  # A stranger can tell the area code, and its exchanges are few.

    def say_hint(self) -> str:
        return "Say it one digit at a time, with the area code."

    def key_lengths(self) -> tuple[int, ...]:
        return ()

    def keyed(self, value: str) -> frozenset[str]:
        number = phonenumbers.parse(value)
        national = phonenumbers.national_significant_number(number)
        code = number.country_code or 0
        return frozenset(prefix + national for prefix in _prefixes(self.locale, code))

    def valid_keys(self, keys: str) -> bool:
        return keys.isdecimal() and bool(self._read(keys) or self._read(f"+{keys}"))

    def key_hint(self) -> str:
        return f"Key in the number with its area code, then press {self.conventions.hash_key}."

    def _read(self, text: str) -> phonenumbers.PhoneNumber | None:
        try:
            number = phonenumbers.parse(text, self.conventions.region)
        except phonenumbers.NumberParseException:
            return None
        # A number that works only locally lacks its area code.
        whole = phonenumbers.is_possible_number_with_reason(number) == ValidationResult.IS_POSSIBLE
        return number if whole else None


def _home_code(locale: Locale) -> int:
    return phonenumbers.country_code_for_region(CONVENTIONS[locale].region)


@cache
def _prefixes(locale: Locale, country_code: int) -> tuple[str, ...]:
    """The digits that may come before a national number: none, its trunk code or its country's."""
    home = PhoneMetadata.metadata_for_region(CONVENTIONS[locale].region)
    region = phonenumbers.region_code_for_country_code(country_code)
    trunk = phonenumbers.ndd_prefix_for_region(region, True) or ""
    country = str(country_code)
    assert home is not None
    abroad = home.preferred_international_prefix or home.international_prefix
    prefixes = ["", trunk, country, f"{abroad}{country}"]
    if trunk == "0":  # As in +44 (0)20.
        prefixes.append(country + trunk)
    return tuple(dict.fromkeys(prefixes))


def _grammar(kind: Phone, country_code: int, slots: list[str]) -> Grammar:
    builder, locale = Builder(), kind.locale
    extension = builder.fork(("extension", any_number(builder, locale, END)))
    national = StringWordings(
        builder,
        locale,
        slots,
        then=builder.either(END, extension),
        finished=kind.finished,
        separators=_SEPARATORS,
        exact_length=True,
    ).build()
    after_prefix = builder.optional([_AREA_CODE, *_SEPARATORS[:2]], national)
    prefixed = builder.phrases(_prefix_wordings(locale, country_code), after_prefix)
    return builder.finish(builder.either(builder.optional([_AREA_CODE], national), prefixed))


@cache
def _prefix_wordings(locale: Locale, country_code: int) -> list[str]:
    wordings = []
    for digits in filter(None, _prefixes(locale, country_code)):
        plus = ["", "plus"] if digits.startswith(str(country_code)) else [""]
        wordings += joined(plus, _said(digits, locale))
    return wordings


def _said(digits: str, locale: Locale) -> list[str]:
    """A few digits: one by one, in pairs, or with "double"."""
    if not digits:
        return [""]
    wordings = joined(digit_by_digit(digits[0], locale), _said(digits[1:], locale))
    if len(digits) > 1:
        pairs = [cardinal(int(digits[:2]))] if digits[0] != "0" and len(digits) < 4 else []
        if digits[0] == digits[1]:
            pairs += joined(["double"], digit_by_digit(digits[0], locale))
        wordings += joined(pairs, _said(digits[2:], locale))
    return wordings


@cache
def _complete(kind: Phone) -> Grammar:
    rules = kind.conventions
    slots = [rules.phone_first_digits, *[DIGITS] * (rules.phone_length - 1)]
    return _grammar(kind, _home_code(kind.locale), slots)


@cache
def _rivals(locale: Locale) -> Grammar:
    builder = Builder()
    digits = any_digits(builder, locale, END, between=[*_SEPARATORS, _AREA_CODE, "extension"])
    return builder.finish(builder.optional(["plus", _AREA_CODE], digits))
