"""From the evidence for trials on unheard speakers, sets the confidence and its thresholds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq, minimize
from scipy.special import expit, log_expit

from ivr.answers.kind import Kind
from ivr.speech.calibration import Calibration, cohort_matrix
from ivr.speech.confidence import CLARITY_TERMS, as_arrays, clarity_terms, combine, squash
from ivr.speech.evidence import Evidence, Examiner
from ivr.speech.hearing import Hearing
from ivr.speech.trials import Trial, by_recording, read_trials
from ivr.speech.verdict import Level
from ivr.training.balance import balance
from ivr.training.cohorts import choose_cohorts
from ivr.training.gpd import descend
from ivr.training.talk_trials import OTHER_ACCENTS, PASS_PHRASES, TalkTrials, held_out_sentences

Scores = NDArray[np.float64]

ANSWERS, WITH_TALK = "answers", "with talk"
REPORTED_APART = "learners"

# The share of each group's claims that `standard` may accept. They are under the rates that we
# promise, since other speakers will differ.
FALSE_ACCEPT_LIMITS = {"near": 0.002, "part": 0.002, "other": 0.0003, "list": 0.005}
_ANSWER_LIMITS = FALSE_ACCEPT_LIMITS | {"noise": 0.002}
# Whoever is one word from a pass phrase knows nearly all of it.
_PHRASE_LIMITS = {"near": 0.025, "part": 0.04, "other": 0.0005}
_MISSES = {ANSWERS: 1.0, WITH_TALK: 0.5, PASS_PHRASES: 0.2}  # What missing all of each costs.
_LEVEL_FACTORS = {Level.LENIENT: 3.0, Level.STANDARD: 1.0, Level.STRICT: 0.6}
_CLEAR_SHARE = 0.88  # Of the answers on the cleanest line that could be rejected.
_NOISE_MARGIN = 0.5
_NEVER_CLEAR = -1.0
_SMOOTHING = 0.15  # Few claims lie near a threshold, so each counts as a soft step.


# Gives a recording's hearing by models that were trained without this fold.
Hear = Callable[[Path, str], Hearing]


@dataclass(frozen=True)
class Examined:
    group: str
    material: str  # ANSWERS, WITH_TALK or PASS_PHRASES.
    line: str
    fold: str
    claim: Evidence
    likeliest: Evidence
    may_reject: bool
    headroom_db: float


def calibration_trials(corpus: Path, work: Path) -> list[Trial]:
    """The corpus's trials and, if it has `more.csv`, those with talk and the pass phrases."""
    trials = read_trials(corpus / "trials.csv")[1]
    trials = [trial for trial in trials if trial.columns.get("source") != REPORTED_APART]
    if not (corpus / "more.csv").exists():
        return trials
    sentences = held_out_sentences(corpus)
    # The fillers' costs were chosen on the other accents.
    talk = [each for each in sentences if each.fold != OTHER_ACCENTS]
    return [
        *trials,
        *TalkTrials(corpus, work / "talk", talk).with_talk(trials),
        *TalkTrials(corpus, work / "talk", sentences).pass_phrases(),
    ]


def calibrate_folds(
    trials: Sequence[Trial], hear: Hear
) -> tuple[Calibration, dict[str, Calibration]]:
    """The calibration to ship, from all trials, and for each fold one from the other folds."""
    hear = cache(hear)
    cohorts = choose_cohorts(hear(trial.audio, _fold(trial)).chances for trial in trials[::20])
    examined = examine(trials, hear, cohorts)
    by_fold = {
        fold: calibrate([each for each in examined if each.fold != fold], cohorts)
        for fold in sorted({each.fold for each in examined})
    }
    return calibrate(examined, cohorts), by_fold


def examine(trials: Sequence[Trial], hear: Hear, cohorts: dict[str, list[str]]) -> list[Examined]:
    """In the order of the recordings' names, so that one answer's lines share their grammars."""
    matrix, examined = cohort_matrix(cohorts), []
    spoken = lru_cache(lambda kind, value: kind.spoken(value))
    for path, claims in by_recording(sorted(trials, key=lambda trial: trial.audio.name)):
        fold = _fold(claims[0])
        hearing = hear(path, fold)
        examiners: dict[Kind, Examiner] = {}
        for trial in claims:
            kind, value = trial.claim()
            if kind not in examiners:
                examiners[kind] = Examiner(hearing, kind, matrix)
            examiner, columns = examiners[kind], trial.columns
            material = WITH_TALK if columns.get("talk") else ANSWERS
            examined.append(
                Examined(
                    columns["group"],
                    PASS_PHRASES if columns.get("source") == PASS_PHRASES else material,
                    columns.get("line", ""),
                    fold,
                    examiner.examine(spoken(kind, value)),
                    examiner.likeliest,
                    examiner.may_reject,
                    hearing.headroom_db,
                )
            )
    return examined


