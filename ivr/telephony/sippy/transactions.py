"""sippy's transaction manager on an asyncio socket, with limits on what it remembers."""

import asyncio
import logging
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from ivr.telephony.settings import Address, host_and_port
from ivr.telephony.sippy.patches import SocketlessManager, start_timer

log = logging.getLogger(__name__)

_T2 = 4.0  # RFC 3261's longest gap between retransmissions.
_CACHE_SECONDS = 32
MAX_REMEMBERED = 10_000  # Open transactions, and responses in each half of the cache.


class Wire:
    """What sippy needs of a UDP server."""

    transport = "udp"
    uopts = SimpleNamespace(isWildCard=lambda: False)
    addr2str = staticmethod(host_and_port)

    def __init__(self, udp: asyncio.DatagramTransport) -> None:
        self._udp = udp

    def getSIPaddr(self) -> None:
        """Our messages name their addresses themselves."""

    def send_to(self, text: str, address: Address) -> None:
        host, port = address
        if 0 < port < 65536 and not self._udp.is_closing():  # Another port would close it.
            trace("sent", text, address)
            self._udp.sendto(on_wire(text), (host.strip("[]"), port))


def on_wire(text: str) -> bytes:
    return text.encode("ascii", "surrogateescape")


def trace(event: str, text: str, peer: Address) -> None:
    """The method or status alone: the rest of a message may hold secrets."""
    if log.isEnabledFor(logging.DEBUG):
        start = text.removeprefix("SIP/2.0 ").partition(" ")[0].strip()[:16]
        log.debug(f"SIP {event}", extra={"start": start, "peer": host_and_port(peer)})


class Transactions(SocketlessManager):
    def __init__(self, wire: Wire, on_request: Callable[[Any, Any], None]) -> None:
        super().__init__(on_request)
        self.wire = wire
        self.rCachePurge()

    @property
    def full(self) -> bool:
        return len(self.tserver) >= MAX_REMEMBERED

    def repeats(self, checksum: bytes) -> bool:
        """Whether this message came before. If so, what it got then is sent again."""
        if len(self.l1rcache) >= MAX_REMEMBERED:
            self.cp_timer.cancel()
            self.rCachePurge()
        earlier = self.l1rcache.get(checksum) or self.l2rcache.get(checksum)
        if earlier and earlier.data:
            earlier.userv.send_to(earlier.data, earlier.address)
        return earlier is not None

    def rCachePurge(self) -> None:
        self.l2rcache, self.l1rcache = self.l1rcache, {}
        self.cp_timer = start_timer(self.rCachePurge, _CACHE_SECONDS, 1)

    def timerA(self, t: Any) -> None:
        if t.method != "INVITE" or t.tid not in self.tclient:
            t.tout = min(t.tout, _T2 / 2)  # The base doubles it without end.
        super().timerA(t)

    def shutdown(self) -> None:
        self.cp_timer.cancel()
        for transaction in (*self.tclient.values(), *self.tserver.values()):
            for timer in vars(transaction).values():
                if isinstance(timer, asyncio.Handle):
                    timer.cancel()
        self.tclient.clear()
        self.tserver.clear()
