"""The dialogue of one call: events in, actions out, with no sockets, audio, store or clock.

The call is written as one generator, so that it reads in the order that a caller hears it.
"""

from collections.abc import Mapping
from functools import partial
from typing import Literal

from ivr.dialogue import one_time_code, routing, scoring, wording
from ivr.dialogue.actions import (
    Action,
    AwaitCorrection,
    Decline,
    End,
    LearnVoice,
    Settle,
    Switch,
)
from ivr.dialogue.challenge import Challenge
from ivr.dialogue.definition import Dialogue
from ivr.dialogue.events import Candidate, Corrected, Done, Event, HungUp, Spoke, Voice, Voiceprint
from ivr.dialogue.identify import ask_for_account, identify
from ivr.dialogue.interview import Interview
from ivr.dialogue.menu import MenuOption
from ivr.dialogue.policies import Ending, TryResult, conceals
from ivr.dialogue.turns import BROKEN, WANTS_AGENT, YES, Asking, Flow, Prompter, Stop, expect
from ivr.speech.verdict import Decision
from ivr.store.counts import MISSES_IN_A_CALL
from ivr.store.queries import ByNumber, Query
from ivr.store.records import Outcome

_NO_MENU = (WANTS_AGENT, scoring.NUMBER_LIMITED)  # These calls go straight to the agent.


