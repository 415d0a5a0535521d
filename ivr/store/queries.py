"""The ways to ask for a caller's profile.

A query's `name` is the same for two queries exactly when they would find the same profiles. It
names the decoy of a query that finds none, so that the decoy locks just as a real account would.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field

from ivr.answers.locales import Locale
from ivr.store.accounts import Account, account_id
from ivr.store.phone_numbers import full_number


@dataclass(frozen=True)
class ByAccount:
    account: Account = field(repr=False)

    @property
    def name(self) -> str:
        return account_id(self.account)


@dataclass(frozen=True)
class ByKeys:
    """An account as it was keyed. Each key stands for its digit and for each of its letters."""

    digits: str = field(repr=False)

    @property
    def name(self) -> str:
        return self.digits


@dataclass(frozen=True)
class ByNumber:
    """A calling number, and the field of the profiles that should hold it."""

    field: str
    number: str
    locale: Locale = "en-US"

    @property
    def name(self) -> str:
        return f"tel:{full_number(self.number, self.locale)}"


@dataclass(frozen=True)
class BySearch:
    """The value of each of the dialogue's search fields, as its kind parses it."""

    values: Mapping[str, str] = field(repr=False)

    @property
    def name(self) -> str:
        return f"search:{json.dumps(dict(self.values), sort_keys=True)}"


Query = ByAccount | ByKeys | ByNumber | BySearch
