"""Live and past calls."""

import threading
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from sqlalchemy import ColumnElement, bindparam, delete, insert, select, update

from ivr.store.accounts import Account, account_id
from ivr.store.attempts import Passed, clear_passed, forgive
from ivr.store.errors import StoreError
from ivr.store.known import account_hash, as_stored
from ivr.store.paging import Listing
from ivr.store.periods import ALWAYS, Period
from ivr.store.records import CallRecord, Outcome, TurnRecord, new_call_id
from ivr.store.schema import calls, outbox
from ivr.store.tallies import COUNTED_COLUMNS, tally
from ivr.store.vault import AnyRow, Transaction, Vault

# A server vouches for its calls several times in this span.
ORPHAN_SECONDS = 120
_MAX_CALLER_TEXT = 200

_THE_CALL = calls.c.id == bindparam("call_id")
_READ = select(calls).where(_THE_CALL)
_READ_LOCKED = _READ.with_for_update()
_READ_COUNTED = select(*COUNTED_COLUMNS).where(_THE_CALL)
_SAVE = update(calls).where(_THE_CALL)
_LIVE = calls.c.outcome.is_(None)
_REASON = calls.c.details["reason"].as_string()
_BLANK: dict[str, object] = {
    "dialogue": "",
    "line": "",
    "started_at": 0.0,
    "turns": [],
    "details": {},
    "notify": False,
    "deadline": 0.0,
    "outcome_if_lost": Outcome.ERROR,
}


class NoRecord(StoreError):
    def __init__(self, call_id: str) -> None:
        super().__init__(f"Call {call_id} has no record: it was never started, or was erased.")


