"""Tables of claims about recordings: `audio,kind,expected`, and any other columns."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from tqdm import tqdm

from ivr.answers.kind import Kind
from ivr.answers.kinds import written_kind
from ivr.audio import AudioError, Pcm, read_audio
from ivr.errors import IvrError
from ivr.speech.engine import Engine
from ivr.speech.hearing import Hearing
from ivr.speech.verdict import Level, Verdict
from ivr.tables import column_name, open_table, plain_cell


@dataclass(frozen=True, eq=False)
class Trial:
    place: str  # The file and row, for messages.
    cells: list[str]  # As written.
    columns: dict[str, str]  # By normalised name.
    audio: Path
    locale: str

    def claim(self) -> tuple[Kind, str]:
        """Raises IvrError if the row's kind or value cannot be used."""
        locale = self.columns.get("locale") or self.locale
        kind = written_kind(column_name(self.columns["kind"]), locale, self.columns)
        return kind, kind.parse(plain_cell(self.columns["expected"]))


def read_trials(path: Path, locale: str = "en-US") -> tuple[list[str], list[Trial]]:
    """The header as written, and the rows."""
    with open_table(path, required=("audio", "kind", "expected")) as table:
        return table.header, [
            Trial(
                f"{path}, row {row.number}",
                row.cells,
                {name: row[name] for name in table.names},
                path.parent / PureWindowsPath(row["audio"]).as_posix(),
                locale,
            )
            for row in table
        ]


def by_recording(trials: Sequence[Trial]) -> Iterator[tuple[Path, list[Trial]]]:
    """Groups the claims, so that each recording is encoded once. Shows progress on stderr."""
    groups = defaultdict(list)
    for trial in trials:
        groups[trial.audio].append(trial)
    yield from tqdm(groups.items(), desc="Scoring", unit=" recordings", mininterval=1, delay=1)


def hear_file(engine: Engine, path: Path, read: Callable[[Path], Pcm] = read_audio) -> Hearing:
    audio = read(path)
    try:
        hearing = engine.hear(audio)
    except AudioError as error:
        raise AudioError(f"{path}: {error}") from error
    if not len(hearing.chances):
        raise AudioError(f"{path}: the recording is silent")
    return hearing


def score_trials(
    engine: Engine,
    trials: Sequence[Trial],
    level: Level = Level.STANDARD,
    read: Callable[[Path], Pcm] = read_audio,
) -> list[Verdict | IvrError]:
    """In the order of `trials`. A row that cannot be scored has its error, and stops no other."""
    results: dict[Trial, Verdict | IvrError] = {}
    for path, group in by_recording(trials):
        hearing = None
        for trial in group:
            try:
                hearing = hearing or hear_file(engine, path, read)
                results[trial] = engine.verify(hearing, *trial.claim(), level)
            except IvrError as error:
                results[trial] = IvrError(f"{trial.place}: {error}")
    return [results[trial] for trial in trials]
