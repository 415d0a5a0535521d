"""Adapts and recalibrates the current models on an integrator's own true answers."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from ivr.answers.kind import Kind
from ivr.audio import read_audio
from ivr.errors import IvrError
from ivr.resources import phone_models_folder
from ivr.speaker.weights import SCORING_FILE, SPEAKER_FILE, model_file
from ivr.speech.calibration import Calibration
from ivr.speech.encoder import ENCODER_FILE, HOPS_PER_FRAME, Encoder
from ivr.speech.engine import Engine
from ivr.speech.hearing import Hearing
from ivr.speech.mel import HOP_SAMPLES
from ivr.speech.phone_models import HEAD_FILE
from ivr.speech.spotter import Spotter
from ivr.speech.trials import Trial, by_recording, hear_file, read_trials
from ivr.speech.units import likeliest_words
from ivr.speech.verdict import Decision, Level
from ivr.training.batches import POOL_FRAMES, Pools, Source
from ivr.training.cache import Cache
from ivr.training.calibrate import examine, recalibrate
from ivr.training.claims import wrong_claims
from ivr.training.corpus import Utterance
from ivr.training.fit import AcousticModel, Schedule, fit
from ivr.training.folds import fold_folder, hearing_out_of_fold
from ivr.training.network import load_network, save_network

_FOLDS = 3
_FRAME_SAMPLES = HOPS_PER_FRAME * HOP_SAMPLES
# Gentle, so that the models keep the words that these recordings lack.
_EPOCHS, _RATE = 8, 0.003


@dataclass(frozen=True)
class Adaptation:
    """Counts of true answers, at the standard level, by models that had not heard the speaker."""

    answers: int
    missed_before: int
    missed_after: int
    left_out: list[str]


def adapt(recordings: Path, out: Path, work: Path, seed: int = 0) -> Adaptation:
    current = phone_models_folder()
    if out.resolve() in (current.resolve(), model_file().parent.resolve()):
        raise IvrError(f"{out} holds the models to start from: choose another folder")
    answers = _with_folds(recordings)
    utterances, missed_before, left_out = _aligned(answers)
    if len({each.fold for each in utterances}) < _FOLDS:
        raise IvrError(f"{recordings}: too few recordings say their expected value")
    tuning = _Tuning(current, utterances, Cache(work / "cache"), seed)
    for fold in map(str, range(_FOLDS)):
        tuning.run(fold_folder(work / "models", fold), without_fold=fold)
    shipped = Calibration.load(current)
    # A recording that says something else could make a "wrong" claim true.
    usable = [trial for trial in answers if trial.place not in left_out]
    trials = [*answers, *_wrong_trials(usable, Random(seed))]
    examined = examine(trials, hearing_out_of_fold(work / "models"), shipped.cohorts)
    calibration = recalibrate(examined, shipped)
    tuning.run(out)
    calibration.save(out)
    for name in (SPEAKER_FILE, SCORING_FILE):  # With another space, prints would be outdated.
        shutil.copyfile(model_file(name), out / name)
    scores = calibration.confidences([each.claim for each in examined if each.group == "true"])
    missed_after = int((scores < calibration.levels[Level.STANDARD]).sum())
    return Adaptation(len(answers), missed_before, missed_after, left_out)


@dataclass(frozen=True)
class _Tuning:
    """Tunes the head alone. The encoder also embeds voices, which must stay as they are."""

    start: Path
    utterances: Sequence[Utterance]
    cache: Cache
    seed: int

    def run(self, folder: Path, without_fold: str | None = None) -> None:
        source = Source([each for each in self.utterances if each.fold != without_fold], 1)
        frames = sum(len(each.audio) for each in source.utterances) // _FRAME_SAMPLES
        pools = Pools([source], [], [], self.seed, min(frames, POOL_FRAMES))
        schedule = Schedule(_EPOCHS * frames // pools.frames, _RATE)
        checkpoint = self.cache.path("adapting", self.start, source, self.seed)
        encoder = _ServedEncoder(self.start / ENCODER_FILE)
        model = AcousticModel(encoder, load_network(self.start / HEAD_FILE))
        title = f"without fold {without_fold}" if without_fold else "on all speakers"
        save_network(fit(model, pools, schedule, checkpoint, title).head, folder / HEAD_FILE)
        shutil.copyfile(self.start / ENCODER_FILE, folder / ENCODER_FILE)


class _ServedEncoder(nn.Module):
    """The int8 encoder in the place of a trainable one."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._encoder = Encoder(path, normalise=lambda mel: mel)

    def forward(self, mel: Tensor, present: Tensor) -> list[Tensor]:
        hops = present.sum(dim=(1, 2)) * HOPS_PER_FRAME
        rows = [self._encoder.encode(row[:end].numpy()) for row, end in zip(mel, hops, strict=True)]
        parts = zip(*rows, strict=True)
        return [pad_sequence(list(map(torch.from_numpy, part)), batch_first=True) for part in parts]


def _with_folds(recordings: Path) -> list[Trial]:
    _, answers = read_trials(recordings)
    for trial in answers:
        if not trial.columns.get("speaker"):
            raise IvrError(f"{trial.place}: the column speaker must tell the callers apart")
    speakers = sorted({trial.columns["speaker"] for trial in answers})
    if len(speakers) < _FOLDS:
        raise IvrError(f"{recordings}: needs at least {_FOLDS} speakers, has {len(speakers)}")
    folds = {speaker: str(index % _FOLDS) for index, speaker in enumerate(speakers)}
    return [_changed(each, group="true", fold=folds[each.columns["speaker"]]) for each in answers]


def _aligned(answers: Sequence[Trial]) -> tuple[list[Utterance], int, list[str]]:
    """Finds the words that each value was said in. A clear other value is left out."""
    engine = Engine()
    utterances, missed, left_out = [], 0, []
    for path, trials in by_recording(answers):
        for trial in trials:
            try:
                hearing, (kind, value) = hear_file(engine, path), trial.claim()
            except IvrError as error:
                raise IvrError(f"{trial.place}: {error}") from error
            verdict = engine.verify(hearing, kind, value)
            missed += verdict.decision != Decision.ACCEPT
            if verdict.decision == Decision.REJECT or not verdict.phones:
                left_out.append(trial.place)
                continue
            words = _words(hearing, kind, value)
            speaker, fold = trial.columns["speaker"], trial.columns["fold"]
            utterances.append(Utterance(read_audio(path), words, speaker, fold))
    return utterances, missed, left_out


def _words(hearing: Hearing, kind: Kind, value: str) -> tuple[str, ...]:
    """The value's words, amid the likeliest sounds of whatever else was said."""
    spotter = Spotter(hearing, kind)
    spotted = spotter.align(spotter.compile(kind.spoken(value)))
    end = spotted[-1].first_step + len(spotted[-1].columns)
    return (
        *likeliest_words(hearing.chances[: spotted[0].first_step]),
        *(sound for word in spotted for sound in word.sounds(hearing.chances)),
        *likeliest_words(hearing.chances[end:]),
    )


def _wrong_trials(answers: Sequence[Trial], random: Random) -> list[Trial]:
    return [
        _changed(trial, group=group, expected=value)
        for trial in answers
        for group, value in wrong_claims(*trial.claim(), random)
    ]


def _changed(trial: Trial, **columns: str) -> Trial:
    return replace(trial, columns=trial.columns | columns)
