"""The UUIDs of AudioSocket calls. Each serves one connection, on all servers of a store.

A dial plan asks for the result by UUID. If two calls had the same one, the second could be given
the first one's `verified`, so any second use withdraws the result. All methods block.
"""

from uuid import UUID

from ivr.store.store import Store
from ivr.telephony.stream.request import CallRequest
from ivr.telephony.stream.returning import (
    REPLAY_MEMORY,
    REQUEST_LIFETIME,
    CallResult,
    collect_result,
)
from ivr.telephony.switchboard import NotAdmitted


class UuidInUse(NotAdmitted):
    """The UUID belongs to another call."""


class CallUuids:
    def __init__(self, store: Store) -> None:
        self._store, self._tickets = store, store.tickets

    def register(self, uuid: UUID, request: CallRequest) -> None:
        is_first = self._tickets.put(f"registered {uuid}", REPLAY_MEMORY)
        if not is_first or self._tickets.has(f"connected {uuid}"):
            raise self._reused(uuid)
        self._tickets.put(f"request {uuid}", REQUEST_LIFETIME, request.model_dump_json().encode())

    def connect(self, uuid: UUID) -> CallRequest:
        """What was registered for the call, or else the defaults."""
        is_first = self._tickets.put(f"connected {uuid}", REPLAY_MEMORY)
        if not is_first or self._tickets.has(f"reused {uuid}"):
            raise self._reused(uuid)
        if not self._tickets.has(f"registered {uuid}"):
            return CallRequest()
        data = self._tickets.take(f"request {uuid}")
        if data is None:  # The default dialogue may be weaker than the one that was asked for.
            raise NotAdmitted(f"The UUID was registered over {REQUEST_LIFETIME:g} s ago.")
        return CallRequest.model_validate_json(data)

    def result(self, uuid: UUID) -> CallResult | None:
        if self._tickets.has(f"reused {uuid}"):
            return None
        return collect_result(self._store, str(uuid))

    def _reused(self, uuid: UUID) -> UuidInUse:
        self._tickets.put(f"reused {uuid}", REPLAY_MEMORY)
        return UuidInUse("The UUID has been used before. Make a new one for each call.")
