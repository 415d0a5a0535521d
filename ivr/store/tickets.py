"""Short-lived, encrypted notes that one request leaves for a later one, on any server."""

from sqlalchemy import delete, select

from ivr.store.schema import uploads
from ivr.store.vault import Transaction, Vault


class Tickets:
    """They share the table of uploads, and with it expiry and key rotation. Names are hashed."""

    def __init__(self, vault: Vault) -> None:
        self._vault = vault

    def put(self, name: str, lifetime: float, data: bytes = b"") -> bool:
        """False, and nothing changes, if the name is in use."""
        with self._vault.write() as transaction:
            hashed = _hashed(transaction, name)
            expired = uploads.c.expires_at <= transaction.now
            transaction.execute(delete(uploads).where(uploads.c.id_hash == hashed, expired))
            add = transaction.insert(uploads).values(
                id_hash=hashed,
                sealed=transaction.cipher.seal(data, "upload", hashed),
                taken=not data,  # It only marks its name as used, and so outlasts a restore.
                expires_at=transaction.now + lifetime,
            )
            counting = add.on_conflict_do_nothing().execution_options(preserve_rowcount=True)
            return bool(transaction.execute(counting).rowcount)

    def has(self, name: str) -> bool:
        with self._vault.read() as transaction:
            its = uploads.c.id_hash == _hashed(transaction, name)
            query = select(uploads.c.id_hash).where(its, uploads.c.expires_at > transaction.now)
            return transaction.execute(query).first() is not None

    def take(self, name: str) -> bytes | None:
        """The data, once. None if the ticket is unknown, taken or expired."""
        with self._vault.write() as transaction:
            hashed = _hashed(transaction, name)
            valid = uploads.c.id_hash == hashed, uploads.c.expires_at > transaction.now
            query = select(uploads.c.sealed).where(*valid).with_for_update()
            sealed = transaction.execute(query).scalar()
            transaction.execute(delete(uploads).where(*valid))
            return None if sealed is None else transaction.cipher.open(sealed, "upload", hashed)


def _hashed(transaction: Transaction, name: str) -> str:
    return transaction.cipher.digest("ticket", name).hex()
