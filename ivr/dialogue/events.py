"""What the machine is told: each event is the reply to its last action."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal

from ivr.answers.commands import Command
from ivr.speech.verdict import Decision
from ivr.store.attempts import Admission


@dataclass(frozen=True)
class Spoke:
    """The caller said something. The driver keeps it for the actions that may follow."""

    command: Command | None = None
    correctable: bool = False  # Whether the driver can listen for a correction afterwards.


@dataclass(frozen=True)
class Corrected:
    """The caller took back the last answer."""


@dataclass(frozen=True)
class Keyed:
    keys: str = field(repr=False)


@dataclass(frozen=True)
class Silence:
    """Neither speech nor a key came in time."""


@dataclass(frozen=True)
class Transcribed:
    digits: str | None = field(repr=False)  # None if they were unclear.


@dataclass(frozen=True)
class Chosen:
    value: str | None  # None if the caller did not plainly say one of them.


@dataclass(frozen=True)
class Time:
    now: float  # By the store's clock.


class Match(StrEnum):
    MATCH = "match"
    MISMATCH = "mismatch"
    NOT_ASSESSED = "not_assessed"


@dataclass(frozen=True)
class Voice:
    """How the call's speech so far compares with the account's voiceprint."""

    match: Match = Match.NOT_ASSESSED
    log_ratio: float = 0.0  # Calibrated natural log of the odds for the owner against another.
    enough: bool = False  # Whether there is speech enough for a first voiceprint.

    @property
    def unclear(self) -> bool:
        """Whether it was compared, and lies between a clear match and a clear mismatch."""
        return self.match is Match.NOT_ASSESSED and self.log_ratio != 0


@dataclass(frozen=True)
class Judged:
    decision: Decision
    # Whether it was no mumble. It follows from the audio alone, and holds for every `reject`.
    clear: bool = True
    voice: Voice = Voice()


class Voiceprint(StrEnum):
    NONE = "none"
    DECLINED = "declined"  # There is none, and the caller said no not long ago.
    PROVISIONAL = "provisional"  # Compared and reported, but it decides nothing.
    CONFIRMED = "confirmed"


@dataclass(frozen=True)
class Candidate:
    """An account that the caller may own."""

    account: str = field(repr=False)
    values: Mapping[str, str] = field(repr=False)  # Only those that can be asked, as parsed.
    # Secret, and the same until the account is verified in this dialogue.
    draw_seed: int = field(default=0, repr=False)
    # Secret, and each is the same until a verified call passes its question.
    question_seeds: Mapping[str, int] = field(default_factory=dict, repr=False)
    locked: bool = False
    locked_questions: frozenset[str] = frozenset()  # The policy can do without these.
    voiceprint: Voiceprint = Voiceprint.NONE


@dataclass(frozen=True)
class Found:
    """The result of a look-up. If no account matches, the one candidate is a decoy."""

    candidates: tuple[Candidate, ...]
    decoy: bool = False
    # Invented values, one profile for each candidate that this kind of look-up could have found.
    padding: tuple[Mapping[str, str], ...] = field(default=(), repr=False)
    sought: str = field(default="", repr=False)  # The name of the query.
    queries: tuple[str, ...] = field(default=(), repr=False)  # See `Guess.queries`.
    # "now" ends the leg as `locked`, and "on_failure" only renames its failure. With "never",
    # not even a lock that comes in mid-call is told.
    tell_lock: Literal["now", "on_failure", "when_met", "never"] = "when_met"
    number_limited: bool = False  # The calling number has failed on too many other accounts.


@dataclass(frozen=True)
class Charged:
    admission: Admission


@dataclass(frozen=True)
class Compared:
    judgements: tuple[Judged, ...]  # One for each claim.


@dataclass(frozen=True)
class Done:
    """The action was carried out."""


@dataclass(frozen=True)
class Refused:
    """The transfer did not go through."""


@dataclass(frozen=True)
class HungUp:
    """The line is gone. Replies to the actions that use it; the others run to their end."""


@dataclass(frozen=True)
class Failed:
    """Something broke on our side. Replies to any action."""


Event = (
    Spoke
    | Corrected
    | Keyed
    | Silence
    | Transcribed
    | Chosen
    | Time
    | Judged
    | Found
    | Charged
    | Compared
    | Done
    | Refused
    | HungUp
    | Failed
)
