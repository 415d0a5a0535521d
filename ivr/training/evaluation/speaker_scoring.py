"""Scores a table of speaker trials."""

from collections.abc import Sequence
from pathlib import Path

from ivr.audio import Channel
from ivr.errors import IvrError
from ivr.speaker.model import VoiceModel
from ivr.speaker.recordings import Recordings, read_speaker_trials
from ivr.speech.engine import Engine
from ivr.training.evaluation.results import Result, Row
from ivr.training.evaluation.scoring import by_fold


def score_speakers(
    table: Path, rows: Sequence[Row], folds: Path | None, channel: Channel | None
) -> list[Result]:
    trials = dict(zip(rows, read_speaker_trials(table)[1], strict=True))
    results = {}
    for folder, some in by_fold(rows, folds).items():
        model = VoiceModel.load(folder)
        comparisons = Recordings(Engine(folder), model, channel).score(
            [trials[row] for row in some]
        )
        for row, comparison in zip(some, comparisons, strict=True):
            if isinstance(comparison, IvrError):
                raise comparison
            results[row] = Result(row, comparison.decision, comparison.score)
    return [results[row] for row in rows]
