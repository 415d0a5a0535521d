"""The count of failed attempts, and the lock-out that follows from it.

Everything is counted as failed first and given back afterwards, so a caller gains nothing by
cutting a call short. Unknown accounts run the same code.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, fields
from typing import Any

from sqlalchemy import bindparam, delete, false, select, update

from ivr.store.accounts import Account, account_id
from ivr.store.aliases import aliases, keypad_form
from ivr.store.audit import record
from ivr.store.audit_entries import Action
from ivr.store.calling_numbers import (
    LimitedNumber,
    changing_failures,
    forget_quiet_numbers,
    recent_failures,
)
from ivr.store.charges import AccountHash, ChargedAnswer, Charges, Counts, Leg
from ivr.store.counts import AccountCount, Count
from ivr.store.errors import StoreError
from ivr.store.known import account_hash, as_stored
from ivr.store.schema import attempts, calls
from ivr.store.vault import AnyRow, Transaction, Vault

MAX_UNKNOWN_ACCOUNTS = 1_000_000


@dataclass(frozen=True)
class Guess:
    """An answer that is about to be scored."""

    question: str
    accounts: tuple[Account, ...] = field(repr=False)  # Those that it is to be tested on.
    known: bool = True  # False if the account is a decoy.
    leg: int = 0
    # Look-ups that are counted like accounts, so that locks do not show what they found.
    queries: tuple[str, ...] = field(default=(), repr=False)
    # What the caller asked for, if not the first account. The calling number's limit counts these.
    sought: str = field(default="", repr=False)
    number: LimitedNumber | None = None


@dataclass(frozen=True)
class Admission:
    """The accounts that an answer was counted against. It may be tested on no other."""

    accounts: tuple[Account, ...] = field(default=(), repr=False)
    locked: bool = False  # Every account was locked, and so was the first of the queries.
    number_limited: bool = False


@dataclass(frozen=True)
class Passed:
    """The account that a call was verified as, and the questions that it passed."""

    account: Account = field(repr=False)
    questions: Collection[str]


@dataclass(frozen=True)
class Standing:
    """An account's count. The first three fields describe its worst question too."""

    locked_until: float | None
    calls_left: int
    answers_left: int
    wholly_locked: bool
    locked_questions: frozenset[str]
    decoy_seed: int  # Secret, and never changes.
    draw_seed: int  # Secret, and changes with each call that is verified in the dialogue.
    times_passed: Mapping[str, int]  # By question.

    @property
    def locked(self) -> bool:
        return self.locked_until is not None


_HASHES = attempts.c.account_hash.in_(bindparam("hashes", expanding=True))
_READ = select(attempts).where(_HASHES)
# Rows are locked in the order of their hashes, so that two calls cannot deadlock.
_READ_LOCKED = _READ.order_by(attempts.c.account_hash).with_for_update()
_SAVE = update(attempts).where(attempts.c.account_hash == bindparam("hash"))
_THE_CALL = calls.c.id == bindparam("call_id")
_READ_CHARGES = select(calls.c.charges).where(_THE_CALL, calls.c.outcome.is_(None))
_SAVE_CHARGES = update(calls).where(_THE_CALL)


