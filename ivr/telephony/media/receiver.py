"""From a peer's RTP packets to frames of speech, and keys."""

from collections import deque

import numpy as np
from aiortp import RtpPacket, parse_cn_payload
from aiortp.packet import DYNAMIC_PAYLOAD_TYPES

from ivr.audio import FRAME_SAMPLES, Pcm
from ivr.call.line import LOST
from ivr.telephony.media.events import EventReader
from ivr.telephony.media.gaps import GapDetector
from ivr.telephony.media.inbound import Inbound, Way
from ivr.telephony.media.jitter import JitterBuffer
from ivr.telephony.media.terms import CODECS, STATIC_TYPES, Terms

_COMFORT_NOISE = 13
_EVENT_BYTES = 4

# Frames are dropped in a pause: near silence, or 20 dB below the recent peak, for longer than a
# consonant lasts.
_PAUSE_FRAMES = 6
_SILENT_ENERGY = FRAME_SAMPLES * 60.0**2
_QUIET_SHARE = 0.01
_PEAK_DECAY = 0.98
_MAX_SURPLUS = 15  # Past this many frames of needless delay, steady noise is dropped too.
_NOISE_FRAMES = 100
_NOISE_SWING = 4  # Steady noise stays within 6 dB of its quietest frame.
_LOUD_SHARE = 0.03  # No word ends within 15 dB of the recent peak.


class Receiver:
    def __init__(self) -> None:
        self.inbound = Inbound()
        self._buffer = JitterBuffer()
        self._events = EventReader()
        self._gaps = GapDetector()
        # Around a re-INVITE, packets of either law may come.
        self._codecs = {int(number): CODECS[name] for name, number in STATIC_TYPES.items()}
        self._event_type: int | None = None
        self._peak = 0.0
        self._quiet_frames = 0
        self._energies: deque[float] = deque(maxlen=_NOISE_FRAMES)  # Of the frames that arrived.
        self._mid_sound = False

    def agree(self, terms: Terms) -> None:
        self._codecs[terms.payload_type] = CODECS[terms.codec]
        self._event_type = terms.event_type

    def is_audio(self, packet: RtpPacket) -> bool:
        return packet.payload_type in self._codecs or packet.payload_type == _COMFORT_NOISE

    def is_event(self, packet: RtpPacket) -> bool:
        if packet.payload_type == self._event_type:
            return len(packet.payload) >= _EVENT_BYTES
        # Where offer and answer number events differently, peers disagree on which to send.
        # Four zeros, though, are the no-op with which some senders keep a NAT open.
        looks_like_one = len(packet.payload) == _EVENT_BYTES and any(packet.payload)
        return looks_like_one and packet.payload_type in DYNAMIC_PAYLOAD_TYPES

    def push_audio(self, packet: RtpPacket) -> None:
        codec = self._codecs.get(packet.payload_type)
        if codec is None:
            self._buffer.concealer.set_comfort_noise(parse_cn_payload(packet.payload))
            self._gaps.count(packet)
            self._gaps.announce_silence()
        elif packet.payload:
            audio = np.frombuffer(codec.decode(packet.payload), np.int16)
            self._gaps.count(packet, len(audio))
            self._buffer.push(packet.ssrc, packet.sequence_number, packet.timestamp, audio)

    def push_event(self, packet: RtpPacket) -> None:
        self._gaps.count(packet)
        if read := self._events.read(packet, self.inbound.now):
            key, is_new = read
            if is_new:
                self.inbound.key_down(key, Way.EVENT)
            self.inbound.key_held(key, Way.EVENT)

    def pull(self) -> Pcm:
        """The next frame, or LOST where the peer's audio is missing."""
        buffer = self._buffer
        if buffer.shed:
            self._gaps.drop(buffer.shed)
            buffer.shed = 0
        frame = self._screen(buffer.pull())
        if not buffer.concealed:
            self._measure(self.inbound.energy)
        if self._gaps.is_lost(not buffer.concealed, self._mid_sound):
            return LOST
        return self._screen(buffer.pull_extra()) if buffer.surplus and self._in_pause() else frame

    def _measure(self, energy: float) -> None:
        self._energies.append(energy)
        self._peak = max(self._peak * _PEAK_DECAY, energy)
        quiet = energy < _SILENT_ENERGY or energy < _QUIET_SHARE * self._peak
        self._quiet_frames = self._quiet_frames + 1 if quiet else 0
        self._mid_sound = not quiet and energy > _LOUD_SHARE * self._peak

    def _in_pause(self) -> bool:
        """Whether a frame can be dropped without harm to the caller's speech."""
        if self._quiet_frames > _PAUSE_FRAMES:
            return True
        if self._buffer.surplus <= _MAX_SURPLUS:
            return False
        energies = list(self._energies)
        return max(energies[-2 * _PAUSE_FRAMES :]) < _NOISE_SWING * min(energies)

    def _screen(self, frame: Pcm) -> Pcm:
        if self._buffer.concealed and not self._buffer.concealer.faded:
            return self.inbound.made_up(frame)
        return self.inbound.speech(frame, self._buffer.upcoming)
