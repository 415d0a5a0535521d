"""What the voice adds to the answers, for an account with a confirmed voiceprint."""

import math
from collections.abc import Sequence

from ivr.dialogue.definition import Policy
from ivr.dialogue.events import Match, Voice
from ivr.dialogue.policies import (
    PASSED,
    RIGHT,
    Ending,
    Mark,
    Plan,
    TryResult,
    decide,
    failure,
    weight,
)
from ivr.store.records import Outcome

# A voice can be cloned, so the best match is worth no more than one hard question.
MOST_VOICE_EVIDENCE = math.log(1000)
LEAST_DOUBT = 1.0  # Any mismatch, or unclear voice, costs a question.

MATCHED = Ending(Outcome.VERIFIED, "answers_and_voice")
MISMATCH = Ending(Outcome.REJECTED, "voice_mismatch")
DOUBTED = Ending(Outcome.INCONCLUSIVE, "voice_mismatch")
NOT_ASSESSED = Ending(Outcome.INCONCLUSIVE, "voice_not_assessed")


def require_match(voice: Voice) -> Ending:
    """The ending for a caller whose answers have passed, where the voice must pass too."""
    endings = {Match.MATCH: MATCHED, Match.MISMATCH: MISMATCH, Match.NOT_ASSESSED: NOT_ASSESSED}
    return endings[voice.match]


def fuse(
    policy: Policy, plan: Plan, spares: Plan, marks: Sequence[Mark], voice: Voice
) -> Ending | None:
    """Like `decide`, but the answers and the voice together must weigh what the policy asks.

    The marks run through the plan and on into the spares.
    """
    asked = min(len(marks), len(plan))
    endings = ((end, decide(policy, plan, marks[:end])) for end in range(asked + 1))
    end, ending = next(((end, ending) for end, ending in endings if ending), (asked, None))
    if ending is None:
        return MATCHED if _saves_the_rest(policy, plan, marks, voice) else None
    if ending != PASSED:
        return ending
    extra = marks[end:]
    if not all(mark.passed or mark.result is TryResult.MISSING for mark in extra):
        return failure(extra)
    if voice.match is not Match.MISMATCH and not voice.unclear:
        return PASSED
    doubt = max(-voice.log_ratio, LEAST_DOUBT)
    weights = [weight(question) if question else 0.0 for question in [*plan, *spares][end:]]
    if sum(weights[: len(extra)]) >= doubt:
        return PASSED
    if sum(weights) >= doubt:
        return None
    return NOT_ASSESSED if voice.unclear else DOUBTED


def _saves_the_rest(policy: Policy, plan: Plan, marks: Sequence[Mark], voice: Voice) -> bool:
    """The voice stands in only for questions not yet asked, never for a failed or missing one."""
    flawless = marks and all(mark.passed for mark in marks) and all(plan)
    if not flawless or voice.match is not Match.MATCH:
        return False
    spare_evidence = min(voice.log_ratio, MOST_VOICE_EVIDENCE)
    for end, question in enumerate(plan[len(marks) :], len(marks) + 1):
        spare_evidence -= weight(question) if question else math.inf
        if spare_evidence < 0:
            return False
        if ending := decide(policy, plan, [RIGHT] * end):
            return ending == PASSED
    return False
