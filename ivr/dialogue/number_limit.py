"""Which calling numbers are held to a limit on the accounts that they may fail on."""

from ivr.dialogue.definition import Dialogue
from ivr.store.calling_numbers import LimitedNumber
from ivr.store.phone_numbers import full_number

_SHORTEST_NUMBER = 3  # Digits. Less is "anonymous" or the like.
# What some carriers send for a withheld number: ANONYMOUS, RESTRICTED, BLOCKED, UNKNOWN and
# UNAVAILABLE, as keyed.
_WITHHELD = {"266696687", "7378742833", "2562533", "8656696", "86282452253"}


def is_withheld(number: str) -> bool:
    digits = "".join(filter(str.isdecimal, number))
    bare = digits.removeprefix("1")
    return len(digits) < _SHORTEST_NUMBER or not bare.strip("0") or bare in _WITHHELD


def limited_number(dialogue: Dialogue, number: str) -> LimitedNumber | None:
    """None for an exempt number, and for a withheld one, which many callers share."""
    limit = dialogue.number_limit
    if limit.accounts == "off" or is_withheld(number):
        return None
    full = full_number(number, dialogue.locale)
    if any(full == full_number(exempt, dialogue.locale) for exempt in limit.exempt):
        return None
    return LimitedNumber(full, limit.accounts)
