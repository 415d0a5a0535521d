"""Consent, and the encrypted voiceprints that it allows."""

from collections.abc import Callable
from dataclasses import dataclass, field

from sqlalchemy import bindparam, delete, select, update

from ivr.store.accounts import Account, account_id, is_storable
from ivr.store.audit import record
from ivr.store.audit_entries import Action
from ivr.store.errors import StoreError
from ivr.store.schema import voiceprints
from ivr.store.vault import AnyRow, Transaction, Vault

_ABOUT = ("model", "confirmed", "created_at", "updated_at", "expires_at")
_NO_PRINT = dict.fromkeys(("sealed", *_ABOUT))
_READ = select(voiceprints).where(voiceprints.c.account == bindparam("account"))


class NoConsent(StoreError):
    def __init__(self) -> None:
        super().__init__("No voiceprint is kept without the caller's consent on record.")


@dataclass(frozen=True)
class Consent:
    granted: bool
    source: str  # The id of the call in which it was asked, or who recorded it.
    at: float


@dataclass(frozen=True)
class Voiceprint:
    data: bytes = field(repr=False)
    model: str
    confirmed: bool  # Or else provisional.
    created_at: float
    updated_at: float
    expires_at: float


Change = Callable[[Voiceprint | None], Voiceprint | None]


class Voiceprints:
    def __init__(self, vault: Vault) -> None:
        self._vault = vault

    def record_consent(self, account: Account, granted: bool, source: str) -> None:
        """Keeps a yes or a no. It leaves an existing print alone: only `delete` removes one."""
        with self._vault.write() as transaction:
            row = {
                "consent_granted": granted,
                "consent_source": source,
                "consent_at": transaction.now,
            }
            has_no_print = voiceprints.c.expires_at.is_(None) | (
                voiceprints.c.expires_at <= transaction.now
            )
            transaction.execute(
                transaction.insert(voiceprints)
                .values(account=account_id(account), **row)
                .on_conflict_do_update(
                    index_elements=["account"], set_={**row, **_NO_PRINT}, where=has_no_print
                )
            )
            record(transaction, Action.CONSENT, account, granted=granted)

    def consent(self, account: Account) -> Consent | None:
        """None if it was never asked, or has ended with its print."""
        with self._vault.read() as transaction:
            row = _unexpired(transaction, account)
        return Consent(row.consent_granted, row.consent_source, row.consent_at) if row else None

    def get(self, account: Account) -> Voiceprint | None:
        with self._vault.read() as transaction:
            return _print(transaction, _unexpired(transaction, account))

    def put(self, account: Account, voiceprint: Voiceprint) -> None:
        self.update(account, lambda _: voiceprint)

    def update(self, account: Account, change: Change) -> Voiceprint | None:
        """Stores what `change` makes of the print, atomically. From None, nothing is stored.

        `change` runs inside the transaction: it must be quick, and must not use the store.
        """
        with self._vault.write() as transaction:
            cipher = transaction.cipher
            row = _unexpired(transaction, account, lock=True)
            old = _print(transaction, row)
            changed = change(old)
            if changed is None:
                return None
            if row is None or not row.consent_granted:
                raise NoConsent
            transaction.execute(
                update(voiceprints)
                .where(voiceprints.c.account == row.account)
                .values(
                    sealed=cipher.seal(changed.data, "voiceprint", row.account),
                    **{name: getattr(changed, name) for name in _ABOUT},
                )
            )
            action = Action.VOICEPRINT_UPDATE if old else Action.VOICEPRINT_ENROL
            record(transaction, action, account, confirmed=changed.confirmed)
            return changed

    def confirm(self, account: Account) -> bool:
        """False if there is no print."""
        with self._vault.write() as transaction:
            row = _unexpired(transaction, account, lock=True)
            if row is None or row.sealed is None:
                record(transaction, Action.VOICEPRINT_CONFIRM, account, changed=False)
                return False
            the_print = voiceprints.c.account == row.account
            transaction.execute(update(voiceprints).where(the_print).values(confirmed=True))
            record(transaction, Action.VOICEPRINT_CONFIRM, account, changed=not row.confirmed)
            return True

    def delete(self, account: Account) -> bool:
        """Removes the print and the consent, so that a new print needs a new yes."""
        with self._vault.write() as transaction:
            row = _unexpired(transaction, account, lock=True)
            record(transaction, Action.VOICEPRINT_DELETE, account, changed=row is not None)
            if row:
                transaction.execute(delete(voiceprints).where(voiceprints.c.account == row.account))
        self._vault.database.scrub()
        return row is not None

    def page(self, after: Account = "", limit: int = 100) -> list[tuple[Account, Voiceprint]]:
        with self._vault.read() as transaction:
            query = select(voiceprints).where(
                voiceprints.c.account > after, voiceprints.c.expires_at > transaction.now
            )
            rows = transaction.execute(query.order_by(voiceprints.c.account).limit(limit)).all()
            return [(row.account, found) for row in rows if (found := _print(transaction, row))]


def _unexpired(transaction: Transaction, account: Account, lock: bool = False) -> AnyRow | None:
    account = account_id(account)
    if not is_storable(account):
        return None
    query = _READ.with_for_update() if lock else _READ
    row = transaction.execute(query, {"account": account}).first()
    expired = row and row.expires_at is not None and row.expires_at <= transaction.now
    return None if expired else row


def _print(transaction: Transaction, row: AnyRow | None) -> Voiceprint | None:
    if row is None or row.sealed is None:
        return None
    data = transaction.cipher.open(row.sealed, "voiceprint", row.account)
    return Voiceprint(data, **{name: getattr(row, name) for name in _ABOUT})
