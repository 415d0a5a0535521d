"""One hotline, and the same caller reaching it by a call and by uploads."""

import asyncio
import itertools
from contextlib import asynccontextmanager

import httpx

from ivr.call.hotline import Hotline
from ivr.call.line import Caller
from ivr.dialogue.definition import Dialogue
from ivr.simulate.line import SimulatedLine
from ivr.telephony.media.concealer import SILENCE
from ivr.web.server import serving_http

RIGHT, WRONG = "4071", "8352"
FIELDS = ["zip", "pin", *(f"code{index}" for index in range(10))]
AGENT = "sip:desk@127.0.0.1"

_accounts = itertools.count(700_000)


def _dialogue(name, fields, **keys):
    question = {"kind": "digits", "length": 4, "input": "keys", "prompt": "Next."}
    outcomes = ("verified", "rejected", "inconclusive", "locked", "error")
    return Dialogue.model_validate(
        {
            "name": name,
            "identify": {"length": 6, "input": "keys"},
            "questions": [{"field": field, **question} for field in fields],
            "outcomes": dict.fromkeys(outcomes, "Bye."),
            "webhook": "http://127.0.0.1/never-sent",
            **keys,
        }
    )


DIALOGUES = [
    _dialogue("easy", ["zip"]),
    _dialogue("strict", ["zip", "pin"]),
    _dialogue("long", FIELDS, policy="ask_all"),
    _dialogue("staffed", ["zip"], agent=AGENT, number_limit={"exempt": "+1 415 555 0100"}),
]


class Site:
    def __init__(self, runner, hotline, client):
        self.run, self.hotline, self.store, self.client = runner.run, hotline, hotline.store, client

    def account(self, known=True):
        account = str(next(_accounts))
        if known:
            self.store.profiles.put(account, dict.fromkeys(FIELDS, RIGHT))
        return account

    def left(self, account):
        standing = self.store.attempts.standing(account)
        return standing.calls_left, standing.answers_left

    def health(self):
        return self.run(self.client.get("/health")).status_code

    def wait_until(self, condition):
        for _ in range(3000):
            if condition():
                return
            self.run(asyncio.sleep(0.02))
        raise AssertionError("waited in vain")


@asynccontextmanager
async def _serving(runner, store, speech):
    async with (
        Hotline(DIALOGUES, store, speech) as hotline,
        serving_http(hotline, "127.0.0.1", 0) as web,
        httpx.AsyncClient(base_url=web.url, timeout=60, trust_env=False) as client,
    ):
        client.headers["Authorization"] = f"Bearer {web.first_token}"
        yield Site(runner, hotline, client)


def serve(runner, store, speech):
    """For a fixture to yield from."""
    serving = _serving(runner, store, speech)
    yield runner.run(serving.__aenter__())
    runner.run(serving.__aexit__(None, None, None))


class _Caller:
    outcome = None

    def give(self, *answers):
        """Keys each answer in turn, for as long as there is a question."""
        for keys in answers:
            if self.outcome is None:
                self._site.run(self.answer(keys))
        return self

    @property
    def record(self):
        return self._site.store.calls.get(self.call_id)


class ByCall(_Caller):
    def __init__(self, site, dialogue, account, **caller):
        self._site = site
        site.run(self._dial(dialogue, Caller(account=account, **caller)))

    async def _dial(self, name, caller):
        hotline = self._site.hotline
        [dialogue] = [dialogue for dialogue in hotline.dialogues if dialogue.name == name]
        self._line = SimulatedLine(hotline.answerer(dialogue), caller)
        self._call = self._line.listener
        self.call_id = self._call.id
        await self._until(lambda: self._call.step)

    async def answer(self, keys):
        turns = len(self._call.timeline.turns)
        for key in keys + "#":
            self._line.press(key)
        await self._until(lambda: len(self._call.timeline.turns) > turns)

    def hang_up(self):
        self._line.leave()
        self._site.run(self._until(lambda: False))

    async def _until(self, asked_again):
        await self._call.settle()
        while not self._line.ended and (self._call.reason or not asked_again()):
            self._line.step(SILENCE)
            await self._call.settle()
        if self._line.ended:
            await self._call.done
            self.outcome = self._call.outcome


class ByUpload(_Caller):
    def __init__(self, site, dialogue, account, **caller):
        self._site = site
        new = {"dialogue": dialogue, "account": account, **caller}
        self._read(site.run(site.client.post("/v1/attempts", json=new)))

    async def answer(self, keys):
        form = {"field": (None, self._question["field"]), "keys": (None, keys)}
        self._read(await self._site.client.post(f"{self._path}/answers", files=form))

    def hang_up(self):
        self._site.run(self._site.client.delete(self._path)).raise_for_status()
        self.outcome = "abandoned"

    def _read(self, response):
        if response.is_server_error:
            self.outcome = "error"
            return
        attempt = response.raise_for_status().json()
        self._path, self.call_id = f"/v1/attempts/{attempt['id']}", attempt["call_id"]
        self._question, self.outcome = attempt["question"], attempt["outcome"]
