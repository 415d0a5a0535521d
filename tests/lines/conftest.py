import asyncio
import itertools
import math
from contextlib import asynccontextmanager

import pytest
from anyio.from_thread import start_blocking_portal

from ivr.call import hotline as hotline_module
from ivr.call.hotline import Hotline
from ivr.call.workers import SpeechPool
from ivr.dialogue.loader import load_dialogue
from ivr.speech.voice import synthesize
from ivr.store.store import Store
from ivr.telephony.switchboard import Switchboard
from tests.lines.streams import serving_streams

ZIP, PIN = "94110", "7294"
COMMON = """
timeouts: {start: 20, key: 20}
identify: {kind: digits, length: 4, prompt: "Account?"}
external_id: X-Call-Id
wording: {connecting: "Hold on."}
"""
ASK_ZIP = 'questions: [{field: zip, kind: digits, length: 5, prompt: "Zip code?"}]'
ASK_PIN = 'questions: [{field: pin, kind: digits, length: 4, prompt: "PIN?"}]'
OUTCOMES = 'outcomes: {rejected: "No.", locked: "No.", verified: {say: "Yes.", transfer: %s}}'
DIALOGUES = {
    "plain": [ASK_ZIP, OUTCOMES % "'sip:agents@pbx.example.com'", "fallback: tel:+15550123"],
    "strict": [ASK_PIN, OUTCOMES % "null", "numbers: ['+15550177']"],
}


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """A real hotline with all its streamed lines. `run` runs a coroutine beside it."""
    folder = tmp_path_factory.mktemp("dialogues")
    for name, lines in DIALOGUES.items():
        (folder / f"{name}.yaml").write_text(f"name: {name}{COMMON}" + "\n".join(lines))
    dialogues = [load_dialogue(folder / f"{name}.yaml") for name in DIALOGUES]

    @asynccontextmanager
    async def serve(store):
        hotline = Hotline(dialogues, store, SpeechPool(1))
        switchboard = Switchboard.of(hotline)
        async with serving_streams(hotline, switchboard) as server, hotline:
            server.hotline, server.switchboard, server.store = hotline, switchboard, store
            yield server

    with (
        pytest.MonkeyPatch.context() as patch,
        Store.temporary() as store,
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(serve(store)) as server,
    ):
        patch.setattr(hotline_module, "LONGEST_BACKLOG", math.inf)  # A busy machine is no overload.
        server.run = lambda work: portal.call(asyncio.wait_for, work, 90)
        server.accounts = map(str, itertools.count(1001))
        yield server


def new_account(server):
    account = next(server.accounts)
    server.store.profiles.put(account, {"zip": ZIP, "pin": PIN})
    return account


@pytest.fixture
def account(server):
    return new_account(server)


@pytest.fixture(scope="session")
def answer():
    return synthesize("nine, four, one, one, zero.", "en_US-john-medium")
