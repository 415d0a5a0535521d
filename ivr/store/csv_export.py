"""Calls and audit entries as CSV, a page at a time, alike in commands and in the API."""

import csv
import io
import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TypeVar

from ivr.store.audit_entries import Entry
from ivr.store.periods import rfc3339
from ivr.store.records import CallRecord, TurnRecord
from ivr.tables import safe_cell

T = TypeVar("T")

_CALL_COLUMNS: Mapping[str, Callable[[CallRecord], str | None]] = {
    "id": lambda call: call.id,
    "started_at": lambda call: rfc3339(call.started_at),
    "ended_at": lambda call: None if call.ended_at is None else rfc3339(call.ended_at),
    "dialogue": lambda call: call.dialogue,
    "line": lambda call: call.line,
    "outcome": lambda call: call.outcome,
    "reason": lambda call: call.details.get("reason"),
    "account": lambda call: call.account,
    "number": lambda call: call.number,
    "display_name": lambda call: call.display_name,
    "external_id": lambda call: call.external_id,
    "voice": lambda call: call.details.get("voice"),
    "transfer": lambda call: call.details.get("transfer"),
    "turns": lambda call: " ".join(map(_turn, call.turns)),
}

_ENTRY_COLUMNS: Mapping[str, Callable[[Entry], str | None]] = {
    "at": lambda entry: rfc3339(entry.at),
    "actor": lambda entry: entry.actor,
    "via": lambda entry: entry.via,
    "action": lambda entry: entry.action,
    "account": lambda entry: entry.account,
    "details": lambda entry: json.dumps(entry.details),
}


def calls_csv(pages: Iterable[list[CallRecord]]) -> Iterator[bytes]:
    return _csv(_CALL_COLUMNS, pages)


def audit_csv(pages: Iterable[list[Entry]]) -> Iterator[bytes]:
    return _csv(_ENTRY_COLUMNS, pages)


def _csv(
    columns: Mapping[str, Callable[[T], str | None]], pages: Iterable[list[T]]
) -> Iterator[bytes]:
    """UTF-8. A caller chooses some of this text, so no cell may be read as a formula."""
    yield _lines([list(columns)])
    for page in pages:
        yield _lines([safe_cell(cell(row) or "") for cell in columns.values()] for row in page)


def _lines(rows: Iterable[list[str]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode(errors="replace")


def _turn(turn: TurnRecord) -> str:
    """Such as zip:accept or zip:unsure:noise."""
    parts = (turn.field, turn.decision, turn.cause, "decoy" if turn.decoy else None)
    return ":".join(filter(None, parts))
