"""What the machine asks for, one thing at a time. Each docstring ends with the replies."""

from dataclasses import dataclass, field
from typing import Literal

from ivr.answers.kind import Kind
from ivr.dialogue.events import Voice
from ivr.dialogue.parts import Prompt, Timeouts
from ivr.dialogue.steps import Send
from ivr.speech.verdict import Decision, Level
from ivr.store.attempts import Passed
from ivr.store.queries import Query
from ivr.store.records import Outcome


@dataclass(frozen=True)
class Listen:
    """Plays the prompts, which the caller may interrupt, and takes one turn.

    Keys always count, if only as the 0 for an agent. Replies: Spoke, Keyed, Silence.
    """

    step: str  # The question's field, or account, this_number, read_back, challenge or consent.
    prompts: tuple[Prompt, ...]
    kind: Kind
    timeouts: Timeouts
    speech: bool = True  # If False, speech neither interrupts nor answers.
    interruptible: bool = True  # If False, nothing counts until the prompts have been heard out.
    on_hold: bool = False  # The caller asked for time, so talk without a value is no answer.


@dataclass(frozen=True)
class AwaitCorrection:
    """Starts our reply to a scored answer, and listens for a second. Replies: Done, Corrected.

    The prompts are those that the next Listen or Say will begin with, unless it is corrected.
    """

    decision: Decision
    prompts: tuple[Prompt, ...]
    step: str | None  # The question that they ask. None if the questions are over.


@dataclass(frozen=True)
class Read:
    """Reads the digits in what was just spoken. Reply: Transcribed."""

    kind: Kind


@dataclass(frozen=True)
class Verify:
    """Tests what was just spoken against a value that is no secret, such as yes. Reply: Judged."""

    kind: Kind
    value: str = field(repr=False)
    level: Level
    opposite: str | None = None  # If this is accepted in its place, the reply is `reject`.


@dataclass(frozen=True)
class Choose:
    """Finds which of a menu's phrases was just spoken. Reply: Chosen."""

    kind: Kind
    values: tuple[str, ...]
    level: Level


@dataclass(frozen=True)
class ReadClock:
    """Reply: Time."""


@dataclass(frozen=True)
class SendCode:
    """Has a one-time code sent, without waiting to learn how that goes. Reply: Done."""

    settings: Send
    account: str | None = field(repr=False)  # None if the code is withheld.
    code: str = field(repr=False)
    expires_at: float


@dataclass(frozen=True)
class LookUp:
    """Finds the candidate accounts, and begins a leg of the attempt. Reply: Found."""

    query: Query = field(repr=False)


@dataclass(frozen=True)
class Charge:
    """Counts the next answer as failed against these accounts, before scoring. Reply: Charged."""

    step: str
    accounts: tuple[str, ...] = field(repr=False)


@dataclass(frozen=True)
class Claim:
    """That an answer is this account's value. Without an account it only takes up time."""

    account: str | None = field(repr=False)
    value: str = field(repr=False)


@dataclass(frozen=True)
class Compare:
    """Tests what was just spoken against each claim. Reply: Compared."""

    kind: Kind
    claims: tuple[Claim, ...]
    level: Level
    # "add": if accepted, this speech joins the call's voice evidence.
    # "alone": the same, but the reply assesses this answer by itself.
    voice: Literal["ignore", "add", "alone"] = "ignore"


@dataclass(frozen=True)
class Settle:
    """Records a decision, and takes the answer off the counts that accepted it. Reply: Done."""

    step: str
    decision: Decision
    accepted: tuple[str, ...] = field(default=(), repr=False)


@dataclass(frozen=True)
class CountMiss:
    """Counts a failure that is no answer against these accounts. Reply: Done."""

    step: str
    accounts: tuple[str, ...] = field(repr=False)


@dataclass(frozen=True)
class Conclude:
    """Records the outcome, and clears or gives back what it should of the counts. Reply: Done.

    It comes once in every call, and again with `error` if that one failed.
    """

    outcome: Outcome
    reason: str  # For the integrator, such as wrong_answer or asked_for_agent. Never spoken.
    voice: Voice | None = None  # None if the dialogue does not use the voice.
    passed: Passed | None = None  # Only with `verified`.


@dataclass(frozen=True)
class LearnVoice:
    """Gives a verified call's accepted speech to the account's voiceprint. Reply: Done.

    With `consent` it records that and makes the first print. Without, there is a print already,
    which this call may confirm, dispute or adapt.
    """

    account: str = field(repr=False)
    consent: Literal["spoken", "keyed"] | None = None


@dataclass(frozen=True)
class Decline:
    """Records a no to a voiceprint, so that the next call does not ask again. Reply: Done."""

    account: str = field(repr=False)


@dataclass(frozen=True)
class Say:
    """Plays the prompts to their end. Reply: Done."""

    prompts: tuple[Prompt, ...]


@dataclass(frozen=True)
class Transfer:
    """Hands the call on. Replies: Done, Refused."""

    target: str
    outcome: Outcome


@dataclass(frozen=True)
class End:
    """The last action: hang up if the line is still there. It takes no reply."""

    outcome: Outcome


@dataclass(frozen=True)
class Switch:
    """The last action, in place of End: another dialogue takes the call over. It takes no reply."""

    dialogue: str
    verified: str | None = field(default=None, repr=False)  # The account, if there is an outcome.


Action = (
    Listen
    | AwaitCorrection
    | Read
    | Verify
    | Choose
    | ReadClock
    | SendCode
    | LookUp
    | Charge
    | Compare
    | Settle
    | CountMiss
    | Conclude
    | LearnVoice
    | Decline
    | Say
    | Transfer
    | End
    | Switch
)
