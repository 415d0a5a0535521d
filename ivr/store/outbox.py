"""Outcomes that await their webhook. `Calls.finish` puts them here."""

from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import delete, func, select, update

from ivr.store.audit import record
from ivr.store.audit_entries import Action
from ivr.store.calls import read_call
from ivr.store.records import CallRecord
from ivr.store.schema import calls, gone_webhooks, outbox
from ivr.store.vault import Vault


@dataclass(frozen=True)
class Delivery:
    id: str  # The same on every try, so that the receiver can drop a repeat.
    tries: int  # This one included.
    call: CallRecord


class Outbox:
    def __init__(self, vault: Vault) -> None:
        self._vault = vault

    def claim(
        self, limit: int, lease: float, dialogues: Collection[str] | None = None
    ) -> list[Delivery]:
        """Takes what is due. Other servers get it only if it is still here after `lease` seconds.

        A server that has the addresses of only some dialogues names them.
        """
        with self._vault.write() as transaction:
            due = select(outbox.c.call_id, outbox.c.tries).where(outbox.c.due_at <= transaction.now)
            if dialogues is not None:
                ours = (calls.c.id == outbox.c.call_id, calls.c.dialogue.in_(dialogues))
                due = due.where(select(calls.c.id).where(*ours).exists())
            due = due.order_by(outbox.c.due_at).limit(limit).with_for_update(skip_locked=True)
            rows = transaction.execute(due).all()
            transaction.execute(
                update(outbox)
                .where(outbox.c.call_id.in_([call_id for call_id, _ in rows]))
                .values(tries=outbox.c.tries + 1, due_at=transaction.now + lease)
            )
            return [
                Delivery(call_id, tries + 1, call)
                for call_id, tries in rows
                if (call := read_call(transaction, call_id))
            ]

    def delivered(self, delivery: Delivery) -> None:
        with self._vault.write() as transaction:
            transaction.execute(delete(outbox).where(outbox.c.call_id == delivery.id))

    def retry(self, delivery: Delivery, delay: float) -> None:
        """Does nothing if the lease ran out and another server has the delivery by now."""
        still_ours = (outbox.c.call_id == delivery.id, outbox.c.tries == delivery.tries)
        with self._vault.write() as transaction:
            later = transaction.now + delay
            transaction.execute(update(outbox).where(*still_ours).values(due_at=later))

    def mark_gone(self, url: str) -> None:
        """Stops every server from sending there. What is undelivered stays."""
        with self._vault.write() as transaction:
            row = {"url_hash": transaction.cipher.digest("webhook", url)}
            transaction.execute(transaction.insert(gone_webhooks).on_conflict_do_nothing(), row)

    def is_gone(self, url: str) -> bool:
        with self._vault.read() as transaction:
            this = gone_webhooks.c.url_hash == transaction.cipher.digest("webhook", url)
            return transaction.execute(select(gone_webhooks).where(this)).first() is not None

    def resume(self) -> int:
        """Forgets which addresses are gone, and returns how many were."""
        with self._vault.write() as transaction:
            resumed = transaction.execute(delete(gone_webhooks)).rowcount
            record(transaction, Action.WEBHOOKS_RESUME, changed=resumed > 0)
            return resumed

    def count(self) -> int:
        with self._vault.read() as transaction:
            return int(transaction.execute(select(func.count()).select_from(outbox)).scalar_one())
