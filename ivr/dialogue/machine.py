"""The dialogue of one call: events in, actions out, with no sockets, audio, store or clock.

The call is written as one generator, so that it reads in the order that a caller hears it.
"""

from collections.abc import Mapping
from secrets import SystemRandom
from string import digits
from typing import Literal

from ivr.dialogue import fusion, scoring, wording
from ivr.dialogue.actions import Action, Decline, End, LearnVoice, Say, Transfer
from ivr.dialogue.definition import Dialogue
from ivr.dialogue.events import Candidate, Done, Event, HungUp, Voice, Voiceprint
from ivr.dialogue.identify import identify
from ivr.dialogue.interview import Interview
from ivr.dialogue.parts import Prompt
from ivr.dialogue.policies import Ending, Heard
from ivr.dialogue.turns import BROKEN, WANTS_AGENT, YES, Asking, Flow, Stop, Turns, expect
from ivr.speech.verdict import Decision
from ivr.store.queries import Query
from ivr.store.records import Outcome

_CHALLENGE_FAILED = Ending(Outcome.REJECTED, "challenge_failed")


class Machine:
    """Call `start`, then `step` with the reply to each action, until the action is End."""

    def __init__(
        self,
        dialogue: Dialogue,
        number: str = "",
        headers: Mapping[str, str] | None = None,
        account: str = "",
    ) -> None:
        self._dialogue = dialogue
        self._turns = Turns(dialogue)
        self._voice = Voice()
        self._interview: Interview | None = None
        self._stopped: Ending | None = None
        self._flow = self._call(number, headers or {}, account)

    def start(self) -> Action:
        return next(self._flow)

    def step(self, event: Event) -> Action:
        return self._flow.send(event)

    def _call(self, number: str, headers: Mapping[str, str], account: str) -> Flow[None]:
        try:
            query = yield from identify(self._dialogue, self._turns, number, headers, account)
            ending = yield from self._leg(query)
            owner = self._interview and self._interview.owner
            if owner and ending.outcome is Outcome.VERIFIED:
                yield from self._learn_voice(owner)
        except Stop as stop:
            ending = self._stopped = stop.ending
        voice = self._voice if self._dialogue.speaker else None
        if not isinstance((yield scoring.conclusion(ending, self._interview, voice)), Done):
            ending = BROKEN
            yield scoring.conclusion(ending, self._interview, voice)
        if self._stopped is None or self._stopped.outcome is not Outcome.ABANDONED:
            yield from self._close(ending)
        yield End(ending.outcome)

    def _leg(self, query: Query) -> Flow[Ending]:
        """Looks the query up, and questions the caller about what it found."""
        misses = self._interview.misses if self._interview else 0
        self._interview = interview = yield from scoring.begin_leg(self._dialogue, query, misses)
        while question := interview.question:
            asking = Asking(question.field, question)
            while interview.question is question:
                reply = yield from self._turns.take(asking, interview.tries)
                if isinstance(reply, Heard):
                    interview.miss(reply)
                else:
                    yield from scoring.answer(self._dialogue, interview, reply)
                    self._voice = interview.voice
                if interview.question is question:
                    self._turns.apologise(reply)
        speaker, ending = self._dialogue.speaker, scoring.leg_ending(interview) or BROKEN
        if speaker and speaker.challenge and interview.challenge_due:
            return (yield from self._challenge(interview, speaker.challenge)) or ending
        return ending

    def _challenge(self, interview: Interview, length: int) -> Flow[Ending | None]:
        """None if it went unanswered. Its voice is judged alone: the rest may be a recording."""
        assert interview.owner is not None
        value = "".join(SystemRandom().sample(digits, length))
        values = {interview.owner.account: value}
        step = wording.challenge(self._dialogue, length)
        asking = Asking(scoring.CHALLENGE, step, after=wording.digits(self._dialogue, value))
        for tries in range(step.tries):
            reply = yield from self._turns.take(asking, tries)
            if not isinstance(reply, Heard):
                judged, _ = yield from scoring.score(
                    interview.found, asking.name, step, reply, values, [value], "alone"
                )
                if judged.decision is Decision.ACCEPT:
                    self._voice = judged.voice
                    return fusion.require_match(judged.voice)
                if judged.decision is Decision.REJECT:
                    return _CHALLENGE_FAILED
            if reply is Heard.DONT_KNOW:
                break
            if tries + 1 < step.tries:
                self._turns.apologise(reply)
        return None

    def _learn_voice(self, owner: Candidate) -> Flow[None]:
        if not self._dialogue.speaker:
            return
        if owner.voiceprint in (Voiceprint.PROVISIONAL, Voiceprint.CONFIRMED):
            yield from expect(LearnVoice(owner.account), Done)
            return
        if owner.voiceprint is Voiceprint.DECLINED or not self._voice.enough:
            return
        try:
            said = yield from self._turns.yes_or_no("consent", self._dialogue.wording.consent)
        except Stop as stop:
            if stop.ending == BROKEN:
                raise
            # Hanging up or asking for a person here does not undo the verification.
            self._stopped = stop.ending
            return
        if said in YES:
            how: Literal["keyed", "spoken"] = "keyed" if said == "keyed_yes" else "spoken"
            yield from expect(LearnVoice(owner.account, how), Done)
        elif said == "no":
            yield from expect(Decline(owner.account), Done)

    def _close(self, ending: Ending) -> Flow[None]:
        """The outcome is on record by now, so whatever goes wrong here only cuts this short."""
        dialogue, words = self._dialogue, self._dialogue.wording
        target = dialogue.closing(ending.outcome).transfer
        prompts: list[Prompt] = [*self._turns.take_lead()]
        if ending != WANTS_AGENT:
            prompts.append(wording.outcome(dialogue, ending.outcome))
        if self._stopped == WANTS_AGENT:
            target = dialogue.agent if ending == WANTS_AGENT else target or dialogue.agent
        elif ending == scoring.NUMBER_LIMITED:
            target = dialogue.agent or target
        if target:
            attempts = [(target, words.connecting), (dialogue.fallback, words.trying_fallback)]
            for address, notice in attempts:
                if address is None:
                    continue
                if isinstance((yield Say((*prompts, notice))), HungUp):
                    return
                if isinstance((yield Transfer(address, ending.outcome)), Done | HungUp):
                    return
                prompts = [words.transfer_failed]
            prompts.append(words.call_again)
        yield Say(tuple(prompts))
