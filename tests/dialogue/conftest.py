from types import SimpleNamespace

import pytest

from ivr.store.store import Store
from tests.dialogue.calls import ACCOUNT, PROFILE


@pytest.fixture
def clock():
    return SimpleNamespace(now=1_800_000_000.0)


@pytest.fixture
def store(clock):
    with Store.temporary(clock=lambda: clock.now) as store:
        with store.vault.write() as transaction:
            writer = transaction.connection.connection.driver_connection
        writer.execute("PRAGMA synchronous = OFF")  # Waiting for the disk is most of these tests.
        store.profiles.put(ACCOUNT, PROFILE)
        yield store
