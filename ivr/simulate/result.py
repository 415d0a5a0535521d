"""What happened in a simulated call, and where that differs from its scenario."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import soundfile

from ivr.audio import FRAME_SECONDS, SAMPLE_RATE, Pcm, Seconds
from ivr.call.timeline import GIVEN, Moment
from ivr.simulate.scenario import Part, Scenario, ScriptedTurn
from ivr.store import records
from ivr.store.accounts import account_id


@dataclass(eq=False)
class Result:
    scenario: Scenario = field(repr=False)
    show: Callable[[str], None] | None = field(default=None, repr=False)  # Gets each new line.
    outcome: str | None = None
    transferred_to: str | None = None
    reference: str | None = None
    reply_delays: list[Seconds] = field(default_factory=list)  # As the caller heard them.
    seconds: Seconds = 0.0
    problems: list[str] = field(default_factory=list)
    lines: list[str] = field(default_factory=list, repr=False)
    heard: list[Pcm] = field(default_factory=list, repr=False)
    sent: list[Pcm] = field(default_factory=list, repr=False)
    # Known only where the hotline runs in this process.
    call_id: str | None = None
    reason: str | None = None
    account: str | None = field(default=None, repr=False)  # As in the call's record.
    prompts: list[str] = field(default_factory=list, repr=False)
    turns: list[records.TurnRecord] = field(default_factory=list)
    _decisions: dict[int, str] = field(default_factory=dict, repr=False)
    _acting: int | None = field(default=None, repr=False)

    @property
    def transcript(self) -> str:
        return "\n".join(self.lines)

    @property
    def decisions(self) -> list[str]:
        return [turn.decision for turn in self.turns]

    def save(self, path: Path | str) -> None:
        """A WAV file with the hotline on the left and the caller on the right."""
        sides = [np.array(side, np.int16).ravel() for side in (self.heard, self.sent)]
        with Path(path).open("wb") as file:
            soundfile.write(file, np.stack(sides, axis=1), SAMPLE_RATE, format="WAV")

    def add_frames(self, heard: Pcm, sent: Pcm) -> None:
        self.heard.append(heard)
        self.sent.append(sent)
        self.seconds = len(self.heard) * FRAME_SECONDS

    def caller_acts(self, index: int | None, turn: ScriptedTurn) -> None:
        self._acting = index
        if turn.speech:
            self.note("caller", " ".join(map(_shown, turn.speech)))
        elif turn.keys:
            self.note("caller", f"(keys {turn.keys})")
        else:
            self.note("caller", "(hangs up)" if turn.do == "hang_up" else "(says nothing)")

    def hotline_acts(self, moment: Moment) -> None:
        if isinstance(moment, records.TurnRecord):
            self.turns.append(moment)
            if self._acting is not None:
                self._decisions.setdefault(self._acting, moment.decision)
            if moment.decision != GIVEN:
                delay = f", replied in {moment.reply_delay:.2f} s" if moment.reply_delay else ""
                self.note("verdict", f"{moment.field}: {moment.decision}{delay}")
        else:
            self.prompts.append(" ".join(p.text or f"({p.audio})" for p in moment))
            self.note("hotline", self.prompts[-1])

    def note(self, who: str, what: str) -> None:
        self.lines.append(f"{self.seconds:6.1f} s  {who:8} {what}")
        if self.show:
            self.show(self.lines[-1])

    def finish(self, outcome: str | None, target: str | None, reference: str | None) -> None:
        self.outcome, self.transferred_to, self.reference = outcome, target, reference
        reason = self.reason
        because = f" ({reason})" if reason and outcome != records.Outcome.VERIFIED else ""
        onward = f", transferred to {target}, reference {reference}" if target else ""
        self.note("outcome", f"{outcome or 'none given'}{because}{onward}")
        if expect := self.scenario.expect:
            self._compare("the outcome", expect.outcome, outcome)
            self._compare("the transfer", expect.transfer, target)
            account = expect.account and self.call_id and account_id(expect.account)
            self._compare("the account", account, self.account)
            self._compare("the reason", expect.reason if self.call_id else None, reason)
        for index, turn in enumerate(self.scenario.turns if self.call_id else ()):
            self._compare(f"turn {index + 1}", turn.expect, self._decisions.get(index))

    def _compare(self, name: str, expected: str | None, found: str | None) -> None:
        if expected and expected != found:
            got = f"it was {found}" if found else "there was none"
            self.problems.append(f"expected {name} to be {expected}, but {got}")


def _shown(part: Part) -> str:
    return part.words or (f"({part.audio.name})" if part.audio else f"({part.pause:g} s)")
