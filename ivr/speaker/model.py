"""Turns an answer into a voice sample, and says how likely two voices are to be one."""

import zipfile
from dataclasses import dataclass, fields, replace
from functools import cache
from pathlib import Path
from typing import TypeVar

import numpy as np

from ivr.audio import Floats, Seconds
from ivr.speaker import subword
from ivr.speaker.pooling import Pooled, pool
from ivr.speaker.sample import Sample, Summary
from ivr.speaker.weights import SCORING_FILE, SPEAKER_FILE, model_file
from ivr.speech.downloads import ModelError
from ivr.speech.hearing import Hearing
from ivr.speech.verdict import Decision

LEAST_SECONDS: Seconds = 1.2  # About three digits.
# A score from THRESHOLD up is a match, and one under MISMATCH_BELOW is a mismatch. An owner on
# another day or handset often lies between them.
THRESHOLD, MISMATCH_BELOW = 1.0, -2.0
SHIPPED_MEASURES = ("cosine", "owner's cohort", "caller's cohort", "M5")

_COHORT_SIZE = 20
_ETA = 10.0


@dataclass(frozen=True)
class Comparison:
    decision: Decision  # `unsure` for too little speech, and for a score between the thresholds.
    score: float = 0.0  # Calibrated natural log of the likelihood ratio, owner against stranger.


@dataclass(frozen=True, eq=False)
class AntiSpeaker:
    """A Gaussian for each phone, over everybody's speech."""

    phone_means: Floats  # [phone, dimension]
    phone_scale: Floats  # One number.
    impostor_variances: Floats  # [phone, dimension]


@dataclass(frozen=True, eq=False)
class Scoring:
    """How two embeddings are compared. It can be trained again with no effect on stored prints."""

    centre: Floats  # [dimension]
    projection: Floats  # [dimension, dimension]: weakens what a microphone, room or line changes.
    cohort: Floats  # [speaker, dimension]: projected mean embeddings, of length 1.
    # Being unlike the whole cohort more often means an unfamiliar line than a rare voice, and two
    # strangers on such a line sound alike. So it earns no more than this usual likeness does.
    least_likeness: Floats  # One number.
    calibration: Floats  # Weights for `VoiceModel.terms`.

    def voice(self, total: Floats, seconds: Seconds) -> Floats:
        # Unlike `@`, einsum wakes no BLAS threads beside the media.
        return unit(np.einsum("d,de", total / np.float32(seconds) - self.centre, self.projection))

    def likeness(self, voice: Floats) -> float:
        """A soft maximum: equation 8 of Lee, "A Tutorial on Speaker and Speech Verification"."""
        closest = np.sort(np.einsum("sd,d", self.cohort, voice))[-_COHORT_SIZE:]
        return max(float(np.log(np.exp(_ETA * closest).mean()) / _ETA), self.least_likeness.item())

    def save(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        np.savez_compressed(path, **vars(replace(self, cohort=self.cohort.astype(np.float16))))


@dataclass(frozen=True, eq=False)
class VoiceModel:
    anti_speaker: AntiSpeaker
    scoring: Scoring

    @staticmethod
    def load(folder: Path | None = None) -> "VoiceModel":
        return VoiceModel(
            read_arrays(AntiSpeaker, model_file(SPEAKER_FILE, folder)),
            read_arrays(Scoring, model_file(SCORING_FILE, folder)),
        )

    def sample(self, hearing: Hearing) -> Sample:
        """The hearing must still have its speaker embeddings."""
        return self.of_pooled(pool(hearing))

    def of_pooled(self, pooled: Pooled) -> Sample:
        means, scale = self.anti_speaker.phone_means, self.anti_speaker.phone_scale
        return Sample(
            pooled.seconds,
            pooled.mean * np.float32(pooled.seconds),
            np.eye(len(means), dtype=np.float32)[pooled.phones],
            pooled.lengths,
            (pooled.segments - means[pooled.phones]) * scale,
        )

    def compare(self, owner: Summary, heard: Sample) -> Comparison:
        if min(owner.seconds, heard.seconds) < LEAST_SECONDS:
            return Comparison(Decision.UNSURE)
        score = float(self.terms(owner, heard) @ self.scoring.calibration)
        if score >= THRESHOLD:
            return Comparison(Decision.ACCEPT, score)
        return Comparison(Decision.REJECT if score < MISMATCH_BELOW else Decision.UNSURE, score)

    def terms(self, owner: Summary, heard: Sample) -> Floats:
        """What the calibration weighs. With little speech, each measure counts for less."""
        measures = self.measures(owner, heard)
        plain = np.array([1, *(measures[name] for name in SHIPPED_MEASURES)], np.float32)
        by_parakeet = np.float32(owner.parakeet_seconds / owner.seconds)
        doubt = _doubt(owner.seconds, heard.seconds)
        return np.concatenate([plain, plain * doubt, plain * by_parakeet])

    def measures(self, owner: Summary, heard: Sample) -> dict[str, float]:
        claimed = self.scoring.voice(owner.total, owner.seconds)
        voice = self.scoring.voice(heard.total, heard.seconds)
        return {
            "cosine": float(claimed @ voice),
            # A common voice is close to many, so being close to it proves less.
            "owner's cohort": self.scoring.likeness(claimed),
            "caller's cohort": self.scoring.likeness(voice),
            **subword.measures(owner, heard, self.anti_speaker.impostor_variances),
        }


@cache
def voice_model() -> VoiceModel:
    return VoiceModel.load()


Arrays = TypeVar("Arrays", AntiSpeaker, Scoring)


def read_arrays(kind: type[Arrays], path: Path) -> Arrays:
    try:
        with np.load(path) as arrays:
            return kind(*(arrays[field.name].astype(np.float32) for field in fields(kind)))
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
        raise ModelError(f"{path} is not a speaker model ({error})") from error


def unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
    return scaled


def _doubt(enrolled: Seconds, heard: Seconds) -> np.float32:
    """Grows like the error of the two means. Calibration has seen no more speech than this."""
    return np.float32((1 / min(enrolled, 20) + 1 / min(heard, 12)) ** 0.5)
