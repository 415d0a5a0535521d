"""The base of every streamed line: pacing, buffering, keys, transfer and hang-up.

A subclass adds its protocol: how to read and write a message, and what the messages are.
"""

import asyncio
import logging
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from ivr.audio import FRAME_SECONDS, SAMPLE_RATE, Pcm, Seconds
from ivr.call.call import Call
from ivr.call.clock import frames
from ivr.call.line import Answerer, Caller, Listener
from ivr.errors import IvrError
from ivr.store.records import Outcome
from ivr.telephony.media.inbound import Way
from ivr.telephony.media.playback import Playback
from ivr.telephony.media.tick import Tick
from ivr.telephony.settings import MAX_CALL_LENGTH
from ivr.telephony.stream.audio_format import AudioFormat, FrameResampler
from ivr.telephony.stream.buffer import StreamBuffer

log = logging.getLogger(__name__)

GOODBYE: Seconds = 2  # How long the far side may take over each step of closing.
_CLOSE_LIMIT: Seconds = 10
_TRANSFER_FRAMES = frames(10)
_MAX_UNSENT = frames(5)  # A client that is this far behind is gone.
_MESSAGES_A_TICK = 30

Message = bytes | str


class ProtocolError(IvrError):
    """The far side sent what the line's protocol does not allow. It never quotes the message."""


@dataclass(frozen=True)
class Transfer:
    target: str
    outcome: str
    reference: str


