"""Trains how voices are compared. The space of the voiceprints stays as it is."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ivr.errors import IvrError
from ivr.speaker.model import AntiSpeaker, Scoring, VoiceModel, read_arrays
from ivr.speaker.weights import SCORING_FILE, model_file
from ivr.speech.encoder import ENCODER_FILE
from ivr.speech.phone_models import PhoneModels
from ivr.training.cache import Cache, digest
from ivr.training.material import Material
from ivr.training.speaker.calibrate import draw_trials, logistic_weights
from ivr.training.speaker.fit import fit_scoring
from ivr.training.speaker.takes import FOLDS, Take, record_takes, talkers
from ivr.training.teacher import parakeet_voices


def train_speaker(material: Material, out: Path, cache: Cache, seed: int) -> None:
    """`out` must hold the encoder and the phone models."""
    answering, accented, others = material.speakers()
    # The first two are most like callers, so they calibrate, and need more speech for that.
    everyone = [
        *talkers(answering, "answers", pieces=7, sessions=4),
        *talkers(accented, "accents", pieces=8, sessions=4),
        *talkers(others, "others", pieces=3, sessions=2),
    ]
    encoder = digest((out / ENCODER_FILE).read_bytes())
    takes = cache.get(
        cache.path("voices", encoder, [talker.name for talker in everyone], seed),
        lambda: record_takes(everyone, PhoneModels(out), parakeet_voices(), material.noises, seed),
    )
    train_on(takes, read_arrays(AntiSpeaker, model_file()), seed).save(out / SCORING_FILE)


def train_on(takes: Sequence[Take], anti_speaker: AntiSpeaker, seed: int) -> Scoring:
    """A model scores its own speakers too well, so each fold is scored by one without it."""
    terms, same = [], []
    likenesses: list[float] = []
    for fold in range(FOLDS):
        scoring = fit_scoring([take for take in takes if take.fold != fold])
        strangers = [take for take in takes if take.fold == fold]
        trials = list(
            draw_trials(VoiceModel(anti_speaker, scoring), strangers, np.random.default_rng(seed))
        )
        voices = [scoring.voice(each.heard.total, each.heard.seconds) for each in trials]
        likenesses += map(scoring.likeness, voices)
        model = VoiceModel(anti_speaker, _with_likeness(scoring, likenesses))
        terms += [model.terms(trial.owner, trial.heard) for trial in trials]
        same += [trial.is_owner for trial in trials]
    if not terms:
        raise IvrError("too few speakers have five answers or more to calibrate the voice on")
    weights = logistic_weights(np.array(terms), np.array(same))
    return replace(_with_likeness(fit_scoring(takes), likenesses), calibration=weights)


def _with_likeness(scoring: Scoring, likenesses: Sequence[float]) -> Scoring:
    return replace(scoring, least_likeness=np.array([np.median(likenesses or [0])], np.float32))
