"""One incoming SIP call, as the line that the call code talks through."""

import asyncio
import logging
from collections.abc import Callable
from functools import partial

from ivr.audio import Pcm
from ivr.call.line import Answerer, Caller, Listener
from ivr.telephony.info import KEY_TYPES, key_in
from ivr.telephony.media.session import EndReason, RtpSession
from ivr.telephony.negotiation import Negotiation
from ivr.telephony.refusal import Refusal, try_later
from ivr.telephony.settings import SipSettings
from ivr.telephony.sippy.dialog import Dialog
from ivr.telephony.sippy.endpoint import Endpoint
from ivr.telephony.sippy.request import CAPABILITIES, Request, no_such_call, not_allowed
from ivr.telephony.sippy.session import Session
from ivr.telephony.sippy.transfer import Transfer
from ivr.telephony.stack import RESULT_HEADER, RESUME_SECONDS

log = logging.getLogger(__name__)

# A proxy that rings several places at once cancels the rest within this time.
RING_SECONDS = 0.1


class SipLine:
    def __init__(
        self,
        endpoint: Endpoint,
        dialog: Dialog,
        media: RtpSession,
        caller: Caller,
        on_end: Callable[["SipLine"], None],
    ) -> None:
        self.caller = caller
        self._endpoint, self._dialog, self._media = endpoint, dialog, media
        self._on_end = on_end
        self._listener: Listener | None = None
        self._session: Session | None = None
        self._transfer: Transfer | None = None
        self._pending: list[asyncio.TimerHandle | asyncio.Task[None]] = []
        self._unanswered: Request | None = None
        self._ended = False

    def answer(self, invite: Request, answerer: Answerer, settings: SipSettings) -> None:
        """Raises Refusal, and has then ended. The call starts when our 200 is acknowledged."""
        peer = invite.source[0]
        try:
            host = settings.public_media_address or self._endpoint.host_for(peer)
            negotiation = Negotiation(host, self._media.port, peer, settings.srtp)
            self._session = Session(
                self._endpoint, self._dialog, self._media, negotiation, self._lose
            )
            accept = self._session.consider(invite)
        except Exception:
            self._end("refused")
            raise

        def pick_up() -> None:
            self._unanswered = None
            accept(lambda: self._start(answerer))

        self._unanswered = invite
        self._dialog.open(self._on_request)
        invite.on_cancel(lambda: self._end("cancelled"))
        invite.respond(100, "Trying")
        later = asyncio.get_running_loop().call_later
        self._pending += [
            later(RING_SECONDS, pick_up),
            later(settings.max_call_length, self._lose, "the call reached its length limit"),
        ]

    @property
    def playing(self) -> bool:
        return self._media.playing

    def play(self, audio: Pcm, text: str = "") -> None:
        self._media.play(audio)

    def stop_playing(self) -> None:
        self._media.stop_playing()

    def transfer(self, target: str, outcome: str, reference: str) -> None:
        if not self._ended:
            self._media.transferring = True
            on_result = partial(self._on_transfer, outcome)
            self._transfer = Transfer(self._dialog, target, outcome, reference, on_result)
            self._pending.append(self._transfer.start(self._endpoint))

    def hang_up(self, outcome: str) -> None:
        self._end("we hung up", outcome)

    def abort(self, cause: str, outcome: str = "error") -> None:
        """Ends the call from our side, and tells the listener."""
        # During a transfer the outcome is settled already.
        if listener := self._end(cause, self._transfer.outcome if self._transfer else outcome):
            listener.on_hang_up()

    def _lose(self, cause: str) -> None:
        self.abort(cause, "abandoned")

    def _start(self, answerer: Answerer) -> None:
        try:
            listener = answerer(self)
        except Exception:
            log.exception("a call could not start", extra={"sip_call_id": self._dialog.call_id})
            self.abort("the call could not start")
            return
        if not self._ended:
            self._listener = listener
            self._media.start(listener, self._on_media_end)

    def _on_media_end(self, reason: EndReason) -> None:
        if reason == "timeout":
            self._lose("no media")
        else:
            self.abort("the call failed")

    def _on_transfer(self, outcome: str, succeeded: bool) -> None:
        self._transfer = None
        self._media.transferring = False
        if not succeeded:
            later = asyncio.get_running_loop().call_later
            self._pending.append(later(RESUME_SECONDS, self._media.ignore_hold))
        listener = self._end("transferred", outcome) if succeeded else self._listener
        if listener:
            listener.on_transfer(succeeded)

    def _on_request(self, request: Request) -> None:
        if request.method == "BYE":
            request.respond(200, "OK")
            if listener := self._end("the caller hung up"):
                listener.on_hang_up()
        elif self._session is None or request.method == "PRACK":
            raise no_such_call()
        elif request.method in ("INVITE", "UPDATE"):
            self._session.consider(request)(lambda: None)
        elif request.method == "INFO":
            self._on_info(request)
        elif request.method == "NOTIFY":
            self._on_notify(request)
        elif request.method == "OPTIONS":
            request.respond(200, "OK", CAPABILITIES)
        else:
            raise not_allowed()

    def _on_info(self, request: Request) -> None:
        if request.body.strip() and request.body_type not in KEY_TYPES:
            raise Refusal(415, "Unsupported Media Type", {"Accept": ", ".join(KEY_TYPES)})
        request.respond(200, "OK")
        if key := key_in(request.body):
            self._media.signalled_key(key)

    def _on_notify(self, request: Request) -> None:
        if (request.header("event") or "").partition(";")[0].strip().lower() != "refer":
            raise Refusal(489, "Bad Event")
        # Also when no transfer is waiting: some peers take a 481 for the end of the call.
        request.respond(200, "OK")
        if self._transfer:
            self._transfer.notified(request)

    def _end(self, cause: str, outcome: str | None = None) -> Listener | None:
        """Frees everything, with a BYE if there is an outcome. Returns the listener, once."""
        if self._ended:
            return None
        self._ended = True
        for pending in self._pending:
            pending.cancel()
        self._pending.clear()
        if self._session:
            self._session.close()
        self._media.close()
        if outcome and self._session and not self._unanswered:
            self._endpoint.spawn(self._say_goodbye(outcome, self._session.established))
        else:
            self._dialog.close()
            if outcome and self._unanswered:
                self._unanswered.refuse(try_later(cause))
        listener = self._listener
        self._listener = self._session = self._transfer = self._unanswered = None
        log.info("SIP call ended", extra={"sip_call_id": self._dialog.call_id, "cause": cause})
        self._on_end(self)
        return listener

    async def _say_goodbye(self, outcome: str, established: asyncio.Event) -> None:
        try:
            await established.wait()  # A BYE that overtook our 200 would leave the peer in a call.
            await self._dialog.request("BYE", {RESULT_HEADER: outcome})
        finally:
            self._dialog.close()
