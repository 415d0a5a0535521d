"""The trained weights and thresholds that turn evidence into a decision."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ivr.speech.confidence import TERMS, as_arrays, clarity_terms, combine, squash
from ivr.speech.downloads import ModelError
from ivr.speech.evidence import Evidence
from ivr.speech.lexicon import PHONES

CALIBRATION_FILE = "calibration.json"
SOUNDS = (*PHONES, "blank")


@dataclass(frozen=True, eq=False)
class Calibration:
    cohorts: dict[str, list[str]]
    weights: dict[str, list[float]]
    slope: float  # With the offset, makes log-odds of the combined tests.
    offset: float
    levels: dict[str, float]  # The least confidence that each level accepts.
    clarity: list[float]  # For CLARITY_TERMS. From 0 up, the likeliest value was plainly said.

    def save(self, folder: Path) -> None:
        (folder / CALIBRATION_FILE).write_text(json.dumps(asdict(self), indent=1) + "\n")

    @staticmethod
    def load(folder: Path) -> "Calibration":
        path = folder / CALIBRATION_FILE
        try:
            calibration = Calibration(**json.loads(path.read_bytes()))
        except (OSError, ValueError, TypeError) as error:
            raise ModelError(f"{path} is not a calibration from `ivr train`: {error}") from error
        if any(len(calibration.weights.get(test, ())) != len(TERMS[test]) for test in TERMS):
            raise ModelError(f"{path} is from another release: make it again with `ivr train`")
        return calibration

    @cached_property
    def cohort_matrix(self) -> NDArray[np.float64]:
        return cohort_matrix(self.cohorts)

    @cached_property
    def weight_arrays(self) -> dict[str, NDArray[np.float64]]:
        return {name: np.array(weight) for name, weight in self.weights.items()}

    def confidences(self, evidence: Sequence[Evidence]) -> NDArray[np.float64]:
        combined = combine(np, self.weight_arrays, as_arrays(evidence))
        return np.asarray(self.slope * squash(combined) + self.offset)

    def clarity_of(self, likeliest: Evidence, headroom_db: float) -> float:
        terms = clarity_terms(self.weight_arrays, as_arrays([likeliest]), [headroom_db])
        return float(terms[0] @ self.clarity) if likeliest.phones else -np.inf

    def confidence(self, evidence: Evidence) -> float:
        return float(self.confidences([evidence])[0])


def cohort_matrix(cohorts: dict[str, list[str]]) -> NDArray[np.float64]:
    """[phone, sound], with 1/size for each member of the phone's cohort."""
    members = np.array([np.isin(SOUNDS, cohorts[phone]) for phone in PHONES])
    return np.asarray(members / members.sum(axis=1, keepdims=True))
