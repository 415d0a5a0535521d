"""Where a dialogue's profiles come from: the store, the CRM, or both."""

from ivr.answers.kind import InvalidValue
from ivr.dialogue.definition import Dialogue
from ivr.dialogue.lookup.client import connect
from ivr.store.finder import MAX_MATCHES
from ivr.store.importing.columns import Expectations
from ivr.store.index import Search
from ivr.store.profiles import Profile
from ivr.store.queries import ByAccount, ByKeys, ByNumber, BySearch, Query
from ivr.store.store import Store

# Asked for when no stored profile matches, so that a CRM in trouble fails every caller alike.
_NOBODY = ByAccount("0")


class ProfileSource:
    """Making one indexes the store for the dialogue's search, if that was never done."""

    def __init__(self, dialogue: Dialogue, store: Store) -> None:
        self._dialogue, self._store = dialogue, store
        lookup = dialogue.lookup
        self._search = Search(dialogue.search_kinds)
        if dialogue.searches_store:
            store.finder.prepare(self._search)
        fetched = {field: dialogue.kinds[field] for field in dialogue.fetched_fields}
        self._crm = connect(lookup, fetched) if lookup else None
        self._dynamic_fields = lookup.fields if lookup else ()

    def find(self, query: Query, limit: int = MAX_MATCHES) -> list[Profile]:
        """In the order of their accounts, or none if more than `limit` match. It blocks."""
        if isinstance(query, ByKeys) and not self._dialogue.accounts_have_letters:
            query = ByAccount(query.digits)
        crm = self._crm
        if crm is None:
            return self._narrowed(self._stored(query), query, limit)
        if not self._dynamic_fields:
            return self._narrowed(crm.find([query]), query, limit)
        if crm.answers(query) and not isinstance(query, ByAccount):
            fetched = self._narrowed(crm.find([query]), query, limit)
            stored = [one for found in fetched for one in self._stored(ByAccount(found.account))]
        else:
            stored = self._narrowed(self._stored(query), query, limit)
            nobody = query if isinstance(query, ByAccount) else _NOBODY
            fetched = crm.find([ByAccount(profile.account) for profile in stored] or [nobody])
        fresh = {profile.account: profile.values for profile in fetched}
        # A stored copy of a dynamic answer is out of date, and never stands in for it.
        blank = dict.fromkeys(self._dynamic_fields, "")
        return [
            Profile(profile.account, profile.values | blank | fresh.get(profile.account, {}))
            for profile in stored
        ]

    def close(self) -> None:
        if self._crm:
            self._crm.close()

    def _stored(self, query: Query) -> list[Profile]:
        match query:
            case ByAccount():
                values = self._store.profiles.get(query.name)
                return [] if values is None else [Profile(query.name, values)]
            case ByKeys():
                return self._store.finder.by_keys(query)
            case ByNumber():
                return self._store.finder.by_number(query)
            case BySearch():
                return self._store.finder.by_search(self._search, query)

    def _narrowed(self, found: list[Profile], query: Query, limit: int) -> list[Profile]:
        if isinstance(query, ByKeys):
            found = [profile for profile in found if self._fits_pattern(profile.account)]
        return found if len(found) <= limit else []

    def _fits_pattern(self, account: str) -> bool:
        """Another hotline's accounts may be in the same store, and on the same keys."""
        try:
            self._dialogue.account_kind.parse(account)
        except InvalidValue:
            return False
        return True


def table_expectations(dialogue: Dialogue) -> Expectations:
    """What a table of profiles must hold for the dialogue."""
    return Expectations(
        dialogue.stored_kinds,
        dialogue.account_kind,
        dialogue.locale,
        account_parts=dialogue.account_parts,
        search=dialogue.search_kinds if dialogue.searches_store else {},
    )
