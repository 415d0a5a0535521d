"""The blind index, which finds encrypted profiles without reading them all.

An entry is a hash that points to an account. A profile has one for each of its phone numbers, one
for each search that a dialogue has defined, and one for the keys of an account with letters. An
entry may be out of date, so whoever follows it checks the profile.
"""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache

from sqlalchemy import select

from ivr.answers.kind import InvalidValue, Kind
from ivr.answers.kinds import format_keys, make_kind
from ivr.answers.missing import is_marker
from ivr.answers.text import on_keys
from ivr.store.accounts import Account
from ivr.store.cipher import Cipher
from ivr.store.phone_numbers import index_digits
from ivr.store.queries import BySearch
from ivr.store.schema import searches
from ivr.store.vault import Transaction

_ENTRY_BYTES = 7  # They fit a signed 64-bit column.


@dataclass(frozen=True)
class Search:
    """Fields that find a profile together, each with the kind that reads it.

    One entry covers all the fields, so the index does not show who shares a single value.
    """

    kinds: Mapping[str, Kind]

    @cached_property
    def definition(self) -> str:
        """The search as the store keeps it, so that any writer can index for it."""
        fields = {
            field: [kind.name, kind.locale, _format(kind)] for field, kind in self.kinds.items()
        }
        return json.dumps(fields, sort_keys=True)

    def query_for(self, values: Mapping[str, str]) -> BySearch | None:
        """The query that finds a profile with these values, or None if it lacks one."""
        parsed = {}
        for field, kind in self.kinds.items():
            text = values.get(field)
            if not text or is_marker(text, kind):
                return None
            try:
                parsed[field] = kind.parse(text)
            except InvalidValue:
                return None
        return BySearch(parsed)


def stored_searches(transaction: Transaction) -> list[Search]:
    return list(map(_read_search, transaction.execute(select(searches.c.definition)).scalars()))


def entries_for(
    cipher: Cipher, account: Account, values: Mapping[str, str], searches: Iterable[Search]
) -> set[int]:
    numbers = filter(None, map(index_digits, values.values()))
    entries = {number_entry(cipher, digits) for digits in numbers}
    queries = filter(None, (search.query_for(values) for search in searches))
    entries.update(search_entry(cipher, query) for query in queries)
    if not account.isdecimal() and account.isascii() and account.isalnum():
        entries.add(keys_entry(on_keys(account)))
    return entries


def number_entry(cipher: Cipher, digits: str) -> int:
    return int.from_bytes(cipher.digest("number", digits)[:_ENTRY_BYTES])


def search_entry(cipher: Cipher, query: BySearch) -> int:
    return int.from_bytes(cipher.digest("search", query.name)[:_ENTRY_BYTES])


def keys_entry(digits: str) -> int:
    """Accounts are stored in the clear, so this hash needs no secret."""
    return int.from_bytes(hashlib.sha256(f"keys {digits}".encode()).digest()[:_ENTRY_BYTES])


def _format(kind: Kind) -> dict[str, object]:
    return {key: value for key in format_keys(type(kind)) if (value := getattr(kind, key))}


@lru_cache
def _read_search(definition: str) -> Search:
    kinds = {}
    for field, (name, locale, format) in json.loads(definition).items():
        hashable = {k: tuple(v) if isinstance(v, list) else v for k, v in format.items()}
        kinds[field] = make_kind(name, locale, **hashable)
    return Search(kinds)
