"""One attempt at verification, by a call or by uploads: its count, its verdicts and its record."""

import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

from pydantic import BaseModel

from ivr.audio import Seconds
from ivr.call import jobs, metrics
from ivr.call.code_sender import CodeSender
from ivr.call.line import Caller
from ivr.call.store_watch import StoreWatch, in_thread
from ivr.call.voice_check import VoiceCheck
from ivr.call.workers import SpeechPool
from ivr.dialogue import actions, events
from ivr.dialogue.accounts import Accounts
from ivr.dialogue.definition import Dialogue
from ivr.dialogue.number_limit import limited_number
from ivr.dialogue.scoring import NUMBER_LIMITED
from ivr.dialogue.turns import Flow
from ivr.errors import IvrError
from ivr.speech.verdict import Decision
from ivr.store.attempts import Guess
from ivr.store.errors import StoreError
from ivr.store.records import Outcome, TurnRecord
from ivr.store.store import Store

T = TypeVar("T")

TIME_LIMIT: Seconds = 15.0  # Above the longest look-up that a dialogue may allow.
LIMIT_AFTER_FAILURE: Seconds = 2.0


@dataclass(frozen=True)
class Backing:
    """The store, speech workers and threads that the attempts of one dialogue share."""

    dialogue: Dialogue
    store: Store
    accounts: Accounts
    speech: SpeechPool
    watch: StoreWatch
    threads: Executor
    look_up_threads: Executor
    codes: CodeSender


class AttemptState(BaseModel):
    """All that must be kept between two uploads. It holds stored values, so keep it sealed."""

    call_id: str
    line: str
    started_at: float
    number: str = ""
    display_name: str = ""
    external_id: str = ""
    expires_in: Seconds | None = None  # For an attempt that no process holds.
    recorded: bool = False
    legs: int = 0
    found: events.Found | None = None  # By the latest look-up.

    @classmethod
    def new(cls, call_id: str, line: str, caller: Caller, now: float) -> "AttemptState":
        return cls(
            call_id=call_id,
            line=line,
            started_at=now,
            number=caller.number,
            display_name=caller.display_name,
            external_id=caller.external_id,
        )


