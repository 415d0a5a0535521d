"""The voice challenge: random digits to say back, so that a recording of the owner cannot pass."""

from secrets import SystemRandom
from string import digits
from typing import Self

from pydantic import BaseModel

from ivr.dialogue import fusion, scoring, wording
from ivr.dialogue.actions import Settle
from ivr.dialogue.definition import Dialogue
from ivr.dialogue.events import Done, Keyed, Match, Spoke, Voice
from ivr.dialogue.interview import Interview
from ivr.dialogue.policies import Ending, TryResult
from ivr.dialogue.turns import BROKEN, Asking, Flow, expect
from ivr.speech.verdict import Decision
from ivr.store.records import Outcome

_FAILED = Ending(Outcome.REJECTED, "challenge_failed")


class Challenge(BaseModel):
    """Its voice is judged alone, since the other answers may have been a recording."""

    value: str
    tries: int = 0
    decision: Decision | None = None  # On the last try, if that was scored.
    voice: Voice | None = None  # Of the answer, once that is accepted.

    @classmethod
    def if_due(cls, dialogue: Dialogue, interview: Interview) -> Self | None:
        length = dialogue.speaker.challenge if dialogue.speaker else None
        if length and interview.challenge_due:
            return cls(value="".join(SystemRandom().sample(digits, length)))
        return None

    def asking(self, dialogue: Dialogue) -> Asking:
        step = wording.challenge(dialogue, len(self.value))
        return Asking(scoring.CHALLENGE, step, after=wording.digits(dialogue, self.value))

    def answer(
        self, dialogue: Dialogue, interview: Interview, reply: Spoke | Keyed | TryResult
    ) -> Flow[Ending | None]:
        """Takes one try. None means that the challenge is to be asked again."""
        assert interview.owner is not None
        asking, values = self.asking(dialogue), {interview.owner.account: self.value}
        self.tries, self.decision = self.tries + 1, None
        if not isinstance(reply, TryResult):
            judged, accepted = yield from scoring.score(
                interview.found, asking.name, asking.step, reply, values, [self.value], "alone"
            )
            self.decision = judged.decision
            yield from expect(Settle(asking.name, judged.decision, tuple(accepted)), Done)
            if judged.decision is Decision.ACCEPT:
                self.voice = judged.voice
                if judged.voice.match is Match.MISMATCH:
                    yield from scoring.count_mismatch([*values])
                return fusion.require_match(judged.voice)
            if judged.decision is Decision.REJECT:
                return _FAILED
        if reply is TryResult.DONT_KNOW or self.tries >= asking.step.tries:
            return scoring.leg_ending(interview) or BROKEN
        return None
