"""Whole calls on each streamed line: verdicts, lock-out and overload."""

import asyncio

import httpx
import pytest

from ivr.call.line import Caller
from ivr.simulate.line import SimulatedLine
from tests.lines.conftest import PIN, ZIP, new_account
from tests.lines.streams import FAR_ENDS, Refused, keying, until

pytest.importorskip("twilio")

on_each_line = pytest.mark.parametrize("far_end", FAR_ENDS.values(), ids=FAR_ENDS)


def on_all_lines_at_once(server, converse):
    """Runs `converse(far_end, account)` for each line, and gives the results by its name."""
    accounts = [new_account(server) for _ in FAR_ENDS]

    async def run():
        return await asyncio.gather(*map(converse, FAR_ENDS.values(), accounts))

    return dict(zip(FAR_ENDS, server.run(run()), strict=True))


def test_a_caller_who_talks_over_the_prompt_in_bursts_is_verified(server, answer):
    async def call(far_end, account):
        far = far_end(server, burst=10, account=account, number="+15550100")
        running = asyncio.create_task(far.run())
        await until(lambda: any(frame.any() for frame in far.heard))
        far.say(answer)
        return account, await running

    for line, (account, ending) in on_all_lines_at_once(server, call).items():
        assert (ending.outcome, ending.transferred_to) == ("verified", "sip:agents@pbx.example.com")
        record = server.store.references.redeem(ending.reference)
        assert (record.line, record.account, record.number) == (line, account, "+15550100")
        assert [turn.mode for turn in record.turns] == ["voice"]


def test_wrong_answers_lock_the_account_for_its_owner_too(server):
    async def calls(far_end, account):
        guesses = [keying(far_end(server, account=account), "11122") for _ in range(7)]
        guessers = sorted(ending.outcome for ending in await asyncio.gather(*guesses))
        return guessers, (await keying(far_end(server), account + ZIP)).outcome

    expected = ["locked"] * 2 + ["rejected"] * 5, "locked"
    assert on_all_lines_at_once(server, calls) == dict.fromkeys(FAR_ENDS, expected)


def test_the_starter_may_ask_for_a_stricter_dialogue_by_name_or_number(server):
    async def calls(far_end, account):
        choices = [{"dialogue": "strict"}, {"dialled": "1 555 0177"}]
        await asyncio.gather(
            *(keying(far_end(server, account=account, **it), PIN) for it in choices)
        )
        return account

    for account in on_all_lines_at_once(server, calls).values():
        records = server.store.calls.page(account=account)
        assert [(it.dialogue, it.outcome) for it in records] == [("strict", "verified")] * 2


@pytest.mark.parametrize(("given", "recorded"), [("", "pbx 7"), ("own", "own")])
def test_the_external_id_comes_from_the_named_header_unless_the_line_has_one(
    server, given, recorded
):
    async def call():
        caller = Caller(headers={"x-call-id": "pbx 7"}, external_id=given)
        line = SimulatedLine(server.hotline.answerer(server.hotline.dialogues[0]), caller)
        line.leave()
        await line.listener.done
        return line.listener.id

    assert server.store.calls.get(server.run(call())).external_id == recorded


@on_each_line
def test_one_limit_counts_the_calls_of_all_lines(server, far_end, monkeypatch):
    monkeypatch.setattr(server.switchboard, "max_calls", 1)

    async def calls():
        await until(lambda: not server.switchboard.calls)
        first = FAR_ENDS["audiosocket"](server)
        running = asyncio.create_task(first.run())
        await until(lambda: server.switchboard.calls)
        with pytest.raises(Refused, match=r"too many calls|no result"):
            await far_end(server).run()
        assert not running.done()
        first.leave()
        await running
        await until(lambda: not server.switchboard.calls)

    server.run(calls())


@on_each_line
def test_no_call_is_taken_under_speech_overload(server, far_end, monkeypatch):
    monkeypatch.setattr(server.hotline, "trouble", lambda: "speech backlog")
    before = server.store.calls.page(limit=1)
    with pytest.raises(Refused, match=r"speech backlog|no result"):
        server.run(far_end(server).run())
    assert [record.id for record in server.store.calls.page(limit=1)] == [r.id for r in before]


@on_each_line
def test_an_unknown_dialogue_is_refused(server, far_end):
    with pytest.raises((Refused, httpx.HTTPStatusError), match=r"expected one of plain|422"):
        server.run(far_end(server, dialogue="other").run())
