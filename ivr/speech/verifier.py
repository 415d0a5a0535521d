"""Decides claims about one recording (Lee, 4.2 and 4.3)."""

from functools import cached_property
from math import inf

from ivr.answers.kind import Kind
from ivr.speech.calibration import Calibration
from ivr.speech.evidence import Examiner
from ivr.speech.hearing import STEP_SECONDS, Hearing
from ivr.speech.lexicon import PHONES
from ivr.speech.verdict import Decision, Level, PhoneEvidence, Verdict

_INTELLIGIBLE = -3.0  # About what a noisy line alone takes from the clarity.


class Verifier:
    """Only `verify` is told a value. All else follows from the audio and the kind."""

    def __init__(self, hearing: Hearing, kind: Kind, calibration: Calibration) -> None:
        self._hearing, self._kind, self._calibration = hearing, kind, calibration
        self.examiner = Examiner(hearing, kind, calibration.cohort_matrix)

    def verify(self, value: str, level: Level) -> Verdict:
        evidence = self.examiner.examine(self._kind.spoken(value))
        score = self._calibration.confidence(evidence)
        plainly_other = self.clarity >= 0 and self.examiner.may_reject
        decision = Decision.REJECT if plainly_other else Decision.UNSURE
        if score >= self._calibration.levels[level]:
            decision = Decision.ACCEPT
        times = self._hearing.times.tolist()
        phones = tuple(
            PhoneEvidence(word, PHONES[phone], times[first], times[end - 1] + STEP_SECONDS, ratio)
            for word, phone, first, end, ratio in evidence.phones
        )
        return Verdict(decision, score, phones, self.clarity >= _INTELLIGIBLE)

    @cached_property
    def clarity(self) -> float:
        """How plainly some value in the question's format was said, whichever it was."""
        if not self.examiner.has_value:
            return -inf
        return self._calibration.clarity_of(self.examiner.likeliest, self._hearing.headroom_db)
