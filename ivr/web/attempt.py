"""An attempt through uploaded answers: a call whose telephony is someone else's.

Between two requests it lives in the store, where only one request at a time can take it.
"""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial

from fastapi import HTTPException
from pydantic import BaseModel, ValidationError

from ivr.answers.commands import Command
from ivr.answers.kind import InvalidValue
from ivr.audio import AudioError
from ivr.call import metrics
from ivr.call.attempt import TIME_LIMIT, Attempt, AttemptState
from ivr.call.call import LONGEST_CALL
from ivr.call.jobs import Utterance
from ivr.call.line import Caller
from ivr.dialogue import one_time_code, scoring, wording
from ivr.dialogue.actions import LearnVoice
from ivr.dialogue.challenge import Challenge
from ivr.dialogue.definition import Dialogue
from ivr.dialogue.events import Keyed, Spoke, Voice, Voiceprint
from ivr.dialogue.interview import Interview, StaleAttempt
from ivr.dialogue.keypad import AGENT_KEY
from ivr.dialogue.policies import Ending, TryResult, conceals
from ivr.dialogue.steps import Step
from ivr.dialogue.turns import BROKEN, FREE_DETOURS, HUNG_UP, WANTS_AGENT, Asking, Stop
from ivr.speech.causes import Cause
from ivr.speech.verdict import Decision
from ivr.store.errors import StoreError
from ivr.store.queries import ByAccount
from ivr.store.records import Outcome, TurnRecord, new_call_id
from ivr.store.store import Store
from ivr.web import jobs
from ivr.web.backend import Backend

log = logging.getLogger(__name__)

# A recording, the keys that were pressed, or what came in place of either.
Answer = jobs.Recording | str | TryResult | Command


@dataclass(frozen=True)
class Progress:
    """All that a client may learn. The reason for an outcome would tell which accounts exist."""

    id: str
    call_id: str
    outcome: Outcome | None
    asking: Asking | None
    decision: Decision | None = None
    command: Command | None = None
    positions: tuple[int, ...] = ()


class _State(BaseModel):
    dialogue: str
    attempt: AttemptState
    interview: bytes = b""
    detours: int = 0
    voices: dict[str, str] = {}
    challenge: Challenge | None = None


class _Refused(HTTPException):
    """The request is at fault, and the attempt is as it was."""


async def begin(backend: Backend, dialogue_name: str | None, caller: Caller) -> Progress:
    dialogue, now = backend.dialogue(dialogue_name), backend.store.vault.clock()
    account = _as_on_a_call(dialogue, caller.account)
    state = AttemptState.new(new_call_id(), "http", caller, now)
    # Later than the upload's end, so that an answer in hand is not cut off.
    state.expires_in = LONGEST_CALL + 60
    upload = _Upload(backend, "", _State(dialogue=dialogue.name, attempt=state))
    async with upload.ending_on_failure():
        return await upload.begin(account)


async def answer(backend: Backend, attempt_id: str, field: str, given: Answer) -> Progress:
    if backend.hotline.store_watch.is_up:
        backend.check_room()
    upload = await _take(backend, attempt_id)
    async with upload.ending_on_failure():
        return await upload.answer(field, given)


async def abandon(backend: Backend, attempt_id: str) -> None:
    upload = await _take(backend, attempt_id)
    async with upload.ending_on_failure():
        await upload.end(HUNG_UP)


def _as_on_a_call(dialogue: Dialogue, account: str) -> str:
    """A look-up may take 0123456 or +123456 for 123456, and each would have a count of its own."""
    if dialogue.lookup is None:
        return account
    try:
        return dialogue.account_kind.parse(account)
    except InvalidValue as error:
        raise InvalidValue(f"account: {error}") from None


