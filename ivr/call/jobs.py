"""What a call asks of a speech worker. Each function runs there, with the worker's engine."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import cache
from random import Random
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ivr.answers.commands import Command
from ivr.answers.date import Date
from ivr.answers.grammar import ANY_WORD
from ivr.answers.heard_dates import heard_date
from ivr.answers.kind import Kind
from ivr.answers.yes_no import PlainYesNo
from ivr.audio import Pcm, Seconds
from ivr.speaker.model import voice_model
from ivr.speaker.sample import Sample
from ivr.speech.causes import Cause, likely_cause
from ivr.speech.hearing import Hearing
from ivr.speech.units import BLANK
from ivr.speech.verdict import Decision, Level

if TYPE_CHECKING:  # The server itself is spared numba's memory and start-up time.
    from ivr.speech.engine import Engine

_ROUND_NUMBERS = ("hundred", "thousand")
_SURELY_BLANK = 0.7


class Content(Enum):
    """How much of an answer an utterance holds."""

    COMPLETE = auto()  # It fills the format.
    SHORT_FORM = auto()  # It fills the format, but so would more: seven digits of [7, 10].
    ROUND_NUMBER = auto()  # A short form that most callers go on from: "two thousand".
    SAID_NAME = auto()  # A name that is not being spelled.
    OPEN = auto()  # A value with no format to fill, such as a phrase.
    PARTIAL = auto()  # Words of the kind that do not fill the format.
    TALK = auto()  # No word of a value. A name or a phrase may sound like this too.


@dataclass(frozen=True)
class Utterance:
    """A turn's speech so far. All of it follows from the audio and the question's format."""

    hearing: Hearing = field(repr=False)
    one_pass: bool  # Only then is it good enough for a verdict.
    content: Content
    command: Command | None
    backchannel: bool
    opens_correction: bool  # It starts with a word such as "sorry" or "no".
    value_words: int  # They are not counted in a complete answer.
    silence: Seconds  # From the last phone to the end of the audio.
    cause: Cause  # What to record if the answer turns out `unsure`.
    damaged: bool = False  # Part of the speech may be missing, so it is never rejected.
    voice: Sample | None = None

    @property
    def fills_format(self) -> bool:
        return self.content in (Content.COMPLETE, Content.SHORT_FORM, Content.ROUND_NUMBER)

    def damaged_by(self, cause: Cause) -> Utterance:
        return replace(self, cause=cause, damaged=True)


def listen(
    engine: Engine,
    audio: Pcm,
    kind: Kind,
    earlier: Hearing | None = None,
    with_voice: bool = False,
    after_answer: bool = False,
) -> Utterance | None:
    """Encodes only this stretch, and reads it after the earlier ones. None if it is no speech."""
    stretch = engine.hear(audio)
    if not engine.has_speech(stretch):
        return None
    hearing = Hearing.join([earlier, stretch]) if earlier else stretch.light()
    content, words = _content(engine, hearing, kind)
    complete = engine.is_complete(hearing, kind)
    partial = content is Content.PARTIAL and words < max(kind.key_lengths() or (words + 1,))
    phones = np.flatnonzero(stretch.chances[:, BLANK] < _SURELY_BLANK)
    return Utterance(
        hearing,
        one_pass=earlier is None,
        content=content,
        command=engine.command(hearing, kind),
        backchannel=words < 3
        and _may_be_murmur(content, kind)
        and engine.is_backchannel(hearing, kind),
        opens_correction=after_answer and engine.is_correction(hearing, kind),
        value_words=words,
        silence=stretch.seconds - float(stretch.times[phones[-1]]) if len(phones) else 0.0,
        cause=likely_cause(audio, hearing.headroom_db, complete=complete, partial=partial),
        voice=voice_model().sample(stretch) if with_voice and earlier is None else None,
    )


def _content(engine: Engine, hearing: Hearing, kind: Kind) -> tuple[Content, int]:
    complete = engine.is_complete(hearing, kind)
    if complete and engine.is_complete(hearing, kind.longest()):
        return Content.COMPLETE, 0
    words = engine.value_words(hearing, kind)
    if complete:
        is_round = bool(words) and words[-1] in _ROUND_NUMBERS
        return Content.ROUND_NUMBER if is_round else Content.SHORT_FORM, len(words)
    if not words:
        return Content.TALK, 0
    if has_format(kind):
        return Content.PARTIAL, len(words)
    said = kind.spelled and set(words) == {ANY_WORD}
    return Content.SAID_NAME if said else Content.OPEN, len(words)


def _may_be_murmur(content: Content, kind: Kind) -> bool:
    """Spares a complete date or number the test. "Okay" is a complete answer to yes or no."""
    return content is not Content.COMPLETE or max(kind.key_lengths() or (1,)) == 1


@cache
def has_format(kind: Kind) -> bool:
    return kind.complete() is not None


def completes(engine: Engine, start: Hearing, rest: Hearing, kind: Kind) -> bool:
    """Whether two utterances together fill the format."""
    return engine.is_complete(Hearing.join([start, rest]), kind)


class Ruling(NamedTuple):
    """What leaves the worker of a verdict. The score and the evidence stay there."""

    decision: Decision
    clear: bool
    accepted_at: frozenset[Level]  # Only for the counters of `store/levels.py`.


def verify(
    engine: Engine, utterance: Utterance, kind: Kind, values: Sequence[str], level: Level
) -> list[Ruling]:
    """One ruling for each value."""
    rulings = []
    for value in values:
        verdict = engine.verify(utterance.hearing, kind, value, level)
        decision, thresholds = verdict.decision, engine.calibration.levels
        accepted_at = frozenset(one for one in Level if verdict.score >= thresholds[one])
        # What is missing from a consent may have been "I wouldn't say".
        if utterance.damaged and (decision is not Decision.ACCEPT or isinstance(kind, PlainYesNo)):
            decision = Decision.UNSURE
        rulings.append(Ruling(decision, verdict.clear and not utterance.damaged, accepted_at))
    return rulings


def choose(
    engine: Engine, utterance: Utterance, kind: Kind, values: Sequence[str], level: Level
) -> str | None:
    """The likeliest of the values that are accepted."""
    verdicts = {value: engine.verify(utterance.hearing, kind, value, level) for value in values}
    best = max(verdicts, key=lambda value: verdicts[value].score)
    return best if verdicts[best].decision is Decision.ACCEPT else None


def read(engine: Engine, hearing: Hearing, kind: Kind) -> str | None:
    if isinstance(kind, Date):
        return heard_date(engine.value_words(hearing, kind), kind.locale)
    return engine.read(hearing, kind)


def warm_up(engine: Engine, kinds: list[Kind]) -> None:
    """Builds the graphs of each kind, which the first caller would otherwise wait for."""
    from ivr.speech.self_check import known_audio

    hearing = engine.hear(known_audio())
    for kind in kinds:
        engine.is_complete(hearing, kind)
        engine.is_complete(hearing, kind.longest())
        engine.command(hearing, kind)
        engine.value_words(hearing, kind)
        engine.is_backchannel(hearing, kind)
        engine.verify(hearing, kind, kind.invent(Random(0)), Level.STANDARD)
