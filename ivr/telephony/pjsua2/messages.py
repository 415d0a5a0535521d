"""What the server and its pjsua2 worker tell each other, over a socket pair that only they hold."""

import asyncio
import logging
import pickle
import socket
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Self

from ivr.call.line import Caller
from ivr.telephony.media.inbound import Way
from ivr.telephony.refusal import Refusal
from ivr.telephony.settings import Address, SipSettings

CallId = int


@dataclass(frozen=True)
class Status:
    """A SIP response."""

    code: int
    reason: str
    headers: dict[str, str]

    @classmethod
    def of(cls, refusal: Refusal) -> Self:
        return cls(refusal.status, refusal.reason, refusal.headers)


@dataclass(frozen=True)
class Availability:
    refusal: Status | None


@dataclass(frozen=True)
class Answer:
    call: CallId
    refusal: Status | None


@dataclass(frozen=True)
class Play:
    """One tick. The worker has no media clock of its own, and replies with `Heard`."""

    frames: dict[CallId, bytes]


@dataclass(frozen=True)
class Refer:
    call: CallId
    refer_to: str
    outcome: str


@dataclass(frozen=True)
class HangUp:
    call: CallId
    outcome: str


@dataclass(frozen=True)
class Stop:
    pass


Order = SipSettings | Availability | Answer | Play | Refer | HangUp | Stop


@dataclass(frozen=True)
class Listening:
    address: Address


@dataclass(frozen=True)
class CannotStart:
    cause: str


@dataclass(frozen=True)
class Registered:
    holds: bool


@dataclass(frozen=True)
class TurnedAway:
    cause: str


@dataclass(frozen=True)
class Dropped:
    """PJSIP could not parse a message."""


@dataclass(frozen=True)
class Ringing:
    call: CallId
    sip_call_id: str
    peer: str
    caller: Caller
    to_user: str


@dataclass(frozen=True)
class Connected:
    call: CallId


@dataclass(frozen=True)
class Heard:
    frames: dict[CallId, tuple[bytes, bytes]]  # Heard, which is empty if lost, and played.


@dataclass(frozen=True)
class Key:
    call: CallId
    key: str
    way: Way
    is_new: bool  # Or else it is still held down.


@dataclass(frozen=True)
class Held:
    call: CallId
    on_hold: bool


@dataclass(frozen=True)
class Referred:
    call: CallId
    status: int


@dataclass(frozen=True)
class MediaLost:
    call: CallId


@dataclass(frozen=True)
class Ended:
    call: CallId


CallNews = Connected | Key | Held | Referred | MediaLost | Ended
News = (
    Listening | CannotStart | Registered | TurnedAway | Dropped | Ringing | Heard | CallNews
) | logging.LogRecord


class Channel:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer

    @classmethod
    async def over(cls, connection: socket.socket) -> Self:
        return cls(*await asyncio.open_connection(sock=connection))

    def send(self, message: Order | News) -> None:
        if not self._writer.is_closing():
            data = pickle.dumps(message)
            self._writer.write(len(data).to_bytes(4) + data)

    async def __aiter__(self) -> AsyncIterator[Order | News]:
        """Ends when the other process does."""
        while True:
            try:
                size = int.from_bytes(await self._reader.readexactly(4))
                data = await self._reader.readexactly(size)
            except (asyncio.IncompleteReadError, ConnectionError):
                return
            yield pickle.loads(data)

    def close(self) -> None:
        self._writer.close()
