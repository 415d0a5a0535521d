"""One pjsua2 call, inside the worker."""

from collections.abc import Callable, Mapping
from typing import Any

import pjsua2 as pj
from aiortp import DtmfEvent, RtpPacket

from ivr.audio import FRAME_SECONDS, SAMPLE_RATE, Seconds
from ivr.telephony.media.events import KEYS, EventReader
from ivr.telephony.media.gaps import GapDetector
from ivr.telephony.media.inbound import Way
from ivr.telephony.pjsua2 import messages, native
from ivr.telephony.pjsua2.rtp_filter import RtpFilter
from ivr.telephony.settings import Address
from ivr.telephony.stack import RESULT_HEADER

SILENT_FRAME = bytes(native.FRAME_BYTES)
_FRAMES_BETWEEN_CHECKS = 5
_IS_END = 2  # PJMEDIA_STREAM_DTMF_IS_END


def address_in(text: str) -> Address | None:
    """Reads pjsua2's `host:port`."""
    host, _, port = text.rpartition(":")
    return (host.strip("[]"), int(port)) if port.isdigit() and int(port) else None


class AudioPort(pj.AudioMediaPort):  # type: ignore[misc]
    """Freeing one while media runs can crash, so they are kept and used again."""

    def __init__(self) -> None:
        super().__init__()
        self.played = self.heard = SILENT_FRAME
        audio = pj.MediaFormatAudio()
        audio.init(pj.PJMEDIA_FORMAT_PCM, SAMPLE_RATE, 1, round(FRAME_SECONDS * 1e6), 16)
        self.createPort("line", audio)

    def onFrameRequested(self, frame: Any) -> None:
        native.write_frame(frame, self.played)

    def onFrameReceived(self, frame: Any) -> None:
        self.heard = native.read_frame(frame)


