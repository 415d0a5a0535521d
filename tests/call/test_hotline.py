import asyncio
import logging
import sqlite3
import tempfile
from collections import Counter
from contextlib import closing

import pytest
from prometheus_client import REGISTRY, generate_latest

from ivr.audio import SAMPLE_RATE
from ivr.call.hotline import Hotline
from ivr.call.logs import JsonFormatter
from ivr.resources import cache_folder
from tests.call import jobs
from tests.call.calls import ACCOUNT, BIRTH_DATE, KEYED, SPOKEN, bank_with, on_prompt, scenario

WRONG = {"say": "October ninth, nineteen seventy"}


def test_a_call_is_recorded_turn_by_turn(call, hotline):
    result = call([ACCOUNT, BIRTH_DATE, "silence", *KEYED[2:]], number="5550100")
    record = hotline.store.calls.get(result.call_id)
    assert (record.outcome, record.account, record.number) == ("verified", "123456", "5550100")
    assert [(turn.field, turn.mode, turn.decision) for turn in record.turns] == [
        ("account", "keys", "given"),
        ("birth_date", "voice", "accept"),
        ("zip", "none", "silence"),
        ("zip", "keys", "accept"),
        ("phone", "keys", "accept"),
    ]


def test_a_finished_call_keeps_no_audio(call, hotline):
    seen = set()
    hotline.watchers.append(lambda live, _moment: seen.add(live))
    call(SPOKEN, expect="verified")
    (finished,) = seen
    assert not finished._input.detector.audio(0, 10**6).size
    assert not hotline.calls


def test_no_call_audio_reaches_the_disk(call, hotline, tmp_path, monkeypatch):
    def files():
        folders = (hotline.store.vault.database.path.parent, cache_folder() / "prompts", tmp_path)
        return {path for folder in folders for path in folder.rglob("*")}

    def stored_bytes():
        with closing(sqlite3.connect(hotline.store.vault.database.path)) as database:
            return len(database.serialize())

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    before, size = files(), stored_bytes()
    call([{"say": "one two three four five six"}, {"keys": "1"}, *SPOKEN[1:]], expect="verified")
    assert files() == before
    assert stored_bytes() - size < SAMPLE_RATE  # One second of G.711.


def test_logs_and_metrics_follow_the_call_and_hold_no_answer(call, caplog):
    labels = {"dialogue": "example-bank", "outcome": "verified"}
    before = REGISTRY.get_sample_value("ivr_calls_total", labels) or 0
    caplog.set_level(logging.DEBUG, "ivr")
    caplog.handler.setFormatter(JsonFormatter())
    result = call([ACCOUNT, BIRTH_DATE, *KEYED[2:]])
    lines = [line for line in caplog.text.splitlines() if '"ivr.call.' in line]
    assert len(lines) == 6
    assert all(result.call_id in line for line in lines)
    assert REGISTRY.get_sample_value("ivr_calls_total", labels) == before + 1
    assert REGISTRY.get_sample_value("ivr_reply_delay_seconds_count") >= 1
    assert REGISTRY.get_sample_value("ivr_speech_queue_depth") == 0
    names = [line.rpartition(" ")[0] for line in generate_latest().decode().splitlines()]
    for secret in ("123456", "1985", "94110", "4155550132"):
        assert secret not in caplog.text.replace(result.call_id, "") + "".join(names)


def test_of_twelve_wrong_calls_at_once_five_are_scored(call, ivr_runner, ivr_simulator):
    async def twelve():
        wrong = scenario([ACCOUNT, WRONG])
        return await asyncio.gather(*(ivr_simulator.call(wrong) for _ in range(12)))

    outcomes = Counter(result.outcome for result in ivr_runner.run(twelve()))
    assert outcomes == {"rejected": 5, "locked": 7}
    call(KEYED, expect="locked")


def test_an_unknown_account_sounds_like_a_real_one_to_the_sample(call):
    for _ in range(6):
        real, unknown = (call([{"keys": account}, WRONG]) for account in ("123456", "999999"))
        assert real.outcome == unknown.outcome
        assert [frame.tobytes() for frame in real.heard] == [f.tobytes() for f in unknown.heard]
    assert unknown.outcome == "locked"


def test_hanging_up_after_an_answer_counts_as_a_failed_call(call, hotline):
    before = hotline.store.attempts.standing("123456").calls_left
    call([*KEYED[:2], "hang_up"], expect="abandoned")
    assert hotline.store.attempts.standing("123456").calls_left == before - 1


def test_a_hand_off_carries_a_reference_that_is_redeemed_once(
    call, tmp_path, ivr_runner, ivr_simulator
):
    dialogue = bank_with(tmp_path, "agent: sip:desk@127.0.0.1")
    expect = {"outcome": "inconclusive", "transfer": "sip:desk@127.0.0.1"}
    result = call([ACCOUNT, {"keys": "0"}], dialogue=dialogue, expect=expect)
    references = ivr_runner.run(ivr_simulator.hotline(result.scenario)).store.references
    assert references.redeem(result.reference).id == result.call_id
    assert references.redeem(result.reference) is None


def test_a_caller_is_told_when_the_transfer_fails(call, tmp_path):
    dialogue = bank_with(tmp_path, "agent: sip:desk@127.0.0.1")
    result = call([{"keys": "0"}], dialogue=dialogue, agent="busy", expect="inconclusive")
    assert result.transferred_to is None
    assert len(result.prompts) == 3


def test_a_call_ends_at_its_time_limit(call, monkeypatch):
    monkeypatch.setattr("ivr.call.call.LONGEST_CALL", 12)
    result = call([ACCOUNT], expect={"outcome": "abandoned", "reason": "too_long"})
    assert result.seconds == pytest.approx(12, abs=0.1)


def test_a_backlog_turns_calls_away_until_it_clears(hotline, ivr_runner):
    async def overload():
        work = [asyncio.ensure_future(hotline.speech.run(jobs.rest, 0.05)) for _ in range(2000)]
        async with asyncio.timeout(60):
            while hotline.trouble() is None:
                await asyncio.sleep(0.05)
            assert (hotline.trouble(), hotline.ready) == ("speech backlog", True)
            for job in work:
                job.cancel()
            while hotline.trouble():
                await asyncio.sleep(0.05)

    ivr_runner.run(overload())


def test_a_hotline_is_ready_only_between_its_start_and_its_drain(hotline, ivr_runner):
    async def life():
        second = Hotline(hotline.dialogues, hotline.store, hotline.speech)
        assert second.trouble() == "starting"
        async with second:
            assert second.trouble() is None
            await second.drain()
            assert second.trouble() == "shutting down"

    ivr_runner.run(life())


@pytest.mark.parametrize(("stop", "outcome"), [("drain", "verified"), ("close", "error")])
def test_draining_lets_a_call_finish_and_closing_does_not(call, hotline, ivr_runner, stop, outcome):
    stopping = []
    on_prompt(
        hotline, "zip", lambda: stopping.append(asyncio.create_task(getattr(hotline, stop)()))
    )
    assert hotline.store.calls.get(call(SPOKEN, expect=outcome).call_id).outcome == outcome
    ivr_runner.run(asyncio.wait_for(*stopping, 60))
    assert not hotline.calls
