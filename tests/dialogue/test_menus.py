"""Menus route a call, and are never graded or counted."""

import pytest
import yaml

from ivr.answers.commands import Command
from ivr.dialogue import actions as do
from ivr.dialogue.events import Silence
from ivr.dialogue.loader import load_dialogues
from ivr.dialogue.problems import DialogueError
from ivr.store.counts import ANSWERS
from tests.dialogue.calls import ACCOUNT, AGENT, BANK, KEYS, MUMBLE, WRONG, Call, bank, says

SALES, CLAIMS = "sip:sales@127.0.0.1", "sip:claims@127.0.0.1"
MENU = {
    "prompt": "One to go on, two for sales, star for claims, three for payments.",
    "options": [
        {"key": "1"},
        {"key": "2", "say": ["sales", "new business"], "transfer": SALES},
        {"key": "*", "transfer": CLAIMS},
        {"key": "3", "dialogue": "payments"},
    ],
}
TRANSFERS = {"prompt": MENU["prompt"], "options": MENU["options"][1:3]}


def targets(call):
    return [transfer.target for transfer in call.all(do.Transfer)]


@pytest.mark.parametrize("turns", [["1"], ["7", MUMBLE, "1"], [Silence()] * 3])
def test_the_first_menu_goes_on_by_its_key_and_without_a_choice(store, turns):
    call = Call(bank(menu=MENU), store, *turns, ACCOUNT, *KEYS)
    assert call.outcome == "verified"
    assert call.heard[0] == f"Welcome to Example Bank. {MENU['prompt']}"


@pytest.mark.parametrize(
    ("turn", "target"), [("2", SALES), (says("new business"), SALES), ("*", CLAIMS)]
)
def test_a_call_that_leaves_at_the_first_menu_is_inconclusive(store, turn, target):
    call = Call(bank(menu=MENU, agent=AGENT), store, turn)
    assert (call.outcome, call.reason, targets(call)) == ("inconclusive", "left_at_menu", [target])
    assert call.heard[1:] == ["Please hold while I connect you."]
    assert not call.all(do.LookUp | do.Charge)


def test_no_choice_where_every_option_leaves_goes_to_the_agent(store):
    call = Call(bank(menu=TRANSFERS, agent=AGENT), store, *[Silence()] * 3)
    assert (call.reason, targets(call)) == ("no_menu_choice", [AGENT])


def test_zero_asks_for_the_agent_unless_it_is_an_option(store):
    own = {"prompt": "Zero for sales.", "options": [{"key": "0", "transfer": SALES}]}
    assert targets(Call(bank(menu=MENU, agent=AGENT), store, "0")) == [AGENT]
    assert targets(Call(bank(menu=own, agent=AGENT), store, "0")) == [SALES]


@pytest.mark.parametrize(
    ("turns", "expected"),
    [(["9", WRONG, "2"], [SALES]), (["1"], [CLAIMS]), ([Command.AGENT], [AGENT])],
)
def test_a_menu_after_verification_changes_neither_outcome_nor_count(store, turns, expected):
    outcomes = {"verified": {"menu": MENU, "transfer": CLAIMS}}
    call = Call(bank(outcomes=outcomes, agent=AGENT), store, ACCOUNT, *KEYS, *turns)
    assert (call.outcome, targets(call)) == ("verified", expected)
    assert all(transfer.outcome == "verified" for transfer in call.all(do.Transfer))
    assert store.attempts.standing(ACCOUNT).answers_left == ANSWERS


def test_only_a_verified_account_goes_along_to_another_dialogue(store):
    dialogue = bank(menu=MENU, outcomes={"verified": {"menu": MENU}})
    assert Call(dialogue, store, "3").last_action == do.Switch("payments")
    assert Call(dialogue, store, "1", ACCOUNT, *KEYS, "3").last_action == do.Switch(
        "payments", ACCOUNT
    )


def write(path, **changes):
    path.parent.mkdir(exist_ok=True)
    path.write_text(yaml.safe_dump(yaml.safe_load(BANK) | changes))
    return path


@pytest.mark.parametrize("place", ["main/other.yaml", "payments/dialogue.yaml"])
def test_a_linked_dialogue_is_found_nearby_and_needs_no_numbers(tmp_path, place):
    main, other = write(tmp_path / "main/dialogue.yaml", menu=MENU), tmp_path / place
    write(other, name="payments")
    for paths in ([main], [main, other]):
        assert [one.name for one in load_dialogues(paths)] == ["example-bank", "payments"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"menu": MENU}, "no dialogue named 'payments'"),
        ({"outcomes": {"rejected": {"menu": MENU}}}, "would get more guesses"),
        ({"menu": MENU | {"options": [{"key": 1}, {"key": 1}]}}, "two options have the key 1"),
        ({"menu": MENU | {"options": [{"key": 12}]}}, "expected one key"),
        ({"menu": MENU | {"options": [{"transfer": SALES}]}}, "nothing picks it"),
        ({"menu": MENU | {"options": [{"say": "sales"}, {"say": "Sales"}]}}, "said alike"),
    ],
)
def test_a_faulty_menu_is_refused_with_its_cause(tmp_path, changes, message):
    with pytest.raises(DialogueError, match=message):
        load_dialogues([write(tmp_path / "main/dialogue.yaml", **changes)])
