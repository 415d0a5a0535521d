"""The voice in one call: evidence that builds up over its answers, and what the print learns."""

import logging
from base64 import b64decode, b64encode

from ivr.dialogue.definition import Speaker
from ivr.dialogue.events import Match, Voice
from ivr.speaker.model import voice_model
from ivr.speaker.prints import DAY, LEAST_SECONDS_TO_ENROL, Print
from ivr.speaker.sample import Sample, Summary
from ivr.speaker.weights import model_version
from ivr.speech.verdict import Decision
from ivr.store.audit_entries import CALLER, acting_as
from ivr.store.store import Store
from ivr.store.voiceprints import Voiceprint

log = logging.getLogger(__name__)

_MATCHES = {
    Decision.ACCEPT: Match.MATCH,
    Decision.REJECT: Match.MISMATCH,
    Decision.UNSURE: Match.NOT_ASSESSED,
}


class VoiceCheck:
    """All but `hear` block on the store."""

    def __init__(self, call_id: str, store: Store, settings: Speaker) -> None:
        self._call_id, self._store, self._settings = call_id, store, settings
        self._account = ""
        self._owner: Summary | None = None
        self._heard: Sample | None = None

    def open(self, account: str) -> None:
        self._account = account
        stored = self._store.voiceprints.get(account)
        if stored and stored.model != model_version():
            log.warning("the voiceprint is from another model: see `ivr speaker delete --outdated`")
        elif stored:
            self._owner = _opened(stored).voice

    @property
    def saved(self) -> str | None:
        """The accepted speech so far, for the next request of an attempt by upload.

        It is None without a print, since the caller has then not agreed to our keeping their voice.
        """
        return b64encode(self._heard.to_bytes()).decode() if self._heard and self._owner else None

    def restore(self, saved: str) -> None:
        self._heard = Sample.from_bytes(b64decode(saved))

    def hear(self, answer: Sample, accepted: bool, alone: bool) -> Voice:
        """Only accepted answers count, but the work is the same, with or without a print."""
        heard = self._heard + answer if self._heard else answer
        if accepted:
            self._heard = heard
        comparison = voice_model().compare(
            self._owner or heard.summary(), answer if alone else heard
        )
        enough = heard.seconds >= LEAST_SECONDS_TO_ENROL
        if not accepted or self._owner is None:
            return Voice(enough=accepted and enough)
        return Voice(_MATCHES[comparison.decision], comparison.score, enough)

    @acting_as(CALLER)
    def learn(self, consent: str | None) -> None:
        """Only for a verified call. `consent` is how the caller has just agreed, if they have."""
        prints, heard, now = self._store.voiceprints, self._heard, self._store.vault.clock()
        if heard is None:
            return
        if consent:
            prints.record_consent(self._account, True, f"{consent} in call {self._call_id}")

        # Another call or an operator may have changed the print since this call read it.
        def change(stored: Voiceprint | None) -> Voiceprint | None:
            expires_at = now + self._settings.keep_days * DAY
            if stored is None:
                return to_store(Print(heard.summary(), now), now, expires_at) if consent else None
            if stored.model != model_version():
                return None
            old = _opened(stored)
            decision = voice_model().compare(old.voice, heard).decision
            if decision is Decision.UNSURE:
                return None
            new = old.after_verified_call(heard, decision is Decision.ACCEPT, now)
            adapted = new.voice is not old.voice
            return to_store(new, now, expires_at if adapted else stored.expires_at)

        prints.update(self._account, change)

    @acting_as(CALLER)
    def decline(self) -> None:
        self._store.voiceprints.record_consent(self._account, False, f"call {self._call_id}")


def to_store(made: Print, now: float, expires_at: float) -> Voiceprint:
    return Voiceprint(
        made.to_bytes(), model_version(), made.confirmed, made.created_at, now, expires_at
    )


def _opened(stored: Voiceprint) -> Print:
    return Print.from_bytes(stored.data, stored.created_at, stored.confirmed)
