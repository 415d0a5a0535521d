"""Plays a scenario's caller, frame by frame. Like a person, it knows its turn by listening."""

from collections.abc import Callable, Generator, Iterator
from typing import Protocol

import numpy as np

from ivr.answers.digits import Digits
from ivr.audio import FRAME_SECONDS, Pcm
from ivr.call.clock import Frames, frames
from ivr.simulate.handset import Handset, render_turn
from ivr.simulate.positions import position_listener
from ivr.simulate.result import Result
from ivr.simulate.scenario import Part, Scenario, ScriptedTurn
from ivr.speech.vad import Decibels, Meter
from ivr.telephony.media.concealer import SILENCE
from ivr.telephony.media.playback import Playback

_AUDIBLE: Decibels = -50.0
_PROMPT_IS_OVER = frames(0.6)  # Prompts in a row are less than half a second apart.
_KEY_INTERVAL = frames(0.18)
_LONGEST_OVERLAP = frames(1.5)
_DEAD_AIR = frames(90)  # Longer than any time-out that a dialogue can set.


class Controls(Protocol):
    def press(self, keys: str, /) -> None: ...

    def hang_up(self) -> None: ...


# Names the step that a prompt belongs to, given its audio so far.
StepFinder = Callable[[Pcm], str | None]


class Actor:
    def __init__(
        self,
        scenario: Scenario,
        speech: list[Pcm],
        find_step: StepFinder,
        result: Result,
        seed: int,
        received_code: Callable[[], str | None] = lambda: None,
    ) -> None:
        self._received_code = received_code
        self._turns = dict(enumerate(scenario.turns))
        self._speech, self._find_step, self._result = list(speech), find_step, result
        self._scenario, self._positions = scenario, position_listener(scenario)
        self._handset = Handset(scenario.line, speech, seed)
        self._mouth = Playback()
        self._meter = Meter()
        self._now: Frames = 0
        self._prompt_began: Frames | None = None
        self._last_sound: Frames = 0
        self._spoke_until: Frames | None = None
        self._script: Iterator[None] = iter(())

    def begin(self, controls: Controls) -> None:
        self._script = self._act(controls)

    def step(self, heard: Pcm) -> Pcm:
        """Takes the hotline's frame, and gives the caller's."""
        self._now += 1
        if self._meter.measure(heard) > _AUDIBLE:
            self._last_sound = self._now
            self._prompt_began = self._prompt_began or self._now
            if self._spoke_until is not None:
                self._result.reply_delays.append((self._now - self._spoke_until) * FRAME_SECONDS)
                self._spoke_until = None
        next(self._script, None)
        sent = self._handset.carry(self._mouth.next_frame(), heard)
        self._result.add_frames(heard, sent)
        return sent

    def _act(self, controls: Controls) -> Iterator[None]:
        while True:
            waiting_since = self._now
            while self._prompt_began is None:
                if self._now - waiting_since > _DEAD_AIR:
                    self._result.problems.append("the hotline fell silent, and did not hang up")
                    controls.hang_up()
                    return
                yield
            index = yield from self._await_turn(self._prompt_began)
            turn = self._turns.pop(index) if index is not None else ScriptedTurn(do="silence")
            if turn.pick and index is not None:
                turn = self._with_asked_characters(index, turn, self._prompt_began)
            yield from self._pause(frames(turn.wait))
            if turn.do in ("key_code", "say_code") and index is not None:
                turn = self._with_code(index, turn)
            self._result.caller_acts(index, turn)
            interrupting = self._now - self._last_sound < _PROMPT_IS_OVER
            self._prompt_began = None
            if turn.do == "hang_up":
                controls.hang_up()
                return
            for position, key in enumerate(turn.keys or ""):
                yield from self._pause(_KEY_INTERVAL if position else 0)
                controls.press(key)
            if index is not None and turn.speech:
                yield from self._speak(index, interrupting)
            if interrupting:
                self._prompt_began = None  # What we heard meanwhile was the old prompt.

    def _await_turn(self, began: Frames) -> Generator[None, None, int | None]:
        """Waits for the end of the prompt, or for the moment to barge in on it."""
        barge_ins = {turn.barge_in for turn in self._turns.values()}
        moments = {began + frames(seconds) for seconds in barge_ins if seconds is not None}
        while self._now - self._last_sound < _PROMPT_IS_OVER:
            if self._now in moments and (index := self._choose(began)) is not None:
                barge_in = self._turns[index].barge_in
                if barge_in is not None and self._now >= began + frames(barge_in):
                    return index
            yield
        return self._choose(began)

    def _choose(self, began: Frames) -> int | None:
        """The first turn left that is meant for this step, or else for any."""
        step = None
        if any(turn.to for turn in self._turns.values()):
            step = self._find_step(self._heard_since(began))
        meant = (i for to in (step, None) for i, turn in self._turns.items() if turn.to == to)
        return next(meant, None)

    def _heard_since(self, began: Frames) -> Pcm:
        return np.concatenate([SILENCE, *self._result.heard[began - 1 :]])

    def _with_asked_characters(self, index: int, turn: ScriptedTurn, began: Frames) -> ScriptedTurn:
        if not (positions := self._positions.find(self._heard_since(began))):
            self._result.problems.append(f"turn {index + 1} picks, but no position was asked for")
            return ScriptedTurn(do="silence")
        turn = turn.picking(positions)
        self._speech[index] = render_turn(turn, self._scenario)
        return turn

    def _with_code(self, index: int, turn: ScriptedTurn) -> ScriptedTurn:
        """A caller who was sent no code says nothing."""
        if (code := self._received_code()) is None:
            return ScriptedTurn(do="silence")
        turn = (
            ScriptedTurn(keys=code)
            if turn.do == "key_code"
            else ScriptedTurn(say=(Part(text=Digits().say(code)),))
        )
        self._speech[index] = render_turn(turn, self._scenario)
        return turn

    def _speak(self, index: int, interrupting: bool) -> Iterator[None]:
        start = self._now
        audio = self._speech[index]
        self._mouth.play(audio)
        yield from self._pause(_length_of_speech(audio))
        if interrupting and self._last_sound - start > _LONGEST_OVERLAP:
            self._result.problems.append(f"turn {index + 1} did not stop the prompt")
        self._spoke_until = self._now + self._handset.latency

    def _pause(self, length: Frames) -> Iterator[None]:
        for _ in range(length):
            yield


def _length_of_speech(audio: Pcm) -> Frames:
    """Without the silence that a recording ends with."""
    power = (np.resize(audio, (len(audio) // len(SILENCE) or 1, len(SILENCE))) ** 2.0).mean(axis=1)
    return int(np.flatnonzero(power >= power.max() / 1000)[-1]) + 1