class Call(pj.Call):  # type: ignore[misc]
    def __init__(
        self,
        account: Any,
        slot: int,
        ringing: messages.Ringing,
        port: AudioPort,
        media_timeout: Seconds,
        tell: Callable[[messages.CallNews], None],
    ) -> None:
        super().__init__(account, slot)
        self.port = port
        self._number, self._peer = ringing.call, ringing.peer
        self._tell = tell
        self._timeout_frames = media_timeout / FRAME_SECONDS
        self.rtp_filter: RtpFilter | None = None
        self._stream: int | None = None  # Its index in the SDP, while audio flows both ways.
        self._events = EventReader()
        self._transferring = False  # A PBX may send no media while the agent's phone rings.
        self._frames = self._last_heard = self._packets = 0
        self._gaps = GapDetector()
        self._received = self._dropped = 0  # Packets, at the last check.
        self._receiving = False

    def respond(self, status: messages.Status | None) -> None:
        status = status or messages.Status(200, "OK", {})
        options = _options(status.headers)
        options.statusCode, options.reason = status.code, status.reason
        self.answer(options)

    def refer(self, refer_to: str, outcome: str) -> None:
        try:
            self.xfer(refer_to, _options({RESULT_HEADER: outcome}))
            self._transferring = True
        except pj.Error:
            self._tell(messages.Referred(self._number, 500))

    def say_goodbye(self, outcome: str) -> None:
        options = _options({RESULT_HEADER: outcome})
        options.statusCode = 503  # Used only if the call is not answered yet.
        self.hangup(options)

    def take_frame(self) -> bytes:
        """What the last step of the bridge brought, or nothing if that audio is lost or late."""
        heard, self.port.heard = self.port.heard, SILENT_FRAME
        self._frames += 1
        if self._stream is None:
            return heard
        if self._frames % _FRAMES_BETWEEN_CHECKS == 0 or self._gaps.stalled:
            statistics = self.getStreamStat(self._stream)
            self._check_for_gaps(statistics)
            self._check_for_life(statistics)
        return b"" if self._gaps.is_lost(self._receiving, mid_sound=False) else heard

    def _check_for_gaps(self, statistics: Any) -> None:
        received = statistics.rtcp.rxStat.pkt
        dropped = statistics.rtcp.rxStat.loss + statistics.jbuf.discard
        self._gaps.drop(max(dropped - self._dropped, 0))
        self._receiving = received != self._received
        self._received, self._dropped = received, dropped

    def _check_for_life(self, statistics: Any) -> None:
        packets = statistics.rtcp.rxStat.pkt + statistics.rtcp.txStat.updateCount
        if packets != self._packets or self._transferring:
            self._packets, self._last_heard = packets, self._frames
        elif self._frames - self._last_heard >= self._timeout_frames:
            self._tell(messages.MediaLost(self._number))

    def onCallState(self, _: Any) -> None:
        state = self.getInfo().state
        if state == pj.PJSIP_INV_STATE_CONFIRMED:
            self._tell(messages.Connected(self._number))
        elif state == pj.PJSIP_INV_STATE_DISCONNECTED:
            self._drop_rtp_filter()
            self._tell(messages.Ended(self._number))

    def onCallMediaState(self, _: Any) -> None:
        self._stream = None
        info = self.getInfo()
        for media in info.media:
            if media.type == pj.PJMEDIA_TYPE_AUDIO and media.status == pj.PJSUA_CALL_MEDIA_ACTIVE:
                self._connect(media.index)
                break
        self._tell(messages.Held(self._number, self._stream is None))

    def _connect(self, index: int) -> None:
        named = address_in(self.getStreamInfo(index).remoteRtpAddress)
        ours = address_in(self.getMedTransportInfo(index).localRtpName)
        if not (named and ours):
            return
        if self.rtp_filter is None or self.rtp_filter.ends != (ours[1], named):
            self._drop_rtp_filter()
            self.rtp_filter = RtpFilter(ours[1], named, self._peer)
        audio = self.getAudioMedia(index)
        audio.startTransmit(self.port)
        self.port.startTransmit(audio)
        self._stream = index

    def _drop_rtp_filter(self) -> None:
        if self.rtp_filter:
            self.rtp_filter.close()
        self.rtp_filter = None

    def onDtmfEvent(self, press: Any) -> None:
        if press.method == pj.PJSUA_DTMF_METHOD_SIP_INFO:
            self._last_heard = self._frames
            self._tell(messages.Key(self._number, press.digit, Way.INFO, is_new=True))
            return
        if self._stream is None or press.digit not in KEYS:
            return
        # PJSIP takes a late packet, or the second part of a long press, for another press.
        if read := self._events.read(_as_packet(press), self._frames):
            self._tell(messages.Key(self._number, read[0], Way.EVENT, is_new=read[1]))

    def onCallTransferStatus(self, progress: Any) -> None:
        if progress.finalNotify or progress.statusCode >= 200:
            progress.cont = self._transferring = False
            status = progress.statusCode if progress.statusCode >= 200 else 487
            self._tell(messages.Referred(self._number, status))

    def onCallTransferRequest(self, request: Any) -> None:
        request.statusCode = 405  # Left alone, pjsua dials wherever a caller tells it to.

    def onCallReplaceRequest(self, request: Any) -> None:
        request.statusCode = 403


def _as_packet(press: Any) -> RtpPacket:
    """PJSIP gives times in milliseconds, and keeps the marker bit to itself."""
    timestamp, duration = (time * SAMPLE_RATE // 1000 for time in (press.timestamp, press.duration))
    event = DtmfEvent(KEYS.index(press.digit), bool(press.flags & _IS_END), 0, duration)
    return RtpPacket(timestamp=timestamp, payload=event.serialize())


def _options(headers: Mapping[str, str]) -> Any:
    options = pj.CallOpParam()
    for name, value in headers.items():
        header = pj.SipHeader()
        header.hName, header.hValue = name, value
        options.txOption.headers.append(header)
    return options
