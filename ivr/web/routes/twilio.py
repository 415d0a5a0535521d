"""A Twilio call in three requests: its webhook, its media stream, and what to do afterwards.

Twilio's signature stands in for a token. It has no time in it, so each is accepted only once.
"""

import asyncio
import logging
import secrets
from contextlib import suppress
from typing import Annotated
from urllib.parse import parse_qsl

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response, WebSocket
from pydantic import AfterValidator, BaseModel, ConfigDict, Field
from starlette.requests import HTTPConnection

from ivr.audio import Seconds
from ivr.dialogue import wording
from ivr.dialogue.urls import private_url
from ivr.errors import IvrError
from ivr.store.errors import StoreError
from ivr.store.records import Outcome
from ivr.telephony.stream.request import NamedCallRequest
from ivr.telephony.stream.returning import (
    REPLAY_MEMORY,
    REQUEST_LIFETIME,
    CallResult,
    collect_result,
)
from ivr.telephony.switchboard import NotAdmitted, Switchboard
from ivr.web.backend import Backend, TheBackend
from ivr.web.routes.line import TheSwitchboard, peer_of
from ivr.web.sockets import close_socket
from ivr.web.twilio import twiml
from ivr.web.twilio.line import StreamStart, TwilioLine, read_event
from ivr.web.twilio.settings import TwilioSettings

log = logging.getLogger(__name__)

router = APIRouter(prefix="/twilio", include_in_schema=False)

LINE_NAME = "twilio"
START_SECONDS: Seconds = 5
_SIGNATURE = "x-twilio-signature"
_POLICY_VIOLATION = 1008
_NOT_SIGNED = "The signature is not Twilio's. Check the auth token, and that --twilio-url is right."

FlowAddress = Annotated[str, Field(max_length=1000), AfterValidator(private_url)]


class IncomingCall(NamedCallRequest):
    """The query of the webhook's address. What it leaves out comes from Twilio's own fields."""

    redirect: FlowAddress | None = None


class StreamEnd(BaseModel):
    model_config = ConfigDict(extra="forbid")

    ticket: str
    dialogue: str
    redirect: FlowAddress | None = None


async def _settings(connection: HTTPConnection) -> TwilioSettings:
    settings: TwilioSettings = connection.app.state.twilio
    return settings


TheSettings = Annotated[TwilioSettings, Depends(_settings)]


async def _signed_form(request: Request, settings: TheSettings) -> dict[str, str]:
    form = parse_qsl((await request.body()).decode(errors="replace"), keep_blank_values=True)
    address = settings.address(request.scope["path"].removeprefix("/twilio/"))
    if query := request.scope["query_string"].decode("latin-1"):
        address += f"?{query}"
    if not settings.has_signed(request.headers.get(_SIGNATURE, ""), address, form):
        raise HTTPException(403, _NOT_SIGNED)
    return dict(form)


SignedForm = Annotated[dict[str, str], Depends(_signed_form)]


async def _refuse_replay(request: Request, backend: Backend) -> None:
    name = f"twilio signature {request.headers[_SIGNATURE]}"
    if not await backend.run(backend.store.tickets.put, name, REPLAY_MEMORY):
        raise HTTPException(403, "This request has been made before.")


@router.post("/voice")
async def answer_call(
    request: Request,
    form: SignedForm,
    call: Annotated[IncomingCall, Query()],
    backend: TheBackend,
    switchboard: TheSwitchboard,
    settings: TheSettings,
) -> Response:
    """A 503 sends the call to the number's fallback address."""
    call_sid = form.get("CallSid", "")
    call.number = call.number or form.get("From", "")[:128]
    call.dialled = call.dialled or form.get("To", "")[:128]
    call.display_name = call.display_name or form.get("CallerName", "")[:200]
    call.external_id = call.external_id or call_sid
    call.dialogue = call.route(switchboard)
    switchboard.check_room(LINE_NAME, peer_of(request))
    await _refuse_replay(request, backend)
    token, data = secrets.token_hex(16), call.model_dump_json().encode()
    await backend.run(backend.store.tickets.put, f"{call_sid} {token}", REQUEST_LIFETIME, data)
    end = StreamEnd(ticket=token, dialogue=call.dialogue, redirect=call.redirect)
    afterwards = settings.address("next", **end.model_dump(exclude_none=True))
    return twiml.response(twiml.connect(settings.stream_address, token), twiml.redirect(afterwards))


