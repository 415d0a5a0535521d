"""Turn-taking, through whole calls on a virtual clock, on which speech work takes no time."""

import numpy as np
import pytest

from ivr.audio import SAMPLE_RATE, write_wav
from ivr.call import jobs
from ivr.call.clock import frames
from ivr.speech.voice import synthesize
from tests.call.calls import ACCOUNT, BIRTH_DATE, KEYED, SPOKEN, ZIP, bank_with

TO_ZIP = KEYED[:2]
TO_PHONE = KEYED[:3]
SPELLED = ["Alpha, November, Delta", {"pause": 0.7}, "Echo, Romeo, Sierra, Oscar, November"]


@pytest.fixture
def encoded(hotline, monkeypatch):
    """The seconds of audio in each pass of the encoder."""
    passes, run = [], hotline.speech.run

    def count(function, *arguments, **options):
        if function is jobs.listen:
            passes.append(len(arguments[0]) / SAMPLE_RATE)
        return run(function, *arguments, **options)

    monkeypatch.setattr(hotline.speech, "run", count)
    return passes


@pytest.fixture
def ask_name(simulate, tmp_path):
    (tmp_path / "profiles.csv").write_text("account,last_name\n123456,Anderson\n")
    (tmp_path / "dialogue.yaml").write_text(
        "name: names\nidentify: {length: 6}\n"
        "questions: [{field: last_name, kind: name, prompt: 'What is your last name?'}]"
    )
    dialogue = tmp_path / "dialogue.yaml"
    return lambda turns, **keys: simulate(dialogue=dialogue, turns=[ACCOUNT, *turns], **keys)


def test_a_complete_answer_ends_the_turn_at_once_and_is_encoded_once(call, encoded):
    result = call([*TO_ZIP, ZIP, "hang_up"])
    assert result.decisions[2] == "accept"
    assert result.reply_delays[0] < 0.45
    assert len(encoded) == 1


def test_the_end_of_a_turn_does_not_depend_on_the_stored_value(call):
    answer = {"say": "zero two one three nine"}
    owner = call([{"keys": "234567"}, {"keys": "11231972"}, answer, "hang_up"])
    stranger = call([*TO_ZIP, answer])
    assert (owner.decisions[2], stranger.decisions[2]) == ("accept", "reject")
    assert owner.turns[2].reply_delay == stranger.turns[2].reply_delay


def test_pauses_of_two_seconds_cut_nothing_off_and_do_not_multiply_the_work(call, encoded):
    groups = ["four one", "five five", "five five", "zero one three two"]
    groups = [part for words in groups for part in ({"pause": 2}, words)][1:]
    call([*TO_PHONE, {"say": groups}], expect="verified")
    assert sum(encoded) < 3 * encoded[-1]


def test_seven_digits_end_the_turn_but_leave_a_moment_for_three_more(call):
    seven = "four one five five five five zero"
    call([*TO_PHONE, {"say": [seven, {"pause": 0.35}, "one three two"]}], expect="verified")
    assert 0.5 < call([*TO_PHONE, {"say": seven}], expect="rejected").reply_delays[0] < 0.9


def test_an_unfinished_answer_ends_after_the_pause(call):
    result = call([*TO_ZIP, {"say": "nine four one"}, "hang_up"])
    assert result.decisions[2] != "accept"
    assert 2 < result.reply_delays[0] < 3


@pytest.mark.parametrize(("name", "delay"), [("Anderson", 0.5), (SPELLED, 1.0)])
def test_a_said_name_ends_sooner_than_a_spelled_one(ask_name, name, delay):
    result = ask_name([{"say": name}], expect="verified")
    assert result.turns[1].reply_delay == pytest.approx(delay, abs=0.05)


@pytest.mark.parametrize("lead_in", ["Okay", "My last name is"])
def test_talk_before_a_name_does_not_end_the_turn(ask_name, lead_in):
    result = ask_name([{"say": [lead_in, {"pause": 0.7}, "Anderson"]}], expect="verified")
    assert result.decisions == ["given", "accept"]


def test_talk_after_an_answer_is_no_answer_to_the_next_question(call):
    date = {"say": [BIRTH_DATE["say"], {"pause": 0.5}, "and I am calling about my mortgage"]}
    result = call([ACCOUNT, date, *KEYED[2:]], expect="verified")
    assert result.decisions == ["given", "accept", "accept", "accept"]


def test_a_caller_may_answer_as_soon_as_the_next_question_starts(call):
    result = call([ACCOUNT, BIRTH_DATE, ZIP | {"barge_in": 0.5}, KEYED[3]], expect="verified")
    assert result.decisions == ["given", "accept", "accept", "accept"]


