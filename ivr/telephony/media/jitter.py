"""Puts packets of any length back in order, and hands out even frames.

A recogniser minds lost speech more than stretched speech. So when the buffer runs dry it
waits rather than moves on, and wins the delay back later, in silence.
"""

from bisect import bisect_left
from collections import deque
from operator import itemgetter

import numpy as np
from aiortp.utils import uint16_gt

from ivr.audio import FRAME_SAMPLES, SAMPLE_RATE, Pcm
from ivr.telephony.media.concealer import Concealer

# All in samples. The margin is how long a missing packet is waited for.
_MIN_MARGIN = FRAME_SAMPLES
_MAX_MARGIN = 10 * FRAME_SAMPLES
_MAX_LATENESS = SAMPLE_RATE // 2  # An older packet means that the sender has started again.
_MAX_QUEUED = 2 * SAMPLE_RATE
_MAX_PACKETS = 200

_REVIEW_FRAMES = 25
_CALM_REVIEWS = 10  # After this many with no late packet, the margin narrows.


class JitterBuffer:
    def __init__(self) -> None:
        self.concealer = Concealer()
        self.concealed = False  # Whether the last frame was made up, wholly or in part.
        self.shed = 0.0  # Frames thrown away for want of room, until the owner resets it.
        self.surplus = 0  # Frames that could be dropped to shorten the delay.
        self._queue: list[tuple[int, Pcm]] = []  # By where each starts on our timeline.
        self._position = 0
        self._end = 0
        self._ssrc: int | None = None
        self._sequence = 0
        self._offset = 0  # The stream's timestamp at 0 on our timeline.
        self._packet_size = FRAME_SAMPLES
        self._margin = _MIN_MARGIN
        self._holes: deque[tuple[int, int]] = deque(maxlen=16)
        self._frames = 0
        self._calm = 0
        self._least_depth = 0

    def push(self, ssrc: int, sequence: int, timestamp: int, audio: Pcm) -> None:
        ahead = (timestamp - self._offset - self._position + 2**31) % 2**32 - 2**31
        start = self._position + ahead
        newest = uint16_gt(sequence, self._sequence)
        # The least that it could start at: after a silence, the margin has to be filled anew.
        resuming = not self._queue and self.concealer.faded
        earliest = self._position + self._margin if resuming else self._end
        if ssrc != self._ssrc or ahead < -_MAX_LATENESS or (newest and start < earliest):
            # Another stream, or a clock that stood still or jumped back.
            start = self._end if self._queue else self._position + self._margin
            self._ssrc, self._offset = ssrc, timestamp - start
        if start >= self._end:
            self._queue.append((start, audio))
            self._end, self._sequence = start + len(audio), sequence
            self._packet_size = max(len(audio), FRAME_SAMPLES)
        elif start >= self._position:
            self._fill_in(start, audio)
        elif any(first <= start < last for first, last in self._holes):  # Late, not a duplicate.
            self._margin = min(self._margin + self._position - start, _MAX_MARGIN)
            self._calm = 0
        if len(self._queue) > _MAX_PACKETS or self._end - self._position > _MAX_QUEUED:
            self._shed()

    def pull(self) -> Pcm:
        self._review()
        self.concealed = False
        queue = self._queue
        if queue and queue[0][0] == self._position and len(queue[0][1]) == FRAME_SAMPLES:
            return self._take(FRAME_SAMPLES)
        parts, wanted = [], FRAME_SAMPLES
        while wanted:
            parts.append(self._next_part(wanted))
            wanted -= len(parts[-1])
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def pull_extra(self) -> Pcm:
        """One more frame within the same tick, which uses up surplus."""
        self.surplus -= 1
        self._least_depth -= FRAME_SAMPLES
        return self.pull()

    def upcoming(self) -> Pcm | None:
        """The next frame, if it is here already."""
        parts = [
            audio for start, audio in self._queue[:3] if start < self._position + FRAME_SAMPLES
        ]
        if sum(map(len, parts)) < FRAME_SAMPLES:
            return None
        return np.concatenate(parts)[:FRAME_SAMPLES]

    def _fill_in(self, start: int, audio: Pcm) -> None:
        index = bisect_left(self._queue, start, key=itemgetter(0))
        before = self._queue[index - 1] if index else (start, audio[:0])
        fits = index < len(self._queue) and start + len(audio) <= self._queue[index][0]
        if fits and before[0] + len(before[1]) <= start:
            self._queue.insert(index, (start, audio))

    def _shed(self) -> None:
        """Bounds the memory and delay that a sender faster than real time can cause."""
        queued = sum(len(audio) for _, audio in self._queue)
        while len(self._queue) > _MAX_PACKETS or queued > _MAX_QUEUED:
            size = len(self._queue.pop(0)[1])
            queued -= size
            self.shed += size / FRAME_SAMPLES

    def _next_part(self, wanted: int) -> Pcm:
        if self._queue:
            start = self._queue[0][0]
            # Where we would be, had no time been spent waiting and with the margin full.
            due = self._end - self._packet_size - self._margin + FRAME_SAMPLES - wanted
            self._pass_over(min(start, due))
            if start == self._position:
                return self._take(wanted)
            if start <= due + wanted:
                wanted = min(wanted, start - self._position)
            self._pass_over(min(start, due + wanted))
        self.concealed = True
        return self.concealer.fill(wanted)

    def _pass_over(self, until: int) -> None:
        """Gives up on audio that has not come."""
        if until > self._position:
            self._holes.append((self._position, until))
            self._position = until

    def _take(self, wanted: int) -> Pcm:
        start, audio = self._queue[0]
        if len(audio) > wanted:
            self._queue[0] = (start + wanted, audio[wanted:])
            audio = audio[:wanted]
        else:
            del self._queue[0]
        self._position += len(audio)
        self.concealer.follow(audio)
        return audio

    def _review(self) -> None:
        depth = self._end - self._position
        if depth < self._least_depth:
            self._least_depth = depth
        self._frames += 1
        if self._frames % _REVIEW_FRAMES:
            return
        self._calm += 1
        if self._calm >= _CALM_REVIEWS:
            self._margin, self._calm = max(self._margin - FRAME_SAMPLES, _MIN_MARGIN), 0
        self.surplus = max((self._least_depth - self._margin) // FRAME_SAMPLES - 1, 0)
        self._least_depth = _MAX_QUEUED
