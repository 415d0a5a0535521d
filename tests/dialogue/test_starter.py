"""What whoever starts a call may choose: the account, and a transfer's target from a list."""

import pytest

from ivr.dialogue import actions as do
from tests.dialogue.calls import ACCOUNT, KEYS, Call, bank

ADA, QUEUE, RECEPTION = (f"sip:{name}@pbx.example.com" for name in ("ada", "queue", "reception"))
RETURN_TO = {"header": "X-Return-To", "allowed": [ADA]}


def targets(store, named, *turns, refuse=(), **keys):
    dialogue = bank(return_to=RETURN_TO, **keys)
    call = Call(dialogue, store, ACCOUNT, *turns, refuse=refuse, headers={"x-return-to": named})
    return call.outcome, [transfer.target for transfer in call.all(do.Transfer)]


@pytest.mark.parametrize("named", [ADA, f" <{ADA}>"])
def test_the_caller_returns_to_the_named_agent_after_any_outcome(store, named):
    assert targets(store, named, *KEYS) == ("verified", [ADA])
    assert targets(store, named, "01021961") == ("rejected", [ADA])


@pytest.mark.parametrize("named", ["", "sip:eve@pbx.example.com", f"{ADA}.evil", f"{ADA}?x=1"])
def test_an_address_that_is_not_listed_is_ignored(store, named):
    outcomes = {"verified": {"transfer": QUEUE}}
    assert targets(store, named, *KEYS, outcomes=outcomes) == ("verified", [QUEUE])


def test_if_that_agent_is_busy_the_usual_targets_follow(store):
    keys = {"outcomes": {"verified": {"transfer": QUEUE}}, "fallback": RECEPTION}
    assert targets(store, ADA, *KEYS, refuse=[ADA, QUEUE], **keys)[1] == [ADA, QUEUE, RECEPTION]


@pytest.mark.parametrize("spelling", [f"0{ACCOUNT}", f"{ACCOUNT}e0", f"{ACCOUNT};1"])
def test_another_spelling_of_a_named_account_never_reaches_a_crm(store, spelling):
    dialogue = bank(lookup={"url": "https://crm.invalid/{account}"})
    call = Call(dialogue, store, *KEYS, account=spelling, fail=do.LookUp)
    assert (call.outcome, call.reason, call.all(do.LookUp)) == (
        "inconclusive",
        "not_identified",
        [],
    )
