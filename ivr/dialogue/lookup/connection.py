"""HTTP requests to the integrator's systems, within a deadline and a limit of size."""

import time
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, field

import httpx

from ivr.store.errors import StoreError

MAX_REPLY_BYTES = 2**20
MAX_AT_ONCE = 256

_HEADERS: Mapping[str, str] = {
    "Accept": "application/json",
    "Accept-Encoding": "identity",
    "User-Agent": "ivr",  # A bare transport sends none, which web firewalls often refuse.
}


class LookupFailed(StoreError):
    def __init__(self, cause: str) -> None:
        super().__init__(f"The profile look-up failed: {cause}.")


class TooSlow(LookupFailed):
    def __init__(self) -> None:
        super().__init__("no whole reply came within lookup.timeout")


@dataclass(frozen=True)
class Reply:
    status: int
    body: bytes = field(default=b"", repr=False)


class Connection:
    def __init__(self) -> None:
        # A client would log each URL, and with it the account. A transport follows no redirect.
        self._transport = httpx.HTTPTransport(limits=httpx.Limits(max_connections=MAX_AT_ONCE))

    def send(self, request: httpx.Request, deadline: float) -> Reply:
        """`deadline` is a time of the monotonic clock. Raises LookupFailed."""
        for name, text in _HEADERS.items():
            request.headers.setdefault(name, text)
        seconds = deadline - time.monotonic()
        if seconds <= 0:
            raise TooSlow
        request.extensions["timeout"] = httpx.Timeout(seconds).as_dict()
        body = bytearray()
        try:
            with closing(self._transport.handle_request(request)) as response:
                for chunk in response.iter_raw():
                    body += chunk
                    if len(body) > MAX_REPLY_BYTES:
                        raise LookupFailed(f"the reply has more than {MAX_REPLY_BYTES:,} bytes")
                    if time.monotonic() > deadline:
                        raise TooSlow
        except httpx.TimeoutException:
            raise TooSlow from None
        except httpx.HTTPError as error:
            raise LookupFailed(f"{type(error).__name__} at {request.url.host}") from None
        return Reply(response.status_code, bytes(body))

    def close(self) -> None:
        self._transport.close()
