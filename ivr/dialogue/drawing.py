"""Which questions an account, or a set of candidates, is asked."""

from collections.abc import Collection, Iterable, Sequence
from random import Random

from ivr.dialogue.definition import Dialogue
from ivr.dialogue.events import Candidate
from ivr.dialogue.policies import PASSED, RIGHT, Mark, TryResult, decide
from ivr.dialogue.steps import Question

# The questions of the plan, with None for one that could not be replaced, and then the spares.
Queue = list[Question | None]


def draw(dialogue: Dialogue, candidates: Sequence[Candidate]) -> Queue:
    """A spare stands in for a question that some candidates lack, if more of them have it."""
    pool = list(dialogue.knowledge_questions)
    if dialogue.policy.order == "random":
        # A rank for each field, so that editing the pool does not deal every account a new hand.
        seed = joint_seed(candidate.draw_seed for candidate in candidates)
        pool.sort(key=lambda question: Random(f"{seed}:{question.field}").random())

    def holders(question: Question) -> int:
        return sum(question.field in candidate.values for candidate in candidates)

    spares = [question for question in pool[dialogue.ask :] if holders(question)]
    plan: Queue = []
    for question in pool[: dialogue.ask]:
        best = max([question, *spares], key=holders)
        if best is not question:
            spares.remove(best)
        plan.append(best if holders(best) else None)
    return [*plan, *spares]


def redraw(dialogue: Dialogue, candidates: Sequence[Candidate], asked: Queue) -> Queue:
    """The queue of those who are left, where the questions so far took the first places."""
    own = draw(dialogue, candidates)
    displaced = [one for one in own[: len(asked)] if one and one not in asked]
    queue = list(asked)
    for question in own[len(asked) :]:
        if question and question in asked:
            question = displaced.pop(0) if displaced else None
        queue.append(question)
    return [*queue, *displaced]


def joint_seed(seeds: Iterable[int]) -> int:
    """One candidate's own seed, or for several a seed that changes whenever one of theirs does."""
    return sum(set(seeds))


def can_pass(dialogue: Dialogue, candidate: Candidate, without: Collection[str] = ()) -> bool:
    """Whether right answers would do, if the questions `without` are drawn but not passed."""
    plan = draw(dialogue, [candidate])[: dialogue.ask]
    marks = [RIGHT if one and one.field not in without else Mark(TryResult.MISSING) for one in plan]
    endings = (decide(dialogue.policy, plan, marks[:end]) for end in range(len(marks) + 1))
    return next(filter(None, endings), None) == PASSED
