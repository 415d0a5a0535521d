"""Carries out LookUp, the same way whether it finds no account, one or several."""

from collections.abc import Mapping
from random import Random
from typing import Literal

from ivr.answers.kind import InvalidValue
from ivr.answers.missing import expected_value
from ivr.dialogue.definition import Dialogue
from ivr.dialogue.drawing import can_pass
from ivr.dialogue.events import Candidate, Found, Voiceprint
from ivr.dialogue.profile_source import ProfileSource
from ivr.dialogue.scoring import CHALLENGE
from ivr.store.aliases import aliases, keypad_form
from ivr.store.attempts import Standing
from ivr.store.calling_numbers import LimitedNumber
from ivr.store.queries import ByAccount, ByKeys, ByNumber, BySearch, Query
from ivr.store.store import Store

MAX_CANDIDATES = 6
ASK_CONSENT_AGAIN_SECONDS = 180 * 24 * 3600


def most_candidates(dialogue: Dialogue, query: Query) -> int:
    """A look-up that matches more profiles than this finds none."""
    exact = isinstance(query, ByAccount) or (
        isinstance(query, ByKeys) and not dialogue.accounts_have_letters
    )
    return 1 if exact else MAX_CANDIDATES


class Accounts:
    """One for each dialogue. `find` blocks, and may be called from several threads."""

    def __init__(self, dialogue: Dialogue, store: Store) -> None:
        self._dialogue = dialogue
        self._store = store
        self._kinds = dialogue.kinds
        self._source = ProfileSource(dialogue, store)

    def find(self, query: Query, number: LimitedNumber | None = None) -> Found:
        """Every branch does the same work, so that the time taken tells nothing."""
        size, attempts = most_candidates(self._dialogue, query), self._store.attempts
        profiles = {one.account: one.values for one in self._source.find(query, limit=size)}
        accounts = list(profiles) or [query.name]
        places = accounts + [query.name] * (size - len(accounts))
        counted, watched = self._counts_of(query)
        names = [query.name, *counted, *watched, *places]
        standings = dict(zip(names, attempts.standings(names, self._dialogue.name), strict=True))
        seed = standings[query.name].decoy_seed
        padding = [self._invent(seed + place) for place in range(size)]
        decoy = self._with_gaps(padding[0], keypad_form(query.name))
        candidates = [
            self._candidate(account, profiles.get(account, decoy), standings[account])
            for account in places
        ][: len(accounts)]
        locked = {name for name in (*counted, *watched) if self._is_locked(standings[name], decoy)}
        all_locked = all(candidate.locked for candidate in candidates)
        tell_lock: Literal["now", "on_failure", "when_met", "never"] = "when_met"
        if isinstance(query, ByNumber):
            tell_lock = "never"
        elif not counted:
            tell_lock = "now" if all_locked else "when_met"
        elif locked & {counted[0], *watched}:
            tell_lock = "now"
        elif counted[-1] in locked and len(counted) > 1:
            tell_lock = "on_failure"
        return Found(
            tuple(candidates),
            decoy=not profiles,
            padding=tuple(padding),
            sought=query.name,
            queries=counted,
            tell_lock=tell_lock,
            number_limited=number is not None and not attempts.number_allows(number, query.name),
        )

    def close(self) -> None:
        self._source.close()

    def _counts_of(self, query: Query) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """The counts that this look-up is charged to beside its candidates', and those it heeds.

        If only the candidates were counted, locking an account by its number and then hearing
        `locked` after a search would show that the search had found it.
        """
        if isinstance(query, BySearch):
            return (query.name,), ()
        if isinstance(query, ByNumber) or not self._dialogue.accounts_have_letters:
            return (), ()
        names = aliases(query.name)
        if isinstance(query, ByKeys):
            return (names.keyed, names.either), ()
        return (names.spelled, names.either), (names.keyed,)

    def _is_locked(self, standing: Standing, values: Mapping[str, str]) -> bool:
        """A question's own lock matters only if the policy cannot do without that question."""
        shut, candidate = standing.locked_questions, Candidate("", values, standing.draw_seed)
        needed = not shut.isdisjoint(values) and not can_pass(self._dialogue, candidate, shut)
        return standing.wholly_locked or needed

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
        values, voiceprint = self._askable(profile), self._voiceprint(account)
        speaker = self._dialogue.speaker
        voice_decides = speaker and speaker.mode != "report" and voiceprint is Voiceprint.CONFIRMED
        voice_locked = bool(voice_decides) and CHALLENGE in standing.locked_questions
        locked = voice_locked or self._is_locked(standing, values)
        # A locked candidate is asked everything, so that it drops out unnoticed.
        skipped = frozenset() if locked else standing.locked_questions
        return Candidate(account, values, standing.draw_seed, seeds, locked, skipped, voiceprint)

    def _askable(self, profile: Mapping[str, str]) -> dict[str, str]:
        values = {}
        for field, kind in self._kinds.items():
            try:
                value = expected_value(profile.get(field, ""), kind)
                if value and self._dialogue.can_ask(field, value):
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
