"""Training on a sliver of the corpus: it must run, repeat itself and keep the folds apart."""

import csv
import shutil

import numpy as np
import pytest

from ivr.errors import IvrError
from ivr.resources import PHONE_MODELS
from ivr.speaker.weights import SPEAKER_FILE, model_file
from ivr.speech.calibration import Calibration
from ivr.speech.encoder import ENCODER_FILE
from ivr.speech.engine import Engine
from ivr.speech.phone_models import HEAD_FILE
from ivr.speech.self_check import known_audio
from ivr.speech.trials import read_trials, score_trials
from ivr.speech.verdict import Decision

pytest.importorskip("torch", reason="needs the extra `train`")

from ivr.training import acoustic, cache, calibrate, fit, gpd, held_out, train
from ivr.training.adapt import adapt
from ivr.training.batches import Pools, Source
from ivr.training.corpus import Utterance, list_clips
from ivr.training.fit import AcousticModel, Schedule
from ivr.training.material import Material
from ivr.training.network import PhoneNetwork
from tests.training.small_models import WIDTH, small_teacher

BRIEF = Schedule(1, 0.01, 0.01)
RECIPE = acoustic.Recipe(acoustic.Shape(2, 32, 50_000, 1), BRIEF, BRIEF, (8, 8), BRIEF, BRIEF)


def rows(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def write(path, table):
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, table[0])
        writer.writeheader()
        writer.writerows(table)
    return path


@pytest.fixture
def answers(corpus, monkeypatch):
    """Two answers in digits from each fold."""
    monkeypatch.setattr("ivr.training.material.POOL_FRAMES", 400)
    monkeypatch.setattr("ivr.training.adapt._EPOCHS", 2)
    monkeypatch.setattr(gpd, "_STEPS", 10)
    digits = [
        row for row in rows(corpus / "answers.csv") if row["audio"].startswith("landline/dig")
    ]
    return [row for fold in "012" for row in [r for r in digits if r["fold"] == fold][:2]]


@pytest.fixture
def small(corpus, answers, tmp_path):
    small = tmp_path / "corpus"
    small.mkdir()
    for name in ("landline", "train", "noise"):
        (small / name).symlink_to(corpus / name)
    chosen = {row["audio"] for row in answers}
    speech = [row for row in rows(corpus / "train.csv") if row["transcript"] and not row["fold"]]
    write(small / "answers.csv", answers)
    write(small / "train.csv", speech[-6:])
    write(small / "trials.csv", [r for r in rows(corpus / "trials.csv") if r["audio"] in chosen])
    return small


def test_a_corpus_gives_models_that_the_engine_loads(small, tmp_path, monkeypatch):
    monkeypatch.setattr(acoustic, "load_parakeet", small_teacher)
    monkeypatch.setattr(train, "train_speaker", lambda *_: None)  # It has tests of its own.

    train.train(small, tmp_path / "out", tmp_path / "work", recipe=RECIPE)

    levels = Engine(tmp_path / "out").calibration.levels
    assert levels["lenient"] <= levels["standard"] <= levels["strict"]
    for fold in "012":
        assert Calibration.load(tmp_path / "work" / "models" / f"fold{fold}").levels != levels
    assert (tmp_path / "out" / SPEAKER_FILE).read_bytes() == model_file().read_bytes()

    monkeypatch.setattr(acoustic, "fit", None)  # A second run finds every step in the cache.
    train.train(small, tmp_path / "again", tmp_path / "work", recipe=RECIPE)
    for name in (ENCODER_FILE, HEAD_FILE):
        assert (tmp_path / "again" / name).read_bytes() == (tmp_path / "out" / name).read_bytes()


@pytest.mark.parametrize(
    ("speech", "cause"),
    [
        ("audio,speaker,transcript,fold\nb.wav,ann,hello,", "train.csv, row 2: .* another fold"),
        ("audio,speaker,transcript\nb.wav,bob,hello", "train.csv .* column fold"),
    ],
)
def test_a_corpus_whose_folds_would_leak_is_refused(tmp_path, speech, cause):
    (tmp_path / "answers.csv").write_text("audio,speaker,fold\na.wav,ann,1")
    (tmp_path / "train.csv").write_text(speech)
    (tmp_path / "trials.csv").touch()
    with pytest.raises(IvrError, match=cause):
        train.train(tmp_path, tmp_path / "out", tmp_path / "work")


