"""Posts one-time codes to the integrator's sender, in the background so that no caller can tell."""

import asyncio
import logging
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from datetime import UTC, datetime
from functools import partial

import httpx

from ivr.audio import Seconds
from ivr.call import metrics
from ivr.dialogue.actions import SendCode
from ivr.dialogue.definition import Dialogue
from ivr.dialogue.lookup.connection import Connection, LookupFailed
from ivr.dialogue.lookup.definition import secret
from ivr.store.code_sends import admit_send
from ivr.store.errors import StoreError
from ivr.store.store import Store

log = logging.getLogger(__name__)

_TIME_LIMIT: Seconds = 10.0
_THREADS = 16


class CodeSender:
    """One for each hotline."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._threads = ThreadPoolExecutor(_THREADS, "code")
        self._pending: set[asyncio.Future[None]] = set()
        self._connection: Connection | None = None

    def open(self, dialogues: Iterable[Dialogue]) -> None:
        """Raises an IvrError if a sender's token is not set."""
        for settings in filter(None, (dialogue.questions[-1].send for dialogue in dialogues)):
            self._connection = self._connection or Connection()
            if settings.token_env:
                secret(settings.token_env)

    def send(self, call_id: str, dialogue: str, action: SendCode) -> None:
        """Returns at once, whatever becomes of the code."""
        work = partial(copy_context().run, self._send, call_id, dialogue, action)
        sending = asyncio.get_running_loop().run_in_executor(self._threads, work)
        self._pending.add(sending)
        sending.add_done_callback(self._pending.discard)

    async def drain(self) -> None:
        if self._pending:
            await asyncio.wait(self._pending)

    async def close(self) -> None:
        await self.drain()
        self._threads.shutdown()
        if self._connection:
            self._connection.close()

    def deliver(self, call_id: str, dialogue: str, action: SendCode) -> None:
        """Raises StoreError unless the sender took the code."""
        assert self._connection is not None
        token_env = action.settings.token_env
        headers = {"Authorization": f"Bearer {secret(token_env)}"} if token_env else {}
        body = {
            "account": action.account,
            "code": action.code,
            "expires_at": datetime.fromtimestamp(action.expires_at, UTC).isoformat("T", "seconds"),
            "dialogue": dialogue,
            "call_id": call_id,
        }
        request = httpx.Request("POST", action.settings.url, headers=headers, json=body)
        try:
            reply = self._connection.send(request, time.monotonic() + _TIME_LIMIT)
        except LookupFailed as error:
            raise StoreError(f"{request.url.host} gave no usable reply") from error
        if not httpx.codes.is_success(reply.status):
            raise StoreError(f"{request.url.host} answered {reply.status}")

    def _send(self, call_id: str, dialogue: str, action: SendCode) -> None:
        try:
            # A withheld code is counted too, under no account, so that the store is as busy.
            admitted = admit_send(self._store.vault, action.account)
            result = "withheld" if action.account is None else "sent" if admitted else "limited"
            if result == "sent":
                self.deliver(call_id, dialogue, action)
        except StoreError as error:
            result = "failed"
            log.warning("a one-time code was not sent", extra={"cause": str(error)})
        metrics.CODES.labels(dialogue, result).inc()
