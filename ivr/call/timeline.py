"""How each turn of a call went, for its record, the log and the metrics. It holds no answer."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace

from ivr.answers.commands import Command
from ivr.answers.yes_no import YesNo
from ivr.audio import FRAME_SECONDS
from ivr.call import metrics
from ivr.call.attempt import Attempt
from ivr.call.clock import FrameClock, Frames
from ivr.dialogue.actions import Listen
from ivr.dialogue.events import Keyed, Silence, Spoke
from ivr.dialogue.keypad import asks_for_agent
from ivr.dialogue.parts import Prompt
from ivr.speech.causes import Cause
from ivr.speech.verdict import Decision
from ivr.store.errors import StoreError
from ivr.store.records import TurnRecord

log = logging.getLogger(__name__)

# What the hotline starts to say, or a turn once it is decided.
Moment = Sequence[Prompt] | TurnRecord

GIVEN = "given"  # The decision of a turn that was not scored, such as the account number.


class Timeline:
    def __init__(
        self, dialogue: str, clock: FrameClock, attempt: Attempt, watch: Callable[[Moment], None]
    ) -> None:
        self._dialogue, self._clock, self._attempt, self._watch = dialogue, clock, attempt, watch
        self._open: TurnRecord | None = None
        self.turns: list[TurnRecord] = []

    def heard(
        self, listen: Listen, reply: Spoke | Keyed | Silence, ended: Frames, cause: Cause
    ) -> None:
        """`cause` is recorded only if the turn comes to be `unsure`."""
        match reply:
            case Spoke():
                mode, decision = "voice", reply.command.name.lower() if reply.command else GIVEN
            case Keyed():
                mode, decision = "keys", _keyed_decision(listen, reply.keys)
            case Silence():
                mode, decision = "none", "silence"
        self._open = TurnRecord(
            round(ended * FRAME_SECONDS, 2), listen.step, mode, decision, cause=cause
        )

    def decided(self, decision: str) -> None:
        if self._open and self._open.decision != Command.CORRECTION:
            self._open = replace(self._open, decision=str(decision))

    async def replied(self, prompts: Sequence[Prompt] = ()) -> None:
        """Closes the caller's last turn. It waits for the store, so start the prompts first."""
        turn = self._close()
        if prompts:
            self._watch(prompts)
        if turn:
            try:
                await self._attempt.add_turn(turn)
            except StoreError:
                log.exception("a turn is kept back until the outcome is recorded")

    def _close(self) -> TurnRecord | None:
        turn, self._open = self._open, None
        if turn is None:
            return None
        turn = replace(turn, cause=str(turn.cause) if turn.decision == Decision.UNSURE else None)
        if turn.mode == "voice":
            delay = round(self._clock.seconds - turn.at, 2)
            turn = replace(turn, reply_delay=delay)
            metrics.REPLY_DELAY.observe(delay)
        metrics.TURNS.labels(self._dialogue, turn.field, turn.decision).inc()
        log.info("turn", extra={"step": turn.field, "mode": turn.mode, "decision": turn.decision})
        self.turns.append(turn)
        self._watch(turn)
        return turn


def _keyed_decision(listen: Listen, keys: str) -> str:
    if asks_for_agent(listen.kind, keys):
        return "agent"
    if not listen.kind.valid_keys(keys):
        return Decision.UNSURE.value
    if isinstance(listen.kind, YesNo):  # As a spoken reply, which is tested against "yes".
        return (Decision.ACCEPT if keys in listen.kind.keyed("yes") else Decision.REJECT).value
    return GIVEN
