"""A scenario as a real SIP call, in real time, to a hotline that is running anywhere."""

import asyncio
from functools import lru_cache
from pathlib import Path

from ivr.audio import Pcm
from ivr.dialogue.loader import load_dialogues
from ivr.errors import IvrError
from ivr.simulate.actor import Actor, StepFinder
from ivr.simulate.handset import render
from ivr.simulate.result import Result
from ivr.simulate.scenario import Scenario
from ivr.simulate.steps import StepListener, check_steps
from ivr.store.records import Outcome
from ivr.telephony.phone import Phone, PhoneCall

_BUSY = 486


class _Listener:
    call: PhoneCall

    def __init__(self, actor: Actor) -> None:
        self._actor = actor

    def on_audio(self, heard: Pcm, played: Pcm) -> None:
        self.call.play(self._actor.step(heard))

    def on_key(self, key: str) -> None:
        """A hotline presses none."""


async def call_over_sip(phone: Phone, uri: str, result: Result, seed: int = 0) -> Result:
    """Plays the result's scenario. Raises DialError if the call is not answered."""
    scenario = result.scenario
    speech = await asyncio.to_thread(render, scenario)
    find_step = await asyncio.to_thread(_step_finder, scenario)
    actor = await asyncio.to_thread(Actor, scenario, speech, find_step, result, seed)
    listener = _Listener(actor)
    number = "".join(scenario.number.split()) or "anonymous"
    listener.call = call = await phone.dial(uri, listener, number, scenario.sip_headers)
    if scenario.agent == "busy":
        call.transfer_status = _BUSY
    actor.begin(call)
    try:
        ending = await call.ended()
    finally:
        call.hang_up()
    outcome = ending.outcome or (Outcome.ABANDONED if ending.by_us else None)
    result.finish(outcome, ending.transferred_to, ending.reference)
    return result


def _step_finder(scenario: Scenario) -> StepFinder:
    if not any(turn.to for turn in scenario.turns):
        return lambda _audio: None
    if scenario.dialogue is None:
        raise IvrError(f"{scenario.name}: to tell the questions apart, 'to' needs the 'dialogue'")
    check_steps(scenario, *load_dialogues([scenario.dialogue]))
    return _step_listener(scenario.dialogue).find


@lru_cache(16)
def _step_listener(dialogue: Path) -> StepListener:
    return StepListener(*load_dialogues([dialogue]))
