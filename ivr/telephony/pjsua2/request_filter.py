"""Which requests reach pjsua2: the default stack's trust rules, and this build's limits."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Callable
from typing import Any

from ivr.telephony.pjsua2 import native
from ivr.telephony.pjsua2.call import address_in
from ivr.telephony.pjsua2.messages import Status
from ivr.telephony.refusal import Refusal, unavailable
from ivr.telephony.settings import SipSettings
from ivr.telephony.sippy.addresses import Malformed
from ivr.telephony.sippy.message import SDP
from ivr.telephony.sippy.peers import PeerFilter
from ivr.telephony.sippy.registration import Account
from ivr.telephony.sippy.request import CAPABILITIES, Request, bad_request, no_such_call

log = logging.getLogger(__name__)

MAX_CALLS_A_SECOND = 20  # At 100, pjsua2 aborts its process.


def request_in(received: Any) -> Request:
    """Raises Malformed."""
    source = address_in(received.srcAddress)
    if source is None:
        raise Malformed("the source is unknown")
    return Request(received.wholeMsg.encode("utf-8", "surrogateescape"), source)


class RequestFilter:
    def __init__(self, settings: SipSettings, on_turned_away: Callable[[str], None]) -> None:
        self.refusal: Status | None = Status.of(unavailable("starting"))  # For OPTIONS.
        self.registrars: set[str] = set()
        self._settings = settings
        self._on_turned_away = on_turned_away
        self._peers = PeerFilter(settings, lambda peer: peer in self.registrars)
        self._recent_calls = deque([-1.0] * MAX_CALLS_A_SECOND, maxlen=MAX_CALLS_A_SECOND)

    async def find_registrar(self) -> None:
        if self._settings.registration:
            host = Account(self._settings.registration).registrar.host
            try:
                found = await asyncio.get_running_loop().getaddrinfo(host, None)
            except (OSError, UnicodeError):
                log.warning("the registrar cannot be found", extra={"registrar": host})
            else:
                self.registrars = {str(address[0]) for *_, address in found}

    def decide(self, received: Any) -> Status | None:
        """The response, or None to let pjsua2 have the request."""
        if received.wholeMsg.startswith(("ACK ", "CANCEL ")):
            return None
        try:
            return self._consider(request_in(received))
        except Refusal as refused:
            return Status.of(refused)
        except Malformed as error:
            return Status.of(bad_request(error))
        except Exception:
            log.exception("a SIP request failed")
            return Status(500, "Server Internal Error", {})

    def _consider(self, request: Request) -> Status | None:
        self._peers.check(request)
        request.check()
        full = not native.free_call_slots()
        if request.method == "OPTIONS":
            if full:
                raise unavailable("too many calls")
            return self.refusal or Status(200, "OK", CAPABILITIES | {"Accept": SDP})
        if request.method != "INVITE" or request.to_tag:
            raise no_such_call()
        if full or time.monotonic() - self._recent_calls[0] < 1:
            cause = "too many calls for this pjsua2 build" if full else "too many calls a second"
            self._on_turned_away(cause)
            raise unavailable(cause)
        self._recent_calls.append(time.monotonic())
        return None