class Attempts:
    def __init__(self, vault: Vault) -> None:
        self._vault = vault

    def standing(self, account: Account) -> Standing:
        """Counts nothing. `charge` has the last word on whether an answer may be scored."""
        return self.standings([account], dialogue="")[0]

    def standings(self, accounts: Sequence[Account], dialogue: str) -> list[Standing]:
        with self._vault.read() as transaction:
            hashes = [account_hash(transaction, account) for account in accounts]
            rows = {row.account_hash: row for row in transaction.execute(_READ, {"hashes": hashes})}
            return [
                _standing(transaction, account_id(account), rows.get(hashed), dialogue)
                for account, hashed in zip(accounts, hashes, strict=True)
            ]

    def number_allows(self, number: LimitedNumber, sought: str) -> bool:
        """Counts nothing, like `standing`."""
        with self._vault.read() as transaction:
            failures = recent_failures(transaction, number.hashed(transaction))
            return number.allows(_hex(transaction, sought), failures)

    def charge(self, call_id: str, guess: Guess) -> Admission:
        """Counts an answer as failed, and the call with the first answer of each leg."""
        with self._vault.write() as transaction, _charges(transaction, call_id) as charges:
            queries = [_hex(transaction, query) for query in guess.queries]
            leg = charges.legs.setdefault(guess.leg, Leg(known=guess.known, queries=queries))
            if guess.number and not _charge_number(transaction, charges, guess, guess.number):
                return Admission(number_limited=True)
            accounts = {_hex(transaction, account): account for account in guess.accounts}
            wanted = [one for one in dict.fromkeys([*accounts, *queries]) if charges.may_miss(one)]
            answer = ChargedAnswer(question=guess.question)
            leg.answers.append(answer)
            with _changing(transaction, wanted, accounts if guess.known else {}) as counts:
                refused = [
                    one for one in wanted if not leg.charge(one, counts[one], transaction.now)
                ]
            return Admission(
                tuple(account for one, account in accounts.items() if one in answer.counted),
                locked=bool(refused) and all(one in refused for one in [*accounts, *queries[:1]]),
            )

    def settle(self, call_id: str, accepted: Collection[Account]) -> None:
        """Gives the last answer back to the accounts that accepted it."""
        # It writes every count whatever the decisions were, to take as long.
        with (
            self._vault.write() as transaction,
            _charges(transaction, call_id) as charges,
            _changing(transaction, charges.accounts) as counts,
        ):
            _settle(transaction, charges, accepted, counts)

    def unlock(self, account: Account) -> bool:
        """The operator's clearing, which keeps the drawn questions. False if none was counted."""
        with self._vault.write() as transaction:
            account = as_stored(transaction, account)
            hashes = [account_hash(transaction, name) for name in (account, *aliases(account))]
            rows = transaction.execute(_READ_LOCKED, {"hashes": hashes}).all()
            counted = [row.account_hash for row in rows if not count_of(row).clean]
            changed = hashes[0] in counted
            with _changing(transaction, [hashed.hex() for hashed in counted]) as counts:
                for count in counts.values():
                    count.clear(count.questions)
            record(transaction, Action.UNLOCK, account, changed=changed)
        return changed

    def forget_strangers(self, keep: int = MAX_UNKNOWN_ACCOUNTS) -> None:
        """Bounds the table. Age alone drops nothing: that would tell which accounts exist."""
        unknown = attempts.c.known == false()
        newest_first = select(attempts.c.account_hash).order_by(attempts.c.counted_at.desc())
        with self._vault.read() as transaction:
            query = newest_first.where(unknown).offset(keep).limit(10_000)
            surplus = transaction.execute(query).scalars().all()
        with self._vault.write() as transaction:
            transaction.execute(delete(attempts).where(unknown, _HASHES), {"hashes": surplus})
            forget_quiet_numbers(transaction)


def clear_passed(transaction: Transaction, call: AnyRow, passed: Passed) -> None:
    """For a verified call, in the transaction that records its outcome."""
    charges, owner = Charges.model_validate(call.charges or {}), _hex(transaction, passed.account)
    if not charges.has_proved(owner):
        raise StoreError("A call can be verified only as an account that accepted its answers.")
    own_legs = [leg for leg in charges.legs.values() if owner in leg.joined]
    _give_back_number(transaction, charges, own_legs)
    with _changing(transaction, charges.accounts) as counts:
        charges.verify(owner, call.dialogue, passed.questions, counts)


def forgive(transaction: Transaction, call: AnyRow, accepted: Collection[Account] | None) -> None:
    """For a call that ends in `error`. `accepted` settles an answer that could not be settled."""
    charges = Charges.model_validate(call.charges or {})
    if not charges.accounts:
        return
    if charges.number_hash:  # As in `charge`, the number's row is locked before the accounts'.
        recent_failures(transaction, charges.number_hash, lock=True)
    with _changing(transaction, charges.accounts) as counts:
        if accepted is not None:
            _settle(transaction, charges, accepted, counts)
        legs = charges.forgive(counts)
    _give_back_number(transaction, charges, [leg for leg in legs if leg.made_number_entry])


def _settle(
    transaction: Transaction, charges: Charges, accepted: Collection[Account], counts: Counts
) -> None:
    leg = charges.last_leg
    if leg.answers and leg.answers[-1].accepted is None:
        hashes = {_hex(transaction, account) for account in accepted}
        leg.settle(hashes & leg.answers[-1].counted.keys(), counts)


