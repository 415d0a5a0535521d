"""One call's RTP: its sockets, its protection, and its turn on the tick."""

import random
import socket
from collections.abc import Callable
from typing import Literal, Protocol

import pylibsrtp
from aiortp import RtpPacket, is_rtcp
from prometheus_client import Counter

from ivr.audio import FRAME_SECONDS, Pcm, Seconds
from ivr.telephony.media.inbound import Way
from ivr.telephony.media.peer import Peer
from ivr.telephony.media.playback import Playback
from ivr.telephony.media.ports import Ports
from ivr.telephony.media.receiver import Receiver
from ivr.telephony.media.reports import Reports, parse_report
from ivr.telephony.media.sender import Sender
from ivr.telephony.media.terms import Terms
from ivr.telephony.media.tick import Tick
from ivr.telephony.settings import Address

DROPPED = Counter("ivr_media_dropped_packets", "RTP and RTCP packets dropped", ["reason"])
_STRANGER, _MALFORMED, _UNPROVEN, _UNSENT = (
    DROPPED.labels(reason) for reason in ("stranger", "malformed", "srtp", "unsent")
)

_MAX_PACKET_BYTES = 2048  # Holds the 200 ms that RFC 3551 allows.
_MAX_PACKETS_A_TICK = 32  # So that a flood on one port cannot take the other calls' time.
_HOUSEKEEPING_FRAMES = 25
_FRAMES_BETWEEN_REPORTS = (125, 375)  # 5 s on average, spread as RFC 3550 asks.

EndReason = Literal["timeout", "error"]


class MediaListener(Protocol):
    def on_audio(self, heard: Pcm, played: Pcm) -> None: ...

    def on_key(self, key: str) -> None: ...


