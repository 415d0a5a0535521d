"""A SIP dialog (RFC 3261, section 12), from either end.

sippy's UA is not used: it mishandles UPDATE, NOTIFY, REFER and offerless re-INVITEs.
"""

import asyncio
import secrets
from collections.abc import Mapping
from contextlib import suppress
from ipaddress import ip_address
from typing import Any, Self
from urllib.parse import quote

from ivr.telephony.refusal import Refusal
from ivr.telephony.settings import PRODUCT, Address, Credentials, host_and_port
from ivr.telephony.sippy.addresses import DEFAULT_PORT, Malformed, NameAddress, Uri
from ivr.telephony.sippy.digest import authenticated
from ivr.telephony.sippy.endpoint import Endpoint, Handler
from ivr.telephony.sippy.message import SDP, Body, Message, fill
from ivr.telephony.sippy.request import CAPABILITIES, Request, no_such_call

_LOOK_UP_SECONDS = 1
_NEED_CONTACT = ("INVITE", "UPDATE", "REFER", "NOTIFY")


class Dialog:
    def __init__(
        self,
        endpoint: Endpoint,
        peer: Address,
        call_id: str,
        parties: tuple[str, str],
        target: str,
        credentials: Credentials | None,
    ) -> None:
        """`parties` are ours and theirs. `credentials` answer that peer's challenges."""
        self.call_id = call_id
        self.sequence = 0  # Of our last request.
        self.contact = f"<sip:{PRODUCT}@{endpoint.sent_by(peer[0])}>"
        self._endpoint = endpoint
        self._peer = peer
        self._local, self._remote = parties
        self._key = (call_id, NameAddress.parse(self._local).tag or "")
        self._target = target
        # A digest lets its reader guess at the password, so no other host gets one.
        self._logins = {peer[0]: credentials}
        self._routes: list[str] = []
        self._their_sequence = -1
        self._peer_is_next_hop = True
        self._inside_port: int | None = None
        self._in_every_request: dict[str, str] = {}

    @classmethod
    def answering(cls, endpoint: Endpoint, invite: Request, login: Credentials | None) -> Self:
        theirs = invite.header("from") or ""
        parties = (f"{invite.header('to')};tag={invite.local_tag}", theirs)
        # The target until a Contact names one. From may name anyone's domain.
        peer = invite.reply_address
        dialog = cls(endpoint, peer, invite.call_id, parties, f"sip:{host_and_port(peer)}", login)
        dialog._their_sequence = invite.sequence
        dialog._in_every_request = {"Supported": CAPABILITIES["Supported"]}
        dialog._learn_routes(invite.values("record-route"))
        return dialog

    def open(self, on_request: Handler) -> None:
        def in_order(request: Request) -> None:
            if request.from_tag != NameAddress.parse(self._remote).tag:
                raise no_such_call()
            if request.sequence <= self._their_sequence and request.method != "BYE":
                raise Refusal(500, "Server Internal Error", cause="CSeq is out of order")
            self._their_sequence = request.sequence
            on_request(request)

        self._endpoint.dialogs[self._key] = in_order

    def close(self) -> None:
        self._endpoint.dialogs.pop(self._key, None)

    def follow(self, request: Request) -> None:
        """Notes where an INVITE or UPDATE came from: a phone may change networks in a call."""
        self._peer = request.reply_address
        self._peer_is_next_hop = bool(self._routes) or len(request.values("via")) == 1
        self._inside_port = request.raw.getHFBody("via").port or DEFAULT_PORT
        self._refresh_target(request)

    def _refresh_target(self, message: Message) -> None:
        """A Contact that cannot be read leaves the target as it was."""
        with suppress(Malformed):
            target = NameAddress.parse(message.header("contact") or "").uri
            if Uri.parse(target).host:
                self._target = target.partition("?")[0]

    async def request(
        self, method: str, headers: Mapping[str, str] | None = None, body: Body | None = None
    ) -> Message:
        """The final response. That of an INVITE has been acknowledged."""
        ours = {"Contact": self.contact} if method in _NEED_CONTACT else {}
        ours |= self._in_every_request
        destination = await self._next_hop()
        proofs: dict[str, str] = {}

        async def send(new_proofs: dict[str, str]) -> Message:
            proofs.update(new_proofs)
            self.sequence += 1
            request = self._make(method, destination, self.sequence)
            return await self._endpoint.send(request, {**ours, **(headers or {}), **proofs}, body)

        response = await authenticated(send, self._path()[0], self._logins.get(destination[0]))
        if method in ("INVITE", "UPDATE") and response.status < 300:
            self._refresh_target(response)
        if method == "INVITE" and response.status < 300:
            if not NameAddress.parse(self._remote).tag:
                self._remote = response.header("to") or self._remote
                self._learn_routes(response.values("record-route")[::-1])
            ack = self._make("ACK", await self._next_hop(), response.sequence)
            self._endpoint.acknowledge(response, fill(ack, proofs))
        return response

    def _learn_routes(self, routes: list[str]) -> None:
        for route in routes:
            Uri.parse(NameAddress.parse(route).uri)
        self._routes = routes

    def _path(self) -> tuple[str, list[str]]:
        """The Request-URI and the routes. A strict router wants itself as the former."""
        first = NameAddress.parse(self._routes[0]).uri if self._routes else None
        if first is None or "lr" in Uri.parse(first).parameters:
            return self._target, self._routes
        return first, [*self._routes[1:], f"<{self._target}>"]

    def _make(self, method: str, destination: Address, sequence: int) -> Any:
        uri, routes = self._path()
        parties = (self._local, self._remote)
        request = self._endpoint.make_request(
            method, uri, destination, parties, self.call_id, sequence
        )
        return fill(request, [("Route", route) for route in routes])

    async def _next_hop(self) -> Address:
        """The first route or the Contact, unless a NAT hides it or UDP cannot reach it."""
        try:
            hop = Uri.parse(
                NameAddress.parse(self._routes[0]).uri if self._routes else self._target
            )
            if hop.scheme != "sip" or hop.parameters.get("transport", "udp").lower() != "udp":
                return self._peer
            async with asyncio.timeout(_LOOK_UP_SECONDS):
                addresses = await self._endpoint.resolve(hop.host, hop.port)
        except (Malformed, OSError):
            return self._peer
        if any(host == self._peer[0] for host, _ in addresses):
            return self._peer if hop.port == self._inside_port else (self._peer[0], hop.port)
        address = ip_address(addresses[0][0])
        hidden = self._peer_is_next_hop and not address.is_global
        other_family = address.version != ip_address(self._peer[0]).version
        return self._peer if hidden or other_family else addresses[0]


async def dial(
    endpoint: Endpoint,
    uri: str,
    offer: str,
    on_request: Handler,
    number: str = "anonymous",
    headers: Mapping[str, str] | None = None,
    credentials: Credentials | None = None,
) -> tuple[Dialog, str]:
    """Places a call, and returns it with its SDP answer. Raises Refusal, Malformed or OSError."""
    callee = Uri.parse(uri)
    peer = (await endpoint.resolve(callee.host, callee.port))[0]
    ours = f"<sip:{quote(number, safe='+')}@{endpoint.sent_by(peer[0])}>;tag={secrets.token_hex(8)}"
    dialog = Dialog(endpoint, peer, secrets.token_hex(16), (ours, f"<{uri}>"), uri, credentials)
    allow = {"Allow": f"{CAPABILITIES['Allow']}, REFER"}
    response = await dialog.request("INVITE", {**allow, **(headers or {})}, Body(SDP, offer))
    if response.status >= 300:
        details = {name.title(): value for name, value in response.headers}
        raise Refusal(response.status, response.raw.reason, details)
    dialog.open(on_request)
    return dialog, response.sdp or ""
