"""Has synthetic voices say a table of wordings, and checks each decision against the one wanted.

    python benchmarks/wordings.py [TABLE] [--voices NAME ...]

The table has the columns locale, kind, stored, said and want, and any format keys. `want` is
accept, not_accepted or not_rejected. The default table is model-labelled, and the default voices
were never trained on. Synthetic speech shows that wordings are covered, not how people fare.
"""

import argparse
import csv
from collections import Counter
from pathlib import Path

from tqdm import tqdm

from ivr.answers.kinds import written_kind
from ivr.speech import channel
from ivr.speech.engine import Engine
from ivr.speech.verdict import Decision
from ivr.speech.voice import render_prompt
from ivr.training.evaluation.layout import Section, markdown

VOICES = ["en_US-john-medium", "en_GB-cori-high"]


def decide(engine: Engine, row: dict[str, str], voice: str) -> Decision:
    kind = written_kind(row["kind"], row["locale"], row)
    audio = channel.through_codec(render_prompt(f"{row['said']}.", voice), "pcmu")
    return engine.verify(engine.hear(audio), kind, kind.parse(row["stored"])).decision


def checks(want: str, decisions: list[Decision]) -> dict[str, bool]:
    """Whether each thing that is asked of this row holds."""
    if want == "not_accepted":
        return {"Wrong answers accepted in no voice": Decision.ACCEPT not in decisions}
    held = {"Right or unclear answers rejected in no voice": Decision.REJECT not in decisions}
    if want == "accept":
        held["Right answers accepted in at least one voice"] = Decision.ACCEPT in decisions
        held["Right answers accepted in every voice"] = set(decisions) == {Decision.ACCEPT}
    return held


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("table", type=Path, nargs="?", default=Path(__file__).with_suffix(".csv"))
    parser.add_argument("--voices", nargs="+", default=VOICES)
    options = parser.parse_args()
    with options.table.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    engine, asked, held, failures = Engine(), Counter[str](), Counter[str](), []
    for row in tqdm(rows, "Speaking", mininterval=5):
        decisions = [decide(engine, row, voice) for voice in options.voices]
        results = checks(row["want"], decisions)
        asked.update(results.keys())
        held.update(name for name, holds in results.items() if holds)
        if not all(results.values()):
            failures.append([row["stored"], row["said"], row["want"], *decisions])
    totals = [[name, f"{held[name]} of {count}"] for name, count in sorted(asked.items())]
    sections = [
        Section("Rows that failed", ["Stored", "Said", "Wanted", *options.voices], failures),
        Section("Synthetic voices, on a landline", ["Check", "Rows"], totals),
    ]
    print(markdown(sections))


if __name__ == "__main__":
    main()
