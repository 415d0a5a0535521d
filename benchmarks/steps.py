"""What each step of the method gains: misses at one rate of near claims accepted.

    python benchmarks/steps.py CORPUS/trials.csv --folds WORK/models

Each row's threshold is set on the trials themselves, so rows compare and predict nothing. The
weights that GPD trains never saw the fold that they score. It needs the extra `train`.
"""

import argparse
from functools import cache
from pathlib import Path

import numpy as np

from ivr.speech.calibration import Calibration
from ivr.speech.confidence import as_arrays, combine, with_subwords
from ivr.speech.engine import Engine
from ivr.speech.trials import hear_file, read_trials
from ivr.training.calibrate import REPORTED_APART, examine
from ivr.training.gpd import starting_weights

ACCEPTED = 0.0025


def rows(examined, models):
    arrays = as_arrays([each.claim for each in examined])
    terms = with_subwords(np, starting_weights(), arrays)
    yield "The spotter: against a free loop of phones", terms["filler"]
    yield "Anti-phones alone (equations 8 and 9)", terms["subwords"]
    yield "Rivals alone", terms["rivals"] + terms["worst_name"]
    yield "All the tests, with untrained weights", combine(np, starting_weights(), arrays)
    folds, trained = np.array([each.fold for each in examined]), np.zeros(len(examined))
    for fold in set(folds):
        calibration = Calibration.load(models / f"fold{fold}")
        scores = calibration.confidences([each.claim for each in examined])
        trained[folds == fold] = scores[folds == fold] - calibration.levels["standard"]
    yield "Weights trained by GPD, and calibrated", trained


def report(examined, models):
    groups = np.array([each.group for each in examined])
    lines = np.array([each.line for each in examined])
    print("| Score | Missed, landline | Missed, mobile | part accepted |\n|---|---|---|---|")
    for name, scores in rows(examined, models):
        accepted = scores > np.quantile(scores[groups == "near"], 1 - ACCEPTED)
        missed = [~accepted[(groups == "true") & (lines == n)] for n in ("landline", "mobile")]
        rates = " | ".join(f"{each.mean():.1%}" for each in (*missed, accepted[groups == "part"]))
        print(f"| {name} | {rates} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("trials", type=Path)
    parser.add_argument("--folds", type=Path, required=True)
    options = parser.parse_args()
    trials = [t for t in read_trials(options.trials)[1] if t.columns["source"] != REPORTED_APART]
    engine = cache(lambda fold: Engine(options.folds / f"fold{fold}"))
    cohorts = engine("0").calibration.cohorts
    examined = examine(trials, lambda path, fold: hear_file(engine(fold), path), cohorts)
    report(examined, options.folds)
