"""A last question whose answer we make up, and send to the account's owner by another way."""

import secrets
from collections.abc import Mapping
from string import digits

from pydantic import BaseModel, Field

from ivr.dialogue.actions import ReadClock, SendCode
from ivr.dialogue.definition import Dialogue
from ivr.dialogue.events import Candidate, Done, Found, Judged, Time, Voice
from ivr.dialogue.interview import Interview, Score
from ivr.dialogue.policies import Ending, Mark, TryResult, conceals, failure
from ivr.dialogue.steps import Question
from ivr.dialogue.turns import Flow, expect
from ivr.speech.verdict import Decision

MOST_SENDS = 3  # The first, and two repeats.


class _Code(BaseModel):
    value: str = Field(repr=False)
    expires_at: float | None = None  # None until it is first sent.
    sends: int = 0
    tries: int = 0
    misses: int = 0
    mark: Mark | None = None


class _Saved(BaseModel):
    questions: bytes
    code: _Code


class InterviewWithCode(Interview):
    """The policy decides the other questions, and then the code must be right as well.

    A policy that conceals puts every question and then the code, whether or not the answers
    passed. If they did not, nothing is sent.
    """

    def __init__(
        self, dialogue: Dialogue, found: Found, state: bytes | None = None, misses: int = 0
    ) -> None:
        saved = _Saved.model_validate_json(state) if state else None
        self._code_question = dialogue.questions[-1]
        self._code = saved.code if saved else _Code(value=self._new_value())
        self._code_before_answer: _Code | None = None
        super().__init__(dialogue, found, saved.questions if saved else None, misses)

    @property
    def state(self) -> bytes:
        return _Saved(questions=super().state, code=self._code).model_dump_json().encode()

    @property
    def code_due(self) -> bool:
        return self._reaches_code() and self._code.mark is None

    @property
    def ending(self) -> Ending | None:
        mark = self._code.mark
        if not self._reaches_code() or (mark and mark.passed):
            return super().ending
        return failure([mark]) if mark else None

    @property
    def owner(self) -> Candidate | None:
        return super().owner if self._code.mark and self._code.mark.passed else None

    @property
    def passed_questions(self) -> set[str]:
        return super().passed_questions | {self._code_question.field}

    @property
    def question(self) -> Question | None:
        return self._code_question if self.code_due else super().question

    @property
    def values(self) -> dict[str, str]:
        if not self.code_due:
            return super().values
        recipient = super().owner
        candidates = [recipient] if recipient else self.found.candidates
        return {candidate.account: self._code.value for candidate in candidates}

    @property
    def padding(self) -> list[str]:
        return [self._code.value] * len(self.found.padding) if self.code_due else super().padding

    @property
    def tries(self) -> int:
        return self._code.tries if self.code_due else super().tries

    @property
    def misses(self) -> int:
        return super().misses + self._code.misses

    def record(self, answer: Judged, accepted: Mapping[str, Voice | None]) -> None:
        if not self.code_due:
            super().record(answer, accepted)
            return
        self._code.misses += not accepted
        self._code_before_answer = self._code.model_copy()
        if answer.decision is Decision.UNSURE:
            self.miss(TryResult.UNCLEAR)
        else:
            self._code.mark = Mark(TryResult.CLEAR, passed=bool(accepted))

    def retract(self) -> None:
        if self._code_before_answer is None:
            super().retract()
            return
        self._code = self._code_before_answer
        self.miss(TryResult.UNCLEAR)

    def miss(self, result: TryResult) -> None:
        if not self.code_due:
            super().miss(result)
            return
        self._code.tries += 1
        if result is TryResult.DONT_KNOW or self._code.tries >= self._code_question.tries:
            self._code.mark = Mark(result)

    @property
    def sends(self) -> int:
        return self._code.sends

    def send(self) -> Flow[bool]:
        """False if the code is not due, or has been repeated as often as it may be."""
        code, settings = self._code, self._code_question.send
        if not (settings and self.code_due and code.sends < MOST_SENDS):
            return False
        now = yield from self.replace_if_expired()
        code.sends += 1
        code.expires_at = code.expires_at or now + settings.expires
        recipient = super().owner
        account = recipient.account if recipient else None
        yield from expect(SendCode(settings, account, code.value, code.expires_at), Done)
        return True

    def replace_if_expired(self) -> Flow[float]:
        """Returns the time. Nobody knows the new code until it is sent."""
        now = (yield from expect(ReadClock(), Time)).now
        if self._code.expires_at is not None and now >= self._code.expires_at:
            self._code.value, self._code.expires_at = self._new_value(), None
        return now

    def _new_value(self) -> str:
        (length,) = self._code_question.kind.key_lengths() or ()
        return "".join(secrets.choice(digits) for _ in range(length))

    def _reaches_code(self) -> bool:
        if super().ending is None:
            return False
        all_asked = self._progress.position >= self._dialogue.ask
        return super().owner is not None or (conceals(self._policy) and all_asked)

    def _judge(self, candidate: Candidate, score: Score) -> Ending | None:
        """To go on to the code early would tell that the answers so far were right."""
        ending = super()._judge(candidate, score)
        early = len(score.marks) < self._dialogue.ask
        enough = sum(mark.passed for mark in score.marks) >= (
            self._policy.need or self._dialogue.ask
        )
        return None if conceals(self._policy) and early and enough else ending

    def _may_move_on(self, candidate: Candidate, score: Score) -> bool:
        return not conceals(self._policy)


def make_interview(
    dialogue: Dialogue, found: Found, state: bytes | None = None, misses: int = 0
) -> Interview:
    form = InterviewWithCode if dialogue.questions[-1].send else Interview
    return form(dialogue, found, state, misses)


def send_if_due(interview: Interview) -> Flow[None]:
    """Comes before each question is put."""
    if isinstance(interview, InterviewWithCode) and not interview.sends:
        yield from interview.send()


def send_again(interview: Interview) -> Flow[bool]:
    return isinstance(interview, InterviewWithCode) and (yield from interview.send())


def check_expiry(interview: Interview) -> Flow[None]:
    """Comes before each answer is scored."""
    if isinstance(interview, InterviewWithCode) and interview.code_due:
        yield from interview.replace_if_expired()
