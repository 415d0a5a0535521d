"""One call in the pjsua2 worker, as the line that the call code talks through."""

import asyncio
import logging
from collections.abc import Callable

import numpy as np

from ivr.audio import Pcm, Seconds
from ivr.call.line import LOST, Answerer, Listener
from ivr.telephony.media.inbound import Inbound
from ivr.telephony.media.playback import Playback
from ivr.telephony.pjsua2 import messages
from ivr.telephony.sippy.transfer import TRANSFER_SECONDS
from ivr.telephony.stack import RESUME_SECONDS, refer_to

log = logging.getLogger(__name__)

_TIMED_OUT = 408


class Pjsua2Line(Playback):
    def __init__(
        self,
        ringing: messages.Ringing,
        answerer: Answerer,
        max_length: Seconds,
        send: Callable[[messages.Order], None],
        on_end: Callable[[messages.Ringing], None],
    ) -> None:
        super().__init__()
        self.caller = ringing.caller
        self._ringing, self._answerer = ringing, answerer
        self._send, self._on_end = send, on_end
        self._inbound = Inbound()
        self._listener: Listener | None = None
        self._ended = self._on_hold = self._ignores_hold = False
        self._transfer: tuple[str, asyncio.TimerHandle] | None = None  # With its outcome.
        self._limit = asyncio.get_running_loop().call_later(
            max_length, self.abort, "the call reached its length limit", "abandoned"
        )

    @property
    def running(self) -> bool:
        """On hold the call's clock stands still, as it does on the default stack."""
        return self._listener is not None and (self._ignores_hold or not self._on_hold)

    def transfer(self, target: str, outcome: str, reference: str) -> None:
        if self._ended:
            return
        wait = TRANSFER_SECONDS
        try:
            value = refer_to(target, outcome, reference)
            self._send(messages.Refer(self._ringing.call, value, outcome))
        except ValueError as error:
            log.warning(str(error))
            wait = 0
        give_up = messages.Referred(self._ringing.call, _TIMED_OUT)
        self._transfer = outcome, asyncio.get_running_loop().call_later(wait, self.take, give_up)

    def hang_up(self, outcome: str) -> None:
        self._end("we hung up", outcome)

    def abort(self, cause: str, outcome: str = "error") -> None:
        """Ends the call from our side, and tells the listener."""
        # During a transfer the outcome is settled already.
        if listener := self._end(cause, self._transfer[0] if self._transfer else outcome):
            listener.on_hang_up()

    def take(self, news: messages.CallNews | tuple[bytes, bytes]) -> None:
        """Takes news of this call, or a frame heard and a frame played. Never raises."""
        try:
            self._take(news)
        except Exception:
            log.exception("a call failed", extra={"sip_call_id": self._ringing.sip_call_id})
            asyncio.get_running_loop().call_soon(self.abort, "the call failed")

    def _take(self, news: messages.CallNews | tuple[bytes, bytes]) -> None:
        match news:
            case (heard, played):
                frame = np.frombuffer(heard, np.int16) if heard else LOST
                self._hear(frame, np.frombuffer(played, np.int16))
            case messages.Connected() if self._listener is None:
                listener = self._answerer(self)
                self._listener = None if self._ended else listener
            case messages.Key(_, key, way, is_new):
                if is_new:
                    self._inbound.key_down(key, way)
                self._inbound.key_held(key, way)
            case messages.Held(_, on_hold):
                self._on_hold = on_hold
            case messages.Referred(_, status) if self._transfer:
                self._settle_transfer(status, *self._transfer)
            case messages.MediaLost():
                self.abort("no media", "abandoned")
            case messages.Ended():
                if last := self._end("the caller hung up"):
                    last.on_hang_up()

    def _hear(self, heard: Pcm, played: Pcm) -> None:
        speech = self._inbound.speech(heard)
        while self._inbound.keys and self._listener:
            self._listener.on_key(self._inbound.keys.popleft())
        if self._listener:
            self._listener.on_audio(speech, played)

    def _settle_transfer(self, status: int, outcome: str, timer: asyncio.TimerHandle) -> None:
        timer.cancel()
        self._transfer = None
        succeeded = status < 300
        if not succeeded:
            details = {"sip_call_id": self._ringing.sip_call_id, "cause": f"status {status}"}
            log.warning("transfer failed", extra=details)
            asyncio.get_running_loop().call_later(RESUME_SECONDS, self._ignore_hold)
        if listener := self._end("transferred", outcome) if succeeded else self._listener:
            listener.on_transfer(succeeded)

    def _ignore_hold(self) -> None:
        self._ignores_hold = True

    def _end(self, cause: str, outcome: str | None = None) -> Listener | None:
        """Frees everything, with a BYE if there is an outcome. Returns the listener, once."""
        if self._ended:
            return None
        self._ended = True
        self._limit.cancel()
        if self._transfer:
            self._transfer[1].cancel()
        if outcome:
            self._send(messages.HangUp(self._ringing.call, outcome))
        listener, self._listener = self._listener, None
        log.info("SIP call ended", extra={"sip_call_id": self._ringing.sip_call_id, "cause": cause})
        self._on_end(self._ringing)
        return listener
