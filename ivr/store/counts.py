"""The arithmetic of failed attempts and locks, apart from the database that keeps it."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Literal

CALLS = 5
ANSWERS = 10
# One call stops short of the limit, so that it cannot lock an account that had a clean count.
MISSES_IN_A_CALL = ANSWERS - 1
FIRST_LOCK_SECONDS = 15 * 60
# When a lock has run out, the count stands: there is one call, with at least one question's tries.
ANSWERS_AFTER_LOCK = 3
_MAX_DOUBLINGS = 20  # 30 years.

LockCause = Literal["calls", "answers", "again"]


@dataclass
class Count:
    """How many more calls and answers may fail before a lock."""

    calls_left: int = CALLS
    answers_left: int = ANSWERS
    locks_served: int = 0
    counted_at: float = 0.0

    @property
    def spent(self) -> bool:
        return not (self.calls_left and self.answers_left)

    @property
    def lock_ends(self) -> float:
        """When the lock ends or ended, or 0 if the count is not spent."""
        seconds = FIRST_LOCK_SECONDS << min(self.locks_served, _MAX_DOUBLINGS)
        return self.counted_at + seconds if self.spent else 0.0

    @property
    def lock_cause(self) -> LockCause:
        """Of a count that is spent."""
        return "again" if self.locks_served else "answers" if self.calls_left else "calls"

    def admits(self, now: float, new_call: bool) -> bool:
        return self.lock_ends <= now if new_call else self.answers_left > 0

    def charge(self, now: float, new_call: bool) -> None:
        if new_call and self.spent:
            self.locks_served += 1
            self.calls_left = 1
            self.answers_left = max(self.answers_left, ANSWERS_AFTER_LOCK)
        self.calls_left -= new_call
        self.answers_left -= 1
        self.counted_at = now

    def give_back(self, calls: int = 0, answers: int = 0) -> None:
        self.calls_left = min(CALLS, self.calls_left + calls)
        self.answers_left = min(ANSWERS, self.answers_left + answers)


@dataclass
class AccountCount:
    """An account's failures, counted twice: all together, and for each question.

    Any verified call clears the first count, but a question's count is cleared only by a call
    that passed this question. Passing an easy dialogue therefore buys no guesses at a hard one.
    """

    overall: Count = field(default_factory=Count)
    questions: dict[str, Count] = field(default_factory=dict)
    times_cleared: int = 0
    # How many verified calls passed each question, and each dialogue. These renew the draws.
    passed_questions: dict[str, int] = field(default_factory=dict)
    passed_dialogues: dict[str, int] = field(default_factory=dict)

    @property
    def counts(self) -> list[Count]:
        return [self.overall, *self.questions.values()]

    @property
    def clean(self) -> bool:
        return all((one.calls_left, one.answers_left) == (CALLS, ANSWERS) for one in self.counts)

    def charge(self, now: float, question: str, new_call: bool, first_miss: bool) -> bool:
        """Counts one answer as failed, unless the account or the question is locked."""
        count = self.questions.get(question, Count())
        if not (self.overall.admits(now, new_call) and count.admits(now, first_miss)):
            return False
        if new_call and self.overall.spent:
            # The tries that follow a lock must not be cut short by a question's own count.
            for other in self.questions.values():
                if not other.spent:
                    other.answers_left = max(other.answers_left, ANSWERS_AFTER_LOCK)
        self.overall.charge(now, new_call)
        count.charge(now, first_miss)
        self.questions[question] = count
        return True

    def give_back(self, question: str, calls: int = 0, answers: int = 0) -> None:
        """Takes failures off a question's count, and forgets the count once it is clean."""
        if count := self.questions.get(question):
            count.give_back(calls, answers)
            if (count.calls_left, count.answers_left) == (CALLS, ANSWERS):
                del self.questions[question]

    def clear(self, questions: Collection[str]) -> None:
        """Clears the overall count, and the counts of these questions."""
        self.overall = Count(counted_at=self.overall.counted_at)
        self.questions = {
            name: count for name, count in self.questions.items() if name not in questions
        }
        self.times_cleared += 1

    def note_pass(self, dialogue: str, questions: Collection[str]) -> None:
        self.passed_dialogues[dialogue] = self.passed_dialogues.get(dialogue, 0) + 1
        for name in questions:
            self.passed_questions[name] = self.passed_questions.get(name, 0) + 1
