"""Places SIP calls, for the demo, simulations and load tests. Hundreds can share one loop."""

import asyncio
import socket
from dataclasses import dataclass
from typing import Self

from ivr.audio import Pcm
from ivr.errors import IvrError
from ivr.telephony.media.ports import Ports
from ivr.telephony.media.session import MediaListener, RtpSession
from ivr.telephony.media.tick import Tick
from ivr.telephony.negotiation import Negotiation
from ivr.telephony.refusal import Refusal
from ivr.telephony.sdp import SdpError
from ivr.telephony.settings import Credentials, SrtpPolicy
from ivr.telephony.sippy.addresses import Malformed, Uri
from ivr.telephony.sippy.dialog import Dialog, dial
from ivr.telephony.sippy.endpoint import Endpoint, host_facing
from ivr.telephony.sippy.message import SDP, Body, whole_number
from ivr.telephony.sippy.request import Request, bad_request, not_allowed
from ivr.telephony.sippy.session import answer_to
from ivr.telephony.stack import RESULT_HEADER, read_refer_to

_GOODBYE_SECONDS = 2


class DialError(IvrError):
    """A call could not be placed."""


class CallRefused(DialError):
    def __init__(self, uri: str, refused: Refusal) -> None:
        warning = refused.headers.get("Warning", "").partition('"')[2].rstrip('"')
        said = "did not answer" if refused.status == 408 else f"refused the call: {refused}"
        super().__init__(f"{uri} {said}" + (f" ({warning})" if warning else ""))
        self.status = refused.status
        self.retry_after = whole_number(refused.headers.get("Retry-After", ""))


@dataclass(frozen=True)
class Ending:
    outcome: str | None  # As the hotline gave it, on its BYE or REFER.
    transferred_to: str | None
    reference: str | None
    by_us: bool


class PhoneCall:
    """Made by `Phone.dial`. It reports a transfer as done, but calls no one."""

    dialog: Dialog

    def __init__(self, endpoint: Endpoint, media: RtpSession, negotiation: Negotiation) -> None:
        self.ending: Ending | None = None
        self.transfer_status = 200  # What the agent's phone is said to answer.
        self._endpoint, self._media, self._negotiation = endpoint, media, negotiation
        self._outcome: str | None = None
        self._target: str | None = None
        self._reference: str | None = None
        self._over = asyncio.Event()

    @property
    def playing(self) -> bool:
        return self._media.playing

    def play(self, audio: Pcm) -> None:
        self._media.play(audio)

    def stop_playing(self) -> None:
        self._media.stop_playing()

    @property
    def pressing(self) -> bool:
        return self._media.pressing

    def press(self, keys: str) -> None:
        """Each key takes 100 ms, and a pause of 60 ms."""
        for key in keys:
            self._media.press(key)

    def hang_up(self) -> None:
        if self.ending is None:
            self._end(by_us=True)
            self._endpoint.spawn(self._say_goodbye())

    async def ended(self) -> Ending:
        while self.ending is None:
            await self._over.wait()
        return self.ending

    def on_request(self, request: Request) -> None:
        if request.method == "BYE":
            request.respond(200, "OK")
            self._outcome = request.header(RESULT_HEADER.lower()) or self._outcome
            self.dialog.close()
            self._end(by_us=False)
        elif request.method == "REFER":
            self._on_refer(request)
        elif request.method in ("INVITE", "UPDATE"):
            request.respond(200, "OK", {"Contact": self.dialog.contact}, self._renegotiate(request))
        elif request.method in ("OPTIONS", "INFO", "NOTIFY"):
            request.respond(200, "OK")
        else:
            raise not_allowed()

    def _renegotiate(self, request: Request) -> Body | None:
        if request.sdp is None:
            return Body(SDP, self._negotiation.offer()) if request.method == "INVITE" else None
        return answer_to(request.sdp, self._negotiation, self._media)

    def _on_refer(self, request: Request) -> None:
        try:
            target, self._outcome, reference = read_refer_to(request.header("refer-to") or "")
        except ValueError:
            raise bad_request("Refer-To carries no outcome") from None
        request.respond(202, "Accepted", {"Contact": self.dialog.contact})
        if self.transfer_status < 300:
            self._target, self._reference = target, reference
        self._endpoint.spawn(self._report_transfer())

    async def _report_transfer(self) -> None:
        headers = {"Event": "refer", "Subscription-State": "terminated;reason=noresource"}
        result = "OK" if self.transfer_status < 300 else "Failed"
        body = Body("message/sipfrag", f"SIP/2.0 {self.transfer_status} {result}\r\n")
        await self.dialog.request("NOTIFY", headers, body)

    async def _say_goodbye(self) -> None:
        try:
            await self.dialog.request("BYE")
        finally:
            self.dialog.close()

    def _end(self, by_us: bool) -> None:
        self._media.close()
        self.ending = self.ending or Ending(self._outcome, self._target, self._reference, by_us)
        self._over.set()


class Phone:
    """An async context manager. Leaving it hangs up whatever calls are left."""

    def __init__(self) -> None:
        self.tick = Tick()
        self._sockets: dict[str, tuple[Endpoint, Ports]] = {}  # By our address.
        self._opening = asyncio.Lock()
        self._calls: set[PhoneCall] = set()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        for call in self._calls:
            call.hang_up()
        for endpoint, _ports in self._sockets.values():
            await endpoint.settle(_GOODBYE_SECONDS)
            endpoint.close()
        await asyncio.sleep(0)  # asyncio frees the ports on its next turn.

    async def dial(
        self,
        uri: str,
        listener: MediaListener,
        number: str = "anonymous",
        headers: dict[str, str] | None = None,
        credentials: Credentials | None = None,
        srtp: SrtpPolicy = "optional",
    ) -> PhoneCall:
        """Returns once the call is answered. The listener's first frame comes after that."""
        ours, theirs = await _route_to(uri)
        async with self._opening:
            if ours not in self._sockets:
                self._sockets[ours] = await Endpoint.open((ours, 0)), Ports(ours)
        endpoint, ports = self._sockets[ours]
        media = RtpSession(self.tick, ports)
        negotiation = Negotiation(ours, media.port, theirs, srtp)
        call = PhoneCall(endpoint, media, negotiation)
        try:
            call.dialog, answer = await dial(
                endpoint, uri, negotiation.offer(), call.on_request, number, headers, credentials
            )
        except BaseException as error:
            media.close()
            if isinstance(error, Refusal):
                raise CallRefused(uri, error) from None
            raise
        try:
            negotiation.take_answer(answer)
        except SdpError as error:
            call.hang_up()
            raise DialError(f"{uri} answered, but {error}") from None
        media.agree(negotiation.terms)
        media.start(listener, lambda _reason: call.hang_up())
        self._calls = {other for other in self._calls if other.ending is None} | {call}
        return call


async def _route_to(uri: str) -> tuple[str, str]:
    """Our address and the hotline's. So a call to loopback opens no port to the network."""
    try:
        callee = Uri.parse(uri)
        if callee.scheme != "sip":
            raise Malformed("it does not start with sip:")
        found = await asyncio.get_running_loop().getaddrinfo(
            callee.host, callee.port, type=socket.SOCK_DGRAM
        )
        *_, address = min(found, key=lambda entry: entry[0])  # IPv4 first.
        return host_facing(str(address[0])), str(address[0])
    except (Malformed, OSError, UnicodeError) as error:
        example = "sip:hotline@127.0.0.1:5060"
        raise DialError(f"cannot dial {uri} ({error}); an address is like {example}") from None