async def _take(backend: Backend, attempt_id: str) -> "_Upload":
    """If the store fails, the attempt ends in `error` once it is back, as a call would."""
    store, watch = backend.store, backend.hotline.store_watch
    try:
        if not watch.is_up:
            raise StoreError("The store takes no writes now.")
        async with asyncio.timeout(TIME_LIMIT):
            state = await backend.run(store.uploads.take, attempt_id)
    except (StoreError, TimeoutError) as error:
        watch.retry(partial(_end_in_error, store, attempt_id))
        raise StoreError(str(error) or "The store gave no answer.") from None
    if state is None:
        raise HTTPException(404, "The attempt is unknown, over, or busy with another request.")
    try:
        return _Upload(backend, attempt_id, _State.model_validate_json(state))
    except ValidationError:
        raise StaleAttempt("an older release began this attempt: start a new one") from None


def _end_in_error(store: Store, attempt_id: str) -> None:
    if state := store.uploads.read(attempt_id):
        call_id = _State.model_validate_json(state).attempt.call_id
        store.calls.finish(call_id, BROKEN.outcome, {"reason": BROKEN.reason}, accepted=())
        store.uploads.delete(attempt_id)


class _Upload:
    """An attempt that this request alone holds, until it puts it back or ends it."""

    def __init__(self, backend: Backend, upload_id: str, state: _State) -> None:
        self._id, self._state = upload_id, state
        self._backend, self._uploads = backend, backend.store.uploads
        self._dialogue = backend.dialogue(state.dialogue)
        self._attempt = Attempt(backend.backing(self._dialogue), state.attempt)
        self._interview: Interview | None = None
        self._decision: Decision | None = None  # On this request's answer, if that is scored.

    @asynccontextmanager
    async def ending_on_failure(self) -> AsyncIterator[None]:
        try:
            yield
        except _Refused:
            raise
        except Exception:
            try:
                await self.end(BROKEN)
            except StoreError as error:
                log.warning("A failed attempt is recorded when the store is back: %s", error)
            raise

    async def begin(self, account: str) -> Progress:
        await self._attempt.open()
        try:
            leg = scoring.begin_leg(self._dialogue, ByAccount(account))
            self._interview = await self._attempt.follow(leg)
            ending = scoring.leg_ending(self._interview)
        except Stop as stop:
            ending = stop.ending
        create = partial(self._uploads.create, self._saved(), LONGEST_CALL)
        self._id = await self._attempt.run(create)
        if ending:
            await self.end(ending)
        return self._progress(ending)

    async def answer(self, field: str, given: Answer) -> Progress:
        found = self._state.attempt.found
        assert found is not None
        self._interview = interview = one_time_code.make_interview(
            self._dialogue, found, self._state.interview
        )
        await self._attempt.restore_voices(self._state.voices)
        asking = self._asking()
        try:
            if asking is None or asking.name != field:
                raise _Refused(409, f"field: the question in hand is {asking and asking.name}")
            reply = await self._hear(asking.step, given)
        except _Refused:
            await self._put_back()
            raise
        try:
            ending = await self._take_reply(interview, reply)
        except Stop as stop:
            ending = stop.ending
        await self._add_turn(field, given, reply)
        if (following := self._asking()) is None or following.name != field:
            self._state.detours = 0
        await (self.end(ending) if ending else self._put_back())
        shown = None if conceals(self._dialogue.policy) else self._decision
        return self._progress(ending, shown, reply if isinstance(reply, Command) else None)

    async def end(self, ending: Ending) -> None:
        interview, challenge = self._interview, self._state.challenge
        owner = interview.owner if interview and ending.outcome is Outcome.VERIFIED else None
        if owner and owner.voiceprint in (Voiceprint.PROVISIONAL, Voiceprint.CONFIRMED):
            await self._attempt.perform(LearnVoice(owner.account))
        voice = None
        if self._attempt.uses_voice:
            voice = (challenge and challenge.voice) or (interview.voice if interview else Voice())
        await self._attempt.perform(scoring.conclusion(ending, interview, voice))
        metrics.CALLS.labels(self._dialogue.name, ending.outcome).inc()
        try:
            await self._attempt.run(partial(self._uploads.delete, self._id))
        except StoreError as error:
            log.warning("The state of a finished attempt is left to expire: %s", error)

    def _progress(
        self, ending: Ending | None, decision: Decision | None = None, said: Command | None = None
    ) -> Progress:
        asking, outcome = (None, ending.outcome) if ending else (self._asking(), None)
        is_question = asking and not self._state.challenge
        positions = self._interview.positions if self._interview and is_question else ()
        call_id = self._state.attempt.call_id
        return Progress(self._id, call_id, outcome, asking, decision, said, positions)

    def _asking(self) -> Asking | None:
        if self._state.challenge:
            return self._state.challenge.asking(self._dialogue)
        if self._interview and (question := self._interview.question):
            positions = wording.positions(self._dialogue, self._interview.positions)
            return Asking(question.field, question, after=positions)
        return None

    def _saved(self) -> bytes:
        self._state.interview = self._interview.state if self._interview else b""
        self._state.voices = self._attempt.save_voices()
        return self._state.model_dump_json().encode()

    async def _put_back(self) -> None:
        await self._attempt.run(partial(self._uploads.put_back, self._id, self._saved()))

    async def _hear(self, step: Step, given: Answer) -> Utterance | Keyed | TryResult | Command:
        """By the question's format alone: nothing here knows the value."""
        if isinstance(given, TryResult | Command):
            return given
        if given == AGENT_KEY:
            return Command.AGENT
        if isinstance(given, str):
            usable = step.takes_keys and step.kind.valid_keys(given)
            return Keyed(given) if usable else TryResult.UNCLEAR
        if not step.takes_speech:
            raise _Refused(422, "audio: this question takes only keys")
        try:
            with_voice = self._attempt.uses_voice
            utterance = await self._backend.decode(jobs.listen, given, step.kind, with_voice)
        except AudioError as error:
            raise _Refused(422, str(error)) from error
        return (utterance.command or utterance) if utterance else TryResult.SILENCE

    async def _take_reply(
        self, interview: Interview, reply: Utterance | Keyed | TryResult | Command
    ) -> Ending | None:
        follow = self._attempt.follow
        if reply is Command.SEND_AGAIN and await follow(one_time_code.send_again(interview)):
            return None
        taken = self._as_miss(reply) if isinstance(reply, Command) else reply
        if taken is None:
            return None
        given, utterance = (Spoke(), taken) if isinstance(taken, Utterance) else (taken, None)
        if challenge := self._state.challenge:
            flow = challenge.answer(self._dialogue, interview, given)
            ending = await follow(flow, utterance)
            self._decision = challenge.decision
            return ending
        if isinstance(given, TryResult):
            interview.miss(given)
        else:
            scored = scoring.answer(self._dialogue, interview, given)
            self._decision = await follow(scored, utterance)
        await follow(one_time_code.send_if_due(interview))
        self._state.challenge = Challenge.if_due(self._dialogue, interview)
        return None if self._state.challenge else scoring.leg_ending(interview)

    def _as_miss(self, command: Command) -> TryResult | None:
        """None for a command that costs no try."""
        if command is Command.DONT_KNOW:
            return TryResult.DONT_KNOW
        if command is Command.AGENT and self._dialogue.agent:
            raise Stop(WANTS_AGENT)
        self._state.detours += 1
        return TryResult.UNCLEAR if self._state.detours > FREE_DETOURS else None

    async def _add_turn(
        self, field: str, given: Answer, reply: Utterance | Keyed | TryResult | Command
    ) -> None:
        mode = (
            "none"
            if isinstance(given, TryResult | Command)
            else "keys"
            if isinstance(given, str)
            else "voice"
        )
        at = round(self._backend.store.vault.clock() - self._state.attempt.started_at, 2)
        noted = self._attempt.decision
        if isinstance(reply, TryResult | Command):
            noted = Decision.UNSURE if reply is TryResult.UNCLEAR else reply.name.lower()
        cause = reply.cause if isinstance(reply, Utterance) else Cause.INCOMPLETE
        why = cause.value if noted == Decision.UNSURE else None
        await self._attempt.add_turn(TurnRecord(at, field, mode, str(noted), cause=why))
