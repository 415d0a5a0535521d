"""The accounts that each calling number has lately failed on."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from sqlalchemy import bindparam, delete, select, update

from ivr.store.schema import calling_numbers
from ivr.store.vault import Transaction

WINDOW_SECONDS = 3600

Failures = dict[str, float]  # When the number last failed, by the account's hash.

_THE_NUMBER = calling_numbers.c.number_hash == bindparam("hash")
_READ = select(calling_numbers.c.failures).where(_THE_NUMBER)
_SAVE = update(calling_numbers).where(_THE_NUMBER)


@dataclass(frozen=True)
class LimitedNumber:
    """A calling number, and on how many different accounts it may fail in an hour."""

    number: str = field(repr=False)
    accounts: int

    def hashed(self, transaction: Transaction) -> str:
        return transaction.cipher.digest("calling number", self.number).hex()

    def allows(self, account_hash: str, failures: Failures) -> bool:
        return account_hash in failures or len(failures) < self.accounts


def recent_failures(transaction: Transaction, number_hash: str, lock: bool = False) -> Failures:
    query = _READ.with_for_update() if lock else _READ
    stored: Failures = transaction.execute(query, {"hash": number_hash}).scalar() or {}
    since = transaction.now - WINDOW_SECONDS
    return {account: at for account, at in stored.items() if at > since}


@contextmanager
def changing_failures(transaction: Transaction, number_hash: str) -> Iterator[Failures]:
    """One row holds all of a number's failures, so its lock makes parallel calls take turns."""
    row = {"number_hash": number_hash, "failures": {}, "expires_at": transaction.now}
    transaction.execute(transaction.insert(calling_numbers).on_conflict_do_nothing(), row)
    failures = recent_failures(transaction, number_hash, lock=True)
    yield failures
    expires_at = transaction.now + WINDOW_SECONDS
    transaction.execute(
        _SAVE, {"hash": number_hash, "failures": failures, "expires_at": expires_at}
    )


def forget_quiet_numbers(transaction: Transaction) -> None:
    quiet = calling_numbers.c.expires_at < transaction.now - WINDOW_SECONDS
    transaction.execute(delete(calling_numbers).where(quiet))
