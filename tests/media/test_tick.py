"""The tick on a clock that moves only when work is said to take time."""

import pytest
from prometheus_client import REGISTRY

from ivr.telephony.media.tick import Tick
from ivr.telephony.switchboard import MAX_TICK_LAG


class Loop:
    """All that a tick needs of an event loop."""

    def __init__(self):
        self.now, self.timer = 0.0, None
        self.tick, self.starts, self._cost = Tick(), [], 0.0

    def time(self):
        return self.now

    def call_at(self, due, call):
        self.timer = due, call
        return self.timer

    def step(self):
        self.starts.append(self.now)
        self.now += self._cost

    def run(self, ticks, cost=0.0):
        """Returns the lag after each tick."""
        self._cost, lags = cost, []
        for _ in range(ticks):
            due, call = self.timer
            self.now = max(self.now, due)
            call()
            lags.append(self.tick.lag)
        return lags


@pytest.fixture
def loop(monkeypatch):
    loop = Loop()
    monkeypatch.setattr("asyncio.get_running_loop", lambda: loop)
    loop.tick.add(loop.step, pytest.fail)
    return loop


def late_frames():
    return REGISTRY.get_sample_value("ivr_media_late_frames_total")


@pytest.mark.parametrize(
    ("stall", "starts", "late"),
    [(0.07, [0.09, 0.09, 0.09, 0.1, 0.12], 2), (1.01, [1.03, 1.04, 1.06, 1.08, 1.1], 49)],
)
def test_a_short_stall_is_made_up_for_and_a_long_one_skipped(loop, stall, starts, late):
    before = late_frames()
    loop.run(1, stall)
    loop.run(5)
    assert loop.starts[1:] == pytest.approx(starts)
    assert (late_frames() - before, loop.tick.skipped) == (late, late if stall > 1 else 0)


@pytest.mark.parametrize("stall", [0.35, 0.5, 1, 30])
def test_stalls_of_a_half_busy_server_are_no_overload(loop, stall):
    for _ in range(5):
        assert max(loop.run(1, stall) + loop.run(100, 0.01)) < MAX_TICK_LAG


@pytest.mark.parametrize("cost", [0.022, 0.03, 0.06])
def test_more_work_than_fits_is_overload_until_it_ends(loop, cost):
    assert loop.run(110, cost)[-1] > MAX_TICK_LAG
    lags = loop.run(1000, cost)
    assert sum(lag > MAX_TICK_LAG for lag in lags) > 750
    assert loop.run(100, 0.01)[-1] < MAX_TICK_LAG


def test_the_lag_is_forgotten_with_the_last_call(loop):
    loop.run(100, 0.03)
    loop.tick.remove(loop.step)
    assert loop.run(1) == [0]
