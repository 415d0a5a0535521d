"""Asks the CRM for profiles, in a way whose timing and failures do not show who is on file."""

import json
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import httpx

from ivr.answers.kind import Kind
from ivr.dialogue.lookup.connection import MAX_AT_ONCE, Connection, LookupFailed, Reply, TooSlow
from ivr.dialogue.lookup.definition import PLACEHOLDER, Lookup, StatedLookup, secret
from ivr.dialogue.lookup.oauth import AccessTokens
from ivr.dialogue.lookup.records import read_profiles
from ivr.store.phone_numbers import full_number, national_number
from ivr.store.profiles import Profile
from ivr.store.queries import ByAccount, ByKeys, ByNumber, BySearch, Query

# A system in trouble may still say "no such account" while it fails on the real ones.
DISTRUST_SECONDS = 60


class Crm(ABC):
    """The integrator's customer system. `find` blocks, and may be called from several threads."""

    def __init__(self, lookup: Lookup, kinds: Mapping[str, Kind]) -> None:
        self._lookup, self._kinds = lookup, kinds

    def answers(self, query: Query) -> bool:
        return self._url(query) is not None

    @abstractmethod
    def find(self, queries: Sequence[Query]) -> list[Profile]:
        """The profiles that any of the queries finds. Raises LookupFailed."""

    @abstractmethod
    def close(self) -> None: ...

    def _url(self, query: Query) -> str | None:
        lookup = self._lookup
        return {
            ByAccount: lookup.url,
            ByKeys: lookup.by_keys,
            ByNumber: lookup.by_number,
            BySearch: lookup.by_search,
        }[type(query)]

    def _profiles(self, query: Query, reply: Reply) -> list[Profile]:
        if reply.status in (httpx.codes.NOT_FOUND, httpx.codes.NO_CONTENT):
            return []
        if reply.status != httpx.codes.OK:
            raise LookupFailed(f"the status was {reply.status}, not 200, 204 or 404")
        return read_profiles(reply.body, query, self._lookup, self._kinds)


class HttpCrm(Crm):
    def __init__(self, lookup: Lookup, kinds: Mapping[str, Kind]) -> None:
        super().__init__(lookup, kinds)
        self._headers = {
            name: secret(header.env) if header.env else header.text or ""
            for name, header in lookup.headers.items()
        }
        if lookup.token_env:
            self._headers["Authorization"] = f"Bearer {secret(lookup.token_env)}"
        self._connection = Connection()
        self._tokens = AccessTokens(lookup.oauth, self._connection) if lookup.oauth else None
        self._threads = ThreadPoolExecutor(MAX_AT_ONCE, thread_name_prefix="lookup")
        self._distrust_until = 0.0

    def find(self, queries: Sequence[Query]) -> list[Profile]:
        """Every result, and every failure, takes the whole time-out."""
        deadline = time.monotonic() + self._lookup.timeout
        fetches = [self._threads.submit(self._fetch, query, deadline) for query in queries]
        time.sleep(max(0, deadline - time.monotonic()))
        try:
            if not all(fetch.done() for fetch in fetches):
                raise TooSlow
            profiles = [profile for fetch in fetches for profile in fetch.result()]
        except LookupFailed:
            self._distrust_until = time.monotonic() + DISTRUST_SECONDS
            raise
        if profiles:
            self._distrust_until = 0.0
        elif time.monotonic() < self._distrust_until:
            raise LookupFailed("no profile has come since the last failure")
        return profiles

    def close(self) -> None:
        if self._tokens:
            self._tokens.close()
        self._threads.shutdown(wait=False, cancel_futures=True)
        self._connection.close()

    def _fetch(self, query: Query, deadline: float) -> list[Profile]:
        url, values = self._url(query) or "", placeholders(query)
        if not all(value.strip(".") for value in values.values()):
            return []  # In a path, that would name the folder and not a customer in it.
        filled = PLACEHOLDER.sub(
            lambda found: quote(values[found[1]], safe="") if found[1] in values else found[0], url
        )
        method, body = ("POST", values) if filled == url else ("GET", None)
        request = httpx.Request(method, filled, headers=self._headers, json=body)
        return self._profiles(query, self._send(request, deadline))

    def _send(self, request: httpx.Request, deadline: float) -> Reply:
        if self._tokens is None:
            return self._connection.send(request, deadline)
        token = ""
        for _ in range(2):  # A token can be revoked before it expires.
            token = self._tokens.get(deadline, unlike=token)
            request.headers["Authorization"] = f"Bearer {token}"
            reply = self._connection.send(request, deadline)
            if reply.status != httpx.codes.UNAUTHORIZED:
                break
        return reply


class StatedCrm(Crm):
    """Gives the first of a scenario's replies that fits a request, or else 404."""

    def __init__(self, lookup: StatedLookup, kinds: Mapping[str, Kind]) -> None:
        super().__init__(lookup, kinds)
        self._replies = lookup.replies

    def find(self, queries: Sequence[Query]) -> list[Profile]:
        return [found for query in queries for found in self._profiles(query, self._reply(query))]

    def close(self) -> None:
        """It holds nothing open."""

    def _reply(self, query: Query) -> Reply:
        for stated in self._replies:
            if stated.when.items() <= placeholders(query).items():
                return Reply(stated.status, json.dumps(stated.body).encode())
        return Reply(httpx.codes.NOT_FOUND)


def connect(lookup: Lookup, kinds: Mapping[str, Kind]) -> Crm:
    if isinstance(lookup, StatedLookup):
        return StatedCrm(lookup, kinds)
    return HttpCrm(lookup, kinds)


def placeholders(query: Query) -> Mapping[str, str]:
    """What a query puts in a URL, or in the body of a POST."""
    match query:
        case ByAccount():
            return {"account": query.name}
        case ByKeys():
            return {"keys": query.digits}
        case ByNumber():
            number = full_number(query.number, query.locale)
            return {"number": number, "national_number": national_number(number)}
        case BySearch():
            return dict(query.values)
