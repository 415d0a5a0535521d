"""Scores trials: fold by fold, and on the street line too."""

import gc
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from ivr.answers.kind import Kind
from ivr.audio import Channel, Pcm, read_audio
from ivr.errors import IvrError
from ivr.speech.engine import Engine
from ivr.speech.hearing import Hearing
from ivr.speech.trials import Trial, score_trials
from ivr.speech.verdict import Decision, Level, Verdict
from ivr.training.corpus import HELD_OUT_NOISES
from ivr.training.evaluation.results import LANDLINE, STREET, Result, Row
from ivr.training.street import StreetLine

Read = Callable[[Path], Pcm]


class TimedEngine(Engine):
    """Notes the CPU seconds of each answer as a call spends them: one hearing, one claim."""

    def __init__(self, phone_models: Path | None = None) -> None:
        self.answer_seconds: list[float] = []
        self._hearing_seconds: float | None = None
        super().__init__(phone_models)
        self.answer_seconds.clear()

    def hear(self, audio: Pcm) -> Hearing:
        started = time.process_time()
        hearing = super().hear(audio)
        self._hearing_seconds = time.process_time() - started
        return hearing

    def verify(
        self, hearing: Hearing, kind: Kind, value: str, level: Level = Level.STANDARD
    ) -> Verdict:
        started = time.process_time()
        verdict = super().verify(hearing, kind, value, level)
        if self._hearing_seconds is not None:
            self.answer_seconds.append(self._hearing_seconds + time.process_time() - started)
            self._hearing_seconds = None
        return replace(verdict, phones=())  # Those of every trial would outweigh the models.


def by_fold(rows: Sequence[Row], folds: Path | None) -> dict[Path | None, list[Row]]:
    """The rows that each folder of models must score. None stands for the models in use."""
    parts = defaultdict(list)
    for row in rows:
        if folds and not row.label("fold").isdecimal():
            raise IvrError(f"{row.place}: --folds needs a whole number in the column fold")
        parts[folds / f"fold{int(row.label('fold'))}" if folds else None].append(row)
    for folder in parts:
        if folder and not folder.is_dir():
            raise IvrError(f"{folder}: no such folder. `ivr train` makes one for each fold")
    return parts


def street_rows(rows: Sequence[Row]) -> list[Row]:
    """The landline rows again. They keep their paths: `street_reader` adds the street."""
    clean = [row for row in rows if row.label("line") in (LANDLINE, "")]
    if not clean:
        raise IvrError(f"--street needs rows whose line is {LANDLINE}")
    return [replace(row, columns=row.columns | {"line": STREET}) for row in clean]


def street_reader(corpus: Path) -> Read:
    noises = [corpus / "noise" / f"{name}.wav" for name in HELD_OUT_NOISES]
    if not any(noise.is_file() for noise in noises):
        raise IvrError(f"--street needs a recording of noise: {' or '.join(map(str, noises))}")
    return StreetLine(corpus).read


def as_trial(row: Row, locale: str) -> Trial:
    return Trial(row.place, [], row.columns, row.paths("audio")[0], locale)


class Scorer:
    def __init__(
        self, locale: str, level: Level, folds: Path | None, channel: Channel | None = None
    ) -> None:
        self._read = partial(read_audio, channel=channel)
        self._locale, self._level, self._folds = locale, level, folds
        self.answer_seconds: list[float] = []
        self.errors: list[IvrError] = []

    def answers(self, rows: Sequence[Row], *, street: bool) -> list[Result]:
        """In the order of the rows, followed by any for the street."""
        passes: list[tuple[Sequence[Row], Read]] = [(rows, self._read)]
        if street:
            passes.append((street_rows(rows), street_reader(rows[0].folder)))
        results: dict[Row, Result] = {}
        for folder in by_fold(rows, self._folds):
            engine = TimedEngine(folder)
            for some, read in passes:
                results |= self._score(engine, by_fold(some, self._folds).get(folder, []), read)
            self.answer_seconds += engine.answer_seconds
            del engine
            gc.collect()  # Before the next one loads.
        return [results[row] for some, _ in passes for row in some]

    def _score(self, engine: Engine, rows: Sequence[Row], read: Read) -> dict[Row, Result]:
        trials = [as_trial(row, self._locale) for row in rows]
        thresholds = engine.calibration.levels
        results = {}
        for row, verdict in zip(rows, score_trials(engine, trials, self._level, read), strict=True):
            if isinstance(verdict, IvrError):
                self.errors.append(verdict)
                results[row] = Result(row, Decision.UNSURE, levels=())
            else:
                levels = tuple(level for level in Level if verdict.score >= thresholds[level])
                results[row] = Result(row, verdict.decision, float(verdict.score), levels)
        return results
