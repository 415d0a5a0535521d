"""How answers decide a call. A policy sees decisions, never scores."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from ivr.dialogue.definition import Policy
from ivr.dialogue.steps import Question
from ivr.store.records import Outcome

# What the sequential test and the fusion assume of an owner at one question.
OWNER_PASSES = 0.9
OWNER_IS_WRONG = 0.03
# However long an answer is, it can be stolen or misheard.
LEAST_GUESS_CHANCE = 0.001


class TryResult(StrEnum):
    """How a question was left. The caller can tell this much without knowing the answer."""

    CLEAR = "clear"
    UNCLEAR = "unclear"
    SILENCE = "silence"
    DONT_KNOW = "dont_know"
    MISSING = "missing_value"  # Neither it nor a spare could be asked.


@dataclass(frozen=True)
class Mark:
    result: TryResult
    passed: bool = False

    @property
    def wrong(self) -> bool:
        return self.result is TryResult.CLEAR and not self.passed


@dataclass(frozen=True)
class Ending:
    outcome: Outcome
    reason: str


RIGHT = Mark(TryResult.CLEAR, passed=True)
PASSED = Ending(Outcome.VERIFIED, "answers_accepted")
WRONG = Ending(Outcome.REJECTED, "wrong_answer")

# The questions of one call in order, with None for one that could not be replaced.
Plan = Sequence[Question | None]


def decide(policy: Policy, plan: Plan, marks: Sequence[Mark]) -> Ending | None:
    """The ending after these first marks of the plan, or None if the next question is due."""
    if policy.rule == "first_failure":
        return _first_failure(len(plan), marks)
    if policy.rule == "sequential":
        return _sequential(policy, plan, marks)
    return _k_of_n(policy.need or len(plan), len(plan), marks)


def conceals(policy: Policy) -> bool:
    """Whether a caller who fails must not learn which answers were right."""
    return policy.rule in ("ask_all", "k_of_n")


def guess_chance(question: Question) -> float:
    return question.guess_chance or question.kind.guess_chance()


def weight(question: Question) -> float:
    """The evidence for the owner in a right answer, as a natural log of odds."""
    return max(0.0, math.log(OWNER_PASSES / max(guess_chance(question), LEAST_GUESS_CHANCE)))


def failure(marks: Sequence[Mark]) -> Ending:
    """Rejected if an answer was clearly wrong; otherwise we only failed to find out."""
    return WRONG if any(mark.wrong for mark in marks) else _unanswered(marks)


def _unanswered(marks: Sequence[Mark]) -> Ending:
    causes = [mark.result.value for mark in marks if mark.result is not TryResult.CLEAR]
    return Ending(Outcome.INCONCLUSIVE, causes[-1] if causes else "too_little_evidence")


def _first_failure(count: int, marks: Sequence[Mark]) -> Ending | None:
    if not all(mark.passed for mark in marks):
        return failure(marks)
    return PASSED if len(marks) == count else None


def _k_of_n(need: int, count: int, marks: Sequence[Mark]) -> Ending | None:
    if sum(mark.passed for mark in marks) >= need:
        return PASSED
    # From here on `passed` must play no part. If it did, one guess and "I don't know" to the
    # rest would tell by the outcome, or by when it came, whether that guess was right.
    skipped = sum(mark.result not in (TryResult.CLEAR, TryResult.UNCLEAR) for mark in marks)
    if len(marks) < count and count - skipped >= need:
        return None
    clear = sum(mark.result is TryResult.CLEAR for mark in marks)
    return WRONG if clear >= need else _unanswered(marks)


def _sequential(policy: Policy, plan: Plan, marks: Sequence[Mark]) -> Ending | None:
    evidence = sum(
        _evidence(question, mark) for question, mark in zip(plan, marks, strict=False) if question
    )
    if evidence >= math.log(policy.verify_at):
        return PASSED
    at_best = evidence + sum(weight(question) for question in plan[len(marks) :] if question)
    if evidence <= -math.log(policy.reject_at) or at_best < math.log(policy.verify_at):
        return failure([*marks] if all(plan) else [Mark(TryResult.MISSING), *marks])
    return None


def _evidence(question: Question, mark: Mark) -> float:
    if mark.passed:
        return weight(question)
    # A skipped question counts against the caller too, or impostors would pick their questions.
    owner = OWNER_IS_WRONG if mark.wrong else 1 - OWNER_PASSES - OWNER_IS_WRONG
    return min(0.0, math.log(owner / (1 - min(guess_chance(question), OWNER_PASSES))))
