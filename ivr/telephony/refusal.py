"""The SIP responses that turn a request down, whichever stack sends them."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from prometheus_client import Counter

from ivr.telephony.settings import PRODUCT
from ivr.telephony.switchboard import NoDialogue, Unavailable

log = logging.getLogger(__name__)

RETRY_AFTER_SECONDS = 5

_REFUSED = Counter("ivr_sip_unavailable", "Calls refused with 503", ["cause"])


class Refusal(Exception):
    """The SIP response that a request gets in place of 200."""

    def __init__(
        self, status: int, reason: str, headers: Mapping[str, str] | None = None, cause: str = ""
    ) -> None:
        """`cause` tells whoever reads a trace why. It is our own text, never the peer's."""
        super().__init__(f"{status} {reason}")
        self.status, self.reason, self.cause = status, reason, cause or reason
        warning = {"Warning": f'399 {PRODUCT} "{cause}"'} if cause else {}
        self.headers = {**(headers or {}), **warning}

    def log(self, details: Mapping[str, str]) -> None:
        log.info("SIP call refused", extra={**details, "status": self.status, "cause": self.cause})


def unavailable(cause: str) -> Refusal:
    _REFUSED.labels(cause).inc()
    return try_later(cause)


def try_later(cause: str) -> Refusal:
    return Refusal(503, "Service Unavailable", {"Retry-After": str(RETRY_AFTER_SECONDS)}, cause)


@contextmanager
def as_sip_refusal() -> Iterator[None]:
    """Turns the switchboard's refusal of a call into its SIP response."""
    try:
        yield
    except NoDialogue:
        raise Refusal(404, "Not Found") from None
    except Unavailable as error:
        raise unavailable(error.cause) from None
