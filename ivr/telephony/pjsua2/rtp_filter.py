"""Keeps strangers out of a pjsua2 call's RTP.

PJSIP takes packets from anyone, and then sends its own there too. So its socket is connected to
the peer whenever PJSIP runs, and the kernel drops the rest. Until the peer has been heard, we
open the socket between PJSIP's turns, to see whether a NAT has moved it.
"""

import ctypes
import os
import socket
import time
from collections.abc import Iterator
from pathlib import Path

from ivr.audio import Seconds
from ivr.telephony.media.peer import Peer
from ivr.telephony.settings import Address

_WAIT_FOR_NAMED: Seconds = 0.2
_LIBC = ctypes.CDLL(None)


class RtpFilter:
    def __init__(self, port: int, named: Address, signalling_host: str) -> None:
        self.ends = (port, named)
        self._udp = _socket_on(port)
        self._peer = Peer(named, signalling_host)
        self._stand_in_since: float | None = None
        self._settled = False
        self.shut()

    def shut(self) -> None:
        """Before PJSIP's turn: leaves it only the peer's packets to read."""
        if self._settled:
            return
        self._connect(self._peer.named)
        welcome = [source for source in self._drain() if self._peer.may_be(source)]
        if self._peer.named in welcome:
            self._settled = True
        elif welcome:
            self._stand_in_since = self._stand_in_since or time.monotonic()
            if time.monotonic() - self._stand_in_since >= _WAIT_FOR_NAMED:
                self._connect(welcome[0])
                self._settled = True

    def open(self) -> None:
        """After PJSIP's turn."""
        if not self._settled:
            _LIBC.connect(self._udp.fileno(), bytes(16), 16)  # AF_UNSPEC, which Python lacks.

    def close(self) -> None:
        self._udp.close()

    def _connect(self, source: Address) -> None:
        try:
            self._udp.connect(source)
        except OSError:  # No route to a private address. Our own address shuts the socket as well.
            self._udp.connect(self._udp.getsockname())

    def _drain(self) -> Iterator[Address]:
        """The sources of what is queued. The peer's first packet goes with the rest."""
        while True:
            try:
                yield self._udp.recvfrom(1, socket.MSG_DONTWAIT)[1][:2]
            except BlockingIOError:
                return
            except ConnectionRefusedError:  # An ICMP reply to one of our own packets.
                continue


def _socket_on(port: int) -> socket.socket:
    """pjsua2 does not hand out its sockets, so look through this process's own."""
    for entry in Path("/dev/fd").iterdir():
        if entry.is_socket():
            udp = socket.socket(fileno=os.dup(int(entry.name)))
            if udp.type == socket.SOCK_DGRAM and udp.getsockname()[1] == port:
                return udp
            udp.close()
    raise OSError(f"no socket on port {port}")
