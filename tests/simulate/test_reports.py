"""Many calls of one scenario: their variety, the pass-rate gate, and the reports for CI."""

import json
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

from ivr.cli.main import main
from ivr.simulate.report import Report
from ivr.simulate.result import Result
from ivr.simulate.scenario import Scenario
from ivr.simulate.variety import vary
from tests.call.calls import BANK

WORDINGS = ["nine four one one zero", "nine four double one oh", "it's nine four one one oh"]


def callers(**keys):
    scenario = Scenario.model_validate({"turns": [{"say": {"one_of": WORDINGS}}], **keys})
    varied = [vary(scenario, seed) for seed in range(50)]
    return [(each.voice, each.speed, each.turns[0].speech[0].words) for each in varied]


def test_fifty_calls_differ_in_voice_pace_and_wording_and_can_be_repeated():
    voices, speeds, wordings = map(set, zip(*callers(), strict=True))
    assert (len(voices), len(speeds), wordings) == (2, 5, set(WORDINGS))
    assert len(set(callers())) > 20
    assert callers() == callers()
    assert callers()[0] == ("en_US-john-medium", 1, WORDINGS[0])


def test_a_scenario_can_name_its_voices_or_stay_as_written():
    two = ["en_US-bryce-medium", "en_US-norman-medium"]
    assert {voice for voice, _, _ in callers(voice=two)} == set(two)
    assert {voice for voice, _, _ in callers(voice=two[1])} == {two[1]}
    assert max(speed for _, speed, _ in callers(speed=2)) == 2
    assert len(set(callers(vary=False))) == 1


def ended(expected, outcome, name="call"):
    result = Result(Scenario.model_validate({"name": name, "expect": expected}))
    result.finish(outcome, None, None)
    return result


def test_the_gate_counts_calls_and_never_excuses_a_wrong_verification():
    good = [ended("verified", "verified")] * 19
    assert Report([*good, ended("verified", "inconclusive")], 0.95).passed
    assert not Report([*good, ended("verified", "inconclusive")], 0.96).passed
    report = Report([*good, ended("rejected", "verified")], 0.5)
    assert not report.passed
    assert "Wrongly verified" in report.summary()


def test_any_name_stays_text_in_the_junit_report(tmp_path):
    Report([ended("verified", "error", '<a b="&">\x07')]).write_junit(tmp_path / "report.xml")
    case = ElementTree.parse(tmp_path / "report.xml").find(".//testcase")
    assert case.get("name") == '<a b="&">\ufffd'


def test_the_command_writes_both_reports_and_applies_the_gate(tmp_path):
    for name, outcome in (("good", "rejected"), ("bad", "verified")):
        turns = "[{keys: '123456'}, {keys: '01011990'}]"
        (tmp_path / f"{name}.yaml").write_text(
            f"dialogue: {BANK}\nturns: {turns}\nexpect: {outcome}"
        )
    junit = tmp_path / "reports" / "ivr.xml"
    options = ["--calls", "2", "--json", "--junit", str(junit), "--min-pass-rate", "50%"]
    done = CliRunner().invoke(main, ["simulate", str(tmp_path), *options])
    report = json.loads(done.stdout)
    assert (done.exit_code, report["passed"], report["pass_rate"]) == (0, True, 0.5)
    assert [call["passed"] for call in report["calls"]] == [False, False, True, True]
    assert report["calls"][0]["turns"][-1]["decision"] == "reject"
    assert all(call["seconds"] > 1 for call in report["calls"])
    suite = ElementTree.parse(junit).find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("4", "2")
    assert [case.get("name") for case in suite] == ["bad", "bad #2", "good", "good #2"]
    assert "date of birth" in suite.find(".//failure").text


@pytest.mark.parametrize("rate", ["95", "nan", "most", "-1%"])
def test_a_rate_that_is_no_share_is_refused(rate):
    done = CliRunner().invoke(main, ["simulate", str(BANK.parent), "--min-pass-rate", rate])
    assert done.exit_code == 2
    assert "--min-pass-rate" in done.output
