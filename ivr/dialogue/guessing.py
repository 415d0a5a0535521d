"""How often a stranger gets through a dialogue by guessing."""

from collections import defaultdict
from collections.abc import Mapping

from ivr.dialogue.definition import Dialogue
from ivr.dialogue.policies import PASSED, RIGHT, Mark, TryResult, decide, weight

_WRONG = Mark(TryResult.CLEAR)


def chance_of_passing(dialogue: Dialogue, chances: Mapping[str, float]) -> float:
    """In one call, with one guess at each question, whose chances are given by field.

    If questions are drawn at random, this is for an account that drew the easiest.
    """
    pool = list(dialogue.knowledge_questions)
    if dialogue.policy.order == "random":
        pool.sort(key=lambda question: -chances[question.field])
    plan = pool[: dialogue.ask]
    weighed = dialogue.policy.rule == "sequential"
    # Calls with as many right answers, of about the same weight, end alike: one stands for all.
    going: dict[tuple[int, float], float] = {(0, 0.0): 1.0}
    marks_of: dict[tuple[int, float], list[Mark]] = {(0, 0.0): []}
    passed = 0.0
    for question in plan:
        chance = chances[question.field]
        before, marks_before, going, marks_of = going, marks_of, defaultdict(float), {}
        for (right, evidence), share in before.items():
            better = (right + 1, round(evidence + weight(question) * weighed, 1))
            for mark, key, part in (
                (RIGHT, better, chance),
                (_WRONG, (right, evidence), 1 - chance),
            ):
                marks = [*marks_before[right, evidence], mark]
                ending = decide(dialogue.policy, plan, marks)
                if ending == PASSED:
                    passed += share * part
                elif ending is None:
                    going[key] += share * part
                    marks_of[key] = marks
    return passed
