"""Menus and one-time codes, through whole calls on a virtual clock."""

import pytest

from tests.call.calls import BANK, KEYED, scenario

CLAIMS = "sip:claims@127.0.0.1"
MENU = f"""{{prompt: "Claims, or a payment?", options: [
  {{key: 1}},
  {{key: "#", say: [claims, make a claim], transfer: "{CLAIMS}"}},
  {{key: 3, say: payment, dialogue: payments}}]}}"""
PAYMENTS = """
name: payments
identify: {length: 6}
questions:
  - {field: zip, kind: digits, length: 5, prompt: "What is your zip code?"}
  - {field: code, kind: digits, length: 6, prompt: "And the code?", send: "https://sms.invalid"}
"""


@pytest.fixture
def routed(tmp_path):
    """The bank with a menu at each end, and a stricter dialogue beside it."""
    (tmp_path / "payments.yaml").write_text(PAYMENTS)
    path, bank = tmp_path / "dialogue.yaml", BANK.read_text().partition("outcomes:")[0]
    path.write_text(f"{bank}outcomes: {{verified: {{menu: {MENU}}}}}\nmenu: {MENU}")
    return path


@pytest.fixture
def records(routed, ivr_runner, ivr_simulator):
    return lambda: ivr_runner.run(ivr_simulator.hotline(scenario([], routed))).store.calls.page()


@pytest.mark.parametrize("choice", [{"keys": "#"}, {"say": "I would like to make a claim"}])
def test_a_choice_is_transferred_with_its_reference(call, routed, choice):
    expect = {"outcome": "inconclusive", "reason": "left_at_menu", "transfer": CLAIMS}
    result = call([choice | {"to": "menu"}], dialogue=routed, expect=expect)
    assert result.decisions == ["given"]
    assert result.reference


def test_the_first_menu_takes_the_record_to_another_dialogue(call, records, routed):
    turns = [{"keys": "3"}, KEYED[0], KEYED[2], {"to": "code", "do": "key_code"}]
    call(turns, dialogue=routed, expect="verified")
    (record,) = records()
    assert record.dialogue == "payments"
    assert [turn.field for turn in record.turns] == ["menu", "account", "zip", "code"]


def test_a_verified_caller_steps_up_without_giving_the_account_again(call, records, routed):
    step_up = [{"say": "A payment, please"}, KEYED[2], {"say": "Send it again"}, "say_code"]
    result = call([{"keys": "1"}, *KEYED, *step_up], dialogue=routed, expect="verified")
    assert result.decisions[-3:] == ["accept", "send_again", "accept"]
    assert [(one.dialogue, one.outcome) for one in records()] == [
        ("payments", "verified"),
        ("example-bank", "verified"),
    ]
