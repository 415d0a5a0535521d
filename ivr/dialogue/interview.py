"""The questions of one leg: which is next, which candidates are left, and how it ends.

Each candidate is judged by the policy on its own answers alone. Between two uploads, `state` is
all there is to keep.
"""

from collections.abc import Mapping

from pydantic import BaseModel

from ivr.dialogue import fusion
from ivr.dialogue.definition import Dialogue
from ivr.dialogue.drawing import Queue, draw, joint_seed, redraw
from ivr.dialogue.events import Candidate, Found, Judged, Match, Voice, Voiceprint
from ivr.dialogue.policies import PASSED, RIGHT, Ending, Mark, TryResult, conceals, decide
from ivr.dialogue.steps import Question
from ivr.errors import IvrError
from ivr.speech.verdict import Decision
from ivr.store.counts import MISSES_IN_A_CALL
from ivr.store.records import Outcome

_UNKNOWN_ACCOUNT = Ending(Outcome.REJECTED, "unknown_account")
_CHALLENGE_DUE = Ending(Outcome.INCONCLUSIVE, "challenge_unanswered")
_AMBIGUOUS = Ending(Outcome.INCONCLUSIVE, "ambiguous_account")
_OUT_OF_TRIES = Ending(Outcome.INCONCLUSIVE, TryResult.UNCLEAR.value)
_SPARE_TRIES = 5  # A policy that conceals always has room to ask again this often.


class StaleAttempt(IvrError):
    """The questions are no longer those that the attempt began with, or none is left."""


class Score(BaseModel):
    """How one candidate has done."""

    marks: list[Mark] = []
    voice: Voice = Voice()
    accepted: bool = False  # At some try of the question in hand.
    ending: Ending | None = None

    @property
    def passed(self) -> bool:
        ending = self.ending
        return bool(ending and (ending.outcome is Outcome.VERIFIED or ending == _CHALLENGE_DUE))


class _Progress(BaseModel):
    first_draw: list[str | None]
    queue: list[str | None]
    scores: list[Score]
    position: int = 0  # In the queue.
    answers: int = 0  # Scored in this leg.
    misses: int = 0  # Scored in this call, and accepted for nobody.
    # Of the question in hand:
    tries: int = 0
    scored: bool = False


