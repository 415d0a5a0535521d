"""Counts the SIP messages that cannot be answered, and logs them without flooding the log."""

import logging
import math
import time

from prometheus_client import Counter

from ivr.audio import Seconds

log = logging.getLogger(__name__)

_DROPPED = Counter("ivr_sip_dropped_messages", "SIP messages too malformed or large to answer")
_BETWEEN_WARNINGS: Seconds = 10


class DropLog:
    def __init__(self) -> None:
        self._warned_at = -math.inf

    def note(self, cause: str, peer: str | None = None) -> None:
        _DROPPED.inc()
        level = logging.DEBUG
        if time.monotonic() - self._warned_at >= _BETWEEN_WARNINGS:
            level, self._warned_at = logging.WARNING, time.monotonic()
        log.log(level, "SIP dropped", extra={"cause": cause, "peer": peer})
