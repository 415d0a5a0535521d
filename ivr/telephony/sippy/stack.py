"""Takes SIP calls over UDP: who may call, and what each call is given."""

import asyncio
import logging

from ivr.telephony.media.ports import NoFreePort, Ports
from ivr.telephony.media.session import RtpSession
from ivr.telephony.refusal import Refusal, as_sip_refusal, try_later, unavailable
from ivr.telephony.settings import Address, SettingsError, SipSettings
from ivr.telephony.sippy.dialog import Dialog
from ivr.telephony.sippy.endpoint import Endpoint
from ivr.telephony.sippy.line import SipLine
from ivr.telephony.sippy.message import SDP
from ivr.telephony.sippy.peers import PeerFilter, caller_of, user_in
from ivr.telephony.sippy.registration import Registrant
from ivr.telephony.sippy.request import CAPABILITIES, Request, no_such_call
from ivr.telephony.switchboard import Switchboard

log = logging.getLogger(__name__)

GOODBYE_SECONDS = 2


class SippyStack:
    def __init__(self, settings: SipSettings, switchboard: Switchboard) -> None:
        if settings.tls:
            raise SettingsError(
                "this SIP stack speaks UDP only: end TLS at a proxy, or use --sip-stack pjsua2"
            )
        self._settings, self._switchboard = settings, switchboard
        self._ports = Ports(settings.host, settings.rtp_ports)
        self._peers = PeerFilter(settings, self._is_registrar)
        self._registrant: Registrant | None = None
        self._registering: asyncio.Task[None] | None = None
        self._endpoint: Endpoint
        self._lines: dict[SipLine, str] = {}  # With the peer that each counts against.

    async def start(self) -> Address:
        settings = self._settings
        address = (settings.host, settings.port)
        self._endpoint = endpoint = await Endpoint.open(address, settings.public_address)
        endpoint.check_peer, endpoint.on_request = self._peers.check, self._on_request
        if settings.registration:
            try:
                self._registrant = Registrant(endpoint, settings.registration)
            except SettingsError:
                endpoint.close()
                raise
            self._registering = endpoint.spawn(self._registrant.run())
        return endpoint.address

    async def close(self) -> None:
        self._endpoint.on_request = self._refuse
        if self._registrant and self._registering:
            self._registering.cancel()
            self._endpoint.spawn(self._registrant.unregister())
        for line in list(self._lines):
            line.abort("the server stopped")
        await self._endpoint.settle(GOODBYE_SECONDS)
        self._endpoint.close()
        await asyncio.sleep(0)  # asyncio frees the port on its next turn.

    def _refuse(self, request: Request) -> None:
        raise unavailable("shutting down")

    def _is_registrar(self, peer: str) -> bool:
        return self._registrant is not None and self._registrant.is_registrar(peer)

    def _on_request(self, request: Request) -> None:
        if request.method == "OPTIONS":
            if cause := self._switchboard.why_unavailable():
                raise try_later(cause)
            request.respond(200, "OK", CAPABILITIES | {"Accept": SDP})
        elif request.method == "INVITE":
            details = {"sip_call_id": request.call_id, "peer": request.source[0]}
            try:
                self._take_call(request)
            except Refusal as refused:
                refused.log(details)
                raise
            log.info("SIP call taken", extra=details)
        else:
            raise no_such_call()

    def _take_call(self, invite: Request) -> None:
        peer = invite.source[0]
        caller = caller_of(invite, self._settings)
        registration = self._settings.registration if self._is_registrar(peer) else None
        login = registration.credentials if registration else None
        dialog = Dialog.answering(self._endpoint, invite, login)
        with as_sip_refusal():
            # A call to a registered account has the number only in To.
            dialogue = self._switchboard.route(caller.dialled, user_in(invite.header("to")))
            answerer = self._switchboard.admit("sip", peer, dialogue)
        try:
            media = RtpSession(self._switchboard.tick, self._ports, self._settings.media_timeout)
        except NoFreePort as error:
            self._switchboard.release(peer)
            log.warning(str(error))
            raise unavailable("no free media port") from error
        line = SipLine(self._endpoint, dialog, media, caller, self._forget)
        self._lines[line] = peer
        line.answer(invite, answerer, self._settings)

    def _forget(self, line: SipLine) -> None:
        self._switchboard.release(self._lines.pop(line))