def _charge_number(
    transaction: Transaction, charges: Charges, guess: Guess, number: LimitedNumber
) -> bool:
    leg = charges.legs[guess.leg]
    if leg.number_entry:
        return True
    charges.number_hash = number.hashed(transaction)
    entry = _hex(transaction, guess.sought or guess.accounts[0])
    with changing_failures(transaction, charges.number_hash) as failures:
        if not number.allows(entry, failures):
            return False
        leg.number_entry, leg.made_number_entry = entry, entry not in failures
        failures[entry] = transaction.now
    return True


def _give_back_number(transaction: Transaction, charges: Charges, legs: Sequence[Leg]) -> None:
    if charges.number_hash and legs:
        with changing_failures(transaction, charges.number_hash) as failures:
            for leg in legs:
                failures.pop(leg.number_entry or "", None)


@contextmanager
def _charges(transaction: Transaction, call_id: str) -> Iterator[Charges]:
    row = transaction.execute(_READ_CHARGES.with_for_update(), {"call_id": call_id}).first()
    if row is None:
        raise StoreError(f"Call {call_id} is not live: it has ended, or its record was erased.")
    charges = Charges.model_validate(row.charges or {})
    yield charges
    transaction.execute(_SAVE_CHARGES, {"call_id": call_id, "charges": charges.model_dump()})


@contextmanager
def _changing(
    transaction: Transaction,
    hashes: Iterable[AccountHash],
    known: Mapping[AccountHash, Account] | None = None,
) -> Iterator[Counts]:
    """Locks these counts, and saves them afterwards. `known` names those of real accounts."""
    keys = sorted(map(bytes.fromhex, hashes))
    if not keys:
        yield {}
        return
    clean = {"known": False, "times_verified": 0, **_columns(AccountCount())}
    create = transaction.insert(attempts).on_conflict_do_nothing()
    transaction.execute(create, [{"account_hash": key, **clean} for key in keys])
    rows = transaction.execute(_READ_LOCKED, {"hashes": keys}).all()
    counts = {row.account_hash.hex(): count_of(row) for row in rows}
    yield counts
    changed = []
    for row, (hashed, count) in zip(rows, counts.items(), strict=True):
        account = (known or {}).get(hashed, row.account)
        owner = {"account": account, "known": row.known or account is not None}
        changed.append({"hash": row.account_hash, **owner, **_columns(count)})
    transaction.execute(_SAVE, changed)


def count_of(row: AnyRow | None) -> AccountCount:
    if row is None:
        return AccountCount()
    questions, passes = row.questions or {}, row.passes or {}
    return AccountCount(
        Count(*(getattr(row, column.name) for column in fields(Count))),
        {name: Count(**count) for name, count in questions.items()},
        row.times_cleared,
        passes.get("questions", {}),
        passes.get("dialogues", {}),
    )


def _columns(count: AccountCount) -> dict[str, Any]:
    return {
        **asdict(count.overall),
        "times_cleared": count.times_cleared,
        "locked_until": max(one.lock_ends for one in count.counts) or None,
        "questions": {name: asdict(one) for name, one in count.questions.items()},
        "passes": {"questions": count.passed_questions, "dialogues": count.passed_dialogues},
    }


def _standing(
    transaction: Transaction, account: Account, row: AnyRow | None, dialogue: str
) -> Standing:
    count, now, digest = count_of(row), transaction.now, transaction.cipher.digest
    lock_ends = max(one.lock_ends for one in count.counts)
    draws = (row.times_verified if row else 0) + count.passed_dialogues.get(dialogue, 0)
    # Keying an account must draw what saying it does, whether or not it exists.
    account = keypad_form(account)
    return Standing(
        locked_until=lock_ends if lock_ends > now else None,
        calls_left=min(one.calls_left for one in count.counts),
        answers_left=min(one.answers_left for one in count.counts),
        wholly_locked=count.overall.lock_ends > now,
        locked_questions=frozenset(
            name for name, one in count.questions.items() if one.lock_ends > now
        ),
        decoy_seed=int.from_bytes(digest("decoy", account)),
        draw_seed=int.from_bytes(digest("draw", f"{draws} {account}")),
        times_passed=count.passed_questions,
    )


def _hex(transaction: Transaction, account: Account) -> AccountHash:
    return account_hash(transaction, account).hex()
