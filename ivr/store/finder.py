"""Finds the stored profiles that match keys, a calling number or a search, through the index."""

import logging
from collections.abc import Callable

from sqlalchemy import bindparam, select, update

from ivr.answers.text import on_keys
from ivr.store.errors import StoreError
from ivr.store.importing.spool import spool
from ivr.store.importing.staging import BATCH, add_entries
from ivr.store.index import Search, keys_entry, number_entry, search_entry
from ivr.store.phone_numbers import full_number, index_digits
from ivr.store.profiles import ALL_PROFILES, Profile, Profiles
from ivr.store.queries import ByKeys, ByNumber, BySearch
from ivr.store.schema import profile_index, profiles, searches, settings
from ivr.store.vault import Transaction, Vault

log = logging.getLogger(__name__)

# A value that more profiles share finds none of them: part of the set would be a random pick.
MAX_MATCHES = 50

_INDEXED = (
    ALL_PROFILES.join(profile_index, profile_index.c.account == profiles.c.account)
    .where(profile_index.c.entry == bindparam("entry"))
    .limit(MAX_MATCHES + 1)
)
_IS_BUILT = select(searches.c.built).where(searches.c.definition == bindparam("definition"))


class Finder:
    """Every result is in the order of its accounts."""

    def __init__(self, vault: Vault) -> None:
        self._vault, self._profiles = vault, Profiles(vault)

    def by_keys(self, query: ByKeys) -> list[Profile]:
        digits = query.digits
        with self._vault.read() as transaction:
            found = _follow(
                transaction, keys_entry(digits), lambda one: on_keys(one.account) == digits
            )
        values = self._profiles.get(digits)
        return found if values is None else [Profile(digits, values), *found]

    def by_number(self, query: ByNumber) -> list[Profile]:
        wanted = full_number(query.number, query.locale)

        def has_number(profile: Profile) -> bool:
            stored = profile.values.get(query.field, "")
            return bool(index_digits(stored)) and full_number(stored, query.locale) == wanted

        with self._vault.read() as transaction:
            entry = number_entry(transaction.cipher, index_digits(wanted))
            return _follow(transaction, entry, has_number)

    def by_search(self, search: Search, query: BySearch) -> list[Profile]:
        with self._vault.read() as transaction:
            if not _is_built(transaction, search):
                raise StoreError("The store has no index for this search. Restart the server.")
            entry = search_entry(transaction.cipher, query)
            return _follow(transaction, entry, lambda one: search.query_for(one.values) == query)

    def prepare(self, search: Search) -> None:
        """Indexes all profiles for a search, the first time. Every later write keeps it up."""
        vault = self._vault
        with vault.read() as transaction:
            if _is_built(transaction, search):
                return
        with vault.database.exclusive("bulk", wait=True):
            with vault.write() as transaction:
                # Writers hold a shared lock on this row, so none is in flight once we have it.
                transaction.execute(select(settings.c.id).with_for_update())
                if _is_built(transaction, search):
                    return
                new = transaction.insert(searches).values(definition=search.definition, built=False)
                transaction.execute(new.on_conflict_do_nothing())
                cipher = transaction.cipher
            log.info("Indexing the profiles by %s. This is done once.", " and ".join(search.kinds))
            with spool(columns=2) as entries:
                entries.add(
                    (search_entry(cipher, query), profile.account)
                    for profile in self._profiles.all()
                    if (query := search.query_for(profile.values))
                )
                for batch in entries.batches(BATCH):
                    add_entries(vault, batch)
            with vault.write() as transaction:
                this = searches.c.definition == search.definition
                transaction.execute(update(searches).where(this).values(built=True))


def _is_built(transaction: Transaction, search: Search) -> bool:
    return bool(transaction.execute(_IS_BUILT, {"definition": search.definition}).scalar())


def _follow(
    transaction: Transaction, entry: int, matches: Callable[[Profile], bool]
) -> list[Profile]:
    cipher = transaction.cipher
    rows = transaction.execute(_INDEXED, {"entry": entry}).all()
    if len(rows) > MAX_MATCHES:
        return []
    found = (
        Profile(account, cipher.open_fields(sealed, "profile", account))
        for account, sealed in sorted(map(tuple, rows))
    )
    return list(filter(matches, found))
