"""Uploaded answers against a stored profile, for an IVR that has its own telephony."""

from typing import Annotated, Literal

from fastapi import APIRouter, Depends, File, HTTPException, Request, UploadFile
from pydantic import ConfigDict, Field

from ivr.answers.commands import Command
from ivr.audio import Channel
from ivr.call.line import MAX_EXTERNAL_ID_LENGTH, Caller
from ivr.dialogue.keypad import MAX_KEYS
from ivr.dialogue.policies import TryResult
from ivr.dialogue.turns import Asking
from ivr.speech.verdict import Decision
from ivr.store.accounts import MAX_ACCOUNT_LENGTH
from ivr.store.records import Outcome
from ivr.telephony.stream.audio_format import AudioFormat, Encoding
from ivr.web import attempt
from ivr.web.backend import TheBackend
from ivr.web.gate import needs
from ivr.web.jobs import Recording
from ivr.web.routes.dialogues import Step, describe_step
from ivr.web.routes.parameters import PRINTABLE
from ivr.web.scopes import Scope
from ivr.web.views import View


async def _refuse_query(request: Request) -> None:
    """A parameter such as `dialogue` would otherwise be ignored, and a weaker one used."""
    if request.query_params:
        raise HTTPException(422, "query: this route takes its parameters in the body")


_CHECKS = [*needs(Scope.VERIFY), Depends(_refuse_query)]
router = APIRouter(prefix="/attempts", tags=["answers"], dependencies=_CHECKS)


class NewAttempt(View):
    model_config = ConfigDict(extra="forbid")

    account: str = Field(min_length=1, max_length=MAX_ACCOUNT_LENGTH, pattern=PRINTABLE)
    dialogue: str | None = None
    """Needed only if the server has several."""
    number: str = Field("", max_length=64)
    """The calling number, for the call's record and for the limit on one number's failures."""
    display_name: str = Field("", max_length=200)
    external_id: str = Field("", max_length=MAX_EXTERNAL_ID_LENGTH)
    """Your own id for the call, for its record, its webhook and the filter on calls."""


class Answer(View):
    """`field`, and exactly one of `audio`, `keys` and `missed`."""

    model_config = ConfigDict(extra="forbid")

    field: str = Field(max_length=64)
    """The question that this answers, so that a repeated request cannot fail the next one."""
    audio: UploadFile | None = None
    channel: Channel | None = None
    """The caller's channel, if the recording has two that differ."""
    encoding: Encoding | None = None
    """For audio without a header: 16-bit little-endian `pcm`, or `mulaw`. It needs `rate`."""
    rate: int | None = None
    keys: str | None = Field(None, pattern=r"^[0-9]+$", max_length=MAX_KEYS)
    missed: Literal["silence", "dont_know", "send_again"] | None = None
    """What came in place of an answer. send_again repeats a one-time code."""

    @property
    def raw_format(self) -> AudioFormat | None:
        if self.encoding is None and self.rate is None:
            return None
        if self.encoding is None or self.rate is None:
            raise HTTPException(422, "body: audio without a header needs both encoding and rate")
        return AudioFormat(self.encoding, self.rate)


class Attempt(View):
    id: str
    call_id: str
    """Of its record among the calls."""
    outcome: Outcome | None
    """Null until the attempt is over. Only `verified` proves anything."""
    question: Step | None
    """What to ask next, which may be the same again."""
    positions: list[int]
    """If the question has `characters`: the places in the value to ask for, counted from 1."""
    decision: Decision | None
    """On the last answer. Null if it was not scored, or if the policy conceals it."""
    command: str | None
    """What was said in place of an answer: repeat, help, agent, dont_know, hold_on and so on."""


@router.post("", status_code=201)
async def begin_attempt(backend: TheBackend, new: NewAttempt) -> Attempt:
    """The reply is alike whether or not the account exists."""
    backend.check_room()
    caller = Caller(**new.model_dump(exclude={"dialogue"}))
    return _view(await attempt.begin(backend, new.dialogue, caller))


@router.post("/{id}/answers")
async def answer_question(
    backend: TheBackend, id: str, answer: Annotated[Answer, File()]
) -> Attempt:
    """Counts against the account as an answer in a call does, until the attempt is verified."""
    given: list[attempt.Answer] = []
    if answer.audio:
        given.append(await Recording.of(answer.audio, answer.channel, answer.raw_format))
    if answer.keys:
        given.append(answer.keys)
    if answer.missed:
        given.append(
            Command.SEND_AGAIN if answer.missed == "send_again" else TryResult(answer.missed)
        )
    if len(given) != 1:
        raise HTTPException(422, "body: expected exactly one of audio, keys and missed")
    return _view(await attempt.answer(backend, id, answer.field, given[0]))


@router.delete("/{id}", status_code=204)
async def abandon_attempt(backend: TheBackend, id: str) -> None:
    """For a caller who has hung up. What was counted stays counted."""
    await attempt.abandon(backend, id)


def _describe(asking: Asking) -> Step:
    """The prompt includes what follows it, such as the digits of a challenge."""
    step = describe_step(asking.name, asking.step)
    step.prompt = " ".join([step.prompt, *(prompt.text for prompt in asking.after)])
    return step


def _view(progress: attempt.Progress) -> Attempt:
    asking, command = progress.asking, progress.command
    return Attempt(
        id=progress.id,
        call_id=progress.call_id,
        outcome=progress.outcome,
        question=_describe(asking) if asking else None,
        positions=list(progress.positions),
        decision=progress.decision,
        command=command.name.lower() if command else None,
    )
