import pytest

from tests.call.calls import BANK, scenario

PROFILES = BANK.with_name("profiles.csv")


@pytest.fixture
def call(simulate):
    """Calls the example bank on a virtual clock."""
    return lambda turns, **keys: simulate(
        **{"dialogue": BANK, "profiles": PROFILES, "turns": turns, **keys}
    )


@pytest.fixture
def hotline(simulate, ivr_runner, ivr_simulator):
    """The one that `call` reaches."""
    return ivr_runner.run(ivr_simulator.hotline(scenario([])))
