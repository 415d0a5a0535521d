"""One SIP socket: takes requests to their dialog, and sends ours."""

import asyncio
import hashlib
import logging
import secrets
import socket
from collections.abc import Callable, Coroutine
from ipaddress import ip_address
from typing import Any, Self, cast

from sippy.SipCallId import SipCallId
from sippy.SipRequest import SipRequest
from sippy.SipVia import SipVia

from ivr.audio import Seconds
from ivr.telephony.drop_log import DropLog
from ivr.telephony.refusal import Refusal, unavailable
from ivr.telephony.settings import PRODUCT, Address, SettingsError, host_and_port
from ivr.telephony.sippy.addresses import Malformed
from ivr.telephony.sippy.message import Body, Headers, Message, Verbatim, fill
from ivr.telephony.sippy.request import Request, bad_request, no_such_call
from ivr.telephony.sippy.transactions import Transactions, Wire, on_wire, trace

log = logging.getLogger(__name__)

_RECEIVE_BUFFER_BYTES = 4 << 20

# Responds, now or later, or raises Refusal.
Handler = Callable[[Request], None]


def _take_no_calls(request: Request) -> None:
    raise Refusal(403, "Forbidden")


class Endpoint(asyncio.DatagramProtocol):
    """`check_peer` and then `on_request` get each request that is outside a dialog.

    What `check_peer` refuses is answered once and not remembered, so that strangers can neither
    fill our memory nor aim our retransmissions at someone else.
    """

    def __init__(self, public_address: str | None) -> None:
        self.check_peer: Handler = _take_no_calls
        self.on_request: Handler = _take_no_calls
        self.dialogs: dict[tuple[str, str], Handler] = {}  # By Call-ID and our tag.
        self._public_address = public_address
        self._drops = DropLog()
        self._secret = secrets.token_bytes(32)
        self._tasks: set[asyncio.Task[None]] = set()

    @classmethod
    async def open(cls, address: Address, public_address: str | None = None) -> Self:
        udp = socket.socket(_family(address[0]), socket.SOCK_DGRAM)
        try:
            if udp.family == socket.AF_INET6:
                udp.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, True)
            udp.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _RECEIVE_BUFFER_BYTES)
            udp.bind(address)
        except OSError as error:
            udp.close()
            where = host_and_port(address)
            raise SettingsError(f"cannot listen for SIP on {where}: {error.strerror}") from error
        loop = asyncio.get_running_loop()
        return (await loop.create_datagram_endpoint(lambda: cls(public_address), sock=udp))[1]

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._udp = cast(asyncio.DatagramTransport, transport)
        self.address: Address = transport.get_extra_info("sockname")[:2]
        self._wire = Wire(self._udp)
        self._manager = Transactions(self._wire, self._on_transaction)

    def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        self._manager.shutdown()
        self._udp.close()

    def spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Runs an exchange in the background, until `close` at the latest."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def settle(self, limit: Seconds) -> None:
        """Gives the exchanges under way time to finish."""
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=limit)

    def host_for(self, peer: str) -> str:
        """The address at which this peer reaches us."""
        host = self._public_address or self.address[0]
        return host_facing(peer) if ip_address(host).is_unspecified else host

    def sent_by(self, peer: str) -> str:
        return host_and_port((self.host_for(peer), self.address[1]))

    async def resolve(self, host: str, port: int) -> list[Address]:
        """Raises OSError. An IP address takes no look-up."""
        try:
            return [(str(ip_address(host)), port)]
        except ValueError:
            family = _family(self.address[0])
        try:
            found = await asyncio.get_running_loop().getaddrinfo(
                host, port, family=family, type=socket.SOCK_DGRAM
            )
        except UnicodeError as error:
            raise OSError("not a host name") from error
        return [(str(address[0]), port) for *_, address in found]

    def make_request(
        self,
        method: str,
        uri: str,
        destination: Address,
        parties: tuple[str, str],
        call_id: str,
        sequence: int,
    ) -> Any:
        """`parties` are the values of From and To."""
        branch = f"z9hG4bK{secrets.token_hex(12)}"
        request = SipRequest(
            method=method,
            ruri=Verbatim(uri),
            via=SipVia(f"SIP/2.0/UDP {self.sent_by(destination[0])};rport;branch={branch}"),
            fr0m=Verbatim(parties[0], "From"),
            to=Verbatim(parties[1], "To"),
            callid=SipCallId(call_id),
            cseq=sequence,
            target=(destination, "udp"),
            user_agent=PRODUCT,
        )
        request.delHFs("expires")
        return request

    async def send(self, request: Any, headers: Headers = (), body: Body | None = None) -> Message:
        """The final response, or a 408 of our own after 32 s. The ACK of a 2xx is the caller's."""
        final: asyncio.Future[Message] = asyncio.get_running_loop().create_future()
        destination = request.getTarget()[0]

        def on_response(raw: Any) -> None:
            if raw.scode < 200:
                return
            response = getattr(raw, "message", None)
            if response and request.method == "INVITE" and response.status >= 300:
                ack = request.genACK(raw.getHFBCopy("to"))
                ack.appendHeaders(request.getHFs("route"))
                ack.setTarget(request.getTarget())
                # Soon, not now: sippy is about to note that this response needs no reply.
                final.get_loop().call_soon(self.acknowledge, response, ack)
            if not final.done():
                # sippy's own 408 never came off the wire.
                final.set_result(response or Message(on_wire(str(raw)), destination))

        fill(request, headers, body)
        transaction = self._manager.newTransaction(request, on_response, userv=self._wire)
        transaction.needack = False  # sippy's ACK loses the route set.
        try:
            return await final
        except asyncio.CancelledError:
            if request.method == "INVITE" and transaction.tid in self._manager.tclient:
                self._manager.cancelTransaction(transaction)
            raise

    def acknowledge(self, response: Message, ack: Any) -> None:
        """Sends the ACK now, and whenever the response is repeated."""
        self._manager.transmitMsg(self._wire, ack, ack.getTarget()[0], response.raw.checksum)

    def keep_alive(self, peer: Address) -> None:
        self._wire.send_to("\r\n\r\n", peer)

    def datagram_received(self, data: bytes, addr: tuple[Any, ...]) -> None:
        checksum = hashlib.blake2s(data).digest()
        if not data.strip() or self._manager.repeats(checksum):
            return
        source: Address = addr[:2]
        try:
            message = (Message if data.lstrip().startswith(b"SIP/") else Request)(data, source)
        except Malformed as error:
            self._drops.note(str(error), host_and_port(source))
            return
        raw = message.raw
        trace("received", raw.getSL(), source)
        raw.message, raw.checksum = message, checksum
        try:
            if isinstance(message, Request):
                self._take_request(message)
            elif message.complete and 100 <= message.status < 700:
                self._take_response(message)
        finally:
            del raw.message  # A cycle would keep both until the next full collection.

    def _take_response(self, response: Message) -> None:
        if response.status < 200 and response.method != "INVITE":
            return  # sippy would stop repeating the request, and miss a lost final response.
        if transaction := self._manager.tclient.get(response.raw.getTId(True, True)):
            self._manager.incomingResponse(response.raw, transaction, response.raw.checksum)

    def _take_request(self, request: Request) -> None:
        raw = request.raw
        _note_source(raw.getHFBody("via"), request.source)
        request.local_tag = request.to_tag or self._tag_for(request)
        if not request.to_tag:
            raw.getHFBody("to").body += f";tag={request.local_tag}"
        request.manager = self._manager
        try:
            if not self._is_wanted(request):
                return
        except Refusal as refused:
            request.refuse(refused)
            return
        if raw.method == "OPTIONS" and not request.to_tag:
            # With no transaction: some health checks send the same bytes every time.
            self._handle(request)
        else:
            self._manager.incomingRequest(raw, raw.checksum, (), self._wire)

    def _tag_for(self, request: Request) -> str:
        """Unguessable, yet the same for a request's repeats and its CANCEL."""
        identity = repr((request.call_id, request.from_tag, request.sequence)).encode()
        return hashlib.blake2s(identity, key=self._secret, digest_size=12).hexdigest()

    def _is_wanted(self, request: Request) -> bool:
        """Raises Refusal for what is answered without a transaction."""
        raw = request.raw
        in_dialog = (request.call_id, request.local_tag) in self.dialogs
        pending = raw.getTId(wBRN=True) in self._manager.tserver
        answered = self._manager.tserver.get(raw.getTId(wTTG=True))
        if raw.method == "ACK":
            return answered is not None
        if pending:
            return True
        if raw.method == "CANCEL":
            # Too late to stop anything: the caller will acknowledge our answer and hang up.
            raise Refusal(200, "OK") if answered or in_dialog else no_such_call()
        if answered and raw.method == "INVITE" and answered.branch == request.branch:
            return False
        if raw.method == "INVITE" and (answered or (in_dialog and not request.to_tag)):
            raise Refusal(482, "Loop Detected")  # The same request, forked along two paths.
        if not request.to_tag:
            self.check_peer(request)
        elif not in_dialog:
            raise no_such_call()
        if raw.method == "INVITE" and self._manager.full:
            raise unavailable("too many open transactions")
        return True

    def _on_transaction(self, raw: Any, transaction: Any) -> None:
        raw.message.transaction = transaction
        self._handle(raw.message)

    def _handle(self, request: Request) -> None:
        try:
            request.check()
            key = (request.call_id, request.local_tag)
            (self.dialogs[key] if request.to_tag else self.on_request)(request)
        except Refusal as refused:
            request.refuse(refused)
        except Malformed as error:
            request.refuse(bad_request(error))
        except Exception:
            log.exception("a SIP request failed", extra={"sip_call_id": request.call_id})
            request.refuse(Refusal(500, "Server Internal Error"))


def host_facing(peer: str) -> str:
    """This machine's address on the way to a peer. Raises OSError."""
    with socket.socket(_family(peer), socket.SOCK_DGRAM) as probe:
        probe.connect((peer, 9))  # Sends nothing: it only asks the routing table.
        return str(probe.getsockname()[0])


def _note_source(via: Any, source: Address) -> None:
    """Responses go to where the request came from (RFC 3581), whatever its Via claims."""
    if via.hostname.strip("[]") != source[0] or via.params.keys() & {"rport", "received"}:
        via.params["received"] = source[0]
    if "rport" in via.params:
        via.params["rport"] = str(source[1])


def _family(host: str) -> socket.AddressFamily:
    return socket.AF_INET6 if ":" in host else socket.AF_INET
