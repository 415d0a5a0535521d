"""Keeps a call's media terms and session timer current through INVITE, ACK and UPDATE."""

import asyncio
import random
from collections.abc import Callable
from dataclasses import replace

from ivr.telephony.media.session import RtpSession
from ivr.telephony.negotiation import Negotiation
from ivr.telephony.refusal import Refusal
from ivr.telephony.sdp import SdpError
from ivr.telephony.sippy.dialog import Dialog
from ivr.telephony.sippy.endpoint import Endpoint
from ivr.telephony.sippy.message import SDP, Body, Message
from ivr.telephony.sippy.request import CAPABILITIES, Request
from ivr.telephony.sippy.session_timer import Interval, SessionTimer

# Accepts a request. Its argument is called once an INVITE's ACK has settled the terms.
Acceptance = Callable[[Callable[[], None]], None]


def answer_to(offer: str, negotiation: Negotiation, media: RtpSession) -> Body:
    """Puts an offer into effect, or raises a 488."""
    try:
        answer = negotiation.answer(offer)
    except SdpError as error:
        raise Refusal(488, "Not Acceptable Here", cause=str(error)) from None
    media.agree(negotiation.terms)
    return Body(SDP, answer)


class Session:
    def __init__(
        self,
        endpoint: Endpoint,
        dialog: Dialog,
        media: RtpSession,
        negotiation: Negotiation,
        on_failure: Callable[[str], None],
    ) -> None:
        """`on_failure` is told why the call cannot go on."""
        self._endpoint, self._dialog = endpoint, dialog
        self._media, self._negotiation = media, negotiation
        self._on_failure: Callable[[str], None] | None = on_failure
        self.established = asyncio.Event()  # By the first ACK, or when we give up on it.
        self._timer = SessionTimer()
        self._least_interval = 0  # The largest Min-SE so far, which our refreshes must repeat.
        self._offering = False
        self._can_update = False

    def consider(self, request: Request) -> Acceptance:
        """Takes an INVITE or UPDATE, or raises the Refusal that leaves the call as it was."""
        interval = Interval.asked_by(request)
        offer = request.sdp
        if offer is None and request.body.strip():
            raise Refusal(415, "Unsupported Media Type", {"Accept": SDP})
        if self._offering and (offer or request.method == "INVITE"):
            raise Refusal(491, "Request Pending")
        self._negotiation.signalling_host = request.source[0]
        body = self._reply_to(offer, request.method)
        self._dialog.follow(request)
        self._can_update |= "update" in request.tokens("allow")
        self._note_least_interval(request)
        headers = {"Contact": self._dialog.contact, **CAPABILITIES}
        headers |= interval.response_headers() if interval else {}

        def accept(on_confirmed: Callable[[], None]) -> None:
            def on_ack(ack: Message | None) -> None:
                self.established.set()
                if ack is None:
                    self._fail("no ACK")
                elif self._on_failure and (offer or self._take_answer(ack)):
                    on_confirmed()

            request.respond(
                200, "OK", headers, body, on_ack if request.method == "INVITE" else None
            )
            self._time(interval)

        return accept

    def close(self) -> None:
        self._on_failure = None
        self._timer.stop()

    def _reply_to(self, offer: str | None, method: str) -> Body | None:
        if offer is None:
            return self._offer() if method == "INVITE" else None
        return answer_to(offer, self._negotiation, self._media)

    def _offer(self) -> Body:
        self._offering = True
        return Body(SDP, self._negotiation.offer())

    def _take_answer(self, message: Message) -> bool:
        self._offering = False
        if message.sdp is None and self._negotiation.terms.address[1]:
            return True  # Some peers leave the answer out when nothing changes.
        try:
            self._negotiation.take_answer(message.sdp or "")
        except SdpError as error:
            self._fail(str(error))
            return False
        self._media.agree(self._negotiation.terms)
        return True

    def _time(self, interval: Interval | None) -> None:
        self._timer.stop()
        if interval and self._on_failure:
            self._timer.start(
                interval,
                refresh=lambda: self._endpoint.spawn(self._refresh(interval)),
                expire=lambda: self._fail("the session timer ran out"),
            )

    async def _refresh(self, interval: Interval) -> None:
        while self._on_failure:
            response = None if self._offering else await self._send_refresh(interval)
            if response is None or response.status == 491:
                await asyncio.sleep(random.uniform(0.5, 2))  # Our requests crossed.
            elif response.status == 500 and (wait := response.number("retry-after")) is not None:
                await asyncio.sleep(max(wait, 1))
            elif response.status in (405, 501) and self._can_update:
                self._can_update = False
            elif response.status == 422 and self._least_interval > interval.seconds:
                interval = replace(interval, seconds=self._least_interval)
            elif response.status in (408, 481):
                self._fail("the peer no longer knows the call")
            else:
                # Even a refusal shows that the peer is there.
                self._time(interval.renewed_by(response))
                return

    async def _send_refresh(self, interval: Interval) -> Message:
        headers = CAPABILITIES | interval.refresh_headers(self._least_interval)
        if self._can_update:
            response = await self._dialog.request("UPDATE", headers)
        else:
            response = await self._dialog.request("INVITE", headers, self._offer())
            self._offering = False
            if response.status < 300:
                self._take_answer(response)
        self._note_least_interval(response)
        return response

    def _note_least_interval(self, message: Message) -> None:
        self._least_interval = max(self._least_interval, message.number("min-se") or 0)

    def _fail(self, cause: str) -> None:
        if self._on_failure:
            self._on_failure(cause)
