"""One call on the server's /v1/line."""

import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any, Literal
from urllib.parse import urlencode

from websockets.asyncio import client
from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException

from ivr.errors import IvrError

_LARGEST_MESSAGE_BYTES = 64 * 1024


class CallError(IvrError):
    """The call could not start, or broke off. The caller is not verified."""


@dataclass(frozen=True)
class Prompt:
    """With `prompts="text"`, say it and then call `spoken`. Otherwise it is only a caption."""

    text: str
    id: int | None = None


@dataclass(frozen=True)
class Audio:
    """20 ms of a prompt, in the call's encoding and rate."""

    data: bytes


@dataclass(frozen=True)
class Clear:
    """The caller has interrupted: stop speaking, and drop the audio that is queued."""


Event = Prompt | Audio | Clear


@dataclass(frozen=True)
class Result:
    call_id: str
    outcome: str
    account: str | None = None  # Only if the caller is verified.
    target: str | None = None  # Where the dialogue sends the caller, if anywhere.
    reference: str | None = None  # The proof that goes with that transfer.

    @property
    def verified(self) -> bool:
        return self.outcome == "verified"


class Call:
    """Send it the caller's audio and keys, and iterate over it until it ends with a `result`."""

    def __init__(self, socket: client.ClientConnection, call_id: str) -> None:
        self.id = call_id
        self._socket = socket
        self._result: Result | None = None

    @property
    def result(self) -> Result:
        if self._result is None:
            raise CallError("The call has not ended with an outcome.")
        return self._result

    async def send_audio(self, data: bytes) -> None:
        """Takes any number of whole samples. Send the caller's silence too."""
        for start in range(0, len(data), _LARGEST_MESSAGE_BYTES):
            await self._send(data[start : start + _LARGEST_MESSAGE_BYTES])

    async def press(self, keys: str) -> None:
        for key in keys:
            await self._tell("key", key=key)

    async def spoken(self, prompt: Prompt) -> None:
        """Says that the caller has heard the whole prompt."""
        await self._tell("spoken", id=prompt.id)

    async def __aiter__(self) -> AsyncIterator[Event]:
        """Raises CallError if the call breaks off."""
        target = reference = None
        while self._result is None:
            match message := await _receive(self._socket):
                case bytes():
                    yield Audio(message)
                case {"type": "prompt"}:
                    yield Prompt(message["text"], message.get("id"))
                case {"type": "clear"}:
                    yield Clear()
                case {"type": "transfer"}:  # The agent has the caller, so the hand-off is its job.
                    target, reference = message["target"], message["reference"]
                    await self._tell("transferred", succeeded=True)
                case {"type": "ended"}:
                    account = message.get("account")
                    self._result = Result(self.id, message["outcome"], account, target, reference)

    async def _tell(self, type: str, **facts: object) -> None:
        await self._send(json.dumps({"type": type, **facts}))

    async def _send(self, message: bytes | str) -> None:
        with suppress(ConnectionClosed):  # Whoever iterates learns how the call ended.
            await self._socket.send(message)


@asynccontextmanager
async def connect(
    url: str,
    token: str,
    *,
    prompts: Literal["text", "audio"] = "text",
    encoding: Literal["pcm", "mulaw"] = "pcm",
    rate: int = 8000,
    **details: str,
) -> AsyncIterator[Call]:
    """Starts a call, and hangs up when the block is left. Raises CallError.

    `url` is the server's, such as https://ivr.example.com, and the token needs the scope `line`.
    The `details` are `dialogue`, `dialled`, `number`, `display_name`, `account` and `external_id`.
    """
    query = urlencode({"prompts": prompts, "encoding": encoding, "rate": rate, **details})
    address = f"{url.rstrip('/')}/v1/line?{query}"
    address = f"ws{address.removeprefix('http')}" if address.startswith("http") else address
    headers = {"Authorization": f"Bearer {token}"}
    try:
        socket = await client.connect(
            address, additional_headers=headers, compression=None, proxy=None
        )
    except InvalidStatus as error:
        response = error.response
        reason = f"{response.status_code} {response.body.decode(errors='replace')[:300]}"
        raise CallError(f"{url} refused the call: {reason}") from None
    except (OSError, WebSocketException) as error:
        # The error's own text may quote the address, with the account in it.
        raise CallError(f"Cannot call {url}: {type(error).__name__}") from None
    async with socket:
        answered = await _receive(socket)
        yield Call(socket, answered["call_id"])


async def _receive(socket: client.ClientConnection) -> Any:
    try:
        data = await socket.recv()
    except ConnectionClosed:
        raise CallError("The connection closed before the call had an outcome.") from None
    if isinstance(data, bytes):
        return data
    message = json.loads(data)
    if message["type"] == "error":
        raise CallError(message["detail"])
    return message
