"""Values amid talk, with the real models on a synthetic voice."""

import pytest

from ivr.answers.commands import Command
from ivr.answers.kinds import make_kind
from ivr.answers.yes_no import PlainYesNo
from ivr.speech.verdict import Decision

ZIP, DATE, NAME = make_kind("digits", length=5), make_kind("date"), make_kind("name")
PHRASE, YES_NO = make_kind("phrase"), make_kind("yes_no")
CHOICE = make_kind("choice", options=["savings", "checking", "mortgage"])


def decide(engine, hearing, kind, text):
    return engine.verify(hearing, kind, kind.parse(text)).decision


@pytest.mark.parametrize(
    ("kind", "said", "right", "wrong"),
    [
        (ZIP, "Our ranch is at nine four one one seven, beside the river.", "94117", "94116"),
        (ZIP, "I'm not sure, but I think it's nine four one one seven.", "94117", "94127"),
        (make_kind("digits"), "Hold on, five three eight six, for my account.", "5386", "53864"),
        (
            DATE,
            "Sure, March ninth, nineteen eighty, and I lost my card.",
            "1980-03-09",
            "1980-05-09",
        ),
        (NAME, "Okay, it's Henderson, and I have a question.", "Henderson", "Question"),
        (PHRASE, "I think the town was Springfield.", "Springfield", "town"),
        (YES_NO, "Yes, thank you for asking.", "yes", "no"),
        (CHOICE, "I'm calling about my mortgage.", "mortgage", "checking"),
    ],
)
def test_a_value_is_spotted_in_talk(engine, hear, kind, said, right, wrong):
    assert decide(engine, hear(said), kind, right) == Decision.ACCEPT
    assert decide(engine, hear(said), kind, wrong) != Decision.ACCEPT


@pytest.mark.parametrize(
    ("kind", "said", "values"),
    [
        (ZIP, "It's not nine four one one seven.", ["94117"]),
        (ZIP, "Nine four one one seven is wrong.", ["94117"]),
        (ZIP, "Nine four one one seven, or else three eight two five six.", ["94117", "38256"]),
        (CHOICE, "Anything but savings.", ["savings"]),
        (YES_NO, "That isn't right.", ["yes"]),
        (YES_NO, "I don't know.", ["no"]),
        (YES_NO, "I guess not.", ["yes"]),
        (YES_NO, "I have no idea.", ["no"]),
        (NAME, "Try Henderson, or maybe Williams.", ["Henderson", "Williams"]),
        (PHRASE, "salt lake city", ["salt lake", "lake city"]),
    ],
)
def test_a_denial_a_second_value_or_a_longer_one_is_not_accepted(engine, hear, kind, said, values):
    assert Decision.ACCEPT not in [decide(engine, hear(said), kind, value) for value in values]


def test_a_sentence_full_of_names_tests_one_at_most(engine, hear):
    hearing = hear("Johnson was with Miller in Denver, and Thompson is at Dawson.")
    names = ["Johnson", "Miller", "Denver", "Thompson", "Dawson"]
    assert [decide(engine, hearing, NAME, name) for name in names].count(Decision.ACCEPT) <= 1


@pytest.mark.parametrize(
    ("kind", "said", "value"),
    [
        (NAME, "One moment.", "Williams"),
        (NAME, "Henderson.", "Williams"),
        (PHRASE, "purple mountain", "green river"),
        (make_kind("digits"), "Which one do you mean?", "5386"),
        (ZIP, "It's not nine four one one seven.", "60614"),
    ],
)
def test_only_a_plain_other_value_is_rejected(engine, hear, kind, said, value):
    assert decide(engine, hear(said), kind, value) == Decision.UNSURE


@pytest.mark.parametrize(
    ("kind", "said", "command"),
    [
        (ZIP, "Hang on, I have to find my wallet.", Command.HOLD_ON),
        (NAME, "One moment.", Command.HOLD_ON),
        (ZIP, "Hold on, five three eight six two.", None),
        (ZIP, "Sorry, it's five three eight six two.", None),
        (DATE, "Sorry, eighty seven.", Command.CORRECTION),
    ],
)
def test_a_command_counts_amid_talk_but_not_beside_an_answer(engine, hear, kind, said, command):
    assert engine.command(hear(said), kind) == command


def test_a_correction_is_known_by_how_it_opens(engine, hear):
    assert engine.is_correction(hear("No, it's five three eight six two."), ZIP)
    assert not engine.is_correction(hear("nine four one one seven"), ZIP)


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
