"""Tells audio that was lost or is late from silence that the peer chose not to send."""

from aiortp import RtpPacket

from ivr.audio import FRAME_SAMPLES

# In frames. Concealment bridges a shorter gap.
_SHORTEST_GAP = 4
_LEAST_HISTORY = 100

_STEADY_SHARE = 0.8  # A peer that suppresses silence sends far less, as callers mostly listen.
_LOSS_DECAY = 0.96  # For each frame. Scattered losses add up to a gap from about 15% on.
_MAX_SEQUENCE_JUMP = 500  # A larger one is a sender that has started again.


class GapDetector:
    """The state of one incoming stream. Call `is_lost` once for each frame."""

    def __init__(self) -> None:
        self._suppresses_silence = False
        self._silence_announced = False
        self._last: RtpPacket | None = None
        self._frames = self._arrived = 0
        self._dry = 0  # Frames in a row for which nothing arrived.
        self.stalled = False  # Whether audio that should be coming is not.
        self._missing = 0.0  # Frames that recently went missing.

    def count(self, packet: RtpPacket, samples: int = 0) -> None:
        """Takes each packet of the stream, with the length of its audio if it has any."""
        last, self._silence_announced = self._last, False
        if last is None or last.ssrc != packet.ssrc:
            self._last = packet
            return
        jump = (packet.sequence_number - last.sequence_number + 2**15) % 2**16 - 2**15
        if not samples:
            self._dry = 0  # Some peers send no audio during a key press.
        if -_MAX_SEQUENCE_JUMP < jump <= 0:
            self._missing = max(self._missing - samples / FRAME_SAMPLES, 0)
            return
        if 1 < jump < _MAX_SEQUENCE_JUMP:
            self.drop((jump - 1) * samples / FRAME_SAMPLES)
        elif samples and self._dry >= _SHORTEST_GAP:
            skipped = (packet.timestamp - last.timestamp) % 2**32 - samples
            self._suppresses_silence |= skipped >= _SHORTEST_GAP * FRAME_SAMPLES
        self._last = packet

    def announce_silence(self) -> None:
        """The last packet was comfort noise: nothing follows until the caller speaks."""
        self._suppresses_silence = self._silence_announced = True

    def drop(self, frames: float) -> None:
        """Notes audio that the network or a buffer has thrown away."""
        self._missing += frames

    def is_lost(self, arrived: bool, mid_sound: bool) -> bool:
        """`mid_sound` tells whether the last audio that arrived was loud."""
        self._frames += 1
        if arrived:
            self._arrived += 1
            self._dry = 0
        else:
            self._dry += 1
            if self._dry == _SHORTEST_GAP:
                unexpected = mid_sound or self._sends_steadily()
                self.stalled = unexpected and not self._silence_announced
        if self._dry >= _SHORTEST_GAP and self.stalled:
            return True
        reported = self.stalled and self._dry == 0
        if self._missing >= _SHORTEST_GAP:
            self._missing, self.stalled = 0.0, False
            return not reported
        self._missing *= _LOSS_DECAY
        self.stalled = False
        return False

    def _sends_steadily(self) -> bool:
        expected = max(_STEADY_SHARE * self._frames, _LEAST_HISTORY)
        return self._arrived >= expected and not self._suppresses_silence
