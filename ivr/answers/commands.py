"""What a caller may say at any question instead of an answer."""

from enum import StrEnum, auto

from ivr.answers.builder import any_of
from ivr.answers.carriers import phrases
from ivr.answers.grammar import Grammar
from ivr.answers.kind import Kind
from ivr.answers.text import entries


class Command(StrEnum):
    """If a caller gives several at once, the first in this order counts."""

    AGENT = auto()
    SEND_AGAIN = auto()  # Asks for a new one-time code.
    REPEAT = auto()
    HOLD_ON = auto()
    DONT_KNOW = auto()
    HELP = auto()
    CORRECTION = auto()  # The marker alone. Words of the answer may come before and after it.


def backchannels(kind: Kind) -> tuple[str, ...]:
    """What a listener murmurs to show attention. "Yeah" answers a yes-or-no question."""
    agreement = () if kind.name == "yes_no" else phrases("agreement", kind)
    return phrases("backchannel", kind) + agreement


def wordings(command: Command) -> Grammar:
    return any_of(entries("commands.txt")[command])
