"""docs/dialogues.md stays true to the definitions."""

import re
from pathlib import Path

import pytest
import yaml

from ivr.dialogue.definition import Dialogue, Outcomes, Policy, Speaker, Webhook
from ivr.dialogue.identification import Identify
from ivr.dialogue.loader import load_dialogue
from ivr.dialogue.lookup.definition import Header, Lookup, OAuth
from ivr.dialogue.parts import Prompt, Timeouts
from ivr.dialogue.phrases import Wording
from ivr.dialogue.steps import Question
from tests.dialogue.calls import BANK

MANUAL = (Path(__file__).parents[2] / "docs" / "dialogues.md").read_text(encoding="utf-8")
SAMPLES = re.findall(r"```yaml\n(.*?)```", MANUAL, re.S)


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.partition(":")[0])
def test_each_sample_is_valid(sample, tmp_path):
    shown = yaml.safe_load(sample)
    rest = {key: value for key, value in yaml.safe_load(BANK).items() if key not in shown}
    (tmp_path / "dialogue.yaml").write_text(sample + yaml.safe_dump(rest))
    assert load_dialogue(tmp_path / "dialogue.yaml").model_fields_set >= set(shown)


def test_every_key_and_phrase_is_described():
    sections = (Dialogue, Identify, Question, Policy, Outcomes, Speaker, Webhook)
    for section in (*sections, Prompt, Timeouts, Wording):
        for name, field in section.model_fields.items():
            assert f"`{field.alias or name}`" in MANUAL or f"  {name}: " in MANUAL
    for name, phrase in Wording():
        assert not isinstance(phrase, Prompt) or f"| `{name}` | {phrase.text} |" in MANUAL


def test_every_key_of_a_look_up_is_described():
    page = (Path(__file__).parents[2] / "docs" / "profiles.md").read_text(encoding="utf-8")
    keys = [key for section in (Lookup, OAuth, Header) for key in section.model_fields]
    assert [key for key in keys if not re.search(rf"`{{?{key}[`:]", page)] == []
