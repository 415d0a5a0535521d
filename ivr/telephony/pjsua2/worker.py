"""The process that pjsua2 runs in, since a fault in it can abort the process.

It has one thread: every callback comes from within `libHandleEvents` or a step of the bridge.
"""

import asyncio
import itertools
import logging
import os
import re
import signal
import socket
from collections import deque
from logging.handlers import QueueHandler
from types import SimpleNamespace
from typing import Any, cast

import pjsua2 as pj

from ivr.audio import Seconds
from ivr.telephony.pjsua2 import configure, messages, native
from ivr.telephony.pjsua2.call import SILENT_FRAME, AudioPort, Call, address_in
from ivr.telephony.pjsua2.messages import Channel
from ivr.telephony.pjsua2.repair import repaired
from ivr.telephony.pjsua2.request_filter import RequestFilter, request_in
from ivr.telephony.pjsua2.rtp_filter import RtpFilter
from ivr.telephony.settings import SettingsError, SipSettings, host_and_port
from ivr.telephony.sippy.addresses import Malformed, parameters, readable
from ivr.telephony.sippy.peers import caller_of, user_in
from ivr.telephony.sippy.request import Request

log = logging.getLogger(__name__)

_POLL: Seconds = 0.01
_MAX_ROUNDS_A_POLL = 50


class _Endpoint(pj.Endpoint):  # type: ignore[misc]
    worker: "Worker"

    def onSelectAccount(self, choice: Any) -> None:
        choice.accountIndex = self.worker.account_for(choice.rdata).getId()


class _Account(pj.Account):  # type: ignore[misc]
    def __init__(self, worker: "Worker", config: Any) -> None:
        super().__init__()
        self._worker = worker
        try:
            self.create(config)
        except pj.Error as error:
            raise SettingsError(f"pjsua2 refuses the account: {error.reason}") from None

    def onIncomingCall(self, incoming: Any) -> None:
        self._worker.take_call(self, incoming)

    def onRegState(self, state: Any) -> None:
        self._worker.note_registration(state)


