"""Session timers (RFC 4028), by which both ends and the proxies between notice a dead call."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

from ivr.telephony.refusal import Refusal
from ivr.telephony.sippy.addresses import parameters
from ivr.telephony.sippy.message import Message

MIN_INTERVAL = 90


@dataclass(frozen=True)
class Interval:
    seconds: int
    we_refresh: bool
    peer_knows: bool  # False if only a proxy asked for the timer.

    @classmethod
    def asked_by(cls, request: Message) -> Self | None:
        """Raises a 422 if it is too short."""
        seconds = request.number("session-expires")
        if seconds is None:
            return None
        peer_knows = "timer" in request.tokens("supported") + request.tokens("require")
        if seconds < MIN_INTERVAL and peer_knows:
            raise Refusal(422, "Session Interval Too Small", {"Min-SE": str(MIN_INTERVAL)})
        if seconds < MIN_INTERVAL:
            return None  # The peer would not understand a 422, and an answer may not raise it.
        return cls(seconds, _refresher(request) == "uas" or not peer_knows, peer_knows)

    def renewed_by(self, response: Message) -> Self:
        """After a refresh of ours. A peer that ignores the timer leaves it to us."""
        seconds = max(response.number("session-expires") or self.seconds, MIN_INTERVAL)
        return replace(self, seconds=seconds, we_refresh=_refresher(response) != "uas")

    def response_headers(self) -> dict[str, str]:
        value = f"{self.seconds};refresher={'uas' if self.we_refresh else 'uac'}"
        return {"Session-Expires": value} | ({"Require": "timer"} if self.peer_knows else {})

    def refresh_headers(self, least: int) -> dict[str, str]:
        minimum = {"Min-SE": str(least)} if least else {}
        return {"Session-Expires": f"{max(self.seconds, least)};refresher=uac"} | minimum


def _refresher(message: Message) -> str:
    return parameters(message.header("session-expires") or "").get("refresher", "").lower()


class SessionTimer:
    def __init__(self) -> None:
        self._timers: list[asyncio.TimerHandle] = []

    def start(
        self, interval: Interval, refresh: Callable[[], object], expire: Callable[[], None]
    ) -> None:
        later, seconds = asyncio.get_running_loop().call_later, interval.seconds
        if interval.we_refresh:
            self._timers = [later(seconds / 2, refresh), later(seconds, expire)]
        else:
            # A little early, so that our BYE passes the proxies before they forget the call.
            self._timers = [later(seconds - min(32, seconds / 3), expire)]

    def stop(self) -> None:
        for timer in self._timers:
            timer.cancel()
        self._timers = []