class Machine:
    """Call `start`, then `step` with the reply to each action, until it is End or Switch."""

    def __init__(
        self,
        dialogue: Dialogue,
        number: str = "",
        headers: Mapping[str, str] | None = None,
        account: str = "",
    ) -> None:
        self._dialogue = dialogue
        self._prompter = Prompter(dialogue)
        self._voice = Voice()
        self._interview: Interview | None = None
        self._by_number = False  # Whether this leg's accounts were found by the calling number.
        self._stopped: Ending | None = None
        self._may_correct = True  # Once in a call.
        self._return_to = dialogue.return_to and dialogue.return_to.target(headers or {})
        self._flow = self._call(number, headers or {}, account)

    def start(self) -> Action:
        return next(self._flow)

    def step(self, event: Event) -> Action:
        return self._flow.send(event)

    def _call(self, number: str, headers: Mapping[str, str], account: str) -> Flow[None]:
        picked = None
        try:
            if menu := self._dialogue.menu:
                picked = yield from routing.choose(self._dialogue, self._prompter, menu)
                if picked and picked.dialogue:
                    yield Switch(picked.dialogue)
                    return
                routing.stop_unless_going_on(menu, picked)
            query = yield from identify(self._dialogue, self._prompter, number, headers, account)
            ending = yield from self._leg(query)
            if self._goes_on(ending):
                self._prompter.lead_with(self._dialogue.wording.another_way)
                if second := (yield from ask_for_account(self._dialogue, self._prompter)):
                    ending = yield from self._leg(second)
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
            yield from self._close(ending, picked)
        yield End(ending.outcome)

    def _leg(self, query: Query) -> Flow[Ending]:
        """Looks the query up, and questions the caller about what it found."""
        self._by_number, self._voice = isinstance(query, ByNumber), Voice()
        misses = self._interview.misses if self._interview else 0
        self._interview = interview = yield from scoring.begin_leg(self._dialogue, query, misses)
        while question := interview.question:
            yield from one_time_code.send_if_due(interview)
            asking = self._asking(interview)
            if question.send:
                asking.send_again = partial(one_time_code.send_again, interview)
            while interview.question is question:
                yield from self._try(interview, asking)
        yield from scoring.count_mismatch(interview.doubted)
        if challenge := Challenge.if_due(self._dialogue, interview):
            return (yield from self._challenge(interview, challenge))
        return scoring.leg_ending(interview) or BROKEN

    def _asking(self, interview: Interview) -> Asking:
        question = interview.question
        assert question is not None
        positions = wording.positions(self._dialogue, interview.positions)
        return Asking(question.field, question, positions=positions)

    def _try(self, interview: Interview, asking: Asking) -> Flow[None]:
        """One try at the question in hand."""
        question, settlement = interview.question, None
        reply = yield from self._prompter.take(asking, interview.tries)
        if isinstance(reply, TryResult):
            interview.miss(reply)
        else:
            settlement = yield from scoring.answer_unsettled(self._dialogue, interview, reply)
        if interview.question is question:
            self._prompter.apologise(reply)
        if settlement and isinstance(reply, Spoke) and reply.correctable and self._may_correct:
            yield from self._settle_unless_corrected(interview, settlement)
        elif settlement:
            yield from expect(settlement, Done)
        self._voice = interview.voice

    def _settle_unless_corrected(self, interview: Interview, settlement: Settle) -> Flow[None]:
        """A corrected answer becomes an unclear one: it costs a try, and it stays counted."""
        question = interview.question
        step = question.field if question else None
        event = yield AwaitCorrection(settlement.decision, self._reply(interview), step)
        if isinstance(event, Corrected):
            self._may_correct = False
            settlement = Settle(settlement.step, Decision.UNSURE)
            interview.retract()
            again = interview.question and interview.question.field == settlement.step
            self._prompter.lead_with(*[self._dialogue.wording.again] if again else [])
        yield from expect(settlement, Done)
        # After a hang-up the answer stands, and the next action that needs the line will notice.
        if not isinstance(event, Done | Corrected | HungUp):
            raise Stop(BROKEN)

    def _reply(self, interview: Interview) -> wording.Prompts:
        """How we will begin to reply to the answer that was just scored."""
        words, ending = self._dialogue.wording, scoring.leg_ending(interview)
        if ending is None:
            return self._prompter.prompts(self._asking(interview), interview.tries)
        if interview.challenge_due:
            return (words.challenge,)
        if interview.owner and self._asks_consent(interview.owner, interview.voice):
            return (words.consent,)
        if self._goes_on(ending):
            return (words.another_way,)
        return (wording.outcome(self._dialogue, ending.outcome),)

    def _goes_on(self, ending: Ending) -> bool:
        """A call that fails under its calling number is asked for the account."""
        if not (self._by_number and self._interview) or ending.outcome is Outcome.VERIFIED:
            return False
        return conceals(self._dialogue.policy) or self._interview.misses < MISSES_IN_A_CALL

    def _challenge(self, interview: Interview, challenge: Challenge) -> Flow[Ending]:
        asking = challenge.asking(self._dialogue)
        while True:
            reply = yield from self._prompter.take(asking, challenge.tries)
            if ending := (yield from challenge.answer(self._dialogue, interview, reply)):
                self._voice = challenge.voice or self._voice
                return ending
            self._prompter.apologise(reply)

    def _learn_voice(self, owner: Candidate) -> Flow[None]:
        if not self._dialogue.speaker:
            return
        if owner.voiceprint in (Voiceprint.PROVISIONAL, Voiceprint.CONFIRMED):
            yield from expect(LearnVoice(owner.account), Done)
            return
        if not self._asks_consent(owner, self._voice):
            return
        try:
            said = yield from self._prompter.confirm(
                Asking("consent", wording.consent(self._dialogue))
            )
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

    def _asks_consent(self, owner: Candidate, voice: Voice) -> bool:
        return bool(self._dialogue.speaker) and owner.voiceprint is Voiceprint.NONE and voice.enough

    def _close(self, ending: Ending, picked: MenuOption | None) -> Flow[None]:
        """The outcome is on record by now, so whatever goes wrong here only cuts this short."""
        dialogue, closing = self._dialogue, self._dialogue.closing(ending.outcome)
        target, prompts = closing.transfer, self._prompter.take_lead()
        if ending not in (WANTS_AGENT, routing.LEFT_AT_MENU):
            prompts += (wording.outcome(dialogue, ending.outcome),)
        if self._stopped == WANTS_AGENT:
            target = dialogue.agent if ending == WANTS_AGENT else target or dialogue.agent
        elif ending == scoring.NUMBER_LIMITED:
            target = dialogue.agent or target
        if picked and picked.transfer:
            targets: list[str | None] = [picked.transfer]
        elif closing.menu and not (self._return_to or self._stopped in _NO_MENU):
            self._prompter.lead_with(*prompts)
            picked = yield from routing.choose_at_end(dialogue, self._prompter, closing.menu)
            if picked and picked.dialogue and self._interview and self._interview.owner:
                yield Switch(picked.dialogue, self._interview.owner.account)
            targets, prompts = [(picked and picked.transfer) or target], ()
        else:
            targets = [self._return_to or None, target]
        yield from routing.hand_on(dialogue, targets, ending.outcome, prompts)
