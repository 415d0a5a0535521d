"""API tokens. Only a hash of each is kept; what a scope allows is for the API to say."""

import secrets
from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import delete, select

from ivr.store.audit import record
from ivr.store.audit_entries import Action
from ivr.store.errors import StoreError
from ivr.store.schema import tokens
from ivr.store.vault import AnyRow, Vault


@dataclass(frozen=True)
class Token:
    name: str
    scopes: frozenset[str]
    created_at: float


class Tokens:
    def __init__(self, vault: Vault) -> None:
        self._vault = vault

    def create(self, name: str, scopes: Collection[str]) -> str:
        """Returns the secret, which cannot be had again."""
        secret = self._add(name, scopes)
        if secret is None:
            raise StoreError(f"There is a token named {name!r} already. Revoke it first.")
        return secret

    def create_first(self, name: str, scopes: Collection[str]) -> str | None:
        """None if there is any token. Of servers that start together, one gets the secret."""
        return None if self.all() else self._add(name, scopes)

    def find(self, secret: str) -> Token | None:
        with self._vault.read() as transaction:
            hashed = transaction.cipher.digest("token", secret)
            row = transaction.execute(select(tokens).where(tokens.c.secret_hash == hashed)).first()
        return _token(row) if row else None

    def all(self) -> list[Token]:
        with self._vault.read() as transaction:
            return list(map(_token, transaction.execute(select(tokens).order_by(tokens.c.name))))

    def revoke(self, name: str) -> bool:
        with self._vault.write() as transaction:
            found = transaction.execute(delete(tokens).where(tokens.c.name == name)).rowcount > 0
            # A name that matches no token may be a secret, given by mistake.
            named = {"token": name} if found else {}
            record(transaction, Action.TOKEN_REVOKE, None, changed=found, **named)
            return found

    def _add(self, name: str, scopes: Collection[str]) -> str | None:
        secret = f"ivr_{secrets.token_urlsafe(32)}"
        with self._vault.write() as transaction:
            add = transaction.insert(tokens).values(
                name=name,
                secret_hash=transaction.cipher.digest("token", secret),
                scopes=sorted(scopes),
                created_at=transaction.now,
            )
            counting = add.on_conflict_do_nothing().execution_options(preserve_rowcount=True)
            if not transaction.execute(counting).rowcount:
                return None
            record(transaction, Action.TOKEN_CREATE, token=name, scopes=sorted(scopes))
            return secret


def _token(row: AnyRow) -> Token:
    return Token(row.name, frozenset(row.scopes), row.created_at)
