"""What is kept about a call. There is no place here for an answer, a key or a score."""

import secrets
import time
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum


class Outcome(StrEnum):
    VERIFIED = "verified"
    REJECTED = "rejected"
    INCONCLUSIVE = "inconclusive"
    LOCKED = "locked"
    ABANDONED = "abandoned"
    ERROR = "error"


@dataclass(frozen=True)
class TurnRecord:
    at: float  # Seconds since the call began.
    field: str
    mode: str  # "voice", "keys" or "none".
    decision: str  # "accept", "reject", "unsure", or what came in place of an answer.
    reply_delay: float | None = None  # Seconds from the end of the answer to the next prompt.
    cause: str | None = None  # Why an answer was `unsure`, such as "noise" or "incomplete".
    decoy: bool = False  # Whether the question was about an unknown account.


@dataclass(frozen=True)
class CallRecord:
    serial: int  # Rises with each call; a page of calls goes on from one.
    id: str
    dialogue: str
    line: str
    started_at: float
    ended_at: float | None
    outcome: Outcome | None  # None while the call is live.
    account: str | None  # Only one that exists. It is proven only if the outcome is `verified`.
    number: str
    display_name: str
    turns: tuple[TurnRecord, ...]
    details: Mapping[str, str]
    external_id: str | None = None  # The id that the PBX or platform has for the call.


def new_call_id() -> str:
    """Begins with the time, which keeps the index compact. It is a name and proves nothing."""
    return f"{int(time.time()):08x}{secrets.token_hex(6)}"
