"""Read-backs, as the caller hears them."""

import numpy as np
import pytest

from ivr.answers.kinds import make_kind
from ivr.audio import SAMPLE_RATE
from ivr.call.prompts import Prompts
from ivr.dialogue import wording
from ivr.dialogue.loader import load_dialogue
from ivr.resources import DIALOGUES


@pytest.fixture(scope="module")
def bank():
    dialogue = load_dialogue(DIALOGUES / "bank" / "dialogue.yaml")
    return dialogue, Prompts(dialogue)


@pytest.mark.parametrize(
    ("number", "groups"), [("1234", [4]), ("12345", [3, 2]), ("1234567890", [3, 3, 4])]
)
def test_digits_are_read_in_groups(bank, number, groups):
    dialogue, prompts = bank
    clips = prompts.clips(wording.digits(dialogue, number))
    heard = " ".join(words or "|" for _, words in clips)
    assert [len(group.split()) for group in heard.split("|")] == groups


def test_nine_digits_are_short_and_can_be_understood(bank, engine):
    dialogue, prompts = bank
    audio = np.concatenate(prompts.audio(wording.digits(dialogue, "908172645")))
    assert len(audio) < 5 * SAMPLE_RATE
    assert engine.read(engine.hear(audio), make_kind("digits", length=9)) == "908172645"
