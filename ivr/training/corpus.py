"""Reads a corpus folder: its tables of speech and its noises (see docs/training.md)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tqdm import tqdm

from ivr.audio import Floats, Pcm, read_audio
from ivr.errors import IvrError
from ivr.speech.lexicon import pronounce
from ivr.speech.units import word_units
from ivr.tables import Row, open_table
from ivr.training.cache import Cache, digest

# Kept out of training, so that the street line that is made from them is a fair test.
HELD_OUT_NOISES = ("city", "train")


@dataclass(frozen=True)
class Clip:
    """A row of a table of general speech."""

    path: Path
    words: tuple[str, ...]  # Empty if there is no transcript.
    speaker: str
    fold: str
    accent: str | None  # None if the table has no such column.


@dataclass(frozen=True, eq=False)
class Utterance:
    audio: Pcm
    words: tuple[str, ...]  # As in a grammar: a capital is the name of a letter.
    speaker: str = ""
    fold: str = ""  # Empty for a speaker who is never tested.
    voice: Floats | None = None  # Parakeet's mean speaker embedding, where it is known.
    harsh: bool = True  # Whether its words can still be heard in loud noise.

    @cached_property
    def digest(self) -> str:
        return digest(f"{self.words} {self.speaker} {self.fold}".encode() + self.audio.tobytes())


def units_of(words: Sequence[str]) -> list[int]:
    """The labels to train on: each word in its usual reading."""
    return [unit for word in words for unit in word_units(pronounce(word)[0])]


def read_rows(path: Path, *columns: str) -> list[Row]:
    with open_table(path, required=("audio", "speaker", "fold", *columns)) as table:
        return list(table)


def speech_tables(corpus: Path) -> list[Path]:
    more = corpus / "more.csv"
    return [corpus / "train.csv", *([more] if more.exists() else [])]


def check_folds(corpus: Path) -> None:
    """A speaker in two folds would be scored by models that had heard them."""
    folds: dict[str, str] = {}
    for path in (corpus / "answers.csv", *speech_tables(corpus)):
        for row in read_rows(path):
            if row["speaker"] and folds.setdefault(row["speaker"], row["fold"]) != row["fold"]:
                raise IvrError(f"{path}, row {row.number}: this speaker is in another fold too")


def read_answers(corpus: Path) -> list[Utterance]:
    """The cleanest line's answers: the others are the same speech, and mixes replace them."""
    rows = read_rows(corpus / "answers.csv", "line", "value", "transcript")
    return [
        Utterance(
            read_audio(corpus / row["audio"]),
            tuple(word.upper() if len(word) == 1 else word for word in row["transcript"].split()),
            row["speaker"],
            row["fold"],
        )
        for row in rows
        if row["line"] == "landline" and row["value"] and row["transcript"]
    ]


def list_clips(corpus: Path) -> list[Clip]:
    clips = []
    for path in speech_tables(corpus):
        with open_table(path, required=("audio", "speaker", "transcript", "fold")) as table:
            for row in table:
                words = tuple(row["transcript"].lower().split())
                accent = row["accent"] if "accent" in table.names else None
                clips.append(
                    Clip(corpus / row["audio"], words, row["speaker"], row["fold"], accent)
                )
    return clips


def read_speech(clips: Sequence[Clip], work: Cache) -> list[Utterance]:
    def decode() -> list[Pcm]:
        return [read_audio(clip.path) for clip in tqdm(clips, desc="Reading speech", mininterval=1)]

    files = [(c.path.name, c.path.stat().st_size, c.path.stat().st_mtime) for c in clips]
    return [
        Utterance(audio, clip.words, clip.speaker, clip.fold)
        for clip, audio in zip(clips, work.get(work.path("audio", files), decode), strict=True)
    ]


def read_noises(corpus: Path, *, held_out: bool) -> list[Pcm]:
    paths = sorted((corpus / "noise").glob("*.wav"))
    return [read_audio(path) for path in paths if (path.stem in HELD_OUT_NOISES) == held_out]
