"""The real models on synthetic voices. Error rates on real speech are in docs/accuracy.md."""

from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ivr.answers.commands import Command
from ivr.answers.kinds import KINDS, make_kind
from ivr.audio import AudioError, read_audio, to_pcm
from ivr.speech import channel
from ivr.speech.verdict import Decision, Level

DIGITS, ZIP, DATE, NAME = (
    make_kind("digits"),
    make_kind("digits", length=5),
    make_kind("date"),
    make_kind("name"),
)
CHOICE = make_kind("choice", options=["savings", "checking", "mortgage"])
EVERY_KIND = [CHOICE if name == "choice" else make_kind(name) for name in KINDS]


def decide(engine, hearing, kind, text):
    return engine.verify(hearing, kind, kind.parse(text)).decision


@pytest.mark.parametrize(
    ("kind", "said", "right", "wrong"),
    [
        (DIGITS, "nine four, double one, seven", "94117", ["94127", "9411", "4117", "941170"]),
        (DIGITS, "four fifteen", "415", ["450"]),
        (DIGITS, "four fifty", "450", ["415"]),
        (ZIP, "Um, my zip code is six oh six one four.", "60614", ["60615"]),
        (ZIP, "Purple, six oh six one four.", "60614", ["50614"]),
        (DATE, "the ninth of March, nineteen eighty four", "1984-03-09", ["1984-05-09"]),
        (DATE, "seven, twenty two, ninety one", "1991-07-22", ["1991-07-23", "1981-07-22"]),
        (NAME, "My last name is Henderson.", "Henderson", ["Harrison"]),
        (NAME, "Morgan, M, O, R, G, eigh, N", "Morgan", ["Morton"]),
        (make_kind("code"), "kilo, W, seven, four", "KW74", ["KW75", "W74"]),
        (make_kind("yes_no"), "Yes, it is.", "yes", ["no"]),
        (make_kind("yes_no"), "No.", "no", ["yes"]),
        (make_kind("amount"), "forty two dollars and ten cents", "42.10", ["42.00", "43.10"]),
        (make_kind("phrase"), "purple mountain", "purple mountain", ["purple fountain pen"]),
        (make_kind("phrase"), "winter garden", "winter garden", ["window garden"]),
        (make_kind("phrase"), "open the door", "open the door", ["open the store"]),
        (NAME, "John Peterson", "John Peterson", ["John Patterson"]),
        (CHOICE, "Savings, please.", "savings", ["checking"]),
    ],
)
def test_only_what_was_said_is_accepted(engine, hear, kind, said, right, wrong):
    assert decide(engine, hear(said), kind, right) == Decision.ACCEPT
    for value in wrong:
        assert decide(engine, hear(said), kind, value) != Decision.ACCEPT


@pytest.mark.parametrize(
    ("kind", "said", "values"),
    [
        (ZIP, "six oh six one four, nine four one one seven", ["60614", "94117"]),
        (
            DATE,
            "May first nineteen ninety, June third nineteen ninety",
            ["1990-05-01", "1990-06-03"],
        ),
        (NAME, "Henderson, Williams", ["Henderson", "Williams"]),
        (make_kind("yes_no"), "Yes. No.", ["yes", "no"]),
        (CHOICE, "savings, checking", ["savings", "checking"]),
    ],
)
def test_two_values_in_one_answer_pass_as_neither(engine, hear, kind, said, values):
    assert Decision.ACCEPT not in [decide(engine, hear(said), kind, value) for value in values]


def test_a_clear_wrong_answer_is_rejected_and_anything_else_is_unsure(engine, hear):
    assert decide(engine, hear("nine four one one seven"), ZIP, "60614") == Decision.REJECT
    assert decide(engine, hear("nine four one"), ZIP, "60614") == Decision.UNSURE
    assert decide(engine, hear("The weather is lovely."), ZIP, "60614") == Decision.UNSURE


def decisions_of_claims(engine, hearing, kind, seed):
    random = Random(seed)
    return {
        engine.verify(hearing, kind, kind.invent(random), level).decision
        for level in Level
        for _ in range(2)
    }


@settings(max_examples=40)
@given(
    st.sampled_from(EVERY_KIND),
    st.sampled_from(["six oh six one four", "No.", "It's Henderson."]),
    st.integers(),
)
def test_claims_that_fail_all_get_one_decision(engine, hear, kind, said, seed):
    assert len(decisions_of_claims(engine, hear(said), kind, seed) - {Decision.ACCEPT}) <= 1


def test_near_and_far_claims_about_real_speech_get_one_decision(engine, corpus):
    from ivr.speech.trials import by_recording, read_trials, score_trials

    recordings = list(by_recording(read_trials(corpus / "trials.csv")[1]))
    seen = set()
    for _, trials in Random(0).sample(recordings, 40):
        trials = [each for each in trials if each.columns["kind"] == trials[0].columns["kind"]]
        failed = {verdict.decision for verdict in score_trials(engine, trials)} - {Decision.ACCEPT}
        assert len(failed) <= 1
        seen |= failed
    assert seen == {Decision.REJECT, Decision.UNSURE}


@pytest.mark.parametrize("kind", EVERY_KIND, ids=lambda kind: kind.name)
def test_silence_and_noise_are_never_an_answer(engine, kind):
    hiss = to_pcm(channel.coloured_noise(16000, 1, np.random.default_rng(0)) / 20)
    for audio in (np.zeros(1, np.int16), np.zeros(16000, np.int16), hiss):
        hearing = engine.hear(audio)
        assert not engine.has_speech(hearing)
        assert decisions_of_claims(engine, hearing, kind, 0) == {Decision.UNSURE}
        assert engine.command(hearing, kind) is None


def test_level_does_not_matter(engine, corpus):
    audio = read_audio(min((corpus / "landline").glob("dates-*")))
    loud, quiet = (engine.hear(each).chances for each in (audio, audio // 4))
    assert np.abs(loud - quiet).mean() < 1e-3


def test_the_format_alone_says_when_an_answer_is_complete(engine, hear):
    assert not engine.is_complete(hear("nine four one"), ZIP)
    assert engine.is_complete(hear("nine four one one seven"), ZIP)
    assert not engine.is_complete(hear("March the ninth"), DATE)
    assert engine.read(hear("nine four, double one, seven"), ZIP) == "94117"


@pytest.mark.parametrize(
    ("said", "command"),
    [
        ("Could you repeat that?", Command.REPEAT),
        ("Help me.", Command.HELP),
        ("I want to speak to an agent.", Command.AGENT),
        ("I don't know.", Command.DONT_KNOW),
        ("Hold on.", Command.HOLD_ON),
        ("Just a moment, please.", Command.HOLD_ON),
        ("Could you send it again?", Command.SEND_AGAIN),
        ("Six oh five, no sorry, six oh six one four.", Command.CORRECTION),
        ("six oh six one four", None),
    ],
)
def test_commands(engine, hear, said, command):
    assert engine.command(hear(said), ZIP) == command


def test_an_answer_over_a_minute_is_refused(engine):
    with pytest.raises(AudioError, match="60 s"):
        engine.hear(np.zeros(61 * 8000, np.int16))
