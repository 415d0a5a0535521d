"""Takes SIP calls through pjsua2, in a worker process that is replaced if it dies or hangs."""

import asyncio
import logging
import socket
import sys
from contextlib import suppress
from dataclasses import replace
from importlib.util import find_spec

from prometheus_client import Counter

from ivr.audio import FRAME_SECONDS, Seconds
from ivr.telephony.drop_log import DropLog
from ivr.telephony.media.tick import Tick
from ivr.telephony.pjsua2 import messages
from ivr.telephony.pjsua2.line import Pjsua2Line
from ivr.telephony.pjsua2.messages import Channel, Status
from ivr.telephony.refusal import Refusal, as_sip_refusal, try_later, unavailable
from ivr.telephony.settings import Address, SettingsError, SipSettings
from ivr.telephony.sippy.registration import REGISTERED
from ivr.telephony.switchboard import Switchboard

log = logging.getLogger(__name__)

_RESTARTS = Counter("ivr_pjsua2_restarts", "pjsua2 workers that died or hung, and were replaced")

HUNG_AFTER: Seconds = 10
_START: Seconds = 60
GOODBYE: Seconds = 5
_BETWEEN_STARTS: Seconds = 1


class Pjsua2Stack:
    def __init__(self, settings: SipSettings, switchboard: Switchboard) -> None:
        if find_spec("pjsua2") is None:
            raise SettingsError(
                "pjsua2 is not installed: run `pip install '.[pjsua2]'` in the project's folder"
            )
        self._settings, self._switchboard = settings, switchboard
        self._tick = Tick()
        self._drops = DropLog()
        self._lines: dict[messages.CallId, Pjsua2Line] = {}
        self._availability: messages.Availability | None = None
        self._unanswered_ticks = 0
        self.worker: asyncio.subprocess.Process
        self._channel: Channel
        self._supervisor: asyncio.Task[None]

    async def start(self) -> Address:
        address = await self._start_worker()
        self._settings = replace(self._settings, port=address[1])  # For the next worker.
        self._supervisor = asyncio.create_task(self._supervise())
        return address

    async def close(self) -> None:
        self._supervisor.cancel()
        await asyncio.wait([self._supervisor])
        self._tick.remove(self._step)
        await self._abort_calls("the server stopped")
        self._channel.send(messages.Stop())
        with suppress(TimeoutError):
            await asyncio.wait_for(self.worker.wait(), GOODBYE)
        await self._end_worker()

    async def _start_worker(self) -> Address:
        ours, theirs = socket.socketpair()
        self._channel = await Channel.over(ours)
        with theirs:
            command = (sys.executable, "-P", "-m", "ivr.telephony.pjsua2.worker")
            # pjsua2 prints before its log can be turned off.
            self.worker = await asyncio.create_subprocess_exec(
                *command, stdin=theirs.fileno(), stdout=asyncio.subprocess.DEVNULL
            )
        self._availability, self._unanswered_ticks = None, 0
        self._channel.send(self._settings)
        try:
            address = await asyncio.wait_for(self._await_listening(), _START)
        except BaseException:
            await self._end_worker()
            raise
        self._tick.add(self._step, self._kill_worker)
        return address

    async def _await_listening(self) -> Address:
        async for news in self._channel:
            if isinstance(news, messages.Listening):
                return news.address
            if isinstance(news, messages.CannotStart):
                raise SettingsError(news.cause)
            self._take(news)
        raise SettingsError("the pjsua2 worker stopped as it started; its own error is above")

    async def _abort_calls(self, cause: str) -> None:
        """Each in a callback of its own, so that a listener that raises harms no other."""
        for line in self._lines.values():
            asyncio.get_running_loop().call_soon(line.abort, cause)
        await asyncio.sleep(0)

    def _kill_worker(self) -> None:
        with suppress(ProcessLookupError):
            self.worker.kill()

    async def _end_worker(self) -> None:
        self._channel.close()
        self._kill_worker()
        await self.worker.wait()
        REGISTERED.set(0)

    async def _supervise(self) -> None:
        while True:
            async for news in self._channel:
                self._take(news)
            self._tick.remove(self._step)
            await self._end_worker()
            log.error("the pjsua2 worker died", extra={"status": self.worker.returncode})
            _RESTARTS.inc()
            await self._abort_calls("the pjsua2 worker died")
            await self._restart()

    async def _restart(self) -> None:
        while True:
            try:
                await self._start_worker()
                return
            except (SettingsError, OSError) as error:
                log.error("the pjsua2 worker cannot start", extra={"cause": str(error)})
                await asyncio.sleep(_BETWEEN_STARTS)

    def _step(self) -> None:
        """Runs with no calls too: the worker's reply shows that it lives."""
        self._unanswered_ticks += 1
        if self._unanswered_ticks * FRAME_SECONDS > HUNG_AFTER:
            self._kill_worker()
        cause = self._switchboard.why_unavailable()
        availability = messages.Availability(Status.of(try_later(cause)) if cause else None)
        if availability != self._availability:
            self._availability = availability
            self._channel.send(availability)
        running = {number: line for number, line in self._lines.items() if line.running}
        frames = {number: line.next_frame().tobytes() for number, line in running.items()}
        self._channel.send(messages.Play(frames))

    def _take(self, news: object) -> None:
        match news:
            case messages.Heard(frames):
                self._unanswered_ticks = 0
                for number, pair in frames.items():
                    if number in self._lines:
                        self._lines[number].take(pair)
            case messages.Ringing():
                self._channel.send(messages.Answer(news.call, self._admit(news)))
            case messages.TurnedAway(cause):
                unavailable(cause).log({})
            case messages.Dropped():
                self._drops.note("PJSIP cannot parse it")
            case messages.Registered(holds):
                REGISTERED.set(holds)
            case logging.LogRecord() if logging.getLogger(news.name).isEnabledFor(news.levelno):
                logging.getLogger(news.name).handle(news)
            case _ if isinstance(news, messages.CallNews) and news.call in self._lines:
                self._lines[news.call].take(news)

    def _admit(self, ringing: messages.Ringing) -> Status | None:
        details = {"sip_call_id": ringing.sip_call_id, "peer": ringing.peer}
        try:
            with as_sip_refusal():
                dialogue = self._switchboard.route(ringing.caller.dialled, ringing.to_user)
                answerer = self._switchboard.admit("sip", ringing.peer, dialogue)
        except Refusal as refusal:
            refusal.log(details)
            return Status.of(refusal)
        log.info("SIP call taken", extra=details)
        limit = self._settings.max_call_length
        line = Pjsua2Line(ringing, answerer, limit, self._channel.send, self._forget)
        self._lines[ringing.call] = line
        return None

    def _forget(self, ringing: messages.Ringing) -> None:
        del self._lines[ringing.call]
        self._switchboard.release(ringing.peer)
