"""Places many simulated calls, in this process or over SIP."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager

from ivr.simulate.handset import render
from ivr.simulate.in_process import Simulator
from ivr.simulate.over_sip import call_over_sip
from ivr.simulate.result import Result
from ivr.telephony.phone import CallRefused, Phone

# Places one call, given the seed of its noise and loss.
Place = Callable[[Result, int], Awaitable[object]]

_DIAL_INTERVAL = 0.05


@asynccontextmanager
async def in_process() -> AsyncIterator[Place]:
    """Each call meets a fresh store, so that none depends on those before it."""
    async with Simulator(workers=1) as simulator:

        async def place(result: Result, seed: int) -> None:
            await simulator.play(result, seed)
            await simulator.reset()

        yield place


@asynccontextmanager
async def over_sip(uri: str) -> AsyncIterator[Place]:
    async with Phone() as phone:

        async def place(result: Result, seed: int) -> None:
            try:
                await call_over_sip(phone, uri, result, seed)
            except CallRefused as refusal:
                if refusal.retry_after is None:  # The next call would fare no better.
                    raise
                result.problems.append(str(refusal))

        yield place


async def place_all(
    place: Place, calls: Sequence[tuple[Result, int]], at_once: int, done: Callable[[Result], None]
) -> None:
    for result, _ in calls:  # Synthesis during calls would slow the hotline that they measure.
        render(result.scenario)
    waiting = iter(calls)

    async def caller(position: int) -> None:
        await asyncio.sleep(position * _DIAL_INTERVAL)
        for result, seed in waiting:
            await place(result, seed)
            done(result)
            result.heard.clear()
            result.sent.clear()

    callers = [asyncio.create_task(caller(place)) for place in range(min(at_once, len(calls)))]
    try:
        await asyncio.gather(*callers)
    finally:
        for task in callers:
            task.cancel()
