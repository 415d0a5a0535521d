"""What a caller hears in a call under the default policy."""

import pytest

from ivr.answers.commands import Command
from ivr.answers.kinds import make_kind
from ivr.dialogue import actions as do
from ivr.dialogue.events import Keyed, Silence
from ivr.dialogue.keypad import Keypad
from ivr.store.queries import ByAccount
from tests.dialogue.calls import (
    ACCOUNT,
    AGENT,
    KEYS,
    MUMBLE,
    NO,
    PROFILE,
    RIGHT,
    WRONG,
    YES,
    Call,
    Said,
    bank,
)

SPOKEN_ACCOUNT = Said(digits=ACCOUNT)


@pytest.mark.parametrize("answers", [KEYS, [RIGHT] * 3])
def test_owner_is_verified(store, answers):
    call = Call(bank(), store, ACCOUNT, *answers)
    assert call.outcome == "verified"
    assert call.heard == [
        "Welcome to Example Bank. Please say or key in your account number.",
        "What is your date of birth?",
        "What is your zip code?",
        "What is your phone number?",
        "Thank you. You are verified.",
    ]


@pytest.mark.parametrize("wrong", [WRONG, "94111"])
def test_first_wrong_answer_ends_the_call(store, wrong):
    call = Call(bank(), store, ACCOUNT, RIGHT, wrong, RIGHT, RIGHT)
    assert (call.outcome, call.steps) == ("rejected", ["account", "birth_date", "zip"])
    assert call.heard[-1] == "Sorry, we could not verify you."


def test_each_re_ask_helps_more_and_three_tries_are_all(store):
    call = Call(bank(), store, ACCOUNT, Silence(), MUMBLE, MUMBLE, RIGHT)
    assert call.outcome == "inconclusive"
    assert call.heard[1:] == [
        "What is your date of birth?",
        "I didn't hear anything. What is your date of birth? Say the month, day and year.",
        "Sorry, I didn't catch that. What is your date of birth?"
        " You can use your keypad. " + make_kind("date").key_hint(),
        "Sorry, we could not complete the check.",
    ]


def test_last_try_at_a_name_offers_spelling(store):
    store.profiles.put(ACCOUNT, {"surname": "Nguyen"})
    dialogue = bank(questions=[{"field": "surname", "kind": "name", "prompt": "Your name?"}])
    assert "spell" in Call(dialogue, store, ACCOUNT, MUMBLE, MUMBLE).heard[-1]


def test_hints_can_be_replaced(store):
    dialogue = bank(wording={"say_hints": {"date": "Slowly."}, "key_hints": {"date": "Key it."}})
    call = Call(dialogue, store, ACCOUNT, MUMBLE, MUMBLE)
    assert [heard.split("? ")[-1] for heard in call.heard[2:]] == ["Slowly.", "Key it."]


def test_a_question_has_its_own_wording_and_settings(store):
    question = {"field": "zip", "kind": "digits", "prompt": "Zip?", "retry": "Again?"}
    question |= {"help": "On your mail.", "tries": 2, "level": "strict", "timeouts": {"key": 9}}
    dialogue = bank(questions=[question], wording={"unclear": "Pardon."}, timeouts={"start": 7})
    call = Call(dialogue, store, ACCOUNT, Command.HELP, MUMBLE, MUMBLE, RIGHT)
    assert call.heard[1:-1] == ["Zip?", "On your mail. Zip?", "Pardon. Again?"]
    assert {verify.level for verify in call.all(do.Compare)} == {"strict"}
    timeouts = call.all(do.Listen)[-1].timeouts
    assert (timeouts.start, timeouts.key) == (7, 9)


@pytest.mark.parametrize("slip", ["0304198", "13041985", "03041885", ""])
def test_keys_that_are_no_date_are_asked_again_unscored(store, slip):
    call = Call(bank(), store, ACCOUNT, slip, *KEYS)
    assert (call.outcome, len(call.all(do.Charge))) == ("verified", 3)


@pytest.mark.parametrize(("mode", "other"), [("keys", RIGHT), ("speech", "94110")])
def test_input_that_is_switched_off_is_not_scored(store, mode, other):
    question = {"field": "zip", "kind": "digits", "prompt": "Zip?", "input": mode}
    call = Call(bank(questions=[question]), store, ACCOUNT, other, other, other)
    assert (call.outcome, call.all(do.Charge)) == ("inconclusive", [])


@pytest.mark.parametrize("command", [Command.REPEAT, Command.HELP, Command.CORRECTION, "0"])
def test_detours_cost_no_try_but_do_not_go_on_for_ever(store, command):
    call = Call(bank(), store, ACCOUNT, *[command] * 3, MUMBLE, MUMBLE, *KEYS)
    assert call.outcome == "verified"
    call = Call(bank(), store, ACCOUNT, *[command] * 50)
    assert (call.outcome, len(call.steps), call.all(do.Charge)) == ("inconclusive", 7, [])


