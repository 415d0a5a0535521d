"""The names under which failures at an account with letters are counted, beside its own.

Keys stand for several accounts, and for an unknown one we cannot know which was meant. Whether a
caller hears `locked` therefore follows from these counts, which are alike for real and unknown
accounts.
"""

from typing import NamedTuple

from ivr.answers.text import on_keys


class Aliases(NamedTuple):
    spelled: str  # Counts the calls that named exactly this account.
    keyed: str  # Counts the calls that pressed its keys.
    either: str  # Counts both, for all accounts on those keys.


def aliases(account: str) -> Aliases:
    keys = keypad_form(account)
    return Aliases(f"spelled:{account}", f"keyed:{keys}", f"either:{keys}")


def keypad_form(account: str) -> str:
    return on_keys(account) if account.isascii() and account.isalnum() else account
