"""Lines that end by returning the caller to a dial plan, which then asks how the call went.

The result waits in the store, so the question may reach any server.
"""

import asyncio
import logging

from pydantic import BaseModel

from ivr.audio import Seconds
from ivr.call.line import Caller
from ivr.store.errors import StoreError
from ivr.store.records import Outcome
from ivr.store.store import Store
from ivr.telephony.media.tick import Tick
from ivr.telephony.stream.audio_format import AudioFormat
from ivr.telephony.stream.line import StreamedLine, Transfer

log = logging.getLogger(__name__)

# How long we remember that a UUID or a signature has been used.
REPLAY_MEMORY: Seconds = 30 * 24 * 3600
REQUEST_LIFETIME: Seconds = 600
_RESULT_LIFETIME: Seconds = 120
_STORE_LIMIT: Seconds = 5


class CallResult(BaseModel):
    call_id: str = ""
    outcome: str = Outcome.ERROR
    target: str = ""  # Where the dialogue sends the caller, if anywhere.
    reference: str = ""

    def keep(self, store: Store, ticket: str) -> None:
        store.tickets.put(f"result {ticket}", _RESULT_LIFETIME, self.model_dump_json().encode())


def collect_result(store: Store, ticket: str) -> CallResult | None:
    """The result, once. It has a reference also if the dialogue made no transfer."""
    data = store.tickets.take(f"result {ticket}")
    if data is None:
        return None
    result = CallResult.model_validate_json(data)
    if result.call_id and not result.reference:
        result.reference = store.references.issue(result.call_id)
    return result


class ReturningLine(StreamedLine):
    """A transfer always succeeds here: it is the dial plan that rings the target."""

    def __init__(
        self, tick: Tick, caller: Caller, audio_format: AudioFormat, store: Store, ticket: str
    ) -> None:
        super().__init__(tick, caller, audio_format)
        self._store, self._ticket = store, ticket

    def request_transfer(self, transfer: Transfer) -> None:
        asyncio.get_running_loop().call_soon(self.end_transfer, True)

    async def keep_result(self) -> None:
        """Call it before the connection ends, since the dial plan then asks at once."""
        result = CallResult(call_id=self.call_id, outcome=self.outcome or Outcome.ABANDONED)
        if self.transferred:
            result.target, result.reference = self.transferred.target, self.transferred.reference
        try:
            keeping = asyncio.to_thread(result.keep, self._store, self._ticket)
            await asyncio.wait_for(keeping, _STORE_LIMIT)
        except (StoreError, TimeoutError):
            log.exception("the dial plan will find no result", extra={"call": self.call_id})
