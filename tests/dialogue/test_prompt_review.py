"""What ivr check says about prompts, and a keypad-only dialogue in another language."""

import re
from pathlib import Path

import numpy as np
import pytest
import yaml
from click.testing import CliRunner

from ivr.audio import write_wav
from ivr.cli.main import main
from ivr.dialogue import actions as do
from ivr.dialogue.events import Silence
from ivr.dialogue.loader import load_dialogue
from ivr.store.records import Outcome
from tests.dialogue.calls import ACCOUNT, AGENT, BANK, PROFILE, Call

RECORDED = {"audio": "hola.wav"}


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def check(text, *options):
    Path("dialogue.yaml").write_text(text)
    result = CliRunner().invoke(main, ["check", *options, "dialogue.yaml"], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def test_a_prompt_is_shown_as_it_will_be_said():
    output = check(BANK.replace("Welcome to Example Bank.", "Dial 911."), "--prompts")
    assert "Dial 911.\n  said: Dial nine one one.\n" in output


def test_a_placeholder_is_flagged_with_its_line():
    output = check(BANK.replace("Welcome to Example Bank.", "Hello {first_name}."))
    assert "line 3: '{first_name}' would be read out" in output


def test_recording_each_listed_phrase_leaves_no_english(store):
    write_wav(Path("hola.wav"), np.full(800, 1000, np.int16))
    step = {"input": "keys", "prompt": RECORDED}
    dialogue = {
        "name": "teclado",
        "agent": AGENT,
        "identify": {"length": 6, "calling_number": "phone", **step},
        "questions": [
            {"field": "birth_date", "kind": "date", **step},
            {"field": "zip", "kind": "digits", "length": 5, "characters": 2, **step},
        ],
    }
    keys = re.findall(r"still said in English: give '(.*?)'", check(yaml.safe_dump(dialogue)))
    assert {"wording.silence", "wording.key_hints.date", "outcomes.locked.say"} <= {*keys}
    for key in keys:
        *outer, last = key.split(".")
        section = dialogue
        for name in outer:
            section = section.setdefault(name, {})
        section[last] = [RECORDED] * 5 if last == "positions" else RECORDED
    assert "English" not in check(yaml.safe_dump(dialogue))

    turns = (Silence(), "2", "1", ACCOUNT, Silence(), "99", "03041985", Silence(), "55")
    call = Call(load_dialogue("dialogue.yaml"), store, *turns, number=PROFILE["phone"])
    assert call.outcome is Outcome.REJECTED
    assert not any(listen.speech for listen in call.all(do.Listen))
    assert all(prompt.audio for action in call.all(do.Listen | do.Say) for prompt in action.prompts)
