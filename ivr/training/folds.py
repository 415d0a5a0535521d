"""Each fold of speakers has models that never heard it, so trials are scored by strangers."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

from ivr.audio import read_audio
from ivr.speech.hearing import Hearing
from ivr.speech.phone_models import PhoneModels


def fold_folder(models: Path, fold: str) -> Path:
    return models / f"fold{fold}"


def hearing_out_of_fold(models: Path) -> Callable[[Path, str], Hearing]:
    """A function that hears a recording with the models that were trained without its fold."""
    phone_models = cache(lambda fold: PhoneModels(fold_folder(models, fold)))
    return lambda path, fold: phone_models(fold).hear(read_audio(path)).light()
