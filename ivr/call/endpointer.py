"""Finds the end of a spoken answer from its pauses and the question's format.

Nothing here sees the expected value, so the end of a turn can tell nothing about it.
"""

from ivr.answers.yes_no import PlainYesNo
from ivr.call.caller_input import CallerInput
from ivr.call.clock import Frames, frames
from ivr.call.jobs import Content, Utterance, has_format
from ivr.dialogue.actions import Listen
from ivr.speech.causes import Cause

# The silence that ends a turn. After any other content, the question's `pause` does.
_SILENCE_AFTER = {
    Content.COMPLETE: frames(0.26),
    Content.SAID_NAME: frames(0.5),
    Content.SHORT_FORM: frames(0.6),
    Content.OPEN: frames(1.0),
    Content.ROUND_NUMBER: frames(1.6),
}
_USUAL_SILENCE = frames(1.0)  # After a command, a noise or a consent.
_LONGEST_PLAIN_NAME = frames(1.6)  # Longer speech may be talk that only leads up to the name.

# Recognition starts before that silence is over.
_FIRST_LOOK = frames(0.2)
_LATER_LOOK = frames(0.4)
_HEAD_START = frames(0.12)

# Noise can pass for speech with the detector, so we also look once the loud speech has stopped.
_AFTER_LOUD_SPEECH = frames(0.34)
_LOOK_INTERVAL = frames(0.8)
_LAST_PHONE = frames(0.1)  # The phone models mark where a phone starts.
_MID_WORD = frames(0.2)  # With less silence after a phone, a weak word may be going on.

# How long one digit or letter takes to say.
_QUICK_SYMBOL = frames(0.2)
_USUAL_SYMBOL = frames(0.34)

_MOST_GUESSES = 3  # Passes over the whole answer that may turn out to be too early.
_TAIL = frames(0.5)
_LONG_TAIL = frames(1.0)
_LONGEST_STRETCH = frames(10)  # Without a pause it may be noise, which only the engine can tell.