class StreamedLine(Playback, ABC):
    sends_silence = False  # Whether the far side needs audio between prompts too.

    def __init__(self, tick: Tick, caller: Caller, audio_format: AudioFormat) -> None:
        super().__init__()
        self.caller = caller
        self.call_id = ""
        self.outcome: str | None = None  # None if the far side ended the call.
        self.transferred: Transfer | None = None
        self._tick, self._format = tick, audio_format
        self._buffer = StreamBuffer(audio_format)
        self._resampler = FrameResampler(SAMPLE_RATE, audio_format.rate)
        self._listener: Listener | None = None
        self._ticks = 0
        self._delivery_is_due = False
        self._messages_left = _MESSAGES_A_TICK
        self._unsent: deque[Message] = deque()
        self._has_unsent, self._ended = asyncio.Event(), asyncio.Event()
        self._transfer: Transfer | None = None
        self._transfer_deadline = 0

    @abstractmethod
    async def read(self) -> None:
        """Takes one message. Raises EOFError after the last, or an IvrError for a wrong one."""

    @abstractmethod
    async def write(self, message: Message) -> None:
        """Raises OSError if the far side has gone."""

    @abstractmethod
    def send_audio(self, data: bytes) -> None:
        """Sends one frame, which is in the line's format."""

    @abstractmethod
    def request_transfer(self, transfer: Transfer) -> None:
        """Sees to it that `end_transfer` is called. Otherwise the transfer fails after 10 s."""

    @abstractmethod
    async def close(self) -> None:
        """Called once the call is over and its messages are written, while `read` still runs."""

    def on_answered(self) -> None:
        """The call has begun, and has its `call_id`."""

    def on_interrupted(self) -> None:
        """A prompt was cut short, so the far side should drop the audio that it has queued."""

    def on_protocol_error(self, error: IvrError) -> None:
        log.warning("a line ended on a wrong message", extra={"cause": str(error)})

    async def run(self, answerer: Answerer) -> None:
        """Carries a whole call, and returns when either side has ended it."""
        self._listener = listener = answerer(self)
        self.call_id = listener.id if isinstance(listener, Call) else ""
        self._tick.add(self._step, lambda: self._abort(Outcome.ERROR))
        reading, writing = map(asyncio.create_task, (self._read_all(), self._write_all()))
        try:
            self.on_answered()
            await self._ended.wait()
            await asyncio.wait([writing], timeout=GOODBYE)
            with suppress(OSError):  # Which includes the time-out.
                await asyncio.wait_for(self.close(), _CLOSE_LIMIT)
        finally:
            self._abort(None)
            reading.cancel()
            writing.cancel()
            await asyncio.wait([reading, writing])

    def stop_playing(self) -> None:
        was_playing = self.playing
        super().stop_playing()
        if was_playing:
            self.on_interrupted()

    def transfer(self, target: str, outcome: str, reference: str) -> None:
        if self._listener:
            self._transfer = Transfer(target, outcome, reference)
            self._transfer_deadline = self._ticks + _TRANSFER_FRAMES
            self.request_transfer(self._transfer)

    def hang_up(self, outcome: str) -> None:
        self._end(outcome)

    def send(self, message: Message) -> None:
        if self._listener:
            self._unsent.append(message)
            self._has_unsent.set()

    def hear(self, audio: bytes) -> None:
        """Takes any amount of the caller's audio, in the line's format."""
        if self._listener:
            self._buffer.push(audio)
            if not self._delivery_is_due:  # Once the rest of this burst has been read.
                self._delivery_is_due = True
                asyncio.get_running_loop().call_soon(self._deliver_arrived)

    def press(self, key: str) -> None:
        self._buffer.inbound.key_down(key, Way.INFO)

    def end_transfer(self, succeeded: bool) -> None:
        listener, transfer, self._transfer = self._listener, self._transfer, None
        if listener and transfer:
            if succeeded:
                self.transferred = transfer
                self._end(transfer.outcome)
            listener.on_transfer(succeeded)

    def _step(self) -> None:
        self._ticks += 1
        self._messages_left = _MESSAGES_A_TICK
        was_playing, frame = bool(self._unplayed), self.next_frame()
        if was_playing or self.sends_silence:
            self.send_audio(self._format.encode(self._resampler.convert(frame)))
        self._deliver(self._buffer.tick(frame if was_playing else None, self.playing))
        if self._transfer and self._ticks >= self._transfer_deadline:
            self.end_transfer(succeeded=False)
        if len(self._unsent) > _MAX_UNSENT or self._ticks >= frames(MAX_CALL_LENGTH):
            self._abort(Outcome.ABANDONED)

    def _deliver_arrived(self) -> None:
        self._delivery_is_due = False
        try:
            self._deliver(self._buffer.arrived())
        except Exception:
            log.exception("a call failed on its audio")
            self._abort(Outcome.ERROR)

    def _deliver(self, pairs: Iterable[tuple[Pcm, Pcm]]) -> None:
        self._deliver_keys()
        for heard, played in pairs:
            self._deliver_keys()  # The frame may have held a key's tones.
            if self._listener:
                self._listener.on_audio(heard, played)

    def _deliver_keys(self) -> None:
        keys = self._buffer.inbound.keys
        while keys and self._listener:
            self._listener.on_key(keys.popleft())

    async def _read_all(self) -> None:
        try:
            while True:
                await self.read()
                self._messages_left -= 1
                while self._listener and (self._buffer.full or self._messages_left <= 0):
                    await asyncio.sleep(FRAME_SECONDS)
                if not self._listener and self._messages_left % _MESSAGES_A_TICK == 0:
                    await asyncio.sleep(FRAME_SECONDS)
        except IvrError as error:
            self.on_protocol_error(error)
        except (EOFError, OSError):
            pass
        finally:
            self._abort(None)

    async def _write_all(self) -> None:
        try:
            while self._listener or self._unsent:
                await self._has_unsent.wait()
                self._has_unsent.clear()
                while self._unsent:
                    await self.write(self._unsent.popleft())
        except OSError:
            self._abort(None)

    def _abort(self, outcome: str | None) -> None:
        """Ends the call unasked, and tells the listener."""
        if listener := self._end(outcome):
            listener.on_hang_up()

    def _end(self, outcome: str | None) -> Listener | None:
        """Returns the listener, once."""
        listener, self._listener = self._listener, None
        if listener:
            self.outcome = outcome
            self._tick.remove(self._step)
            self._has_unsent.set()
            self._ended.set()
        return listener