@pytest.mark.parametrize(("noise", "snr"), [("white", 15), ("pink", 10)])
def test_steady_noise_neither_interrupts_nor_holds_a_turn_open(call, noise, snr):
    result = call(SPOKEN, line={"noise": noise, "snr": snr}, expect="verified")
    assert len(result.prompts) == 5
    assert max(result.reply_delays) < 0.6


@pytest.mark.parametrize("delay", [0.1, 0.6])
def test_echo_is_no_answer_and_interrupts_nothing(call, delay):
    line = {"echo": {"delay": delay, "level": -6}, "codec": "gsm"}
    echoed, plain = call([ACCOUNT], line=line), call([ACCOUNT])
    assert echoed.decisions[1:] == plain.decisions[1:] == ["silence"] * 3
    assert echoed.seconds == plain.seconds


@pytest.mark.parametrize("line", [{}, {"echo": {"delay": 0.3, "level": -12}}])
def test_barge_in_stops_the_prompt_and_keeps_the_first_syllable(call, line):
    result = call(
        [ACCOUNT, BIRTH_DATE | {"barge_in": 0.4, "expect": "accept"}, "hang_up"], line=line
    )
    began = frames(result.turns[0].at + 0.4)
    assert not np.any(result.heard[began + frames(0.7) : began + frames(2)])


def test_a_key_stops_the_prompt(call):
    result = call([{"keys": "12", "barge_in": 1}, "hang_up"])
    assert np.any(result.heard[frames(0.8) : frames(1)])
    assert not np.any(result.heard[frames(1.2) : frames(3)])


def test_keys_may_run_ahead_of_the_questions(call):
    call([{"keys": "123456# 03041985 94110# 4155550132", "barge_in": 0.5}], expect="verified")


def test_too_few_keys_are_asked_again_after_a_pause(call):
    result = call([*TO_ZIP, {"keys": "9411"}, KEYED[2], KEYED[3]], expect="verified")
    assert result.decisions[2:4] == ["unsure", "accept"]


def test_a_noise_that_stops_the_prompt_costs_no_try(call, tmp_path):
    bursts = np.random.default_rng(0).normal(0, 3000, 4000) * np.linspace(1, 0, 4000) ** 2
    write_wav(tmp_path / "door.wav", bursts.astype(np.int16))
    door = {"audio": tmp_path / "door.wav", "barge_in": 0.3}
    result = call([ACCOUNT, door, *KEYED[1:]], expect="verified")
    assert result.decisions == ["given", "accept", "accept", "accept"]


def test_a_last_word_of_the_turn_before_is_no_answer(call):
    result = call([ACCOUNT, {"say": "Thanks", "barge_in": 0}, *KEYED[1:]], expect="verified")
    assert result.decisions == ["given", "accept", "accept", "accept"]


@pytest.mark.parametrize(
    ("words", "heard"),
    [
        ("Can you repeat that?", "repeat"),
        ("Help me, please", "help"),
        ("I want to speak to an agent", "agent"),
        (["nine four two", {"pause": 0.5}, "no, sorry"], "correction"),
    ],
)
def test_a_command_leads_back_to_the_question(call, words, heard):
    result = call([*TO_ZIP, {"say": words, "expect": heard}, *KEYED[2:]], expect="verified")
    assert result.reply_delays[0] < 1.3


def test_an_answer_that_never_ends_is_cut_at_its_limit(call, tmp_path):
    write_wav(tmp_path / "talk.wav", np.tile(synthesize("and so on and so forth"), 8))
    dialogue = bank_with(tmp_path, "timeouts: {answer: 4}")
    result = call([ACCOUNT, {"audio": tmp_path / "talk.wav"}, "hang_up"], dialogue=dialogue)
    assert result.decisions[1] != "accept"
    assert result.turns[1].at - result.turns[0].at < 7


def test_prompts_in_a_row_are_less_than_half_a_second_apart(call):
    result = call([{"say": "one two three four five six"}, "hang_up"])
    assert "one two three four five six" in result.prompts[1].lower().replace(".", "").replace(
        ",", ""
    )
    read_back = np.concatenate(result.heard[frames(result.turns[0].at) :])
    assert np.diff(np.flatnonzero(np.abs(read_back) > 200)).max() < 0.45 * SAMPLE_RATE


@pytest.mark.parametrize("day", ["March fourth", "The fourth of March"])
def test_a_pause_before_the_year_cuts_nothing_off(call, day):
    date = {"say": [day, {"pause": 2}, "nineteen eighty five"], "expect": "accept"}
    call([ACCOUNT, date, "hang_up"])


