import gc
import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def corpus():
    default = Path(__file__).parents[2] / "shared" / "corpus"
    folder = Path(os.environ.get("IVR_CORPUS", default))
    if not (folder / "answers.csv").exists():
        pytest.skip("needs the speech corpus: set IVR_CORPUS to its folder")
    return folder


@pytest.fixture(scope="session")
def program():
    """Finds a system program, or skips the test."""

    def find(name):
        return shutil.which(name) or pytest.skip(f"needs the program {name}")

    return find


@pytest.fixture(scope="session")
def engine():
    from ivr.speech.engine import Engine

    return Engine()


@pytest.fixture(scope="session", autouse=True)
def private_config(tmp_path_factory):
    """Keeps the keys that tests make out of the user's own configuration."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("config")))
        yield


@pytest.fixture(scope="session", autouse=True)
def media_is_never_late():
    """A busy test machine is no overload."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("ivr.telephony.switchboard.MAX_TICK_LAG", 60)
        yield


def pytest_collection_finish():
    """As in the server: a full collection over all that is imported would stall live calls."""
    gc.freeze()


def pytest_sessionfinish(session):
    """CI has everything installed, so a skip there means that a test has stopped running."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("CI") and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
