"""One call: carries out what the dialogue's machine asks, on a line."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from ivr.answers.commands import Command
from ivr.audio import Pcm, Seconds
from ivr.call import jobs, metrics
from ivr.call.attempt import Attempt, AttemptState
from ivr.call.caller_input import CallerInput
from ivr.call.clock import FrameClock, Stopped, frames
from ivr.call.line import Line
from ivr.call.logs import current_call
from ivr.call.player import PromptPlayer
from ivr.call.prompts import Prompts
from ivr.call.timeline import GIVEN, Moment, Timeline
from ivr.call.turn_taker import TurnTaker
from ivr.call.workers import SpeechPool
from ivr.dialogue import actions, events
from ivr.dialogue.definition import Dialogue
from ivr.dialogue.machine import Machine
from ivr.dialogue.parts import Prompt
from ivr.errors import IvrError
from ivr.speech.causes import Cause
from ivr.speech.verdict import Decision
from ivr.store.errors import StoreError
from ivr.store.records import Outcome, new_call_id

log = logging.getLogger(__name__)

LONGEST_CALL: Seconds = 600.0
_LAST_WORD: Seconds = 0.2  # Lets the far side's jitter buffer play out before the line goes.


@dataclass(frozen=True)
class Services:
    """The prompts and speech workers that calls share, and this call's attempt."""

    dialogue: Dialogue
    prompts: Prompts
    speech: SpeechPool
    attempt: Attempt
    watch: Callable[[Moment], None]
    switch: Callable[[str, AttemptState], "Services"]  # Gives those of another dialogue.