class Calls:
    def __init__(self, vault: Vault) -> None:
        self._vault = vault
        self._held: set[str] = set()

    def start(
        self,
        call_id: str,
        *,
        dialogue: str,
        line: str,
        number: str = "",
        display_name: str = "",
        external_id: str = "",
        webhook: bool = False,
        expires_in: float | None = None,
        started_at: float | None = None,
    ) -> None:
        """This process holds the call until `finish`: if it dies, the call ends in `error`.

        With `expires_in`, no process holds the call, and it is `abandoned` after those seconds.
        With `webhook`, the outcome goes to the outbox. Starting a call again changes nothing.
        """
        held = expires_in is None
        if held:
            self._held.add(call_id)
        caller = {
            "number": number[:_MAX_CALLER_TEXT],
            "display_name": display_name[:_MAX_CALLER_TEXT],
            "external_id": external_id[:_MAX_CALLER_TEXT],
        }
        with self._vault.write() as transaction:
            row = {
                "id": call_id,
                "dialogue": dialogue,
                "line": line,
                "started_at": started_at or transaction.now,
                "sealed": transaction.cipher.seal_fields(caller, "call", call_id),
                "external_hash": _hashed(transaction, external_id) if external_id else None,
                "notify": webhook,
                "deadline": transaction.now + (expires_in or ORPHAN_SECONDS),
                "outcome_if_lost": Outcome.ERROR if held else Outcome.ABANDONED,
            }
            transaction.execute(transaction.insert(calls).on_conflict_do_nothing(), _BLANK | row)

    def probe(self) -> None:
        """Raises StoreError unless a call could be recorded now. It leaves nothing behind."""
        with self._vault.write() as transaction:
            call_id = new_call_id()
            sealed = transaction.cipher.seal_fields({}, "call", call_id)
            transaction.execute(insert(calls), _BLANK | {"id": call_id, "sealed": sealed})
            transaction.execute(delete(calls).where(_THE_CALL), {"call_id": call_id})

    def identify(self, call_id: str, account: Account, known: bool) -> None:
        """Of an unknown account only a hash is kept: it may be a secret, keyed by mistake."""
        with self._vault.write() as transaction:
            call = _locked(transaction, call_id)
            if call.outcome is None:
                _identify(transaction, call, account, known)

    def move(self, call_id: str, dialogue: str, webhook: bool) -> None:
        """Files a live call under the dialogue that its caller has picked at a menu."""
        with self._vault.write() as transaction:
            if _locked(transaction, call_id).outcome is None:
                _save(transaction, call_id, dialogue=dialogue, notify=webhook)

    def add_turn(self, call_id: str, turn: TurnRecord) -> None:
        """Also after `finish`, since the last reply's delay is known only then."""
        with self._vault.write() as transaction:
            call = _locked(transaction, call_id)
            _add_turns(transaction, call, [turn])
            if call.outcome:
                _count_change(transaction, call)

    def annotate(self, call_id: str, details: Mapping[str, str]) -> None:
        with self._vault.write() as transaction:
            _save(
                transaction, call_id, details={**_locked(transaction, call_id).details, **details}
            )

    def finish(
        self,
        call_id: str,
        outcome: str,
        details: Mapping[str, str] | None = None,
        *,
        passed: Passed | None = None,
        turns: Sequence[TurnRecord] = (),
        accepted: Collection[Account] | None = None,
        withdrawn: threading.Event | None = None,
    ) -> bool:
        """Records the outcome, its webhook and its effect on the counts in one transaction.

        Returns False if the call had an outcome already. `turns` and `accepted` make up for an
        `add_turn` or a `settle` that failed. Whoever stops waiting for this sets `withdrawn`.
        """
        with self._vault.write() as transaction:
            call = _locked(transaction, call_id)
            if call.outcome is None:
                if passed:
                    clear_passed(transaction, call, passed)
                    _identify(transaction, call, passed.account, known=True)
                elif outcome == Outcome.ERROR:
                    forgive(transaction, call, accepted)
                _close(transaction, call, Outcome(outcome), details or {}, transaction.now)
            _add_turns(transaction, call, turns)
            _count_change(transaction, call)
            if withdrawn and withdrawn.is_set():
                raise StoreError("The outcome came too late to be recorded.")
        # Held until now: closed as an orphan meanwhile, it would cost its owner a try.
        self._held.discard(call_id)
        return call.outcome is None

    def get(self, call_id: str) -> CallRecord | None:
        with self._vault.read() as transaction:
            return read_call(transaction, call_id) if call_id.isprintable() else None

    def page(
        self, *, before: int | None = None, limit: int = 50, **filters: Any
    ) -> list[CallRecord]:
        """Takes the filters of `listing`. The next page is `before` the last record's serial."""
        return self.listing(**filters).page(before, limit)

    def listing(
        self,
        *,
        account: Account | None = None,
        outcome: str | None = None,
        reason: str | None = None,
        dialogue: str | None = None,
        external_id: str | None = None,
        live: bool = False,
        period: Period = ALWAYS,
    ) -> Listing[CallRecord]:
        """The calls that began in the period and match the other filters, newest first."""
        narrow: list[ColumnElement[bool]] = [_LIVE] if live else []
        with self._vault.read() as transaction:
            if account is not None:
                hashed = account_hash(transaction, as_stored(transaction, account))
                narrow.append(calls.c.account_hash == hashed)
            if external_id is not None:
                narrow.append(calls.c.external_hash == _hashed(transaction, external_id))
        broad = {calls.c.outcome: outcome, calls.c.dialogue: dialogue, _REASON: reason}
        return Listing(self._vault, _record, calls.c.started_at, period, narrow, broad)

    def vouch(self) -> None:
        """Tells the other servers that the calls of this one are still up."""
        if held := sorted(self._held.copy()):
            with self._vault.write() as transaction:
                deadline = transaction.now + ORPHAN_SECONDS
                transaction.execute(_SAVE, [{"call_id": id, "deadline": deadline} for id in held])

    def close_lost(self) -> None:
        """Ends the calls that are past their deadline, such as those of a killed server."""
        with self._vault.read() as transaction:
            overdue = (_LIVE, calls.c.deadline < transaction.now)
            lost = transaction.execute(select(calls.c.id).where(*overdue)).scalars().all()
        for call_id in lost:
            with self._vault.write() as transaction:
                query = _READ_LOCKED.where(*overdue)
                if call := transaction.execute(query, {"call_id": call_id}).first():
                    _close_lost(transaction, call)
                    _count_change(transaction, call)