def test_a_fold_is_in_nothing_that_its_models_hear(small, tmp_path):
    material = Material(small, tmp_path, cache.Cache(tmp_path), seed=0)
    sources = [
        *material.transcribed(),
        *material.general(PHONE_MODELS, lambda fold: fold != "0"),
        *material.answer_like(PHONE_MODELS, lambda fold: fold != "0"),
    ]
    assert {each.fold for source in sources for each in source.utterances} == {"", "1", "2"}


def test_the_speakers_and_phrases_that_are_reported_on_are_not_trained_on(corpus):
    clips = list_clips(corpus)
    trained, voices = held_out.training_clips(clips), held_out.voice_clips(clips)
    phrases = held_out.phrase_clips(clips)
    assert min(len(voices), len(phrases)) > 300
    assert not {clip.speaker for clip in voices} & {clip.speaker for clip in trained}
    assert not {clip.words for clip in phrases} & {clip.words for clip in trained}
    assert not any(clip.accent and clip.words and not clip.speaker for clip in trained)


def test_a_run_that_is_stopped_and_resumed_ends_where_a_whole_one_does(tmp_path, monkeypatch):
    source = Source([Utterance(known_audio(), ("one",))], 1)
    monkeypatch.setattr(fit, "_CHECKPOINT_POOLS", 1)

    def run():
        model = AcousticModel(small_teacher(), PhoneNetwork(WIDTH))
        pools, schedule = Pools([source], [], [], 0, 40), Schedule(3, 0.1, 0.1)
        return fit.fit(model, pools, schedule, tmp_path / "checkpoint", "").state_dict()

    def save_and_stop(*arguments):
        cache.save(*arguments)
        raise KeyboardInterrupt

    whole = run()
    with monkeypatch.context() as patch:
        patch.setattr(fit, "save", save_and_stop)
        with pytest.raises(KeyboardInterrupt):
            run()
    assert cache.load(tmp_path / "checkpoint")[0] == 1
    resumed = run()
    assert all(whole[name].equal(resumed[name]) for name in whole)


def test_the_cache_forgets_what_another_front_end_made(tmp_path, monkeypatch):
    before = cache.Cache(tmp_path).path("model", 1)
    assert cache.Cache(tmp_path).path("model", 1) == before
    monkeypatch.setattr("ivr.speech.normalise._USUAL_DEVIATION", 2.0)
    assert cache.Cache(tmp_path).path("model", 1) != before


def test_thresholds_keep_to_their_limits():
    scores = np.random.default_rng(0).normal(0, 5, 200_000)
    groups = np.array(["near", "other"] * 100_000)
    for group, threshold in calibrate.thresholds(scores, groups).items():
        accepted = np.mean(scores[groups == group] >= threshold)
        assert accepted == pytest.approx(calibrate.FALSE_ACCEPT_LIMITS[group], rel=0.15)


def test_adapting_loosens_nothing_and_keeps_the_speaker_model(
    corpus, answers, engine, tmp_path, monkeypatch
):
    current = shutil.copytree(PHONE_MODELS, tmp_path / "current")
    (current / SPEAKER_FILE).write_bytes(b"the integrator's own")
    monkeypatch.setenv("IVR_PHONE_MODELS", str(current))
    table = [
        {"audio": corpus / row["audio"], "kind": "digits", "expected": row["value"]}
        | {"speaker": row["speaker"]}
        for row in answers
    ]
    with pytest.raises(IvrError, match="3 speakers"):
        adapt(write(tmp_path / "few.csv", table[:2]), tmp_path / "out", tmp_path / "work")

    result = adapt(write(tmp_path / "answers.csv", table), tmp_path / "out", current / "work")

    assert (tmp_path / "out" / SPEAKER_FILE).read_bytes() == b"the integrator's own"
    assert (tmp_path / "out" / ENCODER_FILE).read_bytes() == (current / ENCODER_FILE).read_bytes()
    assert not (tmp_path / "out" / "work").exists()  # It holds what the callers said.
    adapted = Engine(tmp_path / "out")
    assert result.answers == len(table)
    for level, threshold in engine.calibration.levels.items():
        assert adapted.calibration.levels[level] >= threshold
    assert (tmp_path / "out" / HEAD_FILE).read_bytes() != (PHONE_MODELS / HEAD_FILE).read_bytes()
    verdicts = score_trials(adapted, read_trials(tmp_path / "answers.csv")[1])
    assert sum(verdict.decision == Decision.ACCEPT for verdict in verdicts) >= len(table) - 1
