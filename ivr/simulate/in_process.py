"""Calls on a virtual clock: the real dialogue, speech workers and store, and no waiting."""

import asyncio
from contextlib import AsyncExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Self, cast

from ivr.call.call import Call
from ivr.call.hotline import Hotline
from ivr.call.line import Caller
from ivr.call.timeline import Moment
from ivr.call.workers import SpeechPool
from ivr.dialogue.definition import Dialogue
from ivr.dialogue.loader import load_dialogues
from ivr.dialogue.lookup.definition import StatedLookup, StatedReply
from ivr.dialogue.profile_source import table_expectations
from ivr.errors import IvrError
from ivr.simulate.actor import Actor
from ivr.simulate.codes import CodeInbox
from ivr.simulate.handset import render
from ivr.simulate.line import SimulatedLine
from ivr.simulate.result import Result
from ivr.simulate.scenario import Scenario
from ivr.simulate.steps import check_steps
from ivr.store.errors import StoreError
from ivr.store.importing.importer import import_profiles
from ivr.store.store import Store
from ivr.telephony.media.concealer import SILENCE


class _Controls:
    def __init__(self, line: SimulatedLine) -> None:
        self.press, self.hang_up = line.press, line.leave


async def call_in_process(
    hotline: Hotline, dialogue: Dialogue, result: Result, seed: int = 0
) -> Result:
    """Plays the result's scenario to one of the hotline's dialogues, on a virtual clock."""
    scenario = result.scenario
    check_steps(scenario, dialogue, *(hotline.dialogues if dialogue.linked else ()))
    speech = await asyncio.to_thread(render, scenario)
    codes = hotline.codes.codes if isinstance(hotline.codes, CodeInbox) else {}
    actor = Actor(scenario, speech, lambda _: call.step, result, seed, lambda: codes.get(call.id))
    line = SimulatedLine(
        hotline.answerer(dialogue, "simulated"),
        Caller(number=scenario.number, headers=scenario.sip_headers),
        transfers=scenario.agent == "answers",
    )
    call = cast(Call, line.listener)

    def watch(watched: Call, moment: Moment) -> None:
        if watched is call:
            result.hotline_acts(moment)

    hotline.watchers.append(watch)
    actor.begin(_Controls(line))
    try:
        played = SILENCE
        while not line.ended:
            await call.settle()
            await hotline.codes.drain()
            played = line.step(actor.step(played))
    finally:
        line.leave()
        await call.done
        hotline.watchers.remove(watch)
    result.call_id, result.reason = call.id, call.reason
    with suppress(StoreError):  # The call has then ended in `error`, which says enough.
        record = await asyncio.to_thread(hotline.store.calls.get, call.id)
        result.account = record.account if record else None
    result.finish(call.outcome, line.transferred_to, line.reference)
    return result


class Simulator:
    """Hotlines with throw-away stores, which share one pool of speech workers."""

    def __init__(self, workers: int | None = None) -> None:
        self.speech = SpeechPool(workers)
        self._hotlines: dict[tuple[Path, Path | None, str], Hotline] = {}
        self._open = AsyncExitStack()
        self._opening = asyncio.Lock()

    async def __aenter__(self) -> Self:
        await self.speech.start()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.reset()
        await self.speech.close()

    async def call(self, scenario: Scenario, seed: int = 0) -> Result:
        """Calls share their hotline's store, and so its counts of attempts, until `reset`."""
        return await self.play(Result(scenario), seed)

    async def play(self, result: Result, seed: int = 0) -> Result:
        hotline = await self.hotline(result.scenario)
        return await call_in_process(hotline, hotline.dialogues[0], result, seed)

    async def hotline(self, scenario: Scenario) -> Hotline:
        if scenario.dialogue is None:
            raise IvrError(
                f"{scenario.name}: there is no dialogue.yaml beside the scenario or one folder up:"
                " name the file with the key 'dialogue'"
            )
        key = scenario.dialogue, scenario.profiles, repr(scenario.lookup)
        async with self._opening:
            if key not in self._hotlines:
                store = self._open.enter_context(Store.temporary())
                hotline = stocked_hotline(*key[:2], store, self.speech, scenario.lookup)
                self._hotlines[key] = await self._open.enter_async_context(hotline)
        return self._hotlines[key]

    async def reset(self) -> None:
        self._hotlines.clear()
        await self._open.aclose()


def stocked_hotline(
    dialogue_file: Path,
    profiles: Path | None,
    store: Store,
    speech: SpeechPool,
    replies: tuple[StatedReply, ...] | None = None,
) -> Hotline:
    hotline = Hotline(stocked_dialogues(dialogue_file, profiles, store, replies), store, speech)
    hotline.codes = CodeInbox(store)
    return hotline


def stocked_dialogues(
    dialogue_file: Path,
    profiles: Path | None,
    store: Store,
    replies: tuple[StatedReply, ...] | None,
) -> list[Dialogue]:
    """Fills the store from the profiles, or else from any profiles.csv beside the dialogue.

    With `replies`, those answer the dialogue's look-up in place of its server. The dialogues
    that its menus lead to follow it.
    """
    dialogue, *linked = dialogues = load_dialogues([dialogue_file])
    if replies is not None:
        if dialogue.lookup is None:
            raise IvrError(f"{dialogue_file} has no 'lookup': remove that key from the scenario")
        dialogues = [_with_replies(one, replies) for one in dialogues]
    profiles = profiles or dialogue_file.with_name("profiles.csv")
    if profiles.exists():
        expected = table_expectations(dialogue)
        kinds = {field: kind for one in linked for field, kind in one.stored_kinds.items()}
        import_profiles(store, profiles, replace(expected, kinds={**kinds, **expected.kinds}))
    elif not dialogue.lookup:
        raise IvrError(f"there is no {profiles}: name a table with the scenario's key 'profiles'")
    return dialogues


def _with_replies(dialogue: Dialogue, replies: tuple[StatedReply, ...]) -> Dialogue:
    stated = dialogue.lookup and StatedLookup(**dict(dialogue.lookup), replies=replies)
    return dialogue.model_copy(update={"lookup": stated})
