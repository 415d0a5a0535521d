"""Decides whether speech over a prompt is meant for the question, and so should stop the prompt."""

from dataclasses import dataclass

from ivr.answers.commands import Command
from ivr.call import jobs
from ivr.call.caller_input import CallerInput
from ivr.call.clock import Frames, frames
from ivr.call.jobs import Content, Utterance
from ivr.call.player import PromptPlayer
from ivr.dialogue.actions import Listen

FIRST_PEEK = frames(0.5)  # Into the speech. It holds a whole "okay".
SHORT_PAUSE = frames(0.2)

_LONGEST_MURMUR = frames(0.9)
_LONGEST_NAME = frames(1.5)
_LONGEST_AFTERTHOUGHT = frames(8)
_AFTERTHOUGHT_GAP = frames(1.3)  # Speech that starts this soon after an answer belongs to it.
_CLEAR_START = 3  # Words of a value.
_TAIL_WINDOW = frames(1.5)  # From the start of a re-ask, before which nobody has heard it.
_TAIL_PAUSE = frames(0.6)


@dataclass(frozen=True)
class SpokenAnswer:
    """The caller's last turn, if it was spoken."""

    listen: Listen
    utterance: Utterance
    ended: Frames
    unfinished: bool  # Its remaining words may still come.


class BargeIn:
    """One for each stretch of speech that starts while a prompt plays."""

    def __init__(
        self, caller: CallerInput, player: PromptPlayer, listen: Listen, start: Frames
    ) -> None:
        self._caller, self._clock, self._detector = caller, caller.clock, caller.detector
        self._player, self._kind, self._start = player, listen.kind, start
        self._onset = caller.detector.onset or 0
        self.heard: Utterance | None = None
        self.is_late_tail = False

    async def is_answer(self, last: SpokenAnswer | None) -> bool:
        """Returns as soon as the speech is clearly for this question, or else when it pauses."""
        if last and last.unfinished:
            return await self._is_restart(last)
        if last and self._onset < last.ended + _AFTERTHOUGHT_GAP:
            return await self._follow(afterthought=True)
        return await self._follow(afterthought=False)

    async def _follow(self, *, afterthought: bool) -> bool:
        peek_at = self._onset + FIRST_PEEK
        while True:
            paused = await self._peek(peek_at, SHORT_PAUSE)
            length = self._detector.last_speech - self._onset
            if afterthought:
                if self._answers_ahead(paused, length) or length > _LONGEST_AFTERTHOUGHT:
                    return True
            elif not self._player.playing or self._interrupts(paused, length):
                return True
            if paused:
                return False
            peek_at = self._clock.now + max(self._clock.now - self._onset, FIRST_PEEK) * 2 // 3

    def _interrupts(self, paused: bool, length: Frames) -> bool:
        heard = self.heard
        if heard is None or heard.backchannel:
            return False
        if heard.command or heard.content is not Content.TALK:
            return True
        return length > _LONGEST_MURMUR or (paused and self._kind.open_vocabulary)

    def _answers_ahead(self, paused: bool, length: Frames) -> bool:
        """A caller who knows the questions may answer at once. Most just add to the last answer."""
        heard = self.heard
        if heard is None or heard.backchannel:
            return False
        if heard.content in (Content.SAID_NAME, Content.OPEN) and self._kind.open_vocabulary:
            return paused and length < _LONGEST_NAME and self._onset > self._player.began
        return bool(heard.command) or heard.fills_format or heard.value_words >= _CLEAR_START

    async def _is_restart(self, last: SpokenAnswer) -> bool:
        """False for the late tail of the last answer, which must not be joined to a new one."""
        too_soon = self._onset < self._player.began + _TAIL_WINDOW
        if not too_soon:
            if not await self._follow(afterthought=False):
                return False
            self._player.stop()
        await self._peek(
            self._onset + _LONGEST_AFTERTHOUGHT, _TAIL_PAUSE if too_soon else SHORT_PAUSE
        )
        heard = self.heard
        if heard is None or heard.backchannel:
            return False
        if heard.command not in (None, Command.CORRECTION) or heard.fills_format:
            return True
        if heard.content in (Content.SAID_NAME, Content.OPEN):
            return True
        both = last.utterance.hearing, heard.hearing
        self.is_late_tail = too_soon or await self._caller.pool.run(
            jobs.completes, *both, self._kind
        )
        return not self.is_late_tail

    async def _peek(self, at: Frames, pause: Frames) -> bool:
        """Recognises the speech so far, at that time or at a pause. True if it was a pause."""
        paused = await self._caller.until_pause(pause, at)
        self.heard = await self._caller.recognise(self._start, self._clock.now, self._kind)
        return paused and self._detector.quiet_for >= pause
