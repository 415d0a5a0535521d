"""One try at a step: the prompt, and the detours for repeat, help, agent and corrections."""

from collections.abc import Callable, Generator
from dataclasses import dataclass, replace
from typing import Literal, TypeVar, cast

from ivr.answers.commands import Command
from ivr.dialogue import wording
from ivr.dialogue.actions import Action, Listen, Verify
from ivr.dialogue.definition import Dialogue
from ivr.dialogue.events import Event, HungUp, Judged, Keyed, Silence, Spoke
from ivr.dialogue.keypad import asks_for_agent
from ivr.dialogue.parts import Prompt
from ivr.dialogue.policies import Ending, TryResult
from ivr.dialogue.steps import Consent, Question, Step
from ivr.speech.verdict import Decision
from ivr.store.records import Outcome

FREE_DETOURS = 3  # For each step. After these, each one uses up a try.
MOST_HOLDS = 3  # For each call. After these, "hold on" is a detour like any other.
HOLD_SECONDS = 30.0

T = TypeVar("T")
Flow = Generator[Action, Event, T]
Said = Literal["spoken_yes", "keyed_yes", "no", "neither"]
YES = ("spoken_yes", "keyed_yes")

HUNG_UP = Ending(Outcome.ABANDONED, "hung_up")
BROKEN = Ending(Outcome.ERROR, "internal_failure")
WANTS_AGENT = Ending(Outcome.INCONCLUSIVE, "asked_for_agent")


class Stop(Exception):
    """Ends the questioning from wherever it is."""

    def __init__(self, ending: Ending) -> None:
        self.ending = ending


def expect(action: Action, *replies: type[T]) -> Flow[T]:
    """The reply to an action. Any event that is not one of its replies stops the call."""
    event = yield action
    if isinstance(event, replies):
        return event
    raise Stop(HUNG_UP if isinstance(event, HungUp) else BROKEN)


@dataclass
class Asking:
    """A step in hand, with the digits that go before or after its question."""

    name: str
    step: Step
    before: wording.Prompts = ()
    after: wording.Prompts = ()
    positions: wording.Prompts = ()  # They end the question, so they come before any hint.
    detours: int = 0
    send_again: Callable[[], Flow[bool]] | None = None  # For a one-time code. False if it may not.


class Prompter:
    """Puts each step to the caller, with what should be said first, and handles commands."""

    def __init__(self, dialogue: Dialogue) -> None:
        self._dialogue = dialogue
        self._words = dialogue.wording
        self._lead: wording.Prompts = (dialogue.greeting,) if dialogue.greeting else ()
        self._keying = False  # Whether the caller is answering with the keypad.
        self._holds = 0

    def lead_with(self, *prompts: Prompt) -> None:
        """Sets what is said ahead of the next prompt."""
        self._lead = prompts

    def take_lead(self) -> wording.Prompts:
        lead, self._lead = self._lead, ()
        return lead

    def apologise(self, reply: Spoke | Keyed | TryResult) -> None:
        """Leads the next try with why the last one failed."""
        self.lead_with(self._words.silence if reply is TryResult.SILENCE else self._words.unclear)

    def prompts(self, asking: Asking, tries: int, with_hint: bool = True) -> wording.Prompts:
        """What the next try at this step will say."""
        step = asking.step
        hint = wording.hint(self._dialogue, step, tries, self._keying) if with_hint else ()
        question = wording.question(step, tries) + asking.positions
        return self._lead + asking.before + question + hint + asking.after

    def take(self, asking: Asking, tries: int) -> Flow[Spoke | Keyed | TryResult]:
        """An answer worth scoring, or how the try went without one."""
        step, with_hint = asking.step, True
        while True:
            reply = yield from self._listen(asking, self.prompts(asking, tries, with_hint))
            if reply is None:
                continue
            if isinstance(reply, Silence):
                return TryResult.SILENCE
            command = _command(step, reply)
            if command is None:
                return reply if _usable(step, reply) else TryResult.UNCLEAR
            if command is Command.DONT_KNOW:
                self.lead_with(self._words.skip)
                return TryResult.DONT_KNOW
            if command is Command.AGENT and self._dialogue.agent:
                raise Stop(WANTS_AGENT)
            if command is Command.SEND_AGAIN and asking.send_again:
                if (yield from asking.send_again()):
                    self.lead_with(self._words.sent_again)
                    continue
                self.lead_with(self._words.no_more_sends)
            asking.detours += 1
            if asking.detours > FREE_DETOURS:
                return TryResult.UNCLEAR
            if command is Command.HELP:
                with_hint = False
                self.lead_with(*wording.help_with(self._dialogue, step))
            elif command is Command.AGENT:
                self.lead_with(self._words.no_agent)
            elif command is Command.CORRECTION:
                self.lead_with(self._words.again)

    def _listen(
        self, asking: Asking, prompts: wording.Prompts
    ) -> Flow[Spoke | Keyed | Silence | None]:
        """None if the caller asked for time and has not come back, which costs no try."""
        step, self._lead = asking.step, ()
        # A key or word left over from the last answer must not pass for consent.
        interruptible = not isinstance(step, Consent)
        listen = Listen(
            asking.name, prompts, step.kind, step.timeouts, step.takes_speech, interruptible
        )
        reply = yield from _reply_to(listen)
        holds = isinstance(reply, Spoke) and reply.command is Command.HOLD_ON
        if holds and self._holds < MOST_HOLDS and step.takes_speech:
            self._holds += 1
            patient = step.timeouts.model_copy(update={"start": HOLD_SECONDS})
            hold = replace(
                listen, prompts=(self._words.take_your_time,), timeouts=patient, on_hold=True
            )
            reply = yield from _reply_to(hold)
            if isinstance(reply, Silence):
                return None
        if isinstance(reply, Spoke):
            self._keying = False
        elif isinstance(reply, Keyed):
            # Most callers key their account number, and many of them then go on by voice.
            self._keying |= isinstance(step, Question) or not _usable(step, reply)
        return reply

    def yes_or_no(self, name: str, prompt: Prompt, before: wording.Prompts = ()) -> Flow[Said]:
        return self.confirm(Asking(name, wording.yes_or_no(self._dialogue, prompt), before))

    def confirm(self, asking: Asking) -> Flow[Said]:
        step = asking.step
        for tries in range(step.tries):
            reply = yield from self.take(asking, tries)
            if isinstance(reply, Keyed):
                return "keyed_yes" if reply.keys in step.kind.keyed("yes") else "no"
            if isinstance(reply, Spoke):
                judged = yield from expect(Verify(step.kind, "yes", step.level, "no"), Judged)
                if judged.decision is not Decision.UNSURE:
                    return "spoken_yes" if judged.decision is Decision.ACCEPT else "no"
            if reply is TryResult.DONT_KNOW:
                break
            if tries + 1 < step.tries:
                self.apologise(reply)
        return "neither"


def _reply_to(listen: Listen) -> Flow[Spoke | Keyed | Silence]:
    reply = yield from expect(listen, Spoke, Keyed, Silence)
    return cast(Spoke | Keyed | Silence, reply)


def _command(step: Step, reply: Spoke | Keyed) -> Command | None:
    if isinstance(reply, Spoke):
        return reply.command
    return Command.AGENT if asks_for_agent(step.kind, reply.keys) else None


def _usable(step: Step, reply: Spoke | Keyed) -> bool:
    """By the question's format alone: a slip of the finger is asked again, not scored."""
    if isinstance(reply, Spoke):
        return step.takes_speech
    return step.takes_keys and step.kind.valid_keys(reply.keys)
