"""Lock-outs as an operator sees them: which accounts are locked now, and why."""

from dataclasses import dataclass

from sqlalchemy import select

from ivr.store.accounts import Account
from ivr.store.attempts import count_of
from ivr.store.counts import ANSWERS, CALLS, LockCause
from ivr.store.known import account_hash, as_stored, is_known
from ivr.store.schema import attempts, calls
from ivr.store.vault import AnyRow, Transaction, Vault


@dataclass(frozen=True)
class Lock:
    """An account's count of failures. Where its questions' counts differ, the worst is given."""

    account: Account | None  # None only for a lock of format 1 whose calls are gone.
    known: bool  # Whether the store knows that the account exists.
    locked_until: float | None
    cause: LockCause | None
    calls_left: int
    answers_left: int

    @property
    def locked(self) -> bool:
        return self.locked_until is not None

    @property
    def counted(self) -> bool:
        return (self.calls_left, self.answers_left) != (CALLS, ANSWERS)


class Locks:
    def __init__(self, vault: Vault) -> None:
        self._vault = vault

    def get(self, text: str) -> Lock:
        with self._vault.read() as transaction:
            account = as_stored(transaction, text)
            its_count = attempts.c.account_hash == account_hash(transaction, account)
            row = transaction.execute(select(attempts).where(its_count)).first()
            return _lock(transaction, row, account, is_known(transaction, account))

    def in_force(self, skip: int, limit: int) -> list[Lock]:
        """Those of accounts that exist, the one that ends last first."""
        with self._vault.read() as transaction:
            query = (
                select(attempts)
                # As an expression, `known` keeps the database to the index on the lock's end.
                .where(attempts.c.locked_until > transaction.now, attempts.c.known.is_not(False))
                .order_by(attempts.c.locked_until.desc(), attempts.c.account_hash)
            )
            return [
                _lock(transaction, row, row.account or _named_in_calls(transaction, row), True)
                for row in transaction.execute(query.offset(skip).limit(limit)).all()
            ]


def _lock(
    transaction: Transaction, row: AnyRow | None, account: Account | None, known: bool
) -> Lock:
    counts = count_of(row).counts
    longest = max(counts, key=lambda count: count.lock_ends)
    is_locked = longest.lock_ends > transaction.now
    return Lock(
        account,
        known,
        locked_until=longest.lock_ends if is_locked else None,
        cause=longest.lock_cause if is_locked else None,
        calls_left=min(count.calls_left for count in counts),
        answers_left=min(count.answers_left for count in counts),
    )


def _named_in_calls(transaction: Transaction, row: AnyRow) -> Account | None:
    """Format 1 kept only a hash with each count."""
    its_calls = select(calls.c.id, calls.c.sealed).where(calls.c.account_hash == row.account_hash)
    call = transaction.execute(its_calls.order_by(calls.c.serial.desc()).limit(1)).first()
    caller = transaction.cipher.open_fields(call.sealed, "call", call.id) if call else {}
    return caller.get("account") or None