class Worker:
    def __init__(self, channel: Channel, settings: SipSettings) -> None:
        self._channel, self._settings = channel, settings
        self._calls: dict[messages.CallId, Call] = {}
        self._numbers = itertools.count()
        self._idle_ports: deque[AudioPort] = deque()
        self._filter = RequestFilter(
            settings, lambda cause: channel.send(messages.TurnedAway(cause))
        )
        self._accounts: list[_Account] = []
        self._looking_up: asyncio.Task[None] | None = None
        self._endpoint = _Endpoint()
        self._endpoint.worker = self
        configure.start_library(self._endpoint, settings)
        self._hook = native.RequestHook(self._filter.decide)
        self._repair = native.PacketRepair(repaired, lambda: channel.send(messages.Dropped()))
        self._bridge = native.Bridge()

    async def run(self) -> None:
        """Raises SettingsError."""
        settings = self._settings
        address = configure.listen(self._endpoint, settings)
        self._endpoint.libStart()
        await self._filter.find_registrar()
        self._accounts.append(_Account(self, configure.account_config(settings)))
        if settings.registration:
            config = configure.account_config(settings, settings.registration)
            self._accounts.append(_Account(self, config))
        self._channel.send(messages.Listening(address))
        self._keep_polling()
        async for order in self._channel:
            if isinstance(order, messages.Stop):
                break
            try:
                self._obey(order)
            except pj.Error as error:  # Such as a call that ended as the order was on its way.
                log.warning("pjsua2 refused an order", extra={"cause": error.reason})
        for number in list(self._calls):
            self._obey(messages.HangUp(number, "error"))
        self._endpoint.libDestroy()  # Unregisters, and waits a little for the last responses.

    def account_for(self, received: Any) -> Any:
        """A digest lets its reader guess at the password, so only the registrar gets one."""
        source = address_in(received.srcAddress)
        return self._accounts[-1 if source and source[0] in self._filter.registrars else 0]

    def take_call(self, account: Any, incoming: Any) -> None:
        try:
            invite = request_in(incoming.rdata)
            caller = caller_of(invite, self._settings)
        except Malformed:
            log.info("SIP call refused", extra={"cause": "an address is unreadable"})
            return  # pjsua2 refuses a call that no one takes.
        if way_back := _way_back(invite):
            self._hook.send_back_by(way_back)
        number, to_user = next(self._numbers), user_in(invite.header("to"))
        ringing = messages.Ringing(number, invite.call_id, invite.source[0], caller, to_user)
        port = self._idle_ports.popleft() if self._idle_ports else AudioPort()
        timeout = self._settings.media_timeout
        self._calls[number] = Call(account, incoming.callId, ringing, port, timeout, self._tell)
        self._channel.send(ringing)

    def note_registration(self, state: Any) -> None:
        holds = state.code // 100 == 2 and state.expiration > 0
        if state.code // 100 != 2:
            cause = f"status {state.code}: {readable(state.reason)}"
            log.warning("registration failed", extra={"cause": cause})
        self._channel.send(messages.Registered(holds))
        self._looking_up = asyncio.create_task(self._filter.find_registrar())

    def _tell(self, news: messages.CallNews) -> None:
        # Dropped at once: freed later, a Call would hang up whichever call had its slot by then.
        if isinstance(news, messages.Ended) and (call := self._calls.pop(news.call, None)):
            self._idle_ports.append(call.port)
        self._channel.send(news)

    def _obey(self, order: object) -> None:
        match order:
            case messages.Availability(refusal):
                self._filter.refusal = refusal
            case messages.Play(frames):
                self._exchange(frames)
            case messages.Answer(number, refusal) if number in self._calls:
                self._calls[number].respond(refusal)
            case messages.Refer(number, refer_to, outcome) if number in self._calls:
                self._calls[number].refer(refer_to, outcome)
            case messages.HangUp(number, outcome) if number in self._calls:
                self._calls[number].say_goodbye(outcome)

    def _exchange(self, played: dict[messages.CallId, bytes]) -> None:
        self._poll()
        for number, call in self._calls.items():
            call.port.played = played.get(number, SILENT_FRAME)
        self._bridge.step()
        live = played.keys() & self._calls.keys()
        heard = {number: (self._calls[number].take_frame(), played[number]) for number in live}
        self._channel.send(messages.Heard(heard))

    def _keep_polling(self) -> None:
        asyncio.get_running_loop().call_later(_POLL, self._keep_polling)
        self._poll()

    def _poll(self) -> None:
        for rtp_filter in self._rtp_filters():
            rtp_filter.shut()
        for _ in range(_MAX_ROUNDS_A_POLL):
            if self._endpoint.libHandleEvents(0) <= 0:
                break
        for rtp_filter in self._rtp_filters():
            rtp_filter.open()

    def _rtp_filters(self) -> list[RtpFilter]:
        return [call.rtp_filter for call in self._calls.values() if call.rtp_filter]


def _way_back(invite: Request) -> str | None:
    """A direct peer's own connection, or its NAT's outer side: its Contact may be out of reach."""
    vias = invite.values("via")
    if len(vias) > 1 or invite.header("record-route"):
        return None
    transport = re.match(r"(?i)SIP */ *2\.0 */ *(TCP|TLS)\b", vias[0])
    source = f"sip:{host_and_port(invite.source)}"
    if transport:
        return f"{source};transport={transport[1]}"
    return source if "rport" in parameters(vias[0]) else None


async def _serve() -> None:
    channel = await Channel.over(socket.socket(fileno=0))
    to_server = QueueHandler(cast(Any, SimpleNamespace(put_nowait=channel.send)))
    logging.basicConfig(level=logging.INFO, format="%(message)s", handlers=[to_server])
    settings = cast(SipSettings, await anext(aiter(channel)))
    worker = Worker(channel, settings)
    try:
        await worker.run()
    except SettingsError as error:
        channel.send(messages.CannotStart(str(error)))
    os._exit(0)  # Python would free pjsua2's objects in an order that crashes.


if __name__ == "__main__":
    # A signal to the whole group is the server's to act on: it drains, and then stops us.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    asyncio.run(_serve())
