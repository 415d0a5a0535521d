"""Drives the machine against a real store, with the speech verdicts given by the test."""

from dataclasses import dataclass, field

import pytest
import yaml

from ivr.answers.commands import Command
from ivr.call.attempt import Attempt, AttemptState, Backing
from ivr.call.line import Caller
from ivr.dialogue import actions as do
from ivr.dialogue.accounts import Accounts
from ivr.dialogue.definition import Dialogue
from ivr.dialogue.events import (
    Chosen,
    Compared,
    Done,
    Failed,
    HungUp,
    Judged,
    Keyed,
    Refused,
    Spoke,
    Transcribed,
    Voice,
)
from ivr.dialogue.machine import Machine
from ivr.dialogue.rules import broken_rules
from ivr.dialogue.wording import all_prompts
from ivr.speech.verdict import Decision
from ivr.store.records import new_call_id

BANK = """\
name: example-bank
locale: en-US
greeting: Welcome to Example Bank.
identify:
  kind: digits
  length: 6                     # keyed: ends at the sixth key. Spoken: read back for a yes
  prompt: Please say or key in your account number.
questions:
  - {field: birth_date, kind: date, prompt: "What is your date of birth?"}
  - {field: zip, kind: digits, length: 5, prompt: "What is your zip code?"}
  - {field: phone, kind: digits, length: [7, 10], prompt: "What is your phone number?"}   # 7 or 10
outcomes:
  verified: {say: Thank you. You are verified.}       # add `transfer: sip:...` to hand the call on
  rejected: {say: "Sorry, we could not verify you."}
"""
ACCOUNT, UNKNOWN = "123456", "999999"
PROFILE = {"birth_date": "1985-03-04", "zip": "94110", "phone": "4155550132"}
KEYS = ["03041985", "94110", "4155550132"]
AGENT = "sip:agents@127.0.0.1"


def bank(**changes):
    dialogue = Dialogue.model_validate(yaml.safe_load(BANK) | changes)
    assert not list(broken_rules(dialogue))
    return dialogue


def pins(count, **keys):
    """Questions pin0, pin1... of four digits, and a profile whose answers are all 4071."""
    fields = [f"pin{index}" for index in range(count)]
    questions = [
        {"field": name, "kind": "digits", "length": 4, "prompt": f"Your {name}?", **keys}
        for name in fields
    ]
    return questions, dict.fromkeys(fields, "4071")


@dataclass(frozen=True)
class Said:
    decision: Decision = Decision.UNSURE
    clear: bool = True
    voice: Voice = field(default_factory=Voice)
    digits: str | None = None
    value: str | None = None  # If given, it is accepted for this stored value and for no other.

    def judged(self, value):
        decision = Decision.ACCEPT if value == self.value else self.decision
        return Judged(decision, self.clear, self.voice)


def says(value, clear=True):
    return Said(Decision.REJECT if clear else Decision.UNSURE, clear, value=value)


RIGHT = YES = Said(Decision.ACCEPT)
WRONG = NO = Said(Decision.REJECT)
MUMBLE = Said(Decision.UNSURE, clear=False)
RIGHT_MUMBLE = Said(Decision.ACCEPT, clear=False)


class Outbox(list):
    """Keeps each request to send a one-time code."""

    def send(self, call_id, dialogue, action):
        self.append(action)


class InlineAttempt(Attempt):
    """The real attempt, with its store work done at once, so that it needs no event loop."""

    def __init__(self, dialogue, store, number=""):
        self.accounts, self.outbox = Accounts(dialogue, store), Outbox()
        backing = Backing(dialogue, store, self.accounts, None, None, None, None, self.outbox)
        state = AttemptState.new(new_call_id(), "test", Caller(number), store.vault.clock())
        super().__init__(backing, state, with_voice=False)
        self.now(self.open())

    async def run(self, work, threads=None):
        return work()

    @staticmethod
    def now(coroutine):
        with pytest.raises(StopIteration) as stop:
            coroutine.send(None)
        return stop.value.value


class Call:
    """Each turn is keys, a Said, a command, an event, or all further turns by their step.

    The caller hangs up after the last.
    """

    def __init__(self, dialogue, store, *turns, fail=(), refuse=(), run=True, **caller):
        self.actions, self.events = [], []
        self._turns = list(turns)
        self._store = store
        self._attempt = InlineAttempt(dialogue, store, caller.get("number", ""))
        self._fail, self._refuse = fail, refuse
        self._machine = Machine(dialogue, **caller)
        self._next = self._machine.start()
        self._listed = all_prompts(dialogue)
        if run:
            self.run()

    def run(self, until=do.End):
        while not isinstance(self._next, until | do.End | do.Switch):
            self.actions.append(self._next)
            self.events.append(self._perform(self._next))
            self._next = self._machine.step(self.events[-1])
        if isinstance(self._next, do.End):
            self._attempt.accounts.close()
        return self

    @property
    def outcome(self):
        return self._next.outcome

    @property
    def last_action(self):
        return self._next

    @property
    def sent(self):
        """The codes that were not withheld."""
        return [action.code for action in self._attempt.outbox if action.account]

    @property
    def found(self):
        return self._attempt.state.found

    @property
    def record(self):
        return self._store.calls.get(self._attempt.state.call_id)

    @property
    def reason(self):
        return self.all(do.Conclude)[-1].reason

    @property
    def steps(self):
        return [listen.step for listen in self.all(do.Listen)]

    @property
    def heard(self):
        spoken = self.all(do.Listen | do.Say)
        return [" ".join(prompt.text for prompt in action.prompts) for action in spoken]

    @property
    def perceived(self):
        """All that a caller can hear or time, with the outcome on the BYE."""
        return self.heard, [type(action) for action in self.actions], self.outcome

    def all(self, kind):
        return [action for action in self.actions if isinstance(action, kind)]

    def _perform(self, action):
        assert set(getattr(action, "prompts", ())) <= self._listed
        if isinstance(action, self._fail):
            return Failed()
        match action:
            case do.Listen():
                return self._take_turn(action)
            case do.Read():
                return Transcribed(self._said.digits)
            case do.Verify():
                return self._said.judged(action.value)
            case do.Choose():
                return Chosen(self._said.value if self._said.value in action.values else None)
            case do.ReadClock() | do.SendCode():
                return self._attempt.now(self._attempt.perform(action))
            case do.Compare():
                return Compared(tuple(self._said.judged(claim.value) for claim in action.claims))
            case do.LookUp() | do.Charge() | do.Settle() | do.CountMiss() | do.Conclude():
                return self._attempt.now(self._attempt.perform(action))
            case do.Decline():
                self._store.voiceprints.record_consent(action.account, False, "test")
            case do.Transfer(target=target) if target in self._refuse:
                return Refused()
        return Done()

    def _take_turn(self, listen):
        turn = self._turns.pop(0) if self._turns else HungUp()
        if isinstance(turn, dict):
            self._turns.insert(0, turn)
            turn = turn[listen.step]
        if callable(turn):
            turn = turn(self)
        if isinstance(turn, Said):
            self._said = turn
            return Spoke()
        if type(turn) is str:
            return Keyed(turn)
        return Spoke(turn) if isinstance(turn, Command) else turn
