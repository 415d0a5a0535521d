"""The life of a server process: the order in which its parts start and stop, and its signals."""

import asyncio
import gc
import logging
import resource
import signal
from collections.abc import Awaitable, Sequence
from contextlib import AsyncExitStack
from pathlib import Path

import click

from ivr.audio import Seconds
from ivr.call.hotline import Hotline
from ivr.call.workers import SpeechPool
from ivr.dialogue.loader import load_dialogues
from ivr.store.store import Store
from ivr.telephony.server import serving_sip
from ivr.telephony.settings import Address, SipSettings, host_and_port
from ivr.telephony.stream.audiosocket import AudioSocketSettings, serving_audiosocket
from ivr.telephony.switchboard import Switchboard
from ivr.web.twilio.settings import TwilioSettings
from ivr.web.webhooks import sending_webhooks

log = logging.getLogger(__name__)

_FILES_FOR_A_CALL = 3  # RTP, RTCP, and at times a look-up.
_OTHER_FILES = 1024
_LAST_RESULTS: Seconds = 3  # A dial plan asks for its result only after its stream has closed.


def serve(
    paths: Sequence[Path],
    data: Path,
    settings: SipSettings,
    stack: str,
    http: Address | None,
    workers: int | None,
    drain_seconds: Seconds,
    audiosocket: AudioSocketSettings | None,
    twilio: TwilioSettings | None,
) -> None:
    dialogues = load_dialogues(paths)
    _allow_open_files(settings.max_calls * _FILES_FOR_A_CALL + _OTHER_FILES)

    async def run(store: Store) -> None:
        signals: asyncio.Queue[None] = asyncio.Queue()
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, signals.put_nowait, None)
        hotline = Hotline(dialogues, store, SpeechPool(workers))
        async with AsyncExitStack() as parts:
            await parts.enter_async_context(sending_webhooks(store, dialogues))
            switchboard = Switchboard.of(hotline, settings.max_calls, settings.max_calls_per_peer)
            sip = serving_sip(hotline, settings, stack, switchboard)
            server = await parts.enter_async_context(sip)
            addresses = {"sip": host_and_port(server.address)}
            if audiosocket:
                listening = serving_audiosocket(audiosocket, switchboard, store)
                addresses["audiosocket"] = host_and_port(await parts.enter_async_context(listening))
            if http:
                from ivr.web.server import serving_http

                serving = serving_http(hotline, *http, switchboard, twilio)
                web = await parts.enter_async_context(serving)
                click.echo(web.greeting)  # It may hold the first token, so it is no log entry.
            parts.push_async_callback(hotline.close)  # First, while its BYEs can still be sent.
            log.info("starting", extra=addresses)
            if not await _unless_signalled(hotline.start(), signals):
                return
            gc.freeze()  # A full collection over all that start-up made would stall the tick.
            names = [dialogue.name for dialogue in dialogues]
            log.info("ready", extra={"dial": server.uri(), "dialogues": names})
            await signals.get()
            log.info("draining", extra={"calls": len(hotline.calls)})
            draining = asyncio.gather(hotline.drain(), switchboard.drain())
            drained = await _unless_signalled(draining, signals, drain_seconds)
            if drained and (audiosocket or twilio):
                await _unless_signalled(asyncio.sleep(_LAST_RESULTS), signals)

    with Store.open(data) as store:
        asyncio.run(run(store))
    log.info("stopped")


async def _unless_signalled(
    work: Awaitable[object], signals: asyncio.Queue[None], limit: Seconds | None = None
) -> bool:
    """Whether the work finished. If a signal or the time limit comes first, it is cancelled."""
    task, interruption = asyncio.ensure_future(work), asyncio.ensure_future(signals.get())
    done, pending = await asyncio.wait(
        (task, interruption), timeout=limit, return_when=asyncio.FIRST_COMPLETED
    )
    for unfinished in pending:
        unfinished.cancel()
    await asyncio.gather(*pending, return_exceptions=True)
    if task in done:
        task.result()
    return task in done and interruption not in done


def _allow_open_files(count: int) -> None:
    """The usual soft limit of 1,024 is reached at about 500 calls."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < count:
        resource.setrlimit(resource.RLIMIT_NOFILE, (count if hard < 0 else min(count, hard), hard))