def test_dont_know_ends_without_a_rejection(store):
    call = Call(bank(), store, ACCOUNT, RIGHT, Command.DONT_KNOW)
    assert (call.outcome, call.reason) == ("inconclusive", "dont_know")


@pytest.mark.parametrize("before", [[], [SPOKEN_ACCOUNT], [ACCOUNT], [ACCOUNT, RIGHT, RIGHT]])
@pytest.mark.parametrize("wish", [Command.AGENT, "0"])
def test_agent_at_any_step(store, before, wish):
    call = Call(bank(agent=AGENT), store, *before, wish)
    assert call.all(do.Transfer) == [do.Transfer(AGENT, "inconclusive")]
    assert call.heard[-1] == "Please hold while I connect you."


def test_every_outcome_but_verified_goes_to_the_agent(store):
    dialogue = bank(agent=AGENT)
    assert Call(dialogue, store, ACCOUNT, WRONG).all(do.Transfer) == [
        do.Transfer(AGENT, "rejected")
    ]
    assert Call(dialogue, store, fail=do.Listen).all(do.Transfer) == [do.Transfer(AGENT, "error")]
    assert Call(dialogue, store, ACCOUNT, *KEYS).all(do.Transfer) == []


def test_failed_transfer_is_told_and_falls_back(store):
    first, second = "sip:first@127.0.0.1", "tel:+15550100"
    dialogue = bank(outcomes={"verified": {"transfer": first}}, fallback=second)
    call = Call(dialogue, store, ACCOUNT, *KEYS, refuse=[first])
    assert [transfer.target for transfer in call.all(do.Transfer)] == [first, second]
    assert call.heard[-1] == "Sorry, I could not connect you. I will try another line."
    call = Call(dialogue, store, ACCOUNT, *KEYS, refuse=[first, second])
    assert call.heard[-1] == "Sorry, I could not connect you. Please call again later."
    assert call.outcome == "verified"


def test_nothing_is_said_after_a_hang_up(store):
    call = Call(bank(agent=AGENT), store, ACCOUNT, RIGHT)
    assert (call.outcome, call.all(do.Say | do.Transfer)) == ("abandoned", [])


def test_spoken_account_is_read_back(store):
    call = Call(bank(), store, Said(digits="123457"), NO, SPOKEN_ACCOUNT, YES, *KEYS)
    assert call.heard[3] == "I heard one two three four five six Is that right?"
    assert (call.outcome, call.all(do.LookUp)) == ("verified", [do.LookUp(ByAccount(ACCOUNT))])


@pytest.mark.parametrize("turn", [Silence(), Said(), Said(digits="12345"), "12345"])
def test_no_account_after_three_tries(store, turn):
    call = Call(bank(), store, *[turn] * 5)
    assert (call.outcome, call.reason, call.steps) == (
        "inconclusive",
        "not_identified",
        ["account"] * 3,
    )


def test_header_finds_the_account_and_proves_nothing(store):
    dialogue = bank(identify={"length": 6, "header": "X-Account"})
    call = Call(dialogue, store, *KEYS, headers={"x-account": ACCOUNT})
    assert (call.outcome, call.steps) == ("verified", list(PROFILE))
    assert call.heard[0] == "Welcome to Example Bank. What is your date of birth?"
    assert Call(dialogue, store, headers={"x-account": "junk"}).steps == ["account"]


def test_calling_number_finds_the_account_and_proves_nothing(store):
    store.profiles.put(ACCOUNT, PROFILE | {"mobile": "(415) 555-0177"})
    dialogue = bank(identify={"length": 6, "calling_number": "mobile"})
    assert Call(dialogue, store, YES, *KEYS, number="+14155550177").outcome == "verified"
    turns = ("1", WRONG, ACCOUNT, WRONG)
    known, unknown = (Call(dialogue, store, *turns, number=n) for n in ("4155550177", "555019"))
    assert known.outcome == "rejected"
    assert known.perceived == unknown.perceived
    assert Call(dialogue, store, NO, ACCOUNT, *KEYS, number="5550199").outcome == "verified"
    assert Call(dialogue, store, number="anonymous").steps == ["account"]


@pytest.mark.parametrize(
    ("length", "presses", "at_once", "after_a_pause"),
    [
        (5, "94110", "94110", None),
        (5, "02139", "02139", None),
        (5, "941#", "941", None),
        (5, "12*94110", "94110", None),
        (5, "#94110", "94110", None),
        (5, "9A4", None, "94"),
        (5, "0", None, "0"),
        (1, "0", None, "0"),
        ((7, 10), "5550119", None, "5550119"),
        ((7, 10), "4155550132", "4155550132", None),
    ],
)
def test_keypad(length, presses, at_once, after_a_pause):
    keypad = Keypad(make_kind("digits", length=length))
    *early, last = [keypad.press(key) for key in presses]
    assert not any(early)
    assert last == (at_once and Keyed(at_once))
    assert at_once or keypad.pause() == Keyed(after_a_pause)
