"""Carries out LookUp, the same way whether it finds no account, one or several."""

from collections.abc import Mapping
from dataclasses import replace
from random import Random

from ivr.answers.kind import InvalidValue
from ivr.answers.missing import expected_value
from ivr.dialogue.definition import Dialogue
from ivr.dialogue.drawing import can_pass
from ivr.dialogue.events import Candidate, Found, Voiceprint
from ivr.dialogue.profile_source import ProfileSource
from ivr.store.attempts import Standing
from ivr.store.calling_numbers import LimitedNumber
from ivr.store.queries import Query
from ivr.store.store import Store

ASK_CONSENT_AGAIN_SECONDS = 180 * 24 * 3600


class Accounts:
    """One for each dialogue. `find` blocks, and may be called from several threads."""

    def __init__(self, dialogue: Dialogue, store: Store) -> None:
        self._dialogue = dialogue
        self._store = store
        self._kinds = dialogue.kinds
        self._source = ProfileSource(dialogue, store)

    def find(self, query: Query, number: LimitedNumber | None = None) -> Found:
        """Every branch does the same work, so that the time taken tells nothing."""
        size = 1
        profiles = {one.account: one.values for one in self._source.find(query, limit=size)}
        accounts = list(profiles) or [query.name]
        places = accounts + [query.name] * (size - len(accounts))
        standings = self._store.attempts.standings([query.name, *places], self._dialogue.name)
        seed = standings.pop(0).decoy_seed
        padding = [self._invent(seed + place) for place in range(size)]
        decoy = self._with_gaps(padding[0], query.name)
        candidates = [
            self._candidate(account, profiles.get(account, decoy), standing)
            for account, standing in zip(places, standings, strict=True)
        ][: len(accounts)]
        locked = all(candidate.locked for candidate in candidates)
        allowed = not number or self._store.attempts.number_allows(number, query.name)
        return Found(
            tuple(candidates),
            decoy=not profiles,
            padding=tuple(padding),
            sought=query.name,
            tell_lock="now" if locked else "when_met",
            number_limited=not allowed,
        )

    def close(self) -> None:
        self._source.close()

    def _invent(self, seed: int) -> dict[str, str]:
        return {
            field: kind.invent(Random(f"{seed}:{field}")) for field, kind in self._kinds.items()
        }

    def _with_gaps(self, invented: Mapping[str, str], name: str) -> dict[str, str]:
        """A decoy lacks answers as often as real profiles do, or a gap would mark a real one."""
        lengths = self._dialogue.account_kind.key_lengths() or ()
        model = self._store.profiles.model_for(name, lengths)
        kept = {*(self._kinds if model is None else self._askable(model))}
        kept.update(self._dialogue.fetched_fields)
        return {field: value for field, value in invented.items() if field in kept}

    def _candidate(self, account: str, profile: Mapping[str, str], standing: Standing) -> Candidate:
        seeds = {
            field: Random(
                f"{standing.decoy_seed} {field} {standing.times_passed.get(field, 0)}"
            ).getrandbits(128)
            for field in self._kinds
        }
        candidate = Candidate(
            account,
            self._askable(profile),
            standing.draw_seed,
            seeds,
            voiceprint=self._voiceprint(account),
        )
        shut = standing.locked_questions.intersection(candidate.values)
        needed = bool(shut) and not can_pass(self._dialogue, candidate, without=shut)
        if standing.wholly_locked or needed:
            return replace(candidate, locked=True)
        return replace(candidate, locked_questions=shut)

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
