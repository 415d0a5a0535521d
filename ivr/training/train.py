"""Makes the shipped models from a corpus folder, step by step."""

from pathlib import Path

import torch

from ivr.errors import IvrError
from ivr.speaker.weights import SPEAKER_FILE, model_file
from ivr.training.acoustic import RECIPE, AcousticTraining, Recipe, write_models
from ivr.training.cache import Cache
from ivr.training.calibrate import calibrate_folds, calibration_trials
from ivr.training.corpus import check_folds
from ivr.training.folds import fold_folder, hearing_out_of_fold
from ivr.training.material import Material
from ivr.training.speaker.train import train_speaker


def train(corpus: Path, out: Path, work: Path, seed: int = 0, recipe: Recipe = RECIPE) -> None:
    """Writes the models to `out`, and those that never heard each fold to `work`/models."""
    for name in ("answers.csv", "train.csv", "trials.csv"):
        if not (corpus / name).is_file():
            raise IvrError(f"{corpus} has no {name}: docs/training.md describes a corpus folder")
    check_folds(corpus)
    torch.manual_seed(seed)
    cache, models = Cache(work / "cache"), work / "models"
    material = Material(corpus, work, cache, seed)
    training = AcousticTraining(material, cache, recipe)
    tuned = []
    for fold in material.folds:
        tuned.append(training.tuned(without_fold=fold))
        write_models(tuned[-1:], fold_folder(models, fold))
    write_models(tuned, out)

    trials = calibration_trials(corpus, work)
    shipped, by_fold = calibrate_folds(trials, hearing_out_of_fold(models))
    shipped.save(out)
    for fold, calibration in by_fold.items():
        calibration.save(fold_folder(models, fold))

    (out / SPEAKER_FILE).write_bytes(model_file().read_bytes())
    train_speaker(material, out, cache, seed)