def test_a_key_pressed_before_the_question_is_over_gives_no_consent(call, tmp_path):
    early = {"keys": "1", "barge_in": 0.2}
    dialogue = bank_with(tmp_path, "speaker: report")
    result = call([*SPOKEN, early], dialogue=dialogue, expect="verified")
    assert {(turn.field, turn.decision) for turn in result.turns[4:]} == {("consent", "silence")}


@pytest.mark.parametrize(
    "reply",
    [
        {"say": "I wouldn't say yes"},
        {"say": ["I would not say", {"pause": 0.8}, "yes"]},
        {"say": ["Yes", {"pause": 0.5}, "but not for this account"]},
        {"say": "Okay"},
    ],
)
def test_only_a_plain_yes_is_consent(call, tmp_path, reply):
    dialogue = bank_with(tmp_path, "speaker: report")
    result = call([*SPOKEN, reply, "hang_up"], dialogue=dialogue, expect="verified")
    assert result.turns[4].field == "consent"
    assert "accept" not in result.decisions[4:]


@pytest.mark.parametrize("murmur", ["Okay", "Uh huh"])
def test_a_backchannel_neither_stops_the_prompt_nor_costs_a_try(call, murmur):
    plain = call(KEYED)
    murmured = call([{"say": murmur, "barge_in": 1}, *KEYED], expect="verified")
    assert murmured.decisions == plain.decisions
    assert np.array_equal(murmured.heard, plain.heard)


def test_hold_on_waits_half_a_minute_and_costs_no_try(call):
    hold = {"say": "Hold on", "expect": "hold_on"}
    turns = [*TO_ZIP, "silence", "silence", hold, ZIP | {"wait": 25}, KEYED[3]]
    assert "Take your time." in call(turns, expect="verified").prompts


def test_a_caller_who_is_on_hold_may_talk_to_herself(call):
    search = {"say": ["Where did I put my glasses", {"pause": 4}, ZIP["say"]]}
    result = call([*TO_ZIP, {"say": "One moment"}, search, KEYED[3]], expect="verified")
    assert result.decisions[2:4] == ["hold_on", "accept"]


def test_a_pause_after_two_thousand_cuts_nothing_off(call):
    date = {"say": ["March fourth, two thousand", {"pause": 1.2}, "and six"]}
    result = call([ACCOUNT, date])
    assert result.decisions == ["given", "reject"]
    assert result.reply_delays[0] < 0.45


@pytest.mark.parametrize("pause", [2.8, 4.6])
def test_a_late_tail_is_not_joined_to_the_restart(call, pause):
    slow = {"say": ["four one five, five five five", {"pause": pause}, "zero one three two"]}
    result = call([*TO_PHONE, slow, SPOKEN[3] | {"wait": 0.4}], expect="verified")
    assert result.decisions[3:] == ["unsure", "accept"]
    assert result.turns[3].cause == "incomplete"


@pytest.mark.parametrize(
    ("first", "decision"), [("nine four one one two", "reject"), (ZIP["say"], "accept")]
)
@pytest.mark.parametrize("pause", [0.4, 0.9])
def test_a_correction_over_our_reply_leads_to_a_re_ask(call, first, decision, pause):
    corrected = {"say": [first, {"pause": pause}, "no, sorry"]}
    result = call([*TO_ZIP, corrected, ZIP, KEYED[3]], expect="verified")
    assert result.decisions[2:5] == [decision, "correction", "accept"]


def test_a_correction_works_once_in_a_call(call):
    corrected = {"say": ["nine four one one two", {"pause": 0.5}, "no, sorry"]}
    result = call([*TO_ZIP, corrected, corrected, ZIP], expect="rejected")
    assert result.decisions[2:] == ["reject", "correction", "reject"]


def test_a_correction_that_comes_later_than_a_second_changes_nothing(call):
    late = {"say": ["nine four one one two", {"pause": 1.6}, "no, sorry"]}
    call([*TO_ZIP, late, ZIP], expect="rejected")


def test_the_rest_of_a_short_form_is_a_correction(call):
    slow = {"say": ["four one five five five five zero", {"pause": 0.9}, "one three two"]}
    result = call([*TO_PHONE, slow, SPOKEN[3]], expect="verified")
    assert result.decisions[3:] == ["reject", "correction", "accept"]


def test_a_denied_read_back_asks_for_the_account_again(call):
    denial = {"say": "That isn't correct", "expect": "reject"}
    call([{"say": "one two three four five seven"}, denial, *KEYED], expect="verified")
