"""Takes a call's turns: plays each question, and waits for the speech or keys that answer it."""

from contextlib import suppress
from dataclasses import replace

from ivr.answers.commands import Command
from ivr.call.barge_in import SHORT_PAUSE, BargeIn, SpokenAnswer
from ivr.call.caller_input import CallerInput, KeyPressed
from ivr.call.clock import Frames, frames
from ivr.call.correction import hears_correction
from ivr.call.endpointer import Endpointer
from ivr.call.jobs import Content, Utterance, has_format
from ivr.call.player import PromptPlayer
from ivr.dialogue.actions import Listen
from ivr.dialogue.events import Keyed, Silence, Spoke
from ivr.speech.causes import Cause

_BEFORE_PROMPT = frames(0.2)
_SAME_BREATH = frames(1.0)  # Speech that we passed over joins an answer that follows this soon.
_SETTLED = frames(0.5)  # The silence after which the caller has stopped talking.
_LONGEST_DEAD_AIR = frames(0.3)  # From a stopped reply to the re-ask, or callers start unasked.
_MOST_INTERRUPTIONS = 2  # After these, we talk through whatever keeps stopping the prompt.


class TurnTaker:
    """One for each call. Start a turn's prompts with the player, and then `take` the turn."""

    def __init__(self, caller: CallerInput, player: PromptPlayer) -> None:
        self._caller, self._player = caller, player
        self._clock, self._detector, self._keys = caller.clock, caller.detector, caller.keys
        self._unheard: Frames = 0  # Audio before this frame has been dealt with.
        self._tail_ended: Frames | None = None
        self._correcting = False
        self.answer: SpokenAnswer | None = None  # The last turn, if it was spoken.
        self.ended: Frames = 0  # When the caller's last word or key came.

    async def take(self, listen: Listen) -> Spoke | Keyed | Silence:
        last, self.answer = self.answer, None
        if last is None:
            self._pass_over(keep=_BEFORE_PROMPT)
        if not listen.interruptible:
            await self._hear_out(listen)
        self._keys.expect(listen.kind)
        try:
            if self._correcting:  # The rest of a correction is no answer to the re-ask.
                self._correcting, latest = False, self._clock.now + frames(listen.timeouts.answer)
                await self._caller.until_pause(_SETTLED, latest)
                self._pass_over()
            return await self._take_speech(listen, last)
        except KeyPressed:
            self._player.stop()
            keyed = await self._keys.answer(listen.timeouts)
            self.ended = self._keys.last_press
            return keyed
        finally:
            self._keys.expect(None)

    async def is_corrected(self, asks_next: bool) -> bool:
        """Whether the caller takes back the last answer, over the reply that has just started."""
        answer = self.answer
        with suppress(KeyPressed):
            if answer and await hears_correction(self._caller, answer, self._unheard, asks_next):
                self._player.stop()
                await self._caller.until_pause(SHORT_PAUSE, self._clock.now + _LONGEST_DEAD_AIR)
                self.ended, self._correcting = self._detector.last_speech, True
                self.answer = replace(answer, unfinished=True)
                return True
        return False

    async def _hear_out(self, listen: Listen) -> None:
        """Drops all that starts during the prompt, so that its last word cannot stand alone."""
        clock, detector = self._clock, self._detector
        await clock.until(lambda: not self._player.playing)
        self._keys.clear()
        if detector.onset is not None:
            with suppress(KeyPressed):
                await self._caller.until_pause(_SETTLED, clock.now + frames(listen.timeouts.start))
        self._pass_over()

    async def _take_speech(self, listen: Listen, last: SpokenAnswer | None) -> Spoke | Silence:
        detector, player = self._detector, self._player
        deadline: Frames | None = None
        passed_over: tuple[Frames, Frames] | None = None
        interruptions, acknowledged = 0, False

        def speaks_or_times_out() -> bool:
            nonlocal deadline
            if deadline is None and not player.playing:
                deadline = self._clock.now + frames(listen.timeouts.start)
            timed_out = deadline is not None and self._clock.now >= deadline
            return timed_out or (listen.speech and detector.onset is not None)

        while True:
            await self._caller.until(speaks_or_times_out)
            if not listen.speech or (onset := detector.onset) is None:
                self.ended = self._clock.now
                return Spoke(Command.REPEAT) if acknowledged else Silence()
            start = max(detector.answer_start(), self._unheard)
            over_prompt = player.playing or onset < player.began + _SAME_BREATH
            if over_prompt and listen.interruptible:
                barge_in = BargeIn(self._caller, player, listen, start)
                if not await barge_in.is_answer(last):
                    passed_over = None if barge_in.is_late_tail else (start, detector.last_speech)
                    if self._go_on_after(barge_in):
                        deadline = None
                    continue
            if passed_over and onset < passed_over[1] + _SAME_BREATH:
                start = passed_over[0]
            interrupted = player.playing
            player.stop()
            endpointer = Endpointer(self._caller, listen, start)
            utterance = await endpointer.follow()
            passed_over = None
            self._pass_over(keep=min(self._clock.now - endpointer.ended, _BEFORE_PROMPT) // 2)
            if utterance and not _is_aside(utterance, listen, interrupted):
                return self._spoke(listen, utterance, start, endpointer.ended)
            acknowledged |= utterance is not None and not listen.on_hold
            if interrupted:
                interruptions, acknowledged, deadline = interruptions + 1, False, None
                player.resume()
                if interruptions >= _MOST_INTERRUPTIONS:
                    await self._caller.until(lambda: not player.playing)
                    self._pass_over()

    def _go_on_after(self, barge_in: BargeIn) -> bool:
        """After speech that was no answer. Repeats a question that it stopped or drowned out."""
        if barge_in.is_late_tail:
            self._tail_ended = self._detector.last_speech
        self._pass_over()
        heard = barge_in.heard
        missed = not self._player.playing and heard is not None and not heard.backchannel
        if not (missed or self._player.stopped):
            return False
        self._player.resume()
        return True

    def _spoke(self, listen: Listen, utterance: Utterance, start: Frames, ended: Frames) -> Spoke:
        # Words that went missing a whole pause before the answer may still have been part of it.
        earliest = start - frames(listen.timeouts.pause)
        if self._detector.lost_audio_since(earliest):
            utterance = utterance.damaged_by(Cause.LOST_AUDIO)
        elif self._tail_ended is not None and self._tail_ended > earliest:
            utterance = utterance.damaged_by(Cause.CUT_OFF)
        unfinished = has_format(listen.kind) and not (utterance.command or utterance.fills_format)
        self.answer, self.ended = SpokenAnswer(listen, utterance, ended, unfinished), ended
        return Spoke(utterance.command, correctable=True)

    def _pass_over(self, keep: Frames = 0) -> None:
        """Starts to listen afresh, with only this much of the audio so far."""
        self._detector.reset()
        self._unheard = self._clock.now - keep


def _is_aside(utterance: Utterance, listen: Listen, interrupted: bool) -> bool:
    """Whether this speech is no attempt at the question, and so costs no try."""
    if utterance.command:
        return listen.on_hold and utterance.command is Command.HOLD_ON
    if utterance.fills_format:
        return False
    if utterance.backchannel:  # "Right" may be a Mr Wright, once he has heard the question.
        return interrupted or listen.on_hold or not listen.kind.open_vocabulary
    no_value = utterance.content is Content.TALK and not listen.kind.open_vocabulary
    return no_value and (interrupted or listen.on_hold)
