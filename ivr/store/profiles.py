"""Each account's expected answers, encrypted together with the names of their fields."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from random import Random

from sqlalchemy import bindparam, case, func, select

from ivr.store.accounts import MAX_ACCOUNT_LENGTH, Account, account_id, is_storable
from ivr.store.audit import record
from ivr.store.audit_entries import Action
from ivr.store.errors import StoreError
from ivr.store.index import entries_for, stored_searches
from ivr.store.schema import profile_index, profiles, settings
from ivr.store.vault import Vault
from ivr.tables import column_name

Values = dict[str, str]

MAX_FIELDS = 200
MAX_VALUE_LENGTH = 1000
_MAX_PICKS = 20
HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")

# An import writes `pending` in many short transactions, and then publishes all of it in one.
_PUBLISHED = select(settings.c.import_state).scalar_subquery() == "published"
CURRENT = case(
    (_PUBLISHED, func.coalesce(profiles.c.pending, profiles.c.sealed)), else_=profiles.c.sealed
)
ALL_PROFILES = select(profiles.c.account, CURRENT).where(CURRENT.is_not(None))
_ONE = ALL_PROFILES.where(profiles.c.account == bindparam("account"))
_LAST_SERIAL = select(func.max(profiles.c.serial))
_FROM_SERIAL = (
    ALL_PROFILES.where(profiles.c.serial >= bindparam("at")).order_by(profiles.c.serial).limit(1)
)


class InvalidProfile(StoreError):
    """The fault is in what was given, not in the store."""


@dataclass(frozen=True)
class Profile:
    account: Account
    values: Values = field(repr=False)


def tidy_values(values: Mapping[str, str]) -> Values:
    """Gives fields their stored names, drops empty values, and holds both to the limits."""
    tidy = {column_name(name): value.strip() for name, value in values.items()}
    if "" in tidy or len(tidy) < len(values):
        raise InvalidProfile("Each field needs a name of its own.")
    if len(tidy) > MAX_FIELDS or any(len(t) > MAX_VALUE_LENGTH for t in (*tidy, *tidy.values())):
        raise InvalidProfile(
            f"A profile has at most {MAX_FIELDS} fields of {MAX_VALUE_LENGTH} characters."
        )
    if HALF_A_CHARACTER.search("".join((*values, *values.values()))):
        raise InvalidProfile("A field holds half of a character, such as an emoji that was cut.")
    return {name: value for name, value in tidy.items() if value}


class Profiles:
    """Values are text as it was given: read each with its question's `Kind.parse`."""

    def __init__(self, vault: Vault) -> None:
        self._vault = vault

    def get(self, account: Account) -> Values | None:
        account = account_id(account)
        if not is_storable(account):
            return None
        with self._vault.read() as transaction:
            cipher = transaction.cipher
            row = transaction.execute(_ONE, {"account": account}).first()
        return cipher.open_fields(row[1], "profile", account) if row else None

    def model_for(self, account: Account, lengths: Collection[int] = ()) -> Values | None:
        """A real profile, picked stably, whose gaps the account's decoy should have.

        `lengths` are those of the hotline's accounts, since a store may serve several hotlines.
        Ask it for known accounts too, to take the same time.
        """
        with self._vault.read() as transaction:
            last = transaction.execute(_LAST_SERIAL).scalar() or 0
            for turn in range(_MAX_PICKS):
                seed = transaction.cipher.digest("fields", f"{turn} {account_id(account)}")
                row = transaction.execute(_FROM_SERIAL, {"at": _stable_pick(seed, last)}).first()
                if row and (not lengths or len(row[0]) in lengths):
                    return transaction.cipher.open_fields(row[1], "profile", row[0])
                if not last:
                    break
        return None

    def put(self, account: Account, values: Mapping[str, str]) -> bool:
        """Replaces the whole profile, and keeps its lock-out. True if the account is new."""
        account, values = account_id(account), tidy_values(values)
        if not is_storable(account):
            raise InvalidProfile(f"An account is 1 to {MAX_ACCOUNT_LENGTH} printable characters.")
        with self._vault.write() as transaction:
            cipher = transaction.cipher
            stored = transaction.execute(_ONE, {"account": account}).first()
            old = cipher.open_fields(stored[1], "profile", account) if stored else {}
            row = {"sealed": cipher.seal_fields(values, "profile", account), "pending": None}
            transaction.execute(
                transaction.insert(profiles)
                .values(account=account, **row)
                .on_conflict_do_update(index_elements=["account"], set_=row)
            )
            entries = entries_for(cipher, account, values, stored_searches(transaction))
            if rows := [{"entry": entry, "account": account} for entry in entries]:
                self._vault.database.add_missing(transaction.connection, profile_index, rows)
            changed = sum(old.get(name) != values.get(name) for name in old | values)
            record(transaction, Action.EDIT, account, new=stored is None, fields_changed=changed)
        return stored is None

    def count(self) -> int:
        with self._vault.read() as transaction:
            query = select(func.count()).select_from(profiles).where(CURRENT.is_not(None))
            return int(transaction.execute(query).scalar_one())

    def page(self, after: Account = "", limit: int = 100) -> list[Profile]:
        """In the order of their accounts."""
        query = (
            ALL_PROFILES.where(profiles.c.account > after).order_by(profiles.c.account).limit(limit)
        )
        with self._vault.read() as transaction:
            return [
                Profile(account, transaction.cipher.open_fields(sealed, "profile", account))
                for account, sealed in transaction.execute(query).all()
            ]

    def all(self) -> Iterator[Profile]:
        after = ""
        while page := self.page(after, 2000):
            yield from page
            after = page[-1].account


def _stable_pick(seed: bytes, count: int) -> int:
    """From 1 to `count`, by jump consistent hashing: a higher count changes the fewest picks."""
    random, pick = Random(seed), 1
    while (jump := int(pick / (1 - random.random())) + 1) <= count:
        pick = jump
    return pick
