"""Sends each outcome from the store's outbox, signed as Standard Webhooks specifies.

A delivery leaves the outbox only once its receiver has taken it, so it may arrive twice.
"""

import asyncio
import base64
import hmac
import logging
import os
import random
import re
import time
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress

import httpx
from prometheus_client import Counter

from ivr.audio import Seconds
from ivr.dialogue.definition import Dialogue, Webhook
from ivr.errors import IvrError
from ivr.store.errors import StoreError
from ivr.store.outbox import Delivery
from ivr.store.store import Store
from ivr.web.views import Call, Event

log = logging.getLogger(__name__)

TIMEOUT: Seconds = 15
LEASE: Seconds = 2 * TIMEOUT  # After this, a delivery whose server died is taken up again.
MAX_DELAY: Seconds = 600
_POLL: Seconds = 0.5
_LAST_ROUND: Seconds = 3
_BATCH = 16

_SENT = Counter("ivr_webhook_tries", "Tries to deliver a webhook", ["result"])


@asynccontextmanager
async def sending_webhooks(store: Store, dialogues: Iterable[Dialogue]) -> AsyncIterator[None]:
    """Each dialogue has a sender of its own, so that one slow receiver delays no other."""
    senders = [_Sender(store, each.name, each.webhook) for each in dialogues if each.webhook]
    stop = asyncio.Event()
    tasks = [asyncio.create_task(sender.run(stop)) for sender in senders]
    try:
        yield
    finally:
        stop.set()
        with suppress(TimeoutError):  # What is left stays in the outbox.
            await asyncio.wait_for(asyncio.gather(*tasks), _LAST_ROUND)


def retry_delay(tries: int, retry_after: str = "") -> Seconds:
    """Doubles from 2 s, unless the receiver asks for more. There is no last try."""
    asked = float(retry_after) if retry_after.isdecimal() else 0
    return min(MAX_DELAY, max(asked, 2.0 ** min(tries, 20) * random.uniform(1, 1.25)))


class _Sender:
    def __init__(self, store: Store, dialogue: str, webhook: Webhook) -> None:
        self._outbox, self._dialogue, self._url = store.outbox, dialogue, webhook.url
        self._keys = _read_keys(webhook.secret_env)
        self._is_gone = False
        # With a transport of its own, the client takes no proxy from the environment.
        self._client = httpx.AsyncClient(timeout=None, transport=httpx.AsyncHTTPTransport())

    async def run(self, stop: asyncio.Event) -> None:
        async with self._client:
            while True:
                is_last = stop.is_set()
                if await self._send_due():
                    continue
                if is_last:
                    return
                with suppress(TimeoutError):
                    await asyncio.wait_for(stop.wait(), _POLL)

    async def _send_due(self) -> bool:
        """Whether there was anything to send."""
        try:
            due = await asyncio.to_thread(self._claim)
        except StoreError as error:
            log.warning("The outbox cannot be read, and will be tried again: %s", error)
            return False
        for result in await asyncio.gather(*map(self._deliver, due), return_exceptions=True):
            if result is not None:
                log.error("A webhook stays in the outbox after a fault", exc_info=result)
        return bool(due)

    def _claim(self) -> list[Delivery]:
        was_gone, self._is_gone = self._is_gone, self._outbox.is_gone(self._url)
        if self._is_gone and not was_gone:
            log.error(
                "The webhook's address has answered 410 Gone, so outcomes wait in the store. "
                "Give the dialogue another address, or run `ivr webhooks resume`.",
                extra={"dialogue": self._dialogue},
            )
        return [] if self._is_gone else self._outbox.claim(_BATCH, LEASE, [self._dialogue])

    async def _deliver(self, delivery: Delivery) -> None:
        try:
            response = await self._post(delivery)
        except (httpx.HTTPError, TimeoutError) as error:
            await self._retry(delivery, type(error).__name__)
            return
        if response.is_success:
            _SENT.labels("delivered").inc()
            await asyncio.to_thread(self._outbox.delivered, delivery)
        elif response.status_code == httpx.codes.GONE:
            _SENT.labels("gone").inc()
            await asyncio.to_thread(self._outbox.mark_gone, self._url)
            await asyncio.to_thread(self._outbox.retry, delivery, 0)
        else:
            retry_after = response.headers.get("retry-after", "")
            await self._retry(delivery, f"status {response.status_code}", retry_after)

    async def _post(self, delivery: Delivery) -> httpx.Response:
        call = Call.model_validate(delivery.call)
        event = Event(type=f"call.{call.outcome}", timestamp=call.ended_at, data=call)
        body, now = event.model_dump_json().encode(), int(time.time())
        signed = f"{delivery.id}.{now}.".encode() + body
        signatures = (base64.b64encode(hmac.digest(key, signed, "sha256")) for key in self._keys)
        headers = {
            "content-type": "application/json",
            "webhook-id": delivery.id,
            "webhook-timestamp": str(now),
            "webhook-signature": " ".join(f"v1,{signature.decode()}" for signature in signatures),
        }
        # As a stream, so that the reply's body is never read, however large it is.
        async with (
            asyncio.timeout(TIMEOUT),
            self._client.stream("POST", self._url, content=body, headers=headers) as response,
        ):
            return response

    async def _retry(self, delivery: Delivery, cause: str, retry_after: str = "") -> None:
        delay = retry_delay(delivery.tries, retry_after)
        _SENT.labels("failed").inc()
        await asyncio.to_thread(self._outbox.retry, delivery, delay)
        about = {"call": delivery.id, "cause": cause, "retry_in": round(delay)}
        log.warning("A webhook was not delivered", extra=about)


def _read_keys(variable: str) -> list[bytes]:
    """Several secrets, with spaces between them, each sign: that is how one is replaced."""
    secrets = os.environ.get(variable, "").split()
    found = [re.fullmatch(r"whsec_([A-Za-z0-9+/]{32,86})=*", secret) for secret in secrets]
    keys = [base64.b64decode(f"{key[1]}==") for key in found if key and len(key[1]) % 4 != 1]
    if not keys or len(keys) < len(secrets):
        raise IvrError(
            f"The webhook needs its signing secret in {variable}: 'whsec_' and 24 to 64 bytes "
            "in base64. `ivr tokens webhook-secret` makes one."
        )
    return keys
