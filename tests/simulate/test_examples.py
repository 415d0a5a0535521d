"""Every scenario that ships with an example goes as it says."""

import subprocess
import sys

import pytest
from click.testing import CliRunner

from ivr.cli.main import main
from ivr.resources import DIALOGUES

SCENARIOS = sorted(DIALOGUES.glob("*/scenarios/*.yaml"))


@pytest.mark.parametrize("path", SCENARIOS, ids=lambda path: f"{path.parts[-3]}-{path.stem}")
def test_example(simulate, path):
    result = simulate(path)
    assert result.outcome == result.scenario.expect.outcome


def test_the_uk_bank_against_its_crm_over_http_with_oauth(simulate, tmp_path, monkeypatch):
    assert not CliRunner().invoke(main, ["init", str(tmp_path), "--example", "uk-bank"]).exit_code
    command = [sys.executable, tmp_path / "crm.py", "0"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as crm:
        try:
            url = crm.stdout.readline().split()[-1]
            monkeypatch.setenv(*crm.stdout.readline().split()[-1].split("="))
            for dialogue in (tmp_path / "dialogue.yaml", tmp_path / "payments.yaml"):
                text = dialogue.read_text().replace("http://127.0.0.1:8090", url)
                dialogue.write_text(text.replace("\nlookup:\n", "\nlookup:\n  timeout: 2\n"))
            for name in ("owner", "step_up"):
                result = simulate(tmp_path / "scenarios" / f"{name}.yaml", lookup=None)
                assert result.outcome == "verified"
        finally:
            crm.kill()
        requests = [line.split('"')[1].split()[:2] for line in crm.stderr]
    assert [path for method, path in requests if method == "POST"] == ["/token"] * 2
    assert [path for method, path in requests if method == "GET"] == [
        "/customers?account=40478455779911",
        "/customers?number=%2B447700900123",
        "/customers?account=40478455779911",
    ]
