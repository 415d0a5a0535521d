"""Measures real answers alone and with real talk joined to them, and real pass phrases.

    python benchmarks/talk.py CORPUS [--folds WORK/models] [--folder DIR]

Without --folds it uses the models in IVR_PHONE_MODELS, or the shipped ones. Those have heard the
corpus's answers, so their figures flatter. The folder keeps the recordings for the next run.
"""

import argparse
from collections import defaultdict
from pathlib import Path

from ivr.resources import cache_folder
from ivr.speech.verdict import Level
from ivr.training.calibrate import REPORTED_APART, calibration_trials
from ivr.training.evaluation.layout import Section, markdown
from ivr.training.evaluation.results import Result, read_rows, save_results
from ivr.training.evaluation.scoring import Scorer
from ivr.training.evaluation.summary import breakdown, by_line

ACCENTS = {"0": "American", "1": "English", "2": "Other accents"}


def by_column(results: list[Result], column: str) -> dict[str, list[Result]]:
    parts = defaultdict(list)
    for result in results:
        parts[result.row.label(column)].append(result)
    return dict(sorted(parts.items()))


def independence(results: list[Result]) -> Section:
    """Claims about one recording that are not accepted must all get one decision."""
    decisions = defaultdict(set)
    for result in results:
        if not result.accepted:
            decisions[result.row.paths("audio")[0], result.row.kind].add(result.decision)
    mixed = sum(len(each) > 1 for each in decisions.values())
    header = ["Recordings", "With both reject and unsure"]
    return Section("Decisions on wrong claims", header, [[str(len(decisions)), str(mixed)]])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--folds", type=Path)
    parser.add_argument("--folder", type=Path, default=cache_folder() / "talk-trials")
    options = parser.parse_args()
    calibration_trials(options.corpus, options.folder)
    made = options.folder / "talk"
    scorer = Scorer("en-US", Level.STANDARD, options.folds)
    alone, with_talk, phrases = (
        scorer.answers(
            [row for row in read_rows(table) if row.label("source") != REPORTED_APART], street=False
        )
        for table in (options.corpus / "trials.csv", made / "talk.csv", made / "phrases.csv")
    )
    if scorer.errors:
        raise SystemExit(str(scorer.errors[0]))
    save_results(with_talk + phrases, options.folder / "scored.csv")
    both = {"Alone": alone, "With talk": with_talk}
    sources = {
        f"{source}, {name.lower()}": results
        for name, part in both.items()
        for source, results in by_column(part, "source").items()
    }
    accents = {ACCENTS[fold]: results for fold, results in by_column(phrases, "fold").items()}
    sections = [
        breakdown("Answers", "Answers", both | by_line(both)),
        breakdown("By source", "Source", dict(sorted(sources.items()))),
        breakdown("Pass phrases", "Speakers, line", by_line({"All": phrases} | accents)),
        independence(alone + with_talk + phrases),
    ]
    print(markdown(sections))


if __name__ == "__main__":
    main()
