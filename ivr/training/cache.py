"""Keeps the result of each training step, so that a later run goes on where this one stopped."""

import hashlib
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np

from ivr.speech.normalise import as_an_answer
from ivr.speech.self_check import known_audio
from ivr.speech.silence import spectrogram

Result = TypeVar("Result")


class Cache:
    """A result is found by its step's name, that step's inputs and what the front end computes."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._folder, self._front_end = folder, _front_end()

    def path(self, step: str, *inputs: object) -> Path:
        """The inputs are told apart by their `repr`."""
        return self._folder / f"{step}-{digest(repr([self._front_end, inputs]).encode())}.pickle"

    def get(self, path: Path, make: Callable[[], Result]) -> Result:
        if not path.exists():
            save(path, make())
        return cast(Result, load(path))


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def save(path: Path, result: object) -> None:
    """The file gets its name only when it is whole, as a run may be stopped at any moment."""
    partial = path.with_suffix(".partial")
    with partial.open("wb") as file:
        pickle.dump(result, file)
    partial.replace(path)


def load(path: Path) -> Any:
    with path.open("rb") as file:
        return pickle.load(file)


def _front_end() -> str:
    """Changes with the spectrogram, the dropping of silence or the normalisation."""
    power, _ = spectrogram(np.pad(known_audio(), 4000))
    return digest(as_an_answer(power).round(1).tobytes())