def _fold(trial: Trial) -> str:
    """A recording of noise alone has no speaker, so any fold's models will do."""
    return trial.columns["fold"] or "0"


def calibrate(trials: Sequence[Examined], cohorts: dict[str, list[str]]) -> Calibration:
    groups = np.array([trial.group for trial in trials])
    materials = np.array([trial.material for trial in trials])
    answers = materials != PASS_PHRASES
    arrays = as_arrays([trial.claim for trial in trials])
    weights = descend(arrays, np.where(answers, groups, np.char.add("phrase ", groups)))
    misses = [((materials == name) & (groups == "true"), cost) for name, cost in _MISSES.items()]
    limits = [
        ((materials == name) & (groups == group), limit)
        for name in _MISSES
        for group, limit in (_PHRASE_LIMITS if name == PASS_PHRASES else _ANSWER_LIMITS).items()
    ]
    weights = balance(weights, arrays, misses, limits)
    squashed = squash(combine(np, weights, arrays))
    slope, offset = _to_log_odds(squashed[answers], groups[answers])
    rounded = {name: weight.round(4).tolist() for name, weight in weights.items()}
    scores = slope * squashed + offset
    levels = {
        str(level): max(
            threshold
            for chosen in (materials == ANSWERS, materials == WITH_TALK)
            for threshold in thresholds(scores[chosen], groups[chosen], factor).values()
        )
        for level, factor in _LEVEL_FACTORS.items()
    }
    calibration = Calibration(cohorts, rounded, slope, offset, levels, clarity=[])
    return replace(calibration, clarity=_clarity(calibration, trials))


def recalibrate(trials: Sequence[Examined], shipped: Calibration) -> Calibration:
    """Keeps the weights. Thresholds only rise: these trials have no lists or noise."""
    groups = np.array([trial.group for trial in trials])
    scores = shipped.confidences([trial.claim for trial in trials])
    levels = {
        str(level): max([shipped.levels[level], *thresholds(scores, groups, factor).values()])
        for level, factor in _LEVEL_FACTORS.items()
    }
    return replace(shipped, levels=levels)


def thresholds(scores: Scores, groups: NDArray[np.str_], factor: float = 1) -> dict[str, float]:
    """For each group of wrong claims, the lowest threshold that keeps to its limit."""

    def excess(threshold: float, wrong: Scores, limit: float) -> float:
        return float(expit((wrong - threshold) / _SMOOTHING).mean() - limit)

    found = {
        group: round(brentq(excess, -1e4, 1e4, (scores[groups == group], limit * factor)), 3)
        for group, limit in FALSE_ACCEPT_LIMITS.items()
        if group in groups
    }
    if "noise" in groups:
        found["noise"] = round(float(scores[groups == "noise"].max()) + _NOISE_MARGIN, 3)
    return found


def _to_log_odds(scores: Scores, groups: NDArray[np.str_]) -> tuple[float, float]:
    """Logistic regression of true answers against near misses, taken as equally likely."""
    true, near = scores[groups == "true"], scores[np.isin(groups, ["near", "part"])]

    def loss(line: Scores) -> float:
        return -float(
            log_expit(np.polyval(line, true)).mean() + log_expit(-np.polyval(line, near)).mean()
        )

    slope, offset = minimize(loss, [0.5, 0.0]).x.round(4).tolist()
    return slope, offset


def _clarity(calibration: Calibration, trials: Sequence[Examined]) -> list[float]:
    """Learns to foresee, without the claim, that a true answer would be missed."""
    true = [each for each in trials if each.group == "true" and each.likeliest.phones]
    rejectable = np.array([each.line == "landline" and each.may_reject for each in true])
    if not rejectable.any():
        return [_NEVER_CLEAR * (term == "one") for term in CLARITY_TERMS]
    arrays = as_arrays([each.likeliest for each in true])
    terms = clarity_terms(calibration.weight_arrays, arrays, [each.headroom_db for each in true])
    landline = np.array([each.line == "landline" for each in true])
    scores = calibration.confidences([each.claim for each in true])
    accepted = scores >= calibration.levels[Level.STANDARD]
    # On a noisy line, asking again costs little beside turning an owner away.
    signs, counts = np.where(accepted, 1, -1), np.where(accepted & ~landline, 0.1, 1)

    def loss(weights: Scores) -> float:
        return float(weights @ weights / 10 - counts @ log_expit(signs * (terms @ weights)))

    weights = minimize(loss, np.zeros(len(CLARITY_TERMS))).x
    clean = terms[rejectable] @ weights
    weights[CLARITY_TERMS.index("one")] -= np.quantile(clean, 1 - _CLEAR_SHARE)
    return [round(float(weight), 4) for weight in weights]
