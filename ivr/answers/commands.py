"""What a caller may say at any question instead of an answer."""

from enum import StrEnum, auto
from functools import cache

from ivr.answers.builder import Builder
from ivr.answers.grammar import Grammar
from ivr.answers.kind import Kind
from ivr.answers.text import entries


class Command(StrEnum):
    REPEAT = auto()
    HELP = auto()
    AGENT = auto()
    DONT_KNOW = auto()
    HOLD_ON = auto()
    SEND_AGAIN = auto()  # Asks for a new one-time code.
    CORRECTION = auto()  # The marker alone. Words of the answer may come before and after it.


def backchannels(kind: Kind) -> list[str]:
    """What a listener murmurs to show attention. "Yeah" answers a yes-or-no question."""
    phrases = entries("commands.txt")
    return phrases["backchannel"] + ([] if kind.name == "yes_no" else phrases["agreement"])


@cache
def wordings(command: Command) -> Grammar:
    phrases = entries("commands.txt")
    builder = Builder()
    ending = builder.optional(phrases.get(f"after {command}", []))
    core = builder.phrases(phrases[command], ending)
    return builder.finish(builder.optional(phrases.get(f"before {command}", []), core))
