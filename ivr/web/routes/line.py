"""A call over a WebSocket, from the console's telephone or from a voice agent."""

import json
from contextlib import suppress
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, WebSocket
from pydantic import ValidationError
from starlette.requests import HTTPConnection

from ivr.audio import SAMPLE_RATE
from ivr.call.call import Call
from ivr.call.timeline import Moment
from ivr.dialogue.wording import all_prompts
from ivr.errors import IvrError
from ivr.store.records import TurnRecord
from ivr.telephony.stream.audio_format import AudioFormat, Encoding
from ivr.telephony.stream.request import NamedCallRequest
from ivr.telephony.switchboard import NotAdmitted, Switchboard
from ivr.web.backend import Backend, TheBackend
from ivr.web.gate import check_scope
from ivr.web.line import TextPromptLine, WebSocketLine
from ivr.web.problems import describe_faults
from ivr.web.routes.dialogues import words
from ivr.web.scopes import Scope
from ivr.web.sockets import close_socket, write_message

router = APIRouter()

PROTOCOL = "ivr.line"
LINE_NAME = "browser"


async def _switchboard(connection: HTTPConnection) -> Switchboard:
    switchboard: Switchboard = connection.app.state.switchboard
    return switchboard


TheSwitchboard = Annotated[Switchboard, Depends(_switchboard)]


class LineRequest(NamedCallRequest):
    encoding: Encoding = "pcm"
    rate: int = SAMPLE_RATE
    prompts: Literal["audio", "text"] = "audio"


def peer_of(connection: HTTPConnection) -> str:
    return connection.client.host if connection.client else ""


@router.websocket("/line")
async def line(socket: WebSocket, backend: TheBackend, switchboard: TheSwitchboard) -> None:
    check_scope(socket, Scope.LINE)
    await socket.accept(PROTOCOL if PROTOCOL in socket.scope["subprotocols"] else None)
    try:  # Only now, since a page cannot read why a handshake failed.
        request = LineRequest.model_validate(dict(socket.query_params))
        await _carry_call(socket, backend, switchboard, request)
    except ValidationError as error:
        await _refuse(socket, describe_faults(error.errors()))
    except IvrError as error:
        await _refuse(socket, str(error))


async def _carry_call(
    socket: WebSocket, backend: Backend, switchboard: Switchboard, request: LineRequest
) -> None:
    dialogue = request.route(switchboard)
    kind = TextPromptLine if request.prompts == "text" else WebSocketLine
    if kind is TextPromptLine:
        _check_prompts_have_text(backend, dialogue)
    audio_format = AudioFormat(request.encoding, request.rate)
    caller = request.caller(request.external_id)
    line = kind(socket, backend, switchboard.tick, caller, audio_format)

    def caption(call: Call, moment: Moment) -> None:
        if call.id == line.call_id and kind is WebSocketLine and not isinstance(moment, TurnRecord):
            line.tell("prompt", text=" ".join(map(words, moment)))

    with switchboard.admitted(LINE_NAME, peer_of(socket), dialogue) as answerer:
        backend.hotline.watchers.append(caption)
        try:
            await line.run(answerer)
        finally:
            backend.hotline.watchers.remove(caption)


def _check_prompts_have_text(backend: Backend, dialogue: str) -> None:
    names = [dialogue]
    for reachable in map(backend.dialogue, names):  # The list grows with each menu's dialogues.
        names += [name for name in reachable.linked if name not in names]
        for prompt in all_prompts(reachable):
            if prompt.audio and not prompt.text:
                raise NotAdmitted(f"prompts: the recording {prompt.audio.name} has no text with it")


async def _refuse(socket: WebSocket, detail: str) -> None:
    with suppress(ConnectionError):
        await write_message(socket, json.dumps({"type": "error", "detail": detail}))
    await close_socket(socket)
