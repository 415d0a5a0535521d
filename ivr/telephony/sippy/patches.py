"""Every place where we reach into sippy's internals, each with its reason.

sippy's version is pinned for their sake. tests/telephony/test_sippy_patches.py fails if a new
version changes what one of them relies on.
"""

import asyncio
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import sippy.SipTransactionManager
from sippy.SipMsg import SipMsg
from sippy.SipRequest import SipRequest
from sippy.SipResponse import SipResponse
from sippy.SipTransactionManager import SipTransactionManager


def start_timer(call: Callable[..., None], delay: float, _count: int, *args: Any) -> asyncio.Handle:
    """Takes the arguments of sippy's Timeout, and fires once on the running asyncio loop."""
    return asyncio.get_running_loop().call_later(delay, call, *args)


# sippy's timers run on a loop of its own. There is one for each process, and it needs three
# threads, which would take the interpreter from the media tick.
sippy.SipTransactionManager.Timeout = start_timer


class SocketlessManager(SipTransactionManager):  # type: ignore[misc]
    """Skips the base constructor, which opens sockets of its own, and sets what the rest needs."""

    def __init__(self, on_request: Callable[[Any, Any], None]) -> None:
        # sippy logs whole messages, with their key presses and SRTP keys.
        self.global_config = {"_sip_logger": SimpleNamespace(write=lambda *_: None)}
        self.req_cb = on_request
        self.req_consumers: dict[str, Any] = {}
        self.tclient: dict[Any, Any] = {}
        self.tserver: dict[Any, Any] = {}
        self.l1rcache: dict[bytes, Any] = {}
        self.l2rcache: dict[bytes, Any] = {}


class RequestHead(SipRequest):  # type: ignore[misc]
    """Skips the base constructor, which reads the body too and prints what it finds wrong."""

    def __init__(self, head: str) -> None:
        SipMsg.__init__(self, head)


class ResponseHead(SipResponse):  # type: ignore[misc]
    """Skips the base constructor, for the same reason."""

    def __init__(self, head: str) -> None:
        SipMsg.__init__(self, head)


def content_headers(message: RequestHead | ResponseHead) -> tuple[Any, Any]:
    """Content-Type and Content-Length, or None for each. sippy keeps them under private names."""
    return message._SipMsg__content_type, message._SipMsg__content_length