class Call:
    """The line's Listener. Its task is `done` once the outcome is recorded and the line is down."""

    def __init__(self, line: Line, services: Services) -> None:
        self.caller, self.step = line.caller, ""
        self.outcome: Outcome | None
        self._line, self._speech = line, services.speech
        self._clock = FrameClock()
        self._frames_left = frames(LONGEST_CALL)
        self._input = CallerInput(self._clock, self._speech)
        self._announced: Sequence[Prompt] = ()  # A question that began before its Listen.
        self._enter(services)
        self._line_is_up = True
        self._aborted = False
        self._transferred: bool | None = None
        self.done = asyncio.create_task(self._run())

    @property
    def seconds(self) -> Seconds:
        return self._clock.seconds

    def on_audio(self, heard: Pcm, played: Pcm) -> None:
        if self._input.detector.add(heard, played):
            self._clock.tick()
        self._frames_left -= 1
        if self._frames_left == 0:
            self._clock.stop()

    def on_key(self, key: str) -> None:
        self._input.keys.press(key)

    def on_transfer(self, succeeded: bool) -> None:
        self._transferred = succeeded
        if succeeded:
            self.on_hang_up()

    def on_hang_up(self) -> None:
        self._line_is_up = False
        self._clock.stop()

    def abort(self) -> None:
        """Ends the call without another word: in `error`, unless it has its outcome."""
        self._aborted = True
        self._clock.stop()

    async def settle(self) -> None:
        """Returns once the call needs a frame, or is over. A virtual clock ticks only then."""
        await self._clock.waiting.wait()

    async def _run(self) -> None:
        current_call.set(self.id)
        metrics.LIVE_CALLS.inc()
        sip_call = self.caller.headers.get("call-id")
        log.info("call started", extra={"dialogue": self.dialogue.name, "sip_call_id": sip_call})
        try:
            account = self.caller.account
            while isinstance(last := await self._follow_dialogue(account), actions.Switch):
                account = last.verified or account
                await self._switch(last)
            self.outcome = last.outcome
        except Exception:
            log.exception("the dialogue failed")
            await self._reply_to(actions.Conclude(Outcome.ERROR, "internal_failure"))
        finally:
            self._end()

    def _enter(self, services: Services) -> None:
        self._services, self._attempt = services, services.attempt
        self.id, self.dialogue = services.attempt.state.call_id, services.dialogue
        self.outcome, self.reason = None, ""
        self._input.with_voice = self._attempt.uses_voice
        self._player = PromptPlayer(self._line, services.prompts, self._clock)
        self._turn_taker = TurnTaker(self._input, self._player)
        self.timeline = Timeline(self.dialogue.name, self._clock, self._attempt, services.watch)

    async def _follow_dialogue(self, account: str) -> actions.End | actions.Switch:
        machine = Machine(self.dialogue, self.caller.number, self.caller.headers, account)
        action = machine.start()
        if not await self._open_record():
            action = machine.step(events.Failed())
        while not isinstance(action, actions.End | actions.Switch):
            action = machine.step(await self._reply_to(action))
        return action

    async def _switch(self, action: actions.Switch) -> None:
        """A call that has its outcome gets a new record. Any other takes its record along."""
        await self.timeline.replied()
        state = self._attempt.state
        if self.outcome:
            metrics.CALLS.labels(self.dialogue.name, self.outcome).inc()
            state = AttemptState.new(new_call_id(), state.line, self.caller, self._attempt.clock())
            log.info("call goes on", extra={"next_call": state.call_id})
            current_call.set(state.call_id)
        self._enter(self._services.switch(action.dialogue, state))

    async def _open_record(self) -> bool:
        try:
            await self._attempt.open()
        except StoreError:
            log.exception("cannot record the call")
            return False
        return True

    def _end(self) -> None:
        self.outcome = self.outcome or Outcome.ERROR
        self._clock.stop()
        self._clock.waiting.set()
        self._input.detector.forget()
        self._turn_taker.answer = None
        metrics.LIVE_CALLS.dec()
        metrics.CALLS.labels(self.dialogue.name, self.outcome).inc()
        ending = {
            "outcome": self.outcome,
            "reason": self.reason,
            "seconds": round(self.seconds, 1),
        }
        log.info("call ended", extra=ending)
        if self._line_is_up:
            self._line.hang_up(self.outcome)

    async def _reply_to(self, action: actions.Action) -> events.Event:
        try:
            return await self._perform(action)
        except Stopped:
            return events.Failed() if self._aborted else events.HungUp()
        except Exception:
            log.exception("a step of the call failed", extra={"action": type(action).__name__})
            return events.Failed()

    async def _perform(self, action: actions.Action) -> events.Event:
        match action:
            case actions.Listen():
                return await self._listen(action)
            case actions.AwaitCorrection():
                return await self._await_correction(action)
            case actions.Read():
                hearing = self._utterance().hearing
                digits = await self._speech.run(jobs.read, hearing, action.kind, quick=True)
                self.timeline.decided("unsure" if digits is None else GIVEN)
                return events.Transcribed(digits)
            case actions.Choose():
                return await self._choose(action)
            case actions.Verify():
                return await self._verify(action)
            case actions.Charge() | actions.Compare() | actions.Settle():
                spoken = self._turn_taker.answer
                try:
                    return await self._attempt.perform(action, spoken.utterance if spoken else None)
                finally:
                    self.timeline.decided(str(self._attempt.decision))
            case actions.Conclude():
                await self._conclude(action)
            case actions.Say():
                await self._say(action.prompts)
            case actions.Transfer():
                return await self._transfer(action)
            case _:
                return await self._attempt.perform(action)
        return events.Done()

    async def _listen(self, listen: actions.Listen) -> events.Event:
        self.step = listen.step
        self._clock.check()
        await self._play(listen.prompts)
        reply = await self._turn_taker.take(listen)
        spoken = self._turn_taker.answer
        cause = spoken.utterance.cause if spoken else Cause.INCOMPLETE
        self.timeline.heard(listen, reply, self._turn_taker.ended, cause)
        return reply

    async def _await_correction(self, action: actions.AwaitCorrection) -> events.Event:
        self._attempt.note(action.decision)
        self.timeline.decided(str(self._attempt.decision))
        self._clock.check()
        self.step, asks = action.step or self.step, action.step is not None
        self._player.play_early(action.prompts, only_opening=not asks)
        self._announced = action.prompts if asks else ()
        await self.timeline.replied(self._announced)
        spoken = self._turn_taker.answer
        if not (spoken and await self._turn_taker.is_corrected(asks)):
            return events.Done()
        self._announced = ()
        correction = events.Spoke(Command.CORRECTION)
        self.timeline.heard(spoken.listen, correction, self._turn_taker.ended, Cause.OTHER_TALK)
        return events.Corrected()

    async def _play(self, prompts: Sequence[Prompt]) -> None:
        self._player.play(prompts)
        announced, self._announced = self._announced, ()
        await self.timeline.replied(() if prompts == announced else prompts)

    def _utterance(self) -> jobs.Utterance:
        if self._turn_taker.answer is None:
            raise IvrError("nothing was spoken in this turn")
        return self._turn_taker.answer.utterance

    async def _choose(self, action: actions.Choose) -> events.Chosen:
        value = await self._speech.run(
            jobs.choose, self._utterance(), action.kind, action.values, action.level, quick=True
        )
        self.timeline.decided(GIVEN if value else "unsure")
        return events.Chosen(value)

    async def _verify(self, action: actions.Verify) -> events.Judged:
        values = [action.value, action.opposite] if action.opposite else [action.value]
        claims = (self._utterance(), action.kind, values, action.level)
        (decision, clear, _), *opposite = await self._speech.run(jobs.verify, *claims, quick=True)
        if any(ruling.decision is Decision.ACCEPT for ruling in opposite):
            decision, clear = Decision.REJECT, True
        self.timeline.decided(decision)
        return events.Judged(decision, clear)

    async def _conclude(self, action: actions.Conclude) -> None:
        if self._frames_left <= 0 and action.outcome is Outcome.ABANDONED:
            action = replace(action, reason="too_long")
        elif self._aborted and action.outcome is Outcome.ERROR:
            action = replace(action, reason="server_stopped")
        self.reason = action.reason
        await self.timeline.replied()  # Before the outcome, so that its webhook has every turn.
        await self._attempt.perform(action)
        self.outcome = action.outcome

    async def _say(self, prompts: Sequence[Prompt]) -> None:
        self._clock.check()
        await self._play(prompts)
        await self._clock.until(lambda: not self._line.playing)
        await self._clock.sleep(_LAST_WORD)

    async def _transfer(self, action: actions.Transfer) -> events.Event:
        try:
            reference = await self._attempt.issue_reference()
        except StoreError:
            if action.outcome is Outcome.VERIFIED:
                raise
            # A person can still help while the store is down, and there is nothing to prove.
            log.exception("transferring without a reference")
            reference = ""
        self._clock.check()
        self._transferred = None
        self._line.transfer(action.target, action.outcome, reference)
        try:
            await self._clock.until(lambda: self._transferred is not None)
        except Stopped:
            if not self._transferred:
                raise
        log.info("transfer ended", extra={"succeeded": self._transferred})
        await self._attempt.annotate(transfer="done" if self._transferred else "failed")
        return events.Done() if self._transferred else events.Refused()
