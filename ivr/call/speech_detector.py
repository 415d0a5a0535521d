"""Keeps a call's recent audio, and finds where the caller started to speak and last spoke."""

from collections import deque
from itertools import islice

import numpy as np

from ivr.audio import FRAME_SAMPLES, Pcm
from ivr.call.clock import FrameClock, Frames, frames
from ivr.call.echo import EchoModel, cancel_echo
from ivr.call.line import LOST
from ivr.speech.vad import Decibels, VoiceDetector

_KEPT = frames(70)  # More than the longest answer that a dialogue may allow.
_LOOK_BACK = frames(1.2)  # Early in a prompt, speech may only be told from echo in hindsight.
_LOOK_EVERY = 3
_ONSET_SPAN = frames(0.4)
_ONSET_FRAMES = 5
_BARGE_IN_FRAMES = 8
_CLICK_FRAMES = 3
_SYLLABLE_GAP = frames(0.2)
_SYLLABLE_SWING: Decibels = 5.0
_CLEAR: Decibels = 22.0  # Each decibel less hides about one more frame at the end of a word.
_MOST_DOUBT = frames(0.24)
# Speech is loud if it is near the answer's loudest frame, or far above its quietest.
_BELOW_LOUDEST: Decibels = 12.0
_ABOVE_QUIETEST: Decibels = 12.0
_LONGEST_STALL = frames(3)  # How long one answer waits for audio that is late.
_PRE_ROLL = frames(0.5)
_PRE_ROLL_IN_ECHO = frames(0.8)
_ECHO_CONTEXT = frames(2.5)


class SpeechDetector:
    """Tells the caller from noise, and from the echo of our own prompts."""

    def __init__(self, clock: FrameClock) -> None:
        self._clock = clock
        self._vad = VoiceDetector()
        self._echo = EchoModel()
        self._heard: deque[Pcm] = deque(maxlen=_KEPT)
        self._played: deque[Pcm] = deque(maxlen=_KEPT)
        self._levels: deque[Decibels] = deque(maxlen=_LOOK_BACK)
        self._candidates: deque[Frames] = deque()
        self._run = 0
        self._last_echo: Frames = -1
        self._last_lost: Frames | None = None
        self._stalled: Frames = 0
        self._loudest = self._quietest = 0.0  # The levels since the onset.
        self.onset: Frames | None = None  # Where the caller's speech began, since `reset`.
        self.last_speech: Frames = 0
        self.last_loud: Frames = 0  # The last speech too loud to be background noise.
        self.spoken: Frames = 0  # How much speech there has been since the onset.

    @property
    def quiet_for(self) -> Frames:
        return self._clock.now - self.last_speech

    @property
    def hears_sound(self) -> bool:
        """Whether there is a sound now that may yet turn out to be the onset of speech."""
        return bool(self._candidates) and self._clock.now - self._candidates[-1] < _SYLLABLE_GAP

    def lost_audio_since(self, frame: Frames) -> bool:
        return self._last_lost is not None and self._last_lost >= frame

    def reset(self) -> None:
        self.onset, self._stalled = None, 0
        self._candidates.clear()

    def forget(self) -> None:
        """Drops the caller's audio now, whoever may still hold on to the call."""
        self._heard.clear()
        self._played.clear()

    def add(self, heard: Pcm, played: Pcm) -> bool:
        """Takes the frame numbered by the clock. False if the clock should stand still.

        It does so while an answer's audio is missing, so that a stall is not taken for a pause.
        """
        now = self._clock.now
        if heard is LOST:
            self._last_lost = now
            if self.onset is not None and self._stalled < _LONGEST_STALL:
                self._stalled += 1
                return False
        self._heard.append(heard)
        self._played.append(played)
        echoing = self._echo.present and self._echo.possible
        if echoing:
            self._last_echo = now
        speech = self._vad.is_speech(heard, learn=not echoing)
        self._echo.add(now, self._vad.level, played)
        self._levels.append(self._vad.level)
        self._run = self._run + 1 if speech else 0
        if self.onset is None:
            if speech:
                self._candidates.append(now)
            if self._candidates and now % _LOOK_EVERY == 0:
                self._look_for_onset(now)
        else:
            self._follow(now, speech)
        return True

    @property
    def doubt(self) -> Frames:
        """How long the speech may have gone on after `last_speech`, too weak for the noise."""
        return min(max(round(_CLEAR - self._vad.clearance), 0), _MOST_DOUBT)

    def answer_start(self) -> Frames:
        """Early enough to hold the first syllable, which echo can hide for longer."""
        pre_roll = _PRE_ROLL_IN_ECHO if self._echo.present else _PRE_ROLL
        return (self._clock.now if self.onset is None else self.onset) - pre_roll

    def audio(self, start: Frames, end: Frames) -> Pcm:
        """What the caller said between two frames, without our echo."""
        if max(start, 0) >= self._last_echo:  # The pre-roll can reach back before the call.
            return self._cut(self._heard, start, end)
        context, overlap_end = start - _ECHO_CONTEXT, min(self._last_echo, end)
        clean = cancel_echo(
            self._cut(self._heard, context, overlap_end),
            self._cut(self._played, context, overlap_end),
        )
        overlap = clean[(start - overlap_end) * FRAME_SAMPLES :]
        return np.concatenate([overlap, self._cut(self._heard, overlap_end, end)])

    def _follow(self, now: Frames, speech: bool) -> None:
        level = self._vad.level
        self._quietest = min(self._quietest, level)
        if self._run > _CLICK_FRAMES or (speech and now - self.last_speech < _SYLLABLE_GAP):
            self.spoken += min(now - self.last_speech, _SYLLABLE_GAP)
            self.last_speech = now
            self._loudest = max(self._loudest, level)
            if level > min(self._loudest - _BELOW_LOUDEST, self._quietest + _ABOVE_QUIETEST):
                self.last_loud = now

    def _cut(self, kept: deque[Pcm], start: Frames, end: Frames) -> Pcm:
        first = self._clock.now - len(kept)
        return np.concatenate([LOST[:0], *islice(kept, max(start - first, 0), max(end - first, 0))])

    def _look_for_onset(self, now: Frames) -> None:
        while self._candidates and self._candidates[0] <= now - _LOOK_BACK:
            self._candidates.popleft()
        needed = _BARGE_IN_FRAMES if self._echo.possible else _ONSET_FRAMES
        if len(self._candidates) < needed:
            return
        explained = self._echo.explained()
        levels = list(self._levels)
        # The threshold may have learnt, since, that these frames were a new noise.
        speech = [
            frame
            for frame in self._candidates
            if frame not in explained and levels[frame - now - 1] > self._vad.threshold
        ]
        for first, last in zip(speech, speech[needed - 1 :], strict=False):
            if last - first < _ONSET_SPAN:
                since = levels[first + _CLICK_FRAMES - now - 1 :]
                if max(since) - min(since) > _SYLLABLE_SWING:  # A noise that sets in stays level.
                    self.onset, self.last_speech = first, self._candidates[-1]
                    self.spoken = self.last_speech - first
                    self.last_loud = self.last_speech
                    self._loudest, self._quietest = max(since), min(since)
                return
