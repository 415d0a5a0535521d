"""The line at /v1/line, for browsers and voice agents. docs/api.md has its messages."""

import json
from contextlib import suppress
from typing import Annotated, Literal

from pydantic import BaseModel, Field, TypeAdapter, ValidationError
from starlette.websockets import WebSocket

from ivr.audio import SAMPLE_RATE, Pcm, Seconds
from ivr.call.clock import frames
from ivr.call.line import Caller
from ivr.errors import IvrError
from ivr.store.errors import StoreError
from ivr.store.records import Outcome
from ivr.telephony.media.tick import Tick
from ivr.telephony.stream.audio_format import AudioFormat
from ivr.telephony.stream.line import Message, ProtocolError, StreamedLine, Transfer
from ivr.web.backend import Backend
from ivr.web.sockets import close_socket, read_message, write_message

# An agent that has not finished a prompt in this time is taken to have finished it.
_SPEAKING_ALLOWANCE: Seconds = 10
_SLOWEST_VOICE = 3  # Times the length of our own recording, on top of the allowance.


class _Key(BaseModel):
    type: Literal["key"]
    key: str = Field(pattern=r"^[0-9*#A-D]$")


class _Transferred(BaseModel):
    type: Literal["transferred"]
    succeeded: bool


class _Spoken(BaseModel):
    type: Literal["spoken"]
    id: int


_MESSAGE: TypeAdapter[_Key | _Transferred | _Spoken] = TypeAdapter(
    Annotated[_Key | _Transferred | _Spoken, Field(discriminator="type")]
)


class WebSocketLine(StreamedLine):
    """Sends the prompts as audio."""

    def __init__(
        self,
        socket: WebSocket,
        backend: Backend,
        tick: Tick,
        caller: Caller,
        audio_format: AudioFormat,
    ) -> None:
        super().__init__(tick, caller, audio_format)
        self._socket, self._backend = socket, backend

    def tell(self, type: str, **facts: object) -> None:
        self.send(json.dumps({"type": type, **facts}))

    async def read(self) -> None:
        data = await read_message(self._socket)
        if isinstance(data, bytes):
            self.hear(data)
            return
        try:
            message = _MESSAGE.validate_json(data)
        except ValidationError:
            expected = "Expected audio, or a message of the type key, spoken or transferred."
            raise ProtocolError(expected) from None
        match message:
            case _Key():
                self.press(message.key)
            case _Transferred():
                self.end_transfer(message.succeeded)
            case _Spoken():
                self.on_spoken(message.id)

    async def write(self, message: Message) -> None:
        await write_message(self._socket, message)

    def send_audio(self, data: bytes) -> None:
        self.send(data)

    def request_transfer(self, transfer: Transfer) -> None:
        self.tell("transfer", **vars(transfer))

    async def close(self) -> None:
        if self.outcome:
            facts = {"outcome": self.outcome, "account": await self._verified_account()}
            await self.write(json.dumps({"type": "ended", **facts}))
        await close_socket(self._socket)

    def on_answered(self) -> None:
        self.tell("answered", call_id=self.call_id)

    def on_interrupted(self) -> None:
        self.tell("clear")

    def on_protocol_error(self, error: IvrError) -> None:
        self.tell("error", detail=str(error))

    def on_spoken(self, prompt_id: int) -> None:
        raise ProtocolError("Only a line with prompts=text takes the message spoken.")

    async def _verified_account(self) -> str | None:
        """Any other outcome must not tell whether an account exists."""
        if self.outcome == Outcome.VERIFIED:
            with suppress(StoreError):
                record = await self._backend.run(self._backend.store.calls.get, self.call_id)
                return record.account if record else None
        return None


class TextPromptLine(WebSocketLine):
    """Sends the prompts as text, for an agent to say. They count as playing until it has."""

    def __init__(
        self,
        socket: WebSocket,
        backend: Backend,
        tick: Tick,
        caller: Caller,
        audio_format: AudioFormat,
    ) -> None:
        super().__init__(socket, backend, tick, caller, audio_format)
        self._unsent_words: list[str] = []
        self._prompt_id = 0
        self._speaking_frames = 0  # How much longer we wait for the agent to finish.

    @property
    def playing(self) -> bool:
        return self._speaking_frames > 0

    def play(self, audio: Pcm, text: str = "") -> None:
        if text:
            self._unsent_words.append(text)
            time = _SLOWEST_VOICE * len(audio) / SAMPLE_RATE
            self._speaking_frames += frames(time + (0 if self.playing else _SPEAKING_ALLOWANCE))

    def stop_playing(self) -> None:
        super().stop_playing()
        self._unsent_words.clear()
        self._speaking_frames = 0

    def next_frame(self) -> Pcm:
        """All that was queued since the last tick goes out as one prompt."""
        self._speaking_frames = max(self._speaking_frames - 1, 0)
        if self._unsent_words:
            self._prompt_id += 1
            self.tell("prompt", id=self._prompt_id, text=" ".join(self._unsent_words))
            self._unsent_words.clear()
        return super().next_frame()

    def on_spoken(self, prompt_id: int) -> None:
        if prompt_id == self._prompt_id and not self._unsent_words:
            self._speaking_frames = 0
