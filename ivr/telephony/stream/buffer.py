"""Turns a stream's audio, which comes in order but in bursts of any size, into a call's frames.

A jitter buffer would delay every reply by the length of a burst. This one hands on all that has
arrived at once, so the call's clock follows the caller's audio. It follows the tick only while
no audio comes.
"""

from collections import deque
from collections.abc import Iterator

import numpy as np

from ivr.audio import SAMPLE_RATE, Pcm
from ivr.call.clock import frames
from ivr.call.line import LOST
from ivr.telephony.media.concealer import SILENCE
from ivr.telephony.media.inbound import Inbound
from ivr.telephony.stream.audio_format import AudioFormat, FrameResampler

_LONGEST_BURST = frames(0.5)  # After this long without audio, the call goes on without it.
_FASTEST_PACE = 4  # Frames for each tick, at which a backlog is worked off.
_FULL = frames(2)
# A client sends its silence too if it has kept this close to real time for long enough.
_STEADY_SHARE = (0.8, 1.1)
_LEAST_HISTORY = frames(1)


class StreamBuffer:
    def __init__(self, audio_format: AudioFormat) -> None:
        self.inbound = Inbound()
        self._format = audio_format
        self._resampler = FrameResampler(audio_format.rate, SAMPLE_RATE)
        self._samples: Pcm = np.zeros(0, np.int16)
        self._played: deque[Pcm] = deque()  # Frames of a prompt that await the caller's audio.
        self._in_prompt = self._prompt_goes_on = False
        self._allowance = _LONGEST_BURST
        self._dry_ticks = _LONGEST_BURST
        self._ticks = self._frames = 0
        self._filler = SILENCE

    @property
    def full(self) -> bool:
        """The owner should stop reading, so that a fast sender waits in its own socket."""
        return self._waiting >= _FULL

    def push(self, data: bytes) -> None:
        """Raises AudioError."""
        self._samples = np.concatenate((self._samples, self._format.decode(data)))

    def tick(self, played: Pcm | None, prompting: bool) -> Iterator[tuple[Pcm, Pcm]]:
        """Takes this tick's frame of a prompt, if any, and yields pairs of heard and played.

        `prompting` is true also while the client says a prompt itself.
        """
        self._ticks += 1
        if played is not None:
            self._played.append(played)
        self._prompt_goes_on = played is not None
        self._allowance = min(self._allowance + _FASTEST_PACE, _LONGEST_BURST)
        self._dry_ticks += 1
        yield from self.arrived() if self._waiting else self._missing(prompting)

    def arrived(self) -> Iterator[tuple[Pcm, Pcm]]:
        """Pairs frames of the same moment, which is what the search for our echo relies on."""
        while self._waiting and self._allowance:
            self._dry_ticks = 0
            before_prompt = not self._in_prompt and self._waiting > len(self._played)
            if self._played and not before_prompt:
                self._in_prompt = True
            elif self._in_prompt and self._prompt_goes_on:
                return
            else:
                self._in_prompt = False
            size = self._format.frame_samples
            frame, self._samples = self._samples[:size], self._samples[size:]
            self._allowance -= 1
            self._frames += 1
            heard = self.inbound.speech(self._resampler.convert(frame))
            yield heard, self._played.popleft() if self._in_prompt else SILENCE
        while len(self._played) > _LONGEST_BURST:  # The client sends slower than real time.
            self._in_prompt = True
            yield LOST, self._played.popleft()

    @property
    def _waiting(self) -> int:
        return len(self._samples) // self._format.frame_samples

    def _missing(self, prompting: bool) -> Iterator[tuple[Pcm, Pcm]]:
        if self._dry_ticks < _LONGEST_BURST:
            return
        count = 1
        if self._dry_ticks == _LONGEST_BURST:
            self._filler, count = LOST if self._sends_steadily() else SILENCE, _LONGEST_BURST
        if prompting:  # Some clients send nothing while they play, and no answer is cut in two.
            self._filler = SILENCE
        for _ in range(max(count, len(self._played))):
            self.inbound.speech(SILENCE)
            self._in_prompt = bool(self._played)
            yield self._filler, self._played.popleft() if self._played else SILENCE

    def _sends_steadily(self) -> bool:
        least, most = _STEADY_SHARE
        elapsed = self._ticks - self._dry_ticks
        return self._frames >= _LEAST_HISTORY and least * elapsed <= self._frames <= most * elapsed