class Endpointer:
    """Each stretch of speech is encoded at the pause after it, and the whole for the verdict."""

    def __init__(self, caller: CallerInput, listen: Listen, start: Frames) -> None:
        self._caller, self._clock, self._detector = caller, caller.clock, caller.detector
        self._kind = listen.kind
        self._symbols = min(listen.kind.key_lengths() or (1,)) if has_format(listen.kind) else 0
        self._pause = frames(listen.timeouts.pause)
        self._start = self._heard_to = start
        self._limit = start + frames(listen.timeouts.answer)
        self._guesses = 0
        self._mid_word = False
        self._utterance: Utterance | None = None
        self.ended = self._detector.last_speech  # Where the last word ended.

    async def follow(self) -> Utterance | None:
        """Waits for the end of the answer. None if there were no words in it."""
        while True:
            await self._caller.until(self._worth_a_look)
            sound_ended = self._detector.last_speech
            words = await self._hear_stretch()
            if self._clock.now >= self._limit:
                return await self._cut_off()
            if self._mid_word:
                continue
            if not words and self._clock.now >= self._over():
                await self._hear_whole()
                return self._utterance
            if await self._stays_quiet(sound_ended, self._over() - _HEAD_START):
                await self._hear_whole()
                if await self._stays_quiet(sound_ended, self._over()):
                    return self._utterance

    @property
    def _unfinished(self) -> bool:
        so_far = self._utterance
        return so_far is not None and not so_far.command and so_far.content not in _SILENCE_AFTER

    def _worth_a_look(self) -> bool:
        detector, now = self._detector, self._clock.now
        if now >= min(self._heard_to + _LONGEST_STRETCH, self._limit):
            return True
        pause = self._pause_before_look()
        if detector.last_loud >= self._heard_to or self._heard_to == self._start:
            after_loud = max(_AFTER_LOUD_SPEECH, pause + _HEAD_START - detector.doubt)
            return now >= min(detector.last_speech + pause, detector.last_loud + after_loud)
        if self._mid_word:
            return now >= self._heard_to + _MID_WORD
        due = min(detector.last_speech + pause, self._over())
        return now >= min(due, self._heard_to + _LOOK_INTERVAL)

    def _pause_before_look(self) -> Frames:
        """As long as it can be without delaying the earliest reply that may be due."""
        spoken = self._detector.spoken
        if self._symbols and spoken >= self._symbols * _QUICK_SYMBOL:
            return _FIRST_LOOK + self._detector.doubt
        if self._symbols or (self._kind.spelled and spoken <= _LONGEST_PLAIN_NAME):
            return _LATER_LOOK
        return _USUAL_SILENCE - _HEAD_START

    def _over(self) -> Frames:
        """When the turn ends, if nothing more is said."""
        so_far = self._utterance
        if so_far is None or so_far.command:
            return self.ended + _USUAL_SILENCE
        if so_far.content is Content.TALK and self._kind.open_vocabulary and not so_far.backchannel:
            return self.ended + _USUAL_SILENCE
        silence = _SILENCE_AFTER.get(so_far.content, self._pause)
        long_name = so_far.content is Content.SAID_NAME and (
            so_far.backchannel or self._detector.spoken > _LONGEST_PLAIN_NAME
        )
        if long_name or isinstance(self._kind, PlainYesNo):
            silence = max(silence, _USUAL_SILENCE)
        return self.ended + silence

    async def _stays_quiet(self, since: Frames, until: Frames) -> bool:
        """Weak sounds do not count where the phone models have heard enough silence already."""
        detector = self._detector
        if until <= self._heard_to:
            return detector.last_loud < self._heard_to - _FIRST_LOOK // 2
        await self._caller.until(lambda: detector.last_speech > since or self._clock.now >= until)
        return detector.last_speech == since

    async def _hear_stretch(self) -> bool:
        """False if it held no words."""
        start, earlier = self._heard_to, self._utterance.hearing if self._utterance else None
        detector = self._detector
        likely_the_end = not self._unfinished or detector.spoken >= self._symbols * _USUAL_SYMBOL
        if earlier and (self._mid_word or likely_the_end) and self._guesses < _MOST_GUESSES:
            # At the end, a pass over the whole would follow anyway.
            start, earlier, self._guesses = self._start, None, self._guesses + 1
        sound_ended, loud_ended, noisy = detector.last_speech, detector.last_loud, detector.doubt
        self._heard_to = min(self._clock.now, max(sound_ended, self.ended) + _TAIL)
        utterance = await self._caller.recognise(start, self._heard_to, self._kind, earlier)
        self._mid_word = False
        if utterance is None:
            return False
        silence = frames(utterance.silence)
        last_word = max(self._heard_to - silence + _LAST_PHONE, loud_ended)
        self._utterance, self.ended = utterance, last_word if noisy else min(last_word, sound_ended)
        still_sounds = noisy or self._heard_to - sound_ended < _FIRST_LOOK
        self._mid_word = (
            bool(still_sounds) and silence < _MID_WORD and self._guesses < _MOST_GUESSES
        )
        return True

    async def _cut_off(self) -> Utterance | None:
        await self._hear_whole()
        if self._utterance and self._clock.now - self.ended < _TAIL:
            return self._utterance.damaged_by(Cause.CUT_OFF)
        return self._utterance

    async def _hear_whole(self) -> None:
        so_far = self._utterance
        if so_far is None:
            return
        # A last word may have been too weak for the detector, and lie beyond what we have heard.
        in_doubt = self._unfinished or (
            so_far.content is Content.OPEN and self._heard_to < self.ended + _TAIL
        )
        if so_far.one_pass and not in_doubt:
            return
        end = min(self._clock.now, self.ended + (_LONG_TAIL if in_doubt else _TAIL))
        self._heard_to = max(end, self._heard_to)
        self._utterance = await self._caller.recognise(self._start, end, self._kind)
