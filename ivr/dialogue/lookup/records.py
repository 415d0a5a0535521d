"""Turns a CRM's JSON reply into profiles."""

import json
from collections.abc import Mapping
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError, JMESPathTypeError

from ivr.answers.any_of import SEPARATOR, AnyOf
from ivr.answers.kind import Kind
from ivr.answers.text import on_keys
from ivr.dialogue.lookup.connection import LookupFailed
from ivr.dialogue.lookup.definition import Lookup
from ivr.store.accounts import account_id, is_storable
from ivr.store.profiles import Profile
from ivr.store.queries import ByAccount, ByKeys, Query
from ivr.tables import column_name


def read_profiles(
    body: bytes, query: Query, lookup: Lookup, kinds: Mapping[str, Kind]
) -> list[Profile]:
    """The customers that answer the query, each with those fields of `kinds` that it has."""
    profiles: dict[str, Profile] = {}
    for record in _records(body, lookup):
        values = _values(record, lookup, kinds)
        account = account_id(values.pop("account", ""))
        if isinstance(query, ByAccount):
            # A CRM may take 0123 for 123. Each spelling would then have guesses of its own.
            if "account" in lookup.map and account != query.name:
                continue
            account = query.name
        if not values:  # Some systems reply 200 with a message when they find nobody.
            continue
        if not is_storable(account):
            raise LookupFailed("a customer in the reply has no account: set lookup.map.account")
        if isinstance(query, ByKeys) and on_keys(account) != query.digits:
            continue
        if profiles.setdefault(account, Profile(account, values)).values != values:
            raise LookupFailed("the reply has two different customers for one account")
    return [profiles[account] for account in sorted(profiles)]


def _records(body: bytes, lookup: Lookup) -> list[dict[str, Any]]:
    try:
        reply = json.loads(body)
    except (ValueError, RecursionError):
        raise LookupFailed("the reply is not JSON") from None
    found = _search(lookup.records, reply, "records")
    records = [] if found is None else found if isinstance(found, list) else [found]
    if not all(isinstance(record, dict) for record in records):
        raise LookupFailed("the reply is not a JSON object or a list of them: set lookup.records")
    return records


def _values(record: dict[str, Any], lookup: Lookup, kinds: Mapping[str, Kind]) -> dict[str, str]:
    flat = {column_name(key): value for key, value in record.items()}
    values = {}
    for field in ("account", *kinds):
        path = lookup.map.get(field)
        found = _search(path, record, f"map.{field}") if path else flat.get(field)
        items = found if isinstance(found, list) else [found]
        # Of a list, a field with several right values takes the first few. Others take only one.
        kind = kinds.get(field)
        if isinstance(kind, AnyOf):
            items = items[: kind.count]
        elif len(items) > 1:
            continue
        if text := SEPARATOR.join(filter(None, map(_text, items))):
            values[field] = text
    return values


def _search(path: str, data: Any, key: str) -> Any:
    try:
        return jmespath.search(path, data)
    except JMESPathTypeError:
        return None  # A function met a null. An error here would mark this one account as real.
    except (JMESPathError, TypeError, ValueError) as error:  # Its text would quote the value.
        raise LookupFailed(f"lookup.{key} raised {type(error).__name__}") from None


def _text(value: object) -> str:
    match value:
        case bool():
            return "yes" if value else "no"
        case str() | int() | float():
            return str(value).strip()
    return ""
