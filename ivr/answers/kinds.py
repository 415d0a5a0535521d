"""Every kind of answer, by the name that a dialogue uses."""

from collections.abc import Mapping
from dataclasses import fields
from functools import lru_cache
from typing import Any, get_args

from ivr.answers.address import Address
from ivr.answers.amount import Amount
from ivr.answers.choice import Choice
from ivr.answers.code import Code
from ivr.answers.date import Date
from ivr.answers.digits import Digits
from ivr.answers.kind import FormatKey, InvalidFormat, InvalidValue, Kind
from ivr.answers.locales import CONVENTIONS
from ivr.answers.name import Name
from ivr.answers.phone import Phone
from ivr.answers.phrase import Phrase
from ivr.answers.yes_no import YesNo

_KINDS: list[type[Kind]] = [Digits, Date, Name, Code, YesNo, Amount, Phrase, Choice, Phone, Address]
KINDS: dict[str, type[Kind]] = {kind.name: kind for kind in _KINDS}
LOCALES = tuple(CONVENTIONS)


def format_keys(kind: type[Kind]) -> dict[str, FormatKey]:
    return {
        field.name: note
        for field in fields(kind)
        for note in get_args(field.type)
        if isinstance(note, FormatKey)
    }


FORMAT_KEYS = {name: key for kind in _KINDS for name, key in format_keys(kind).items()}


def make_kind(name: str, locale: str = "en-US", **format: Any) -> Kind:
    """Raises InvalidFormat for an unknown kind, locale or format key, or a bad format value."""
    if name not in KINDS:
        raise InvalidFormat(f"unknown kind {name!r}: expected one of {', '.join(KINDS)}")
    if locale not in LOCALES:
        raise InvalidFormat(f"unknown locale {locale!r}: expected {' or '.join(LOCALES)}")
    keys = format_keys(KINDS[name])
    if unknown := sorted(format.keys() - keys.keys()):
        takes = " and ".join(keys) or "no format"
        raise InvalidFormat(f"the kind {name} has no {unknown[0]!r}: it takes {takes}")
    return KINDS[name](locale=locale, **format)


def written_kind(name: str, locale: str, cells: Mapping[str, str]) -> Kind:
    """A kind from text, as a table's row or a command's options hold it. Lists are joined by `;`.

    Cells that are empty, or are no format key, are ignored.
    """
    given = tuple((key, text) for key in FORMAT_KEYS if (text := cells.get(key)))
    return _written_kind(name, locale, given)


@lru_cache(maxsize=256)
def _written_kind(name: str, locale: str, cells: tuple[tuple[str, str], ...]) -> Kind:
    format = {key: value for key, text in cells if (value := _read_key(key, text)) is not False}
    return make_kind(name, f"{locale[:2].lower()}-{locale[3:].upper()}", **format)


def _read_key(name: str, text: str) -> Any:
    key = FORMAT_KEYS[name]
    items: list[Any] = [item.strip() for item in text.split(";")] if key.many else [text]
    if key.type is int:
        if not all(item.isdecimal() for item in items):
            raise InvalidFormat(f"a {name} is a whole number, or several joined by ;")
        items = list(map(int, items))
    elif key.type is bool:
        try:
            return YesNo().parse(text) == "yes"
        except InvalidValue:
            raise InvalidFormat(f"{name} must be true or false") from None
    return tuple(items) if key.many else items[0]
