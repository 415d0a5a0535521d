"""Asterisk's AudioSocket: one TCP connection for each call, which begins with the call's UUID."""

import asyncio
import logging
import struct
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress
from dataclasses import dataclass
from enum import IntEnum
from ipaddress import ip_address
from uuid import UUID

from ivr.audio import Seconds
from ivr.call.line import Caller
from ivr.errors import IvrError
from ivr.store.store import Store
from ivr.telephony.media.tick import Tick
from ivr.telephony.settings import Address, Network, SettingsError, host_and_port
from ivr.telephony.stream.audio_format import AudioFormat
from ivr.telephony.stream.line import GOODBYE, Message, ProtocolError
from ivr.telephony.stream.returning import ReturningLine
from ivr.telephony.stream.uuids import CallUuids
from ivr.telephony.switchboard import Switchboard

log = logging.getLogger(__name__)

LINE_NAME = "audiosocket"
START_SECONDS: Seconds = 5  # For the UUID to arrive and be looked up.
_SPARE_CONNECTIONS = 100  # Beyond the limit on calls, for those that are starting or closing.
_HEADER = struct.Struct("!BH")
_FASTER_AUDIO = range(0x11, 0x19)


class Kind(IntEnum):
    END = 0x00
    UUID = 0x01
    KEY = 0x03
    AUDIO = 0x10
    ERROR = 0xFF


@dataclass(frozen=True)
class AudioSocketSettings:
    host: str
    port: int  # 0 takes any free port.
    trusted_peers: tuple[Network, ...] = ()

    def __post_init__(self) -> None:
        try:
            is_loopback = ip_address(self.host).is_loopback
        except ValueError:
            raise SettingsError(f"{self.host!r} is not an IP address") from None
        if not (is_loopback or self.trusted_peers):
            raise SettingsError(
                f"AudioSocket has no passwords, so on {self.host} it would take calls from anyone "
                "who can reach it. Name your Asterisk with --trust ADDRESS."
            )

    def trusts(self, peer: str) -> bool:
        """As for SIP, loopback is trusted only until the settings say who may call."""
        address = ip_address(peer)
        if not self.trusted_peers:
            return address.is_loopback
        return any(address in network for network in self.trusted_peers)


class Connection:
    """A frame is one byte for its kind, two for its length, and the payload."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer

    async def read(self) -> tuple[int, bytes]:
        kind, length = _HEADER.unpack(await self._reader.readexactly(_HEADER.size))
        return kind, await self._reader.readexactly(length)

    async def write(self, kind: Kind, payload: bytes = b"") -> None:
        self._writer.write(_HEADER.pack(kind, len(payload)) + payload)  # Asterisk needs one send.
        await self._writer.drain()

    async def finish(self) -> None:
        """Waits for the peer to close. If we closed with its audio unread, it would get a reset."""
        with suppress(OSError):
            async with asyncio.timeout(GOODBYE):
                await self.write(Kind.END)
                self._writer.write_eof()
                while await self._reader.read(4096):
                    pass


class AudioSocketLine(ReturningLine):
    sends_silence = True  # Asterisk fails a call that is quiet both ways for 2 s.

    def __init__(self, connection: Connection, tick: Tick, caller: Caller, store: Store) -> None:
        super().__init__(tick, caller, AudioFormat(), store, ticket=caller.external_id)
        self._connection = connection

    async def read(self) -> None:
        kind, payload = await self._connection.read()
        if kind == Kind.AUDIO:
            self.hear(payload)
        elif kind == Kind.KEY:
            self.press(payload.decode("latin-1").upper())
        elif kind in (Kind.END, Kind.ERROR):
            raise EOFError
        elif kind in _FASTER_AUDIO:
            raise ProtocolError("the audio is not at 8 kHz: use the AudioSocket() application")

    async def write(self, message: Message) -> None:
        assert isinstance(message, bytes)
        await self._connection.write(Kind.AUDIO, message)

    def send_audio(self, data: bytes) -> None:
        self.send(data)

    async def close(self) -> None:
        await self.keep_result()


class _Server:
    def __init__(
        self, settings: AudioSocketSettings, switchboard: Switchboard, store: Store
    ) -> None:
        self._settings, self._switchboard, self._store = settings, switchboard, store
        self.tasks: set[asyncio.Task[None]] = set()

    def accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        peer = (writer.get_extra_info("peername") or ("0.0.0.0",))[0]
        if not self._settings.trusts(peer):
            _log_refusal(peer, "not a trusted peer")
            writer.close()
        elif len(self.tasks) >= self._switchboard.max_calls + _SPARE_CONNECTIONS:
            _log_refusal(peer, "too many connections")
            writer.close()
        else:
            task = asyncio.create_task(self._serve(reader, writer, peer))
            self.tasks.add(task)
            task.add_done_callback(self.tasks.discard)

    async def _serve(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, peer: str
    ) -> None:
        connection = Connection(reader, writer)
        try:
            with suppress(EOFError, ConnectionError):  # Such as a check that the port is open.
                await self._take_call(connection, peer)
        except TimeoutError:
            _log_refusal(peer, f"no UUID came, or the store gave no answer, in {START_SECONDS} s")
        except IvrError as error:
            _log_refusal(peer, str(error))
        finally:
            with closing(writer):
                await connection.finish()

    async def _take_call(self, connection: Connection, peer: str) -> None:
        async with asyncio.timeout(START_SECONDS):
            kind, payload = await connection.read()
            if kind != Kind.UUID or len(payload) != 16:
                raise ProtocolError("the first frame is not a UUID")
            uuid = UUID(bytes=payload)
            request = await asyncio.to_thread(CallUuids(self._store).connect, uuid)
        switchboard = self._switchboard
        with switchboard.admitted(LINE_NAME, peer, request.route(switchboard)) as answerer:
            caller = request.caller(external_id=str(uuid))
            await AudioSocketLine(connection, switchboard.tick, caller, self._store).run(answerer)


def _log_refusal(peer: str, cause: str) -> None:
    log.info("AudioSocket call refused", extra={"peer": peer, "cause": cause})


@asynccontextmanager
async def serving_audiosocket(
    settings: AudioSocketSettings, switchboard: Switchboard, store: Store
) -> AsyncIterator[Address]:
    """Yields the address that it listens on. Leaving ends the calls that are left."""
    server = _Server(settings, switchboard, store)
    try:
        listener = await asyncio.start_server(server.accept, settings.host, settings.port)
    except OSError as error:
        where = host_and_port((settings.host, settings.port))
        raise SettingsError(f"cannot listen for AudioSocket on {where}: {error.strerror}") from None
    try:
        yield listener.sockets[0].getsockname()[:2]
    finally:
        listener.close()
        if server.tasks:
            _, unfinished = await asyncio.wait(server.tasks, timeout=GOODBYE)
            for task in unfinished:
                task.cancel()
            await asyncio.gather(*unfinished, return_exceptions=True)
