"""One-time references that travel with a transferred call. Redeeming one is the proof."""

import secrets

from sqlalchemy import delete, insert, select

from ivr.store.audit import record
from ivr.store.audit_entries import Action
from ivr.store.calls import read_call
from ivr.store.records import CallRecord
from ivr.store.schema import handoffs
from ivr.store.vault import Vault

# Long enough for a queue before the agent, where software has not redeemed it on arrival.
LIFETIME_SECONDS = 600


class References:
    def __init__(self, vault: Vault) -> None:
        self._vault = vault

    def issue(self, call_id: str) -> str:
        reference = secrets.token_hex(16)
        with self._vault.write() as transaction:
            row = {
                "reference_hash": transaction.cipher.digest("reference", reference),
                "call_id": call_id,
                "expires_at": transaction.now + LIFETIME_SECONDS,
            }
            transaction.execute(insert(handoffs), row)
        return reference

    def redeem(self, reference: str) -> CallRecord | None:
        """The call, once. None alike for a reference that is made up, used or expired."""
        with self._vault.write() as transaction:
            # Some platforms change the case of hex digits.
            hashed = transaction.cipher.digest("reference", reference.lower())
            valid = (handoffs.c.reference_hash == hashed, handoffs.c.expires_at > transaction.now)
            query = select(handoffs.c.call_id).where(*valid).with_for_update()
            call_id = transaction.execute(query).scalar()
            transaction.execute(delete(handoffs).where(*valid))
            call = read_call(transaction, call_id) if call_id else None
            record(transaction, Action.REDEEM, call.account if call else None, changed=bool(call))
            return call