class RtpSession(Playback):
    """Made for an offer or answer, told the `Terms`, started, and closed. Loop thread only."""

    def __init__(self, tick: Tick, ports: Ports, timeout: Seconds = 30.0) -> None:
        super().__init__()
        self._tick = tick
        self._timeout_frames = round(timeout / FRAME_SECONDS)
        self._rtp, self._rtcp = ports.bind()
        self.port: int = self._rtp.getsockname()[1]
        self.transferring = False  # A PBX may send no media while the agent's phone rings.
        self._ignores_hold = False
        self._receiver = Receiver()
        self._sender = Sender()
        self._reports = Reports(self._sender)
        self._terms = Terms(("", 0), sending=False, receiving=False)
        self._peer = Peer(self._terms.address, "")
        self._report_to: Address | None = None
        self._protector: pylibsrtp.Session | None = None
        self._unprotector: pylibsrtp.Session | None = None
        self._listener: MediaListener | None = None
        self._on_end: Callable[[EndReason], None] | None = None
        self._frame = 0
        self._skipped = 0  # Of the tick's skipped frames, those that our timestamps allow for.
        self._last_heard = 0
        self._next_report = _FRAMES_BETWEEN_REPORTS[0]

    def agree(self, terms: Terms) -> None:
        before, self._terms = self._terms, terms
        if terms.address != before.address:
            self._peer = Peer(terms.address, terms.signalling_host, self._peer.source)
        if (terms.address, terms.rtcp_port) != (before.address, before.rtcp_port):
            host, port = terms.address
            self._report_to = (host, terms.rtcp_port or port + 1) if 0 < port < 65535 else None
        # An unchanged key keeps its session, which knows how often the sequence has wrapped.
        ours, theirs = terms.our_crypto, terms.their_crypto
        if ours != before.our_crypto:
            self._protector = ours.for_sending() if ours else None
        if theirs != before.their_crypto:
            self._unprotector = theirs.for_receiving() if theirs else None
        self._receiver.agree(terms)
        if before.on_hold:
            self._last_heard = self._frame

    def start(self, listener: MediaListener, on_end: Callable[[EndReason], None]) -> None:
        """`on_end` is called, with the session closed, if the peer vanishes or the call raises."""
        if not self._closed:
            self._listener, self._on_end = listener, on_end
            self._skipped = self._tick.skipped
            self._tick.add(self._step, lambda: self._end("error"))

    @property
    def pressing(self) -> bool:
        return self._sender.pressing

    def press(self, key: str) -> None:
        """Sends a key after those that are waiting: as an event if agreed, or else as tones."""
        self._sender.press(key)

    def ignore_hold(self) -> None:
        """From now on the call's clock runs on hold too, though nothing is sent then."""
        self._ignores_hold = True

    def signalled_key(self, key: str) -> None:
        """Takes a key that came by SIP INFO."""
        self._last_heard = self._frame
        self._receiver.inbound.key_down(key, Way.INFO)

    def close(self) -> None:
        if self._closed:
            return
        self._tick.remove(self._step)
        self._listener = self._on_end = None
        if self._sender.packets:
            self._send_report(leaving=True)
        self._rtp.close()
        self._rtcp.close()

    @property
    def _closed(self) -> bool:
        return self._rtp.fileno() < 0

    def _end(self, reason: EndReason) -> None:
        on_end = self._on_end
        self.close()
        if on_end:
            on_end(reason)

    def _step(self) -> None:
        self._frame += 1
        terms = self._terms
        if self._skipped != self._tick.skipped and not self.pressing:
            # Or else every packet after a stall would look late to the peer.
            self._sender.skip(self._tick.skipped - self._skipped)
            self._skipped = self._tick.skipped
        running = terms.sending or self._ignores_hold
        if running:
            played = self.next_frame()
        if terms.sending:
            packet = self._sender.packet(played, terms)
            if self._protector:
                packet = self._protector.protect(packet)
            for address in self._peer.destinations:
                _send(self._rtp, packet, address)
        else:
            self._sender.skip()
        self._drain(self._rtp)
        heard = self._receiver.pull()
        keys = self._receiver.inbound.keys
        while keys and self._listener:
            self._listener.on_key(keys.popleft())
        # On hold the call's clock stands still: it loses no prompt and no try, and hears no music.
        if self._listener and running:
            self._listener.on_audio(heard, played)
        if self._frame % _HOUSEKEEPING_FRAMES == 0 and self._listener:
            self._keep_house()

    def _keep_house(self) -> None:
        self._drain(self._rtcp)
        if self._frame >= self._next_report:
            self._next_report = self._frame + random.randint(*_FRAMES_BETWEEN_REPORTS)
            self._send_report()
        if self._terms.on_hold or self.transferring:
            self._last_heard = self._frame
        elif self._frame - self._last_heard >= self._timeout_frames:
            self._end("timeout")

    def _drain(self, udp: socket.socket) -> None:
        for _ in range(_MAX_PACKETS_A_TICK):
            try:
                data, source = udp.recvfrom(_MAX_PACKET_BYTES)
            except (BlockingIOError, ConnectionError):  # Windows reports ICMP errors here.
                return
            source = source[:2]
            try:
                if not self._peer.may_be(source):
                    _STRANGER.inc()
                elif is_rtcp(data):
                    self._take_report(data, source)
                elif udp is self._rtp:
                    self._take_packet(data, source)
            except ValueError:
                _MALFORMED.inc()
            except pylibsrtp.Error:
                _UNPROVEN.inc()

    def _take_packet(self, data: bytes, source: Address) -> None:
        packet = RtpPacket.parse(self._unprotector.unprotect(data) if self._unprotector else data)
        is_audio = self._receiver.is_audio(packet)
        if not (is_audio or self._receiver.is_event(packet)):
            _MALFORMED.inc()
        elif not self._peer.admits(source, packet.ssrc, is_audio):
            _STRANGER.inc()
        else:
            self._last_heard = self._frame
            self._reports.count(packet)
            if is_audio:
                self._receiver.push_audio(packet)
            else:
                self._receiver.push_event(packet)

    def _take_report(self, data: bytes, source: Address) -> None:
        report = parse_report(self._unprotector.unprotect_rtcp(data) if self._unprotector else data)
        if source == self._report_to or self._peer.sends_as(report.ssrc):
            self._last_heard, self._report_to = self._frame, source
            self._reports.read(report)
        else:
            _STRANGER.inc()

    def _send_report(self, leaving: bool = False) -> None:
        if self._terms.address[0] in ("0.0.0.0", "::"):  # Hold. It would reach this machine.
            return
        report = self._reports.write(leaving)
        if self._protector:
            report = self._protector.protect_rtcp(report)
        if self._terms.rtcp_mux:
            _send(self._rtp, report, self._peer.destinations[0])
        elif self._report_to:
            _send(self._rtcp, report, self._report_to)


def _send(udp: socket.socket, packet: bytes, address: Address) -> None:
    try:
        udp.sendto(packet, address)
    except OSError:  # A full buffer, or no route to a private address: as good as lost on the way.
        _UNSENT.inc()
