"""Carries out LookUp, the same way for accounts that exist and those that do not."""

from collections.abc import Mapping
from random import Random

from ivr.answers.kind import InvalidValue
from ivr.answers.missing import expected_value
from ivr.dialogue.actions import LookUp
from ivr.dialogue.definition import Dialogue
from ivr.dialogue.events import Found, Voiceprint
from ivr.dialogue.profile_source import ProfileSource
from ivr.store.queries import ByAccount, ByNumber, Query
from ivr.store.store import Store

ASK_CONSENT_AGAIN_SECONDS = 180 * 24 * 3600


class Accounts:
    """One for each dialogue. `find` blocks, and may be called from several threads."""

    def __init__(self, dialogue: Dialogue, store: Store) -> None:
        self._dialogue = dialogue
        self._store = store
        self._kinds = dialogue.kinds
        self._source = ProfileSource(dialogue, store)
        self._remote = dialogue.fetched_fields

    def find(self, look_up: LookUp) -> Found:
        """Every branch does the same work, so that the time taken tells nothing."""
        account, profile = self._profile(look_up)
        standing = self._store.attempts.standing(account)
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
        self._source.close()

    def _profile(self, look_up: LookUp) -> tuple[str, Mapping[str, str] | None]:
        query: Query = ByAccount(look_up.value)
        if look_up.by != "account":
            query = ByNumber(look_up.by, look_up.value, self._dialogue.locale)
        for profile in self._source.find(query, limit=1):
            return profile.account, profile.values
        return query.name, None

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
