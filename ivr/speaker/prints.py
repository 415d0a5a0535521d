"""A voiceprint, and the rules by which it is made, confirmed and adapted."""

import io
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ivr.speaker.sample import Sample, Summary
from ivr.speaker.weights import model_version

DAY = 86_400.0
CONFIRMATION_WAIT = 7 * DAY
LEAST_SECONDS_TO_ENROL = 2.5
# Older speech fades beyond this, so that a print follows a voice as it ages.
REMEMBERED_SECONDS = 60.0

Status = Literal["provisional", "disputed", "confirmed", "outdated"]


@dataclass(frozen=True, eq=False)
class Print:
    voice: Summary
    created_at: float
    confirmed: bool = False  # Until then it decides nothing: an impostor may have made it.
    disputed: bool = False  # A verified caller did not match, so only the integrator can confirm.

    def after_verified_call(self, heard: Sample, matched: bool, now: float) -> "Print":
        """For a caller who passed the questions, and said enough for the voice to be compared."""
        if not matched:
            return replace(self, disputed=not self.confirmed)
        if self.disputed and not self.confirmed:
            return self
        return replace(
            self,
            voice=(self.voice + heard.summary()).faded_to(REMEMBERED_SECONDS),
            confirmed=self.confirmed or now - self.created_at >= CONFIRMATION_WAIT,
        )

    def to_bytes(self) -> bytes:
        """All but what the store keeps in the clear."""
        file = io.BytesIO()
        np.savez(file, disputed=self.disputed, **vars(self.voice))
        return file.getvalue()

    @staticmethod
    def from_bytes(data: bytes, created_at: float, confirmed: bool) -> "Print":
        arrays = dict(np.load(io.BytesIO(data)))
        disputed, seconds = bool(arrays.pop("disputed")), float(arrays.pop("seconds"))
        # Release 0.1.0 did not store this, and Parakeet embedded all of its speech.
        by_parakeet = float(arrays.pop("parakeet_seconds", seconds))
        voice = Summary(seconds, parakeet_seconds=by_parakeet, **arrays)
        return Print(voice, created_at, confirmed, disputed)


def describe(data: bytes, model: str, confirmed: bool) -> Status:
    """The state of a stored print. One made by other weights cannot be compared."""
    if model != model_version():
        return "outdated"
    if confirmed:
        return "confirmed"
    return "disputed" if Print.from_bytes(data, 0, confirmed).disputed else "provisional"
