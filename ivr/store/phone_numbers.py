"""Matching a calling number to a stored one, however each is written."""

import re
from contextlib import suppress

import phonenumbers

from ivr.answers.locales import CONVENTIONS, Locale

_SHORTEST_NATIONAL = 10  # Digits, in the countries of the locales.
_WRITTEN_NUMBER = re.compile(r"(?:tel:)?(\+?[0-9 ()./\u00a0\u2010-\u2015-]{7,24})(.{0,20})")
_EXTENSION = re.compile(r"[ ,;]*(x|ext|extn|extension|#)[ .:=]*[0-9]{1,7}$", re.IGNORECASE)
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_US_EXIT_CODE = re.compile(r"^011(?=[0-9]{9})")
_DIALLING_PREFIX = re.compile(r"(\+|00)440?|\+?0*(1(?=[2-9][0-9]{9}$)|440?(?=[0-9]{9,10}$))?")


def full_number(text: str, locale: Locale) -> str:
    """One form for every spelling of a number: E.164, or its digits if no country has it.

    A number without a country code belongs to the locale's country. If it is no valid number
    there, it may be international without its plus sign, or belong to another locale's country.
    """
    digits = re.sub("[^0-9]", "", text)
    if len(digits) < _SHORTEST_NATIONAL and "+" not in text:  # A local number, or an extension.
        return digits
    regions = [CONVENTIONS[locale].region, *(other.region for other in CONVENTIONS.values())]
    spellings = [(text, region) for region in dict.fromkeys(regions)]
    spellings.insert(1, (f"+{text.removeprefix('00')}", regions[0]))
    readings = []
    for spelling, region in spellings:
        with suppress(phonenumbers.NumberParseException):
            number = phonenumbers.parse(spelling, region)
            if phonenumbers.is_valid_number(number):
                return phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.E164)
            readings.append(number)
    for number in readings:
        reason = phonenumbers.is_possible_number_with_reason(number)
        if reason == phonenumbers.ValidationResult.IS_POSSIBLE:
            return phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.E164)
    return digits


def national_number(full: str) -> str:
    """The digits of a full number as they are dialled in its country."""
    if not full.startswith("+"):
        return full
    style = phonenumbers.PhoneNumberFormat.NATIONAL
    return re.sub("[^0-9]", "", phonenumbers.format_number(phonenumbers.parse(full), style))


def without_extension(text: str) -> str:
    return _EXTENSION.sub("", text)


def index_digits(text: str) -> str:
    """The digits that a number is indexed by, or "" if the text is no phone number.

    They leave out +1, +44 and a leading 0, so they need no locale, and numbers of two countries
    can share them. Stores hold their hashes, so the digits of a spelling must never change.
    """
    written = _WRITTEN_NUMBER.fullmatch(text)
    if not written or _ISO_DATE.fullmatch(text) or (written[2] and without_extension(written[2])):
        return ""
    dialled = _US_EXIT_CODE.sub("00", re.sub(r"(?<=[0-9] )\(0\)|[^0-9+]", "", written[1]))
    return _DIALLING_PREFIX.sub("", dialled, count=1)
