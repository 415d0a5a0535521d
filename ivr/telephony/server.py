"""Puts a hotline on a SIP address: what `ivr serve` runs, for use in any asyncio program."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from ivr.call.hotline import Hotline
from ivr.telephony.settings import Address, SettingsError, SipSettings, host_and_port
from ivr.telephony.stack import Stack
from ivr.telephony.switchboard import Switchboard


@dataclass(frozen=True)
class Server:
    address: Address
    switchboard: Switchboard

    def uri(self, number: str = "hotline") -> str:
        return f"sip:{number}@{host_and_port(self.address)}"


@asynccontextmanager
async def serving_sip(
    hotline: Hotline,
    settings: SipSettings,
    stack: str = "sippy",
    switchboard: Switchboard | None = None,
) -> AsyncIterator[Server]:
    """Listens at once, and answers 503 until the hotline has started. Leaving ends all calls.

    Give it the `switchboard` of your other lines, so that one limit counts all calls.
    """
    limits = settings.max_calls, settings.max_calls_per_peer
    switchboard = switchboard or Switchboard.of(hotline, *limits)
    sip = _stack_named(stack)(settings, switchboard)
    address = await sip.start()
    try:
        yield Server(address, switchboard)
    finally:
        await sip.close()


def _stack_named(name: str) -> type[Stack]:
    if name == "sippy":
        from ivr.telephony.sippy.stack import SippyStack

        return SippyStack
    if name == "pjsua2":
        from ivr.telephony.pjsua2.stack import Pjsua2Stack

        return Pjsua2Stack
    raise SettingsError(f"no SIP stack is called {name!r}: choose sippy or pjsua2")