@router.websocket("/stream")
async def stream(
    socket: WebSocket, backend: TheBackend, switchboard: TheSwitchboard, settings: TheSettings
) -> None:
    """The signature here is the same for every call, so the stream also needs its token."""
    signature = socket.headers.get(_SIGNATURE, "")
    addresses = (settings.stream_address, f"{settings.stream_address}/")  # Twilio signs either.
    if not any(settings.has_signed(signature, address) for address in addresses):
        raise HTTPException(403, _NOT_SIGNED)
    await socket.accept()
    try:
        with suppress(EOFError):
            await _carry_call(socket, backend, switchboard)
    except (IvrError, TimeoutError) as error:
        cause = str(error) or f"the stream did not start in {START_SECONDS} s"
        log.info("Twilio stream refused", extra={"cause": cause})
        await close_socket(socket, _POLICY_VIOLATION)


async def _carry_call(socket: WebSocket, backend: Backend, switchboard: Switchboard) -> None:
    start: StreamStart | None = None
    async with asyncio.timeout(START_SECONDS):
        while start is None:
            start = (await read_event(socket)).start
    token = start.parameters.get("token", "")
    data = await backend.run(backend.store.tickets.take, f"{start.call_sid} {token}")
    if data is None:
        raise NotAdmitted("the token is unknown, used, expired or another call's")
    call = IncomingCall.model_validate_json(data)
    caller = call.caller(call.external_id)
    with switchboard.admitted(LINE_NAME, peer_of(socket), call.dialogue) as answerer:
        line = TwilioLine(socket, start.stream_sid, switchboard.tick, caller, backend.store, token)
        await line.run(answerer)


@router.post("/next")
async def next_step(
    request: Request,
    form: SignedForm,
    end: Annotated[StreamEnd, Query()],
    backend: TheBackend,
    settings: TheSettings,
) -> Response:
    """Twilio asks this when the stream has closed, and again when a <Dial> of ours has ended."""
    dialogue, dial_status = backend.dialogue(end.dialogue), form.get("DialCallStatus")
    result = None
    with suppress(StoreError):  # A person can still help, though nothing can be proven to them.
        await _refuse_replay(request, backend)
        result = await backend.run(collect_result, backend.store, end.ticket)
    if dial_status in ("completed", "answered"):
        return twiml.response(twiml.hang_up())
    words = dialogue.wording.transfer_failed.text if dial_status else ""
    if result is None and not dial_status:
        result = CallResult(target=dialogue.closing(Outcome.ERROR).transfer or "")
        words = wording.outcome(dialogue, Outcome.ERROR).text
    if result and end.redirect:
        return twiml.response(twiml.redirect(end.redirect, **result.model_dump()))
    if not (result and result.target):
        words += f" {dialogue.wording.call_again.text}" if dial_status else ""
        return twiml.response(*twiml.say(words, dialogue.locale), twiml.hang_up())
    ticket = secrets.token_hex(16)
    if dialogue.fallback not in (None, result.target):
        with suppress(StoreError):
            fallback = result.model_copy(update={"target": dialogue.fallback})
            await backend.run(fallback.keep, backend.store, ticket)
    afterwards = settings.address("next", ticket=ticket, dialogue=dialogue.name)
    return twiml.response(*twiml.say(words, dialogue.locale), twiml.transfer(result, afterwards))
