"""`ivr simulate --make` writes scenarios that then pass, for the examples."""

import shutil

import pytest
from click.testing import CliRunner

from ivr.answers.kinds import make_kind
from ivr.cli.main import main
from ivr.resources import DIALOGUES
from ivr.simulate.wordings import wordings

EXAMPLES = {
    "bank": [],
    "utility": [],
    "insurer": ["--account", "RM73150"],
    "uk-bank": ["--account", "40478455779911", "--lookup", "crm.yaml"],
}


@pytest.fixture
def make(tmp_path, monkeypatch):
    def run(example, *options):
        ignored = shutil.ignore_patterns("scenarios")
        shutil.copytree(DIALOGUES / example, tmp_path, ignore=ignored, dirs_exist_ok=True)
        monkeypatch.chdir(tmp_path)
        return CliRunner().invoke(main, ["simulate", "--make", ".", *options])

    return run


@pytest.mark.parametrize("example", EXAMPLES)
def test_the_owner_is_verified_and_the_impostor_rejected(example, make, simulate, tmp_path):
    done = make(example, *EXAMPLES[example])
    assert done.exit_code == 0, done.output
    impostor, owner = sorted((tmp_path / "scenarios").iterdir())
    assert owner.stat().st_mode & 0o077 == 0
    assert [simulate(path).outcome for path in (owner, impostor)] == ["verified", "rejected"]


MENUS_AND_CODE = """
name: everything
menu:
  prompt: For sales press one. For your account press two.
  options: [{key: 1, transfer: "sip:sales@pbx"}, {key: 2}]
identify: {length: 6, input: keys}
questions:
  - {field: zip, kind: digits, length: 5, characters: 2, input: keys, prompt: Your zip code.}
  - field: code
    kind: digits
    length: 6
    input: keys
    prompt: The code.
    send: {url: "http://127.0.0.1:9/never-called-in-a-simulation"}
outcomes:
  verified:
    menu: {prompt: For cards press one., options: [{key: 1, transfer: "sip:cards@pbx"}]}
"""


def test_menus_characters_and_a_one_time_code_are_answered(simulate, tmp_path):
    (tmp_path / "dialogue.yaml").write_text(MENUS_AND_CODE)
    (tmp_path / "profiles.csv").write_text("account,zip\n482913,60614\n")
    done = CliRunner().invoke(main, ["simulate", "--make", str(tmp_path)])
    assert done.exit_code == 0, done.output
    impostor, owner = map(simulate, sorted((tmp_path / "scenarios").iterdir()))
    assert (owner.outcome, owner.transferred_to) == ("verified", "sip:cards@pbx")
    assert impostor.outcome == "rejected"


def test_what_cannot_be_made_is_said_and_no_file_is_replaced(make):
    assert "has no account 999999" in make("bank", "--account", "999999").output
    assert make("bank").exit_code == 0
    assert "exists" in make("bank").output


def test_a_dialogue_with_a_look_up_needs_an_account(make):
    assert "name one with --account" in make("uk-bank").output


def test_the_wordings_are_those_that_people_use():
    assert wordings(make_kind("date", "en-US"), "1985-03-04")[:2] == [
        "March fourth, nineteen eighty five",
        "the fourth of March, nineteen eighty five",
    ]
    assert "nine four double one zero" in wordings(make_kind("digits", "en-US"), "94110")
