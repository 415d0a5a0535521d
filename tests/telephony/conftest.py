from contextlib import ExitStack, closing

import pytest

from ivr.telephony.sippy import line, stack
from tests.telephony.exchange import Exchange
from tests.telephony.peer import Peer


@pytest.fixture
def opened():
    with ExitStack() as cleanup:
        yield lambda thing: cleanup.enter_context(closing(thing))


@pytest.fixture
def start(opened, monkeypatch, caplog):
    """Starts stacks, and fails the test if any of them raised or logged an exception."""
    monkeypatch.setattr(line, "RING_SECONDS", 0.01)
    monkeypatch.setattr(stack, "GOODBYE_SECONDS", 0.2)
    exchanges = []

    def start(*numbers, **settings):
        exchanges.append(opened(Exchange(*numbers, **settings)))
        return exchanges[-1]

    yield start
    for exchange in exchanges:
        exchange.close()
        assert exchange.errors == []
        assert exchange.switchboard.calls == 0
    assert [record for record in caplog.get_records("call") if record.exc_info] == []


@pytest.fixture
def exchange(start):
    return start()


@pytest.fixture
def peer_of(opened):
    return lambda exchange, host="127.0.0.1": opened(Peer(exchange.address, host))


@pytest.fixture
def peer(exchange, peer_of):
    return peer_of(exchange)