def read_call(transaction: Transaction, call_id: str) -> CallRecord | None:
    row = transaction.execute(_READ, {"call_id": call_id}).first()
    return _record(transaction, row) if row else None


def _locked(transaction: Transaction, call_id: str) -> AnyRow:
    row = transaction.execute(_READ_LOCKED, {"call_id": call_id}).first()
    if row is None:
        raise NoRecord(call_id)
    return row


def _save(transaction: Transaction, call_id: str, **columns: object) -> None:
    transaction.execute(_SAVE, {"call_id": call_id, **columns})


def _hashed(transaction: Transaction, external_id: str) -> bytes:
    return transaction.cipher.digest("external id", external_id[:_MAX_CALLER_TEXT])


def _identify(transaction: Transaction, call: AnyRow, account: Account, known: bool) -> None:
    caller = transaction.cipher.open_fields(call.sealed, "call", call.id)
    caller["account"] = account_id(account) if known else ""
    sealed = transaction.cipher.seal_fields(caller, "call", call.id)
    _save(transaction, call.id, sealed=sealed, account_hash=account_hash(transaction, account))


def _add_turns(transaction: Transaction, call: AnyRow, turns: Sequence[TurnRecord]) -> None:
    """A turn that is on record already is left out, so a write in doubt can be repeated."""
    if new := [turn for turn in turns if asdict(turn) not in call.turns]:
        _save(transaction, call.id, turns=[*call.turns, *map(asdict, new)])


def _count_change(transaction: Transaction, before: AnyRow) -> None:
    """All calls share these rows, so do it last in the transaction."""
    after = transaction.execute(_READ_COUNTED, {"call_id": before.id}).one()
    tally(transaction.connection, added=[after], removed=[before])


def _close_lost(transaction: Transaction, call: AnyRow) -> None:
    """The call ends at its last sign of life, not when somebody noticed."""
    last_seen = call.started_at + max((turn["at"] for turn in call.turns), default=0)
    if call.outcome_if_lost == Outcome.ERROR:
        # The caller may have heard the verdict on an answer that was not yet settled.
        forgive(transaction, call, accepted=())
        last_seen = max(last_seen, call.deadline - ORPHAN_SECONDS)
        _close(transaction, call, Outcome.ERROR, {"reason": "server lost"}, last_seen)
    else:
        _close(transaction, call, Outcome.ABANDONED, {"reason": "expired"}, last_seen)


def _close(
    transaction: Transaction, call: AnyRow, outcome: Outcome, details: Mapping[str, str], at: float
) -> None:
    details = {**call.details, **details}
    _save(transaction, call.id, outcome=outcome, ended_at=at, details=details, charges=None)
    if call.notify:
        due = {"call_id": call.id, "tries": 0, "due_at": transaction.now}
        transaction.execute(insert(outbox), due)


def _record(transaction: Transaction, row: AnyRow) -> CallRecord:
    caller = transaction.cipher.open_fields(row.sealed, "call", row.id)
    return CallRecord(
        serial=row.serial,
        id=row.id,
        dialogue=row.dialogue,
        line=row.line,
        started_at=row.started_at,
        ended_at=row.ended_at,
        outcome=Outcome(row.outcome) if row.outcome else None,
        account=caller.get("account") or None,
        number=caller["number"],
        display_name=caller["display_name"],
        turns=tuple(sorted((TurnRecord(**turn) for turn in row.turns), key=lambda turn: turn.at)),
        details=row.details,
        external_id=caller.get("external_id") or None,
    )
