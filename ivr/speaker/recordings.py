"""Voice samples from files, and tables of trials between them: `enrol,test`, joined by `;`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial, reduce
from operator import add
from pathlib import Path, PureWindowsPath

from tqdm import tqdm

from ivr.audio import Channel, read_audio
from ivr.errors import IvrError
from ivr.speaker.model import Comparison, VoiceModel
from ivr.speaker.sample import Sample
from ivr.speech.engine import Engine
from ivr.speech.trials import hear_file
from ivr.tables import open_table, plain_cell


@dataclass(frozen=True)
class SpeakerTrial:
    place: str  # The file and row, for messages.
    cells: list[str]  # As written.
    enrol: list[Path]
    test: list[Path]


class Recordings:
    """Encodes each file once, however many trials name it."""

    def __init__(self, engine: Engine, model: VoiceModel, channel: Channel | None = None) -> None:
        self._read = partial(read_audio, channel=channel)
        self._engine, self._model = engine, model
        self._samples: dict[Path, Sample] = {}

    def sample(self, paths: Sequence[Path]) -> Sample:
        """All of these together. A file that is named twice is no more evidence."""
        for path in paths:
            if path not in self._samples:
                self._samples[path] = self._model.sample(hear_file(self._engine, path, self._read))
        return reduce(add, (self._samples[path] for path in dict.fromkeys(paths)))

    def score(self, trials: Sequence[SpeakerTrial]) -> list[Comparison | IvrError]:
        """A row that cannot be scored has its error, and stops no other."""
        shown = tqdm(trials, desc="Scoring", unit=" trials", mininterval=1, delay=1)
        return [self._score(trial) for trial in shown]

    def _score(self, trial: SpeakerTrial) -> Comparison | IvrError:
        if not (trial.enrol and trial.test):
            return IvrError(f"{trial.place}: enrol and test must each name a recording")
        try:
            return self._model.compare(self.sample(trial.enrol).summary(), self.sample(trial.test))
        except IvrError as error:
            return IvrError(f"{trial.place}: {error}")


def read_speaker_trials(path: Path) -> tuple[list[str], list[SpeakerTrial]]:
    """The header as written, and the rows."""

    def paths(cell: str) -> list[Path]:
        names = filter(None, map(str.strip, plain_cell(cell).split(";")))
        return [path.parent / PureWindowsPath(name).as_posix() for name in names]

    with open_table(path, required=("enrol", "test")) as table:
        return table.header, [
            SpeakerTrial(
                f"{path}, row {row.number}", row.cells, paths(row["enrol"]), paths(row["test"])
            )
            for row in table
        ]
