"""The example bank on loopback, with two real SIP calls to it."""

import asyncio
import csv
import os
import shlex
import shutil
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ivr.call.call import Call
from ivr.call.hotline import Hotline
from ivr.call.timeline import Moment
from ivr.call.workers import SpeechPool
from ivr.dialogue.definition import Dialogue
from ivr.errors import IvrError
from ivr.resources import DIALOGUES
from ivr.simulate.handset import render
from ivr.simulate.in_process import stocked_hotline
from ivr.simulate.over_sip import call_over_sip
from ivr.simulate.result import Result
from ivr.simulate.scenario import load_scenario
from ivr.simulate.wordings import keys_for
from ivr.store.store import Store
from ivr.telephony.phone import Phone
from ivr.telephony.server import serving_sip
from ivr.telephony.settings import SipSettings


@dataclass(frozen=True)
class ExampleAnswer:
    field: str
    say: str
    keys: str


Show = Callable[[str], None]
Stay = Callable[[Hotline, str, list[ExampleAnswer]], Awaitable[None]]

_BANK = DIALOGUES / "bank"
_CALLERS = {
    "owner": "Call 1: the account's owner",
    "impostor": "Call 2: an impostor, who knows the birth date but guesses the zip code",
}


async def run_demo(show: Show, stay: Stay | None = None) -> None:
    """Raises IvrError unless one call is verified and the other rejected.

    `stay` keeps the hotline up afterwards. It is given its SIP address and what to answer.
    """
    scenarios = [load_scenario(_BANK / "scenarios" / f"{name}.yaml") for name in _CALLERS]
    show("Starting the example bank. The first start downloads the speech models.")
    with Store.temporary() as store:
        hotline = stocked_hotline(_BANK / "dialogue.yaml", None, store, SpeechPool(1))
        async with serving_sip(hotline, SipSettings(port=0)) as server, hotline, Phone() as phone:
            for scenario in scenarios:
                await asyncio.to_thread(render, scenario)
            show(f"It answers at {server.uri()}. The callers are synthetic voices.")
            for scenario in scenarios:
                show(f"\n{_CALLERS[scenario.name]}")
                await _call(hotline, phone, server.uri(), Result(scenario, show))
            answers = example_answers(hotline.dialogues[0])
            if stay:
                await stay(hotline, server.uri(), answers)
            else:
                show(_how_to_dial_in(answers))


async def _call(hotline: Hotline, phone: Phone, uri: str, result: Result) -> None:
    def watch(_call: Call, moment: Moment) -> None:
        result.hotline_acts(moment)

    hotline.watchers.append(watch)
    await call_over_sip(phone, uri, result)
    hotline.watchers.remove(watch)
    if result.problems:
        raise IvrError(f"the demo went wrong: {'; '.join(result.problems)}")


def example_answers(dialogue: Dialogue) -> list[ExampleAnswer]:
    """Those of the example bank's first customer."""
    with (_BANK / "profiles.csv").open(encoding="utf-8") as file:
        profile = next(csv.DictReader(file))
    answers = []
    for field, kind in {"account": dialogue.account_kind, **dialogue.kinds}.items():
        value = kind.parse(profile[field])
        answers.append(ExampleAnswer(field, kind.say(value), keys_for(kind, value)))
    return answers


def describe_answers(answers: list[ExampleAnswer]) -> str:
    lines = (f'  {one.field:10}  say "{one.say}", or key {one.keys}' for one in answers)
    return "\n".join(["To be verified, answer:", *lines])


def _how_to_dial_in(answers: list[ExampleAnswer]) -> str:
    bank = _BANK
    with suppress(ValueError):
        bank = bank.relative_to(Path.cwd())
    dialogue, profiles = (
        shlex.quote(str(bank / name)) for name in ("dialogue.yaml", "profiles.csv")
    )
    return f"""
To call it yourself, start it:
  {_program()} profiles import {profiles} --dialogue {dialogue}
  {_program()} serve {dialogue}
Then dial sip:hotline@127.0.0.1:5060 from a softphone on this machine, such as Linphone or baresip.
It needs no SIP account, but a local port other than 5060.
{describe_answers(answers)}"""


def _program() -> str:
    """After `make demo`, the command is in a virtual environment that is not on the path."""
    return "ivr" if shutil.which("ivr") else shlex.quote(os.path.relpath(sys.argv[0]))
