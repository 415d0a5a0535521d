"""A two-way Media Stream: JSON events, with µ-law audio in base64."""

import asyncio
import base64
import json
from contextlib import suppress

from pydantic import Base64Bytes, BaseModel, Field, ValidationError
from starlette.websockets import WebSocket

from ivr.audio import Seconds
from ivr.call.line import Caller
from ivr.store.store import Store
from ivr.telephony.media.tick import Tick
from ivr.telephony.stream.audio_format import AudioFormat
from ivr.telephony.stream.line import Message, ProtocolError
from ivr.telephony.stream.returning import ReturningLine
from ivr.web.sockets import close_socket, read_message, write_message

_LAST_MARK = "end"
_PLAY_OUT: Seconds = 1


class StreamStart(BaseModel):
    stream_sid: str = Field(alias="streamSid", max_length=64)
    call_sid: str = Field(alias="callSid", max_length=64)
    parameters: dict[str, str] = Field({}, alias="customParameters")


class _Media(BaseModel):
    payload: Base64Bytes
    track: str = "inbound"


class _Dtmf(BaseModel):
    digit: str


class Event(BaseModel):
    """The parts of Twilio's events that we use. Other events and fields are passed over."""

    event: str
    start: StreamStart | None = None
    media: _Media | None = None
    dtmf: _Dtmf | None = None


async def read_event(socket: WebSocket) -> Event:
    try:
        return Event.model_validate_json(await read_message(socket))
    except ValidationError:
        raise ProtocolError("the message is not an event of Media Streams") from None


class TwilioLine(ReturningLine):
    def __init__(
        self,
        socket: WebSocket,
        stream_sid: str,
        tick: Tick,
        caller: Caller,
        store: Store,
        ticket: str,
    ) -> None:
        super().__init__(tick, caller, AudioFormat("mulaw"), store, ticket)
        self._socket, self._stream_sid = socket, stream_sid
        self._played_out = asyncio.Event()

    async def read(self) -> None:
        event = await read_event(self._socket)
        if event.media and event.media.track.startswith("inbound"):
            self.hear(event.media.payload)
        elif event.dtmf:
            self.press(event.dtmf.digit)
        elif event.event == "mark":
            self._played_out.set()
        elif event.event == "stop":
            raise EOFError

    async def write(self, message: Message) -> None:
        await write_message(self._socket, message)

    def send_audio(self, data: bytes) -> None:
        self.send(self._event("media", media={"payload": base64.b64encode(data).decode()}))

    def on_interrupted(self) -> None:
        self.send(self._event("clear"))

    async def close(self) -> None:
        """Twilio returns the mark once it has played our last words, which closing would cut."""
        await self.keep_result()
        if self.outcome:
            await self.write(self._event("mark", mark={"name": _LAST_MARK}))
            with suppress(TimeoutError):
                await asyncio.wait_for(self._played_out.wait(), _PLAY_OUT)
        await close_socket(self._socket)

    def _event(self, event: str, **parts: object) -> str:
        return json.dumps({"event": event, "streamSid": self._stream_sid, **parts})
