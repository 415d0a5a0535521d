"""Carries out LookUp, the same way for accounts that exist and those that do not."""

import os
from collections.abc import Mapping
from random import Random

from ivr.answers.digits import subscriber_number
from ivr.answers.kind import InvalidValue
from ivr.answers.missing import expected_value
from ivr.dialogue.actions import LookUp
from ivr.dialogue.definition import Dialogue, Lookup
from ivr.dialogue.events import Found, Voiceprint
from ivr.errors import IvrError
from ivr.store.accounts import account_id
from ivr.store.lookup import HttpLookup
from ivr.store.store import Store

ASK_CONSENT_AGAIN_SECONDS = 180 * 24 * 3600


class Accounts:
    """One for each dialogue. `find` blocks, and may be called from several threads."""

    def __init__(self, dialogue: Dialogue, store: Store) -> None:
        self._dialogue = dialogue
        self._store = store
        self._kinds = dialogue.kinds
        self._http = _connect(dialogue.lookup) if dialogue.lookup else None
        # The fields that come by HTTP.
        self._remote = set(dialogue.lookup.fields or self._kinds) if dialogue.lookup else set()

    def find(self, look_up: LookUp) -> Found:
        """Every branch does the same work, so that the time taken tells nothing."""
        account = self._account(look_up)
        standing = self._store.attempts.standing(account)
        profile = self._profile(account)
        # A decoy lacks answers as often as real profiles do, or a gap would mark a real one.
        model = self._store.profiles.model_for(
            account, self._dialogue.account_kind.key_lengths() or ()
        )
        fields = self._kinds if model is None else self._askable(model)
        invented = {
            field: kind.invent(Random(f"{standing.decoy_seed}:{field}"))
            for field, kind in self._kinds.items()
            if field in fields or field in self._remote
        }
        return Found(
            account,
            self._askable(invented if profile is None else profile),
            standing.draw_seed,
            decoy=profile is None,
            locked=standing.locked,
            voiceprint=self._voiceprint(account),
        )

    def close(self) -> None:
        if self._http:
            self._http.close()

    def _account(self, look_up: LookUp) -> str:
        if look_up.by == "account":
            return account_id(look_up.value)
        owner = self._store.profiles.find_by_number(look_up.by, look_up.value)
        # Two numbers must share a decoy just when they would share an account. Otherwise locking
        # one and calling from the other would show whether the first is on file.
        return owner or f"tel:{subscriber_number(look_up.value)}"

    def _profile(self, account: str) -> Mapping[str, str] | None:
        if self._http is None:
            return self._store.profiles.get(account)
        fetched = self._http.get(account)
        if not (self._dialogue.lookup and self._dialogue.lookup.fields):
            return fetched
        stored = self._store.profiles.get(account)
        if stored is None:
            return None
        # A stored copy of a dynamic answer is out of date, and never stands in for it.
        return {**stored, **{field: (fetched or {}).get(field, "") for field in self._remote}}

    def _askable(self, profile: Mapping[str, str]) -> dict[str, str]:
        values = {}
        for field, kind in self._kinds.items():
            try:
                if value := expected_value(profile.get(field, ""), kind):
                    values[field] = value
            except InvalidValue:
                continue  # It counts as missing, and `ivr check` lists it.
        return values

    def _voiceprint(self, account: str) -> Voiceprint:
        if not self._dialogue.speaker:
            return Voiceprint.NONE
        stored = self._store.voiceprints.get(account)
        consent = self._store.voiceprints.consent(account)
        if stored:
            return Voiceprint.CONFIRMED if stored.confirmed else Voiceprint.PROVISIONAL
        recent = self._store.vault.clock() - ASK_CONSENT_AGAIN_SECONDS
        declined = consent and not consent.granted and consent.at > recent
        return Voiceprint.DECLINED if declined else Voiceprint.NONE


def _connect(lookup: Lookup) -> HttpLookup:
    token = os.environ.get(lookup.token_env) if lookup.token_env else None
    if lookup.token_env and not token:
        raise IvrError(f"the look-up needs its token: set the variable {lookup.token_env}")
    return HttpLookup(lookup.url, token, lookup.timeout)