class Attempt:
    """Carries out the actions that touch the store or a stored value.

    An attempt that ends in `error` gets its record, its webhook and its tries back even if the
    store is down: the hotline repeats that write until it succeeds.
    """

    def __init__(self, backing: Backing, state: AttemptState, with_voice: bool = True) -> None:
        self.state = state
        self.decision: str | None = None  # On the last answer that was charged, for its turn.
        self._backing, self._store, self._dialogue = backing, backing.store, backing.dialogue
        self._number = limited_number(self._dialogue, state.number)
        self._speaker = self._dialogue.speaker if with_voice else None
        self._voices: dict[str | None, VoiceCheck] = {}
        self._limit = TIME_LIMIT
        self._tested = False
        self._step = ""  # The question of the last answer that was charged.
        # What the store has not confirmed. It is written with the outcome.
        self._unsaved_turns: list[TurnRecord] = []
        self._unsaved_accepted: tuple[str, ...] | None = None

    @property
    def uses_voice(self) -> bool:
        return self._speaker is not None

    def clock(self) -> float:
        return self._store.vault.clock()

    async def open(self) -> None:
        """Starts the record, or takes it over from the dialogue whose menu led here."""
        if not self.state.recorded:
            await self.run(self._start_record)
            return
        name, webhook = self._dialogue.name, self._dialogue.webhook is not None
        await self.run(partial(self._store.calls.move, self.state.call_id, name, webhook))

    def save_voices(self) -> dict[str, str]:
        """What each candidate's voice check has heard, for the next upload."""
        saved = {account: voice.saved for account, voice in self._voices.items()}
        return {account: heard for account, heard in saved.items() if account and heard}

    async def restore_voices(self, saved: Mapping[str, str]) -> None:
        if self._speaker and self.state.found:
            await self.run(partial(self._open_voices, self.state.found))
            for account, heard in saved.items():
                self._voices[account].restore(heard)

    async def perform(
        self, action: actions.Action, utterance: jobs.Utterance | None = None
    ) -> events.Event:
        """`utterance` is what the caller has just said, if anything."""
        match action:
            case actions.LookUp():
                return await self._look_up(action)
            case actions.Charge():
                return await self._charge(action)
            case actions.Compare() if utterance:
                return await self._compare(action, utterance)
            case actions.Settle():
                await self._settle(action)
            case actions.CountMiss():
                await self.run(partial(self._count_miss, self._guess(action)))
            case actions.ReadClock():
                return events.Time(self.clock())
            case actions.SendCode():
                self._backing.codes.send(self.state.call_id, self._dialogue.name, action)
            case actions.Conclude():
                await self._conclude(action)
            case actions.LearnVoice():
                await self.run(partial(self._voices[action.account].learn, action.consent))
            case actions.Decline():
                await self.run(self._voices[action.account].decline)
            case _:
                raise IvrError(f"an attempt cannot carry out {type(action).__name__} now")
        return events.Done()

    async def follow(self, flow: Flow[T], utterance: jobs.Utterance | None = None) -> T:
        """Carries out a part of the dialogue that needs no line."""
        try:
            action = next(flow)
            while True:
                action = flow.send(await self.perform(action, utterance))
        except StopIteration as stop:
            result: T = stop.value
            return result

    def note(self, decision: Decision) -> None:
        """Takes the decision on the last answer, unless no account could be tested."""
        if self._tested:
            self.decision = decision

    async def add_turn(self, turn: TurnRecord) -> None:
        found = self.state.found
        if (
            found
            and found.decoy
            and any(turn.field == one.field for one in self._dialogue.questions)
        ):
            turn = replace(turn, decoy=True)
        self._unsaved_turns.append(turn)
        await self.run(partial(self._store.calls.add_turn, self.state.call_id, turn))
        self._unsaved_turns.remove(turn)

    async def issue_reference(self) -> str:
        return await self.run(partial(self._store.references.issue, self.state.call_id))

    async def annotate(self, **details: str) -> None:
        await self.run(partial(self._store.calls.annotate, self.state.call_id, details))

    async def run(self, work: Callable[[], T], threads: Executor | None = None) -> T:
        """Runs store work. Once that has failed, the caller is not kept waiting long again."""
        try:
            return await in_thread(threads or self._backing.threads, work, self._limit)
        except StoreError:
            self._limit = LIMIT_AFTER_FAILURE
            raise

    def _start_record(self) -> None:
        state = self.state
        self._store.calls.start(
            state.call_id,
            dialogue=self._dialogue.name,
            line=state.line,
            number=state.number,
            display_name=state.display_name,
            external_id=state.external_id,
            webhook=self._dialogue.webhook is not None,
            expires_in=state.expires_in,
            started_at=state.started_at,
        )
        state.recorded = True

    async def _look_up(self, action: actions.LookUp) -> events.Found:
        find = partial(self._backing.accounts.find, action.query, self._number)
        found = await self.run(find, self._backing.look_up_threads)
        self.state.found, self.state.legs = found, self.state.legs + 1
        await self.run(partial(self._note_candidates, found))
        return found

    def _note_candidates(self, found: events.Found) -> None:
        """Of several candidates the record names none, until one is verified."""
        accounts = [candidate.account for candidate in found.candidates]
        alone = len(accounts) == 1
        named = accounts[0] if alone else found.sought
        self._store.calls.identify(self.state.call_id, named, alone and not found.decoy)
        self._open_voices(found)

    def _open_voices(self, found: events.Found) -> None:
        accounts = [candidate.account for candidate in found.candidates]
        if speaker := self._speaker:
            self._voices = {}
            for account in [*accounts, *[None] * (len(found.padding) + 1 - len(accounts))]:
                self._voices[account] = VoiceCheck(self.state.call_id, self._store, speaker)
                self._voices[account].open(account or found.sought)

    def _guess(self, action: actions.Charge | actions.CountMiss) -> Guess:
        found = self.state.found
        assert found is not None
        self._step = action.step
        return Guess(
            action.step,
            action.accounts,
            known=not found.decoy,
            leg=self.state.legs,
            queries=found.queries,
            sought=found.sought,
            number=self._number,
        )

    def _count_miss(self, guess: Guess) -> None:
        self._store.attempts.charge(self.state.call_id, guess)
        self._store.attempts.settle(self.state.call_id, accepted=())

    async def _charge(self, action: actions.Charge) -> events.Charged:
        guess = self._guess(action)
        self.decision = Outcome.ERROR
        admission = await self.run(partial(self._store.attempts.charge, self.state.call_id, guess))
        self._tested = bool(admission.accounts)
        if not self._tested:
            self.decision = Outcome.LOCKED
        return events.Charged(admission)

    async def _compare(self, action: actions.Compare, utterance: jobs.Utterance) -> events.Compared:
        values = [claim.value for claim in action.claims]
        rulings = await self._backing.speech.run(
            jobs.verify, utterance, action.kind, values, action.level, quick=True
        )
        self._count_levels(action, rulings)
        judgements = []
        for claim, (decision, clear, _) in zip(action.claims, rulings, strict=True):
            voice = events.Voice()
            if action.voice != "ignore" and self._voices and utterance.voice:
                accepted, alone = decision is Decision.ACCEPT, action.voice == "alone"
                voice = self._voices[claim.account].hear(utterance.voice, accepted, alone)
            judgements.append(events.Judged(decision, clear, voice))
        return events.Compared(tuple(judgements))

    def _count_levels(self, action: actions.Compare, rulings: list[jobs.Ruling]) -> None:
        """An answer counts once, as accepted where any real account would have accepted it."""
        real = [one for claim, one in zip(action.claims, rulings, strict=True) if claim.account]
        if real and self.state.found and not self.state.found.decoy:
            accepted_at = {level for ruling in real for level in ruling.accepted_at}
            self._store.levels.count(self._dialogue.name, self._step, action.level, accepted_at)

    async def _settle(self, action: actions.Settle) -> None:
        self.note(action.decision)
        self._unsaved_accepted = action.accepted
        await self.run(partial(self._store.attempts.settle, self.state.call_id, action.accepted))
        self._unsaved_accepted = None

    async def _conclude(self, action: actions.Conclude) -> None:
        withdrawn = threading.Event()
        try:
            first = await self.run(partial(self._record_outcome, action, withdrawn))
        except StoreError:
            # The caller is about to hear `error`, so no other outcome may still reach the store.
            withdrawn.set()
            if action.outcome is Outcome.ERROR:
                self._backing.watch.retry(partial(self._record_outcome, action))
            raise
        if not first and action.outcome is not Outcome.ERROR:
            raise StoreError("Another server took this call for lost, and ended it in `error`.")
        if action.reason == NUMBER_LIMITED.reason:
            metrics.NUMBER_LIMITED.labels(self._dialogue.name).inc()

    def _record_outcome(
        self, action: actions.Conclude, withdrawn: threading.Event | None = None
    ) -> bool:
        found, details = self.state.found, {"reason": action.reason}
        if found and found.decoy and action.outcome is Outcome.REJECTED:
            details["reason"] = "unknown_account"
        if action.voice:
            details["voice"] = action.voice.match.value
        if not self.state.recorded:
            self._start_record()
        return self._store.calls.finish(
            self.state.call_id,
            action.outcome,
            details,
            passed=action.passed,
            turns=tuple(self._unsaved_turns),
            accepted=self._unsaved_accepted,
            withdrawn=withdrawn,
        )
