"""Whole calls on each streamed line: verdicts, lock-out and overload."""

import asyncio

import httpx
import pytest

from ivr.speech.voice import synthesize
from tests.lines.conftest import PIN, ZIP
from tests.lines.streams import FAR_ENDS, Refused, keying, until


@pytest.fixture(params=FAR_ENDS)
def far_end(request):
    if request.param == "twilio":
        pytest.importorskip("twilio")
    return FAR_ENDS[request.param]


def test_a_caller_who_talks_over_the_prompt_in_bursts_is_verified(server, far_end, account):
    answer = synthesize("nine, four, one, one, zero.", "en_US-john-medium")

    async def call():
        far = far_end(server, burst=10, account=account, number="+15550100")
        far.say(answer)
        return await far.run()

    ending = server.run(call())
    assert (ending.outcome, ending.transferred_to) == ("verified", "sip:agents@pbx.example.com")
    record = server.store.references.redeem(ending.reference)
    assert (FAR_ENDS[record.line], record.account) == (far_end, account)
    assert (record.number, [turn.mode for turn in record.turns]) == ("+15550100", ["voice"])


def test_wrong_answers_lock_the_account_for_its_owner_too(server, far_end, account):
    async def calls():
        guesses = [keying(far_end(server, account=account), "11122") for _ in range(8)]
        endings = await asyncio.gather(*guesses)
        return [*endings, await keying(far_end(server), account + ZIP)]

    *guessers, owner = (ending.outcome for ending in server.run(calls()))
    assert (sorted(guessers), owner) == (["locked"] * 3 + ["rejected"] * 5, "locked")


def test_the_starter_may_ask_for_a_stricter_dialogue_by_name_or_number(server, far_end, account):
    async def calls():
        choices = [{"dialogue": "strict"}, {"dialled": "1 555 0177"}]
        far_ends = [far_end(server, account=account, **choice) for choice in choices]
        return await asyncio.gather(*(keying(far, PIN) for far in far_ends))

    assert [ending.outcome for ending in server.run(calls())] == ["verified"] * 2
    assert [record.dialogue for record in server.store.calls.page(account=account)] == [
        "strict"
    ] * 2


def test_one_limit_counts_the_calls_of_all_lines(server, far_end, account, monkeypatch):
    monkeypatch.setattr(server.switchboard, "max_calls", 1)

    async def calls():
        await until(lambda: not server.switchboard.calls)
        first = FAR_ENDS["audiosocket"](server)
        running = asyncio.create_task(first.run())
        await until(lambda: server.switchboard.calls)
        with pytest.raises(Refused, match=r"too many calls|no result"):
            await far_end(server).run()
        first.press(account + ZIP)
        return await running

    assert server.run(calls()).outcome == "verified"


def test_no_call_is_taken_under_speech_overload(server, far_end, monkeypatch):
    monkeypatch.setattr(server.hotline, "trouble", lambda: "speech backlog")
    before = server.store.calls.page(limit=1)
    with pytest.raises(Refused, match=r"speech backlog|no result"):
        server.run(far_end(server).run())
    assert [record.id for record in server.store.calls.page(limit=1)] == [r.id for r in before]


def test_an_unknown_dialogue_is_refused(server, far_end):
    with pytest.raises((Refused, httpx.HTTPStatusError), match=r"expected one of plain|422"):
        server.run(far_end(server, dialogue="other").run())