class Interview:
    def __init__(
        self, dialogue: Dialogue, found: Found, state: bytes | None = None, misses: int = 0
    ) -> None:
        """`misses` are those of the call's earlier leg."""
        self.found = found
        self._dialogue, self._policy = dialogue, dialogue.policy
        self._questions = {question.field: question for question in dialogue.questions}
        queue = _fields(draw(dialogue, found.candidates))
        if state:
            self._progress = _Progress.model_validate_json(state)
        else:
            scores = [Score() for _ in found.candidates]
            self._progress = _Progress(first_draw=queue, queue=queue, scores=scores, misses=misses)
        if self._progress.first_draw != queue:
            raise StaleAttempt("the account's questions have changed: start a new attempt")
        self._before_last_answer = self._progress
        if not state:
            self._advance()

    @property
    def state(self) -> bytes:
        """It holds no answer, but it does tell which were right: never show it to the caller."""
        return self._progress.model_dump_json().encode()

    @property
    def ending(self) -> Ending | None:
        if not self._in_play():
            return self._final_ending()
        return _OUT_OF_TRIES if self._out_of_tries() else None

    @property
    def owner(self) -> Candidate | None:
        """The one candidate whose answers have passed."""
        passed = self._passed()
        return passed[0][0] if len(passed) == 1 and not self.found.decoy else None

    @property
    def passed_questions(self) -> set[str]:
        """Those of the owner."""
        marks = zip(self._progress.queue, self._leader().marks, strict=False)
        return {field for field, mark in marks if field and mark.passed}

    @property
    def doubted(self) -> list[str]:
        """The accounts whose answers passed, but whose voiceprint did not match."""
        endings = (fusion.MISMATCH, fusion.DOUBTED)
        return [candidate.account for candidate, score in self._all() if score.ending in endings]

    @property
    def challenge_due(self) -> bool:
        """The answers have passed, and only the voice challenge stands before `verified`."""
        return self.ending == _CHALLENGE_DUE

    @property
    def question(self) -> Question | None:
        return None if self.ending else self._queue()[self._progress.position]

    @property
    def values(self) -> dict[str, str]:
        """What each candidate that is still in play holds for the question in hand."""
        question = self._due()
        return {
            candidate.account: self._asked_of(candidate.values[question.field])
            for candidate, _ in self._in_play()
            if _can_answer(candidate, question)
        }

    @property
    def padding(self) -> list[str]:
        """Invented values for the question in hand, to test in the place of absent candidates."""
        field = self._due().field
        return [self._asked_of(values[field]) for values in self.found.padding]

    @property
    def positions(self) -> tuple[int, ...]:
        """The characters that the question in hand asks for, if it picks some.

        They stay until a verified call passes it, or a stranger would call until they suited.
        """
        question = self.question
        if question is None or question.picked is None:
            return ()
        field, audible = question.field, self._audible()
        seed = joint_seed(candidate.question_seeds.get(field, 0) for candidate in audible)
        values = [candidate.values[field] for candidate in audible if field in candidate.values]
        return question.picked.draw(values, seed)

    @property
    def tries(self) -> int:
        """How often the question in hand has been put already."""
        return self._progress.tries

    @property
    def misses(self) -> int:
        return self._progress.misses

    @property
    def voice(self) -> Voice:
        return self._leader().voice

    def record(self, answer: Judged, accepted: Mapping[str, Voice | None]) -> None:
        """An answer was scored. `accepted` has the accounts that it fits, with any voice in it."""
        self._due()
        progress = self._progress
        progress.answers += 1
        progress.misses += not accepted
        progress.scored = True
        self._before_last_answer = progress.model_copy(deep=True)
        scores = self._in_play()
        for candidate, score in scores:
            score.voice = accepted.get(candidate.account) or score.voice
        settled = answer.decision is Decision.REJECT or (answer.clear and conceals(self._policy))
        if settled or any(
            self._may_move_on(*pair) for pair in scores if pair[0].account in accepted
        ):
            for candidate, score in scores:
                score.accepted = candidate.account in accepted
            self._mark(TryResult.CLEAR)
        else:
            for candidate, score in scores:
                score.accepted |= candidate.account in accepted
            self.miss(TryResult.UNCLEAR)

    def retract(self) -> None:
        """Takes the last scored answer as one unclear try, whatever its decision was."""
        self._progress = self._before_last_answer
        if self.question:
            self.miss(TryResult.UNCLEAR)

    def miss(self, result: TryResult) -> None:
        """A try brought no answer that could be used."""
        progress = self._progress
        question = self._queue()[progress.position] if self._in_play() else self._due()
        progress.tries += 1
        if question is None or result is TryResult.DONT_KNOW or progress.tries >= question.tries:
            self._mark(TryResult.UNCLEAR if progress.scored else result)

    def _asked_of(self, value: str) -> str:
        picked = self._due().picked
        return picked.pick(value, self.positions) if picked else value

    def _due(self) -> Question:
        if (question := self.question) is None:
            raise StaleAttempt("this attempt has ended: start a new one")
        return question

    def _queue(self) -> Queue:
        return [self._questions[field] if field else None for field in self._progress.queue]

    def _all(self) -> list[tuple[Candidate, Score]]:
        return list(zip(self.found.candidates, self._progress.scores, strict=True))

    def _passed(self) -> list[tuple[Candidate, Score]]:
        """Of those who passed, the ones who also got most of the later questions right."""
        passed = [pair for pair in self._all() if pair[1].passed]
        furthest = max((len(score.marks) for _, score in passed), default=0)
        return [pair for pair in passed if len(pair[1].marks) == furthest]

    def _in_play(self) -> list[tuple[Candidate, Score]]:
        """Those who are undecided or, if several passed at once, those that must be told apart."""
        if passed := self._passed():
            more = self._progress.position < len(self._progress.queue)
            return passed if len(passed) > 1 and more else []
        return [pair for pair in self._all() if pair[1].ending is None]

    def _audible(self) -> list[Candidate]:
        """The candidates that may shape what is asked. Who is left can give a decision away."""
        pairs = self._all() if conceals(self._policy) else self._in_play()
        return [candidate for candidate, _ in pairs]

    def _leader(self) -> Score:
        """The candidate who passed, or else the one who came furthest."""

        def distance(score: Score) -> tuple[int, bool]:
            asked = sum(mark.result is not TryResult.MISSING for mark in score.marks)
            return asked, bool(score.ending and score.ending.outcome is Outcome.REJECTED)

        return max([score for _, score in self._passed()] or self._progress.scores, key=distance)

    def _final_ending(self) -> Ending | None:
        if len(self._passed()) > 1:
            return _AMBIGUOUS
        leader = self._leader()
        return _UNKNOWN_ACCOUNT if leader.passed and self.found.decoy else leader.ending

    def _out_of_tries(self) -> bool:
        """Where the policy conceals, every scored answer counts here, so the end tells nothing."""
        if conceals(self._policy):
            most = max(MISSES_IN_A_CALL, self._dialogue.ask + _SPARE_TRIES)
            return self._progress.answers >= most
        return self._progress.misses >= MISSES_IN_A_CALL

    def _may_move_on(self, candidate: Candidate, score: Score) -> bool:
        """After an accepted mumble. Where moving on would give it away, we ask again instead."""
        if score.passed or not conceals(self._policy):
            return True
        plan = self._queue_of(candidate)[: self._dialogue.ask]
        return decide(self._policy, plan, [*score.marks, RIGHT]) == PASSED

    def _mark(self, result: TryResult) -> None:
        progress, question = self._progress, self._queue()[self._progress.position]
        scores = self._in_play()
        someone_right = any(score.accepted for _, score in scores)
        for candidate, score in scores:
            # Where several have passed, an answer that fits only some leaves the others behind.
            if score.accepted or not (score.passed and someone_right):
                has_it = _can_answer(candidate, question)
                score.marks.append(
                    Mark(result, score.accepted) if has_it else Mark(TryResult.MISSING)
                )
            score.accepted = False
        progress.position += 1
        progress.tries, progress.scored = 0, False
        self._advance()

    def _advance(self) -> None:
        """Decides who can be decided, and passes over a question that nobody in play can answer."""
        progress = self._progress
        for candidate, score in self._in_play():
            score.ending = score.ending or self._judge(candidate, score)
        if not (scores := self._in_play()):
            return
        if progress.position and not self._passed():
            asked = self._queue()[: progress.position]
            progress.queue = _fields(redraw(self._dialogue, self._audible(), asked))
        queue = self._queue()
        if progress.position == len(queue):  # A narrower set may have fewer spares.
            for _, score in scores:
                score.ending = fusion.DOUBTED
        elif not any(_can_answer(candidate, queue[progress.position]) for candidate, _ in scores):
            self._mark(TryResult.MISSING)

    def _queue_of(self, candidate: Candidate) -> Queue:
        return [one if _can_answer(candidate, one) else None for one in self._queue()]

    def _judge(self, candidate: Candidate, score: Score) -> Ending | None:
        enrolled = candidate.voiceprint is Voiceprint.CONFIRMED
        speaker = self._dialogue.speaker if enrolled else None
        queue, ask = self._queue_of(candidate), self._dialogue.ask
        if speaker and speaker.mode == "fused":
            ending = fusion.fuse(self._policy, queue[:ask], queue[ask:], score.marks, score.voice)
        else:
            ending = decide(self._policy, queue[:ask], score.marks)
        if not speaker or speaker.mode == "report":
            return ending
        outweighed = speaker.mode == "fused" and score.voice.unclear
        if ending == PASSED and score.voice.match is Match.NOT_ASSESSED and not outweighed:
            # Or an impostor would key every answer. A challenge is a further chance to be heard.
            ending = ending if speaker.challenge else fusion.NOT_ASSESSED
        elif ending == PASSED and speaker.mode != "fused":
            ending = fusion.require_match(score.voice)
        verified = ending and ending.outcome is Outcome.VERIFIED
        return _CHALLENGE_DUE if verified and speaker.challenge else ending


def _can_answer(candidate: Candidate, question: Question | None) -> bool:
    if question is None:
        return False
    return question.field in candidate.values and question.field not in candidate.locked_questions


def _fields(queue: Queue) -> list[str | None]:
    return [question.field if question else None for question in queue]
