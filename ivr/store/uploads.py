"""The state of an attempt over HTTP, kept between its requests so that any server can go on."""

import secrets

from sqlalchemy import delete, insert, select, update

from ivr.store.schema import uploads
from ivr.store.vault import Transaction, Vault


class Uploads:
    def __init__(self, vault: Vault) -> None:
        self._vault = vault

    def create(self, state: bytes, lifetime: float) -> str:
        """Returns an unguessable id."""
        upload_id = secrets.token_hex(16)
        with self._vault.write() as transaction:
            hashed = _hashed(transaction, upload_id)
            row = {
                "id_hash": hashed,
                "sealed": transaction.cipher.seal(state, "upload", hashed),
                "taken": False,
                "expires_at": transaction.now + lifetime,
            }
            transaction.execute(insert(uploads), row)
        return upload_id

    def take(self, upload_id: str) -> bytes | None:
        """The state, for one request alone. None if it is unknown, expired or not yet put back.

        A state that is never put back ends the attempt, so a crash grants no second try.
        """
        with self._vault.write() as transaction:
            hashed = _hashed(transaction, upload_id)
            free = update(uploads).where(
                uploads.c.id_hash == hashed,
                ~uploads.c.taken,
                uploads.c.expires_at > transaction.now,
            )
            if not transaction.execute(free.values(taken=True)).rowcount:
                return None
            return _opened(transaction, hashed)

    def read(self, upload_id: str) -> bytes | None:
        """The state, even if a request has taken it. That request's attempt may have moved on."""
        with self._vault.read() as transaction:
            return _opened(transaction, _hashed(transaction, upload_id))

    def put_back(self, upload_id: str, state: bytes) -> None:
        with self._vault.write() as transaction:
            hashed = _hashed(transaction, upload_id)
            row = {"sealed": transaction.cipher.seal(state, "upload", hashed), "taken": False}
            transaction.execute(update(uploads).where(uploads.c.id_hash == hashed).values(row))

    def delete(self, upload_id: str) -> None:
        with self._vault.write() as transaction:
            hashed = _hashed(transaction, upload_id)
            transaction.execute(delete(uploads).where(uploads.c.id_hash == hashed))


def _opened(transaction: Transaction, hashed: str) -> bytes | None:
    query = select(uploads.c.sealed).where(uploads.c.id_hash == hashed)
    sealed = transaction.execute(query).scalar()
    return transaction.cipher.open(sealed, "upload", hashed) if sealed else None


def _hashed(transaction: Transaction, upload_id: str) -> str:
    return transaction.cipher.digest("upload", upload_id).hex()
