"""Values amid talk, with the real models on a synthetic voice."""

import pytest

from ivr.answers.kinds import make_kind
from ivr.answers.yes_no import PlainYesNo
from ivr.speech.verdict import Decision

ZIP = make_kind("digits", length=5)


@pytest.mark.parametrize(
    ("said", "murmur"), [("Okay.", True), ("Right.", True), ("six oh six one four", False)]
)
def test_a_backchannel_is_told_from_an_answer(engine, hear, said, murmur):
    assert engine.is_backchannel(hear(said), ZIP) == murmur


def test_a_part_of_a_value_is_told_from_other_talk(engine, hear):
    assert engine.value_words(hear("nine four one"), ZIP) == ["nine", "four", "one"]
    assert engine.value_words(hear("My zip code is"), ZIP) == []


@pytest.mark.parametrize(
    ("said", "consents"),
    [("Yes, please.", True), ("I wouldn't say yes.", False), ("Right.", False)],
)
def test_consent_takes_a_plain_yes(engine, hear, said, consents):
    assert (engine.verify(hear(said), PlainYesNo(), "yes").decision == Decision.ACCEPT) == consents
