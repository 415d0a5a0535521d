"""A call as integrators see it, the same in the API and in webhooks."""

from datetime import datetime

from pydantic import BaseModel, ConfigDict

from ivr.store.records import Outcome


class View(BaseModel):
    """Made from an object with the same attributes. Their docstrings go into the OpenAPI file."""

    model_config = ConfigDict(from_attributes=True, use_attribute_docstrings=True)


class Turn(View):
    at: float
    """Seconds since the call began."""
    field: str
    mode: str
    """voice, keys or none."""
    decision: str
    """accept, reject or unsure, or what came in place of an answer, such as silence."""
    reply_delay: float | None
    """Seconds from the end of the answer to the next prompt."""
    cause: str | None
    """Why it was unsure: noise, too_quiet, lost_audio, cut_off, incomplete or other_talk."""
    decoy: bool
    """True if the account does not exist, so that no answer could have been right."""


class Call(View):
    id: str
    dialogue: str
    line: str
    """How the call came in, such as sip, browser or http."""
    started_at: datetime
    ended_at: datetime | None
    outcome: Outcome | None
    """Null while the call is live."""
    account: str | None
    """Null unless the account exists. It is proven only if the outcome is verified."""
    number: str
    """The calling number, as the network gave it. It proves nothing."""
    display_name: str
    external_id: str | None
    """Your own id for the call, from a trusted header or the API."""
    turns: list[Turn]
    details: dict[str, str]
    """Such as the reason for the outcome, and how the voice compared."""


class Event(View):
    type: str
    """`call.` and the outcome, such as call.verified."""
    timestamp: datetime | None
    """When the outcome was reached."""
    data: Call
