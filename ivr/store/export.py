"""Takes data out of the store: all that it holds about one account, or all profiles."""

import csv
from dataclasses import asdict, dataclass
from typing import Any, TextIO

from ivr.store.accounts import Account, account_id
from ivr.store.counts import CALLS
from ivr.store.errors import StoreError
from ivr.store.profiles import Values
from ivr.store.records import CallRecord
from ivr.store.store import Store
from ivr.store.voiceprints import Consent
from ivr.tables import safe_cell


@dataclass(frozen=True)
class Dossier:
    account: Account
    profile: Values | None
    locked_until: float | None
    calls_left: int
    answers_left: int
    consent: Consent | None
    voiceprint: dict[str, Any] | None  # All but the print itself.
    calls: list[CallRecord]


def dossier(store: Store, account: Account, max_calls: int = 100_000) -> Dossier:
    standing, voiceprint = store.attempts.standing(account), store.voiceprints.get(account)
    found = Dossier(
        account_id(account),
        store.profiles.get(account),
        standing.locked_until,
        standing.calls_left,
        standing.answers_left,
        store.voiceprints.consent(account),
        {k: v for k, v in asdict(voiceprint).items() if k != "data"} if voiceprint else None,
        store.calls.page(account=account, limit=max_calls),
    )
    if found.profile is None and found.calls_left == CALLS and not (found.consent or found.calls):
        raise StoreError(f"{store.name} holds nothing about that account.")
    return found


def write_csv(store: Store, file: TextIO) -> None:
    """In the form that an import reads back."""
    store.audit.note_export("profiles")
    fields = sorted({name for profile in store.profiles.all() for name in profile.values})
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(["account", *fields])
    for profile in store.profiles.all():
        cells = [profile.account, *(profile.values.get(name, "") for name in fields)]
        writer.writerow(map(safe_cell, cells))
