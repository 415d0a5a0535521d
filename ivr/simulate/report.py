"""What came of many simulated calls: as sentences, as JSON and as JUnit XML."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

import numpy as np

from ivr.simulate.result import Result
from ivr.store.records import Outcome

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class Report:
    results: Sequence[Result]
    min_pass_rate: float = 1.0

    @property
    def passes(self) -> int:
        return sum(not result.problems for result in self.results)

    @property
    def pass_rate(self) -> float:
        return self.passes / len(self.results)

    @property
    def wrongly_verified(self) -> int:
        """The calls that were verified although their scenario expects another outcome."""
        return sum(
            result.outcome == Outcome.VERIFIED != result.scenario.expect.outcome
            for result in self.results
            if result.scenario.expect
        )

    @property
    def passed(self) -> bool:
        """No pass rate excuses a caller who should not have been verified."""
        return self.pass_rate >= self.min_pass_rate and not self.wrongly_verified

    def summary(self) -> str:
        outcomes = Counter(result.outcome or "without an outcome" for result in self.results)
        counts = ", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common())
        text = f"{self.passes} of {len(self.results)} calls went as expected: {counts}."
        if self.min_pass_rate < 1:
            text += f" That is {self.pass_rate:.1%}, and {self.min_pass_rate:.1%} is needed."
            if self.wrongly_verified:
                text += f" Wrongly verified, which fails at any rate: {self.wrongly_verified}."
        return text

    def delay_summary(self) -> str:
        delays = [delay for result in self.results for delay in result.reply_delays]
        if not delays:
            return "No spoken answer was replied to."
        median, high, most = np.percentile(delays, [50, 90, 100])
        return (
            f"Reply delay over {len(delays)} spoken answers: median {median:.2f} s,"
            f" 90th percentile {high:.2f} s, longest {most:.2f} s."
        )

    def as_json(self) -> dict[str, Any]:
        return {
            "passed": self.passed,
            "pass_rate": self.pass_rate,
            "min_pass_rate": self.min_pass_rate,
            "wrongly_verified": self.wrongly_verified,
            "calls": [_call_as_json(result) for result in self.results],
        }

    def write_junit(self, path: Path) -> None:
        """One test case for each call. Only a call that failed has its transcript."""
        root = Element("testsuites")
        suite = SubElement(
            root,
            "testsuite",
            name="ivr simulate",
            tests=str(len(self.results)),
            failures=str(len(self.results) - self.passes),
            errors="0",
            time=f"{sum(result.seconds for result in self.results):.2f}",
        )
        placed: Counter[str] = Counter()
        for result in self.results:
            name = _xml_text(result.scenario.name)
            placed[name] += 1
            case = SubElement(
                suite,
                "testcase",
                classname=name,
                name=name if placed[name] == 1 else f"{name} #{placed[name]}",
                time=f"{result.seconds:.2f}",
            )
            if result.problems:
                failure = SubElement(case, "failure", message=_xml_text("; ".join(result.problems)))
                failure.text = _xml_text(result.transcript)
        indent(root)
        ElementTree(root).write(path, encoding="utf-8", xml_declaration=True)


def _call_as_json(result: Result) -> dict[str, Any]:
    scenario = result.scenario
    return {
        "scenario": scenario.name,
        "passed": not result.problems,
        "problems": result.problems,
        "expected": scenario.expect.outcome if scenario.expect else None,
        "outcome": result.outcome,
        "reason": result.reason,
        "transferred_to": result.transferred_to,
        "voice": scenario.voice,
        "speed": scenario.speed,
        "seconds": round(result.seconds, 2),
        "reply_delays": [round(delay, 2) for delay in result.reply_delays],
        "turns": [asdict(turn) for turn in result.turns],
    }


def _xml_text(text: str) -> str:
    return _NOT_IN_XML.sub("\ufffd", text)
