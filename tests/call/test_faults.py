"""No fault ends a call in `verified` wrongly or loses an attempt, and the hotline recovers."""

import asyncio
import os
import resource
import signal

import pytest

from ivr.simulate.in_process import call_in_process, stocked_hotline
from ivr.simulate.result import Result
from ivr.store.store import Store
from tests.call import jobs
from tests.call.calls import BANK, KEYED, SPOKEN, bank_with, on_prompt, scenario
from tests.store.postgres import running_postgres


def calls_left(hotline):
    return hotline.store.attempts.standing("123456").calls_left


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.05)


def test_a_killed_worker_is_replaced_and_its_call_goes_on(call, hotline, ivr_runner):
    ivr_runner.run(until(lambda: hotline.ready))
    (worker,) = hotline.speech.pids

    def kill_in_mid_job():
        os.kill(worker, signal.SIGSTOP)
        asyncio.get_running_loop().call_later(0.5, os.kill, worker, signal.SIGKILL)

    on_prompt(hotline, "zip", kill_in_mid_job)
    call(SPOKEN, expect="verified")
    assert hotline.speech.pids not in ([], [worker])


def test_a_verdict_that_fails_ends_in_error_and_costs_no_try(call, hotline, monkeypatch):
    monkeypatch.setattr("ivr.call.jobs.verify", jobs.fail)
    result = call([*KEYED[:3], SPOKEN[3]], expect="error")
    assert hotline.store.calls.get(result.call_id).outcome == "error"
    assert calls_left(hotline) == 5


def test_a_fault_in_the_dialogue_ends_in_error(call, hotline, monkeypatch):
    monkeypatch.delattr("ivr.dialogue.interview.Interview.record")
    assert hotline.store.calls.get(call(KEYED, expect="error").call_id).outcome == "error"


@pytest.fixture
def fill_disk():
    """While it is full, this process can write to no file."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    yield lambda full: resource.setrlimit(
        resource.RLIMIT_FSIZE, (0 if full else limits[0], limits[1])
    )
    resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize("moment", ["zip", "phone"])
def test_a_full_disk(call, hotline, fill_disk, ivr_runner, moment):
    on_prompt(hotline, moment, lambda: fill_disk(True))
    try:
        during = [call(KEYED).outcome, call(KEYED).outcome]
    finally:
        fill_disk(False)
    assert during == ["error", "error"]
    ivr_runner.run(until(lambda: hotline.ready and calls_left(hotline) == 5))
    call(KEYED, expect="verified")


def test_a_call_is_not_verified_unless_that_is_on_record(call, hotline, monkeypatch):
    monkeypatch.setattr(hotline.store.calls, "finish", lambda *_, **__: 1 / 0)
    result = call(KEYED, expect="error")
    assert "verified" not in result.prompts[-1]


def test_a_lost_database(ivr_runner, ivr_simulator, tmp_path, monkeypatch):
    dialogue = bank_with(tmp_path, "agent: sip:desk@127.0.0.1")

    async def outage(server, store, speech):
        async with stocked_hotline(
            dialogue, BANK.with_name("profiles.csv"), store, speech
        ) as hotline:
            on_prompt(hotline, "phone", server.stop)
            cut = await call_in_process(hotline, *hotline.dialogues, Result(scenario(KEYED)))
            assert (cut.outcome, cut.transferred_to) == ("error", "sip:desk@127.0.0.1")
            await until(lambda: hotline.trouble() == "store unreachable")
            server.start()
            await until(lambda: hotline.ready)
            assert calls_left(hotline) == 5
            assert (
                await call_in_process(hotline, *hotline.dialogues, Result(scenario(KEYED)))
            ).outcome == "verified"

    with running_postgres() as server:
        monkeypatch.setenv("IVR_DATABASE_URL", server.new_database())
        with Store.open(tmp_path / "data") as store:
            ivr_runner.run(outage(server, store, ivr_simulator.speech))
