"""The shipped dial plan on a real Asterisk, in front of a real `ivr serve`.

The calls take real time, so they are all placed at once, and each test looks at one of them.
"""

import asyncio
import csv
import os
import re
import threading
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace

import httpx
import numpy as np
import pytest

from ivr.audio import read_audio
from ivr.store.store import Store
from ivr.telephony.phone import Phone
from ivr.telephony.sippy.message import SDP, Body
from tests.telephony.peer import Peer, spell
from tests.telephony.programs import Asterisk, Serve

ROUTES = {"sip": "100", "audiosocket": "101"}
STEP_UPS = {"sip step-up": "200", "audiosocket step-up": "201"}
STEP_UP_PLAN = """
[to-ivr](+)
exten => _20[01],1,Set(__IVR_ACCOUNT=${CALLERID(num)})
 same => n,Set(__IVR_RETURN_TO=sip:ada@127.0.0.1)
 same => n,GotoIf($[${EXTEN} = 200]?ivr-by-sip,step-up,1:ivr-by-audiosocket,step-up,1)
[ivr-targets](+)
exten => ada,1,Dial(PJSIP/reception,30,b(ivr-headers^to-agent^1(${IVR_RESULT})))
"""
STEP_UP = """
name: step-up
numbers: [step-up]
timeouts: {start: 20}
external_id: X-Call-Id
return_to: {header: X-Return-To, allowed: ["sip:ada@127.0.0.1"]}
identify: {kind: digits, length: 4, prompt: "Account?", header: X-Account}
questions:
  - {field: pin, kind: digits, length: 4, prompt: "PIN?"}
outcomes:
  verified: {say: "Yes.", transfer: "sip:agents@127.0.0.1"}
wording: {connecting: "Hold on."}
"""
PIN = "7294"
DIALOGUE = """
name: pbx
tries: 2
timeouts: {start: 3}
identify: {kind: digits, length: 4, prompt: "Account?"}
questions:
  - {field: zip, kind: digits, length: 5, prompt: "Zip code?"}
outcomes:
  rejected: "No."
  inconclusive: "No."
  verified: {say: "Yes.", transfer: "sip:agents@127.0.0.1"}
wording: {connecting: "Hold on."}
"""
PATIENCE = 90

by_each_route = pytest.mark.parametrize("route", ROUTES)


@dataclass
class Caller:
    """The account is also the calling number, by which the agents' phones know the call."""

    account: str
    busy: int = 0  # How many of the phones that are rung for this caller refuse.
    rung: list = field(default_factory=list)  # Each phone, with its User-to-User.
    answered: bool = False
    quiet_frames: int | None = None  # Since the last prompt.

    def on_audio(self, heard, played):
        if np.abs(heard).max() > 500:
            self.quiet_frames = 0
        elif self.quiet_frames is not None:
            self.quiet_frames += 1

    def on_key(self, key):
        raise AssertionError("Asterisk sent a key")


class Agents(threading.Thread):
    def __init__(self):
        super().__init__(daemon=True)
        self.peer, self.callers, self._stopping = Peer(), {}, False
        self.peer.sip.settimeout(0.1)
        self.start()

    def run(self):
        statuses = {}
        while not self._stopping:
            with suppress(TimeoutError):
                request = self.peer.receive(lambda it: it.method in ("INVITE", "BYE"))
                if request["Call-ID"] not in statuses:
                    statuses[request["Call-ID"]] = self._ring(request)
                contact = f"Contact: <sip:agent@{spell(self.peer.address)}>"
                request.lines = [re.sub("^(To: [^;]*)$", r"\1;tag=1", it) for it in request.lines]
                self.peer.reply(
                    request, statuses[request["Call-ID"]], contact, body=self.peer.offer
                )

    def _ring(self, invite):
        caller = self.callers[re.search(r"sip:(\d+)@", invite["From"])[1]]
        caller.rung.append((re.search(r"sip:(\w+)@", invite.start)[1], invite["User-to-User"]))
        caller.answered = len(caller.rung) > caller.busy
        return 200 if caller.answered else 486

    def close(self):
        self._stopping = True
        self.join()
        self.peer.close()


async def until(condition):
    async with asyncio.timeout(PATIENCE):
        while not condition():
            await asyncio.sleep(0.02)


async def set_hold(call, direction):
    offer = call._negotiation.offer()
    version = re.search(r"o=\S+ \d+ (\d+)", offer)
    raised = str(int(version[1]) + call.dialog.sequence)
    offer = offer[: version.start(1)] + raised + offer[version.end(1) :]
    body = Body(SDP, offer.replace("a=sendrecv", f"a={direction}"))
    assert (await call.dialog.request("INVITE", {}, body)).status == 200


async def place(phone, site, route, caller, answer=None, hold=0):
    """Gives the answer, spoken or keyed, each time that it is asked for."""
    site.agents.callers[caller.account] = caller
    uri = f"sip:{(ROUTES | STEP_UPS)[route]}@{spell(site.asterisk.address)}"
    call = await phone.dial(uri, caller, caller.account, srtp="off")

    def over():
        return call.ending or caller.answered

    await until(lambda: over() or caller.quiet_frames is not None)
    if not over() and route in ROUTES:
        call.press(caller.account)
        await until(lambda: not call.pressing)
    if hold:
        await set_hold(call, "sendonly")
        with suppress(TimeoutError):
            await asyncio.wait_for(call.ended(), hold)
        if not over():
            await set_hold(call, "sendrecv")
    if isinstance(answer, str):
        call.press(answer)
    while isinstance(answer, np.ndarray) and not over():
        caller.quiet_frames = None
        await until(lambda: over() or (caller.quiet_frames or 0) > 25)
        call.play(answer)
        await until(lambda: over() or not call.playing)
    await until(over)
    call.hang_up()
    return caller


def place_all(site, calls):
    async def run():
        async with Phone() as phone:
            placed = (place(phone, site, route, *rest) for (route, _), rest in calls.items())
            return dict(zip(calls, await asyncio.gather(*placed), strict=True))

    return asyncio.run(run())


@pytest.fixture(scope="module")
def answers(corpus):
    """Two speakers who say different five digits."""
    with (corpus / "answers.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["line"] == "landline"]
    rows = [row for row in rows if row["source"] == "digits" and len(row["value"]) == 5]
    other = next(row for row in rows if row["value"][:2] != rows[0]["value"][:2])
    owner, impostor = (read_audio(corpus / row["audio"]) for row in (rows[0], other))
    return SimpleNamespace(value=rows[0]["value"], owner=owner, impostor=impostor)


@pytest.fixture(scope="module")
def site(answers, tmp_path_factory):
    root = Path(os.environ.get("IVR_ASTERISK_ROOT", "/"))
    if not (root / "usr/sbin/asterisk").exists():
        pytest.skip("needs Asterisk 22, installed or under IVR_ASTERISK_ROOT: see .ci/run")
    folder = tmp_path_factory.mktemp("pbx")
    (folder / "dialogue.yaml").write_text(DIALOGUE)
    (folder / "step-up.yaml").write_text(STEP_UP)
    with ExitStack() as running:
        store = running.enter_context(Store.open(folder / "data"))
        for account in range(1001, 1020):
            store.profiles.put(str(account), {"zip": answers.value, "pin": PIN})
        tokens = {scope: store.tokens.create(scope, [scope]) for scope in ("line", "redeem")}
        options = ["--data", folder / "data", "--http", 0, "--audiosocket", 0]
        server = Serve(folder / "ivr", *folder.glob("*.yaml"), *options)
        running.enter_context(closing(server)).wait_until_ready()
        url = server.wait_for(r"http://127.0.0.1:\d+")[0]
        replacements = {
            "192.0.2.10:5060": spell(server.address),
            "192.0.2.10:9092": server.logged("starting")[0]["audiosocket"],
            "https://ivr.example.com": url,
            "PASTE_THE_TOKEN_HERE": tokens["line"],
        }
        agents = running.enter_context(closing(Agents()))
        asterisk = Asterisk(
            root, folder / "a", replacements, spell(agents.peer.address), STEP_UP_PLAN
        )
        running.enter_context(closing(asterisk)).wait_for("Endpoint ivr is now Reachable")
        yield SimpleNamespace(
            server=server, asterisk=asterisk, agents=agents, store=store, url=url, tokens=tokens
        )


@pytest.fixture(scope="module")
def calls(site, answers):
    accounts = map(str, range(1001, 1020))
    kinds = {
        "owner": (0, answers.owner),
        "impostor": (0, answers.impostor),
        "busy": (2, answers.value),
        "held": (0, answers.value),
    }
    calls = {
        (route, kind): [Caller(next(accounts), busy), answer]
        for route in ROUTES
        for kind, (busy, answer) in kinds.items()
    }
    calls["sip", "held"].append(6)  # Longer than the question and its time-out.
    calls["audiosocket", "held"].append(PATIENCE)
    calls |= {(route, ""): [Caller(next(accounts)), PIN] for route in STEP_UPS}
    return place_all(site, calls)


def redeem(site, user_to_user):
    data = bytes.fromhex(user_to_user.removesuffix(";encoding=hex"))
    headers = {"Authorization": f"Bearer {site.tokens['redeem']}"}
    body = {"reference": data.decode().partition(";")[2]}
    url = f"{site.url}/v1/references/redeem"
    return httpx.post(url, json=body, headers=headers, trust_env=False).raise_for_status().json()


def record_of(site, caller):
    (record,) = site.store.calls.page(account=caller.account)
    return record


@by_each_route
def test_the_owner_is_verified_by_voice_and_reaches_the_agent_with_a_reference(site, calls, route):
    caller = calls[route, "owner"]
    ((phone, header),) = caller.rung
    record = redeem(site, header)
    assert (phone, record["outcome"], record["account"]) == ("agent", "verified", caller.account)
    assert (record["line"], record["number"]) == (route, caller.account)
    assert record["turns"][-1]["mode"] == "voice"


@by_each_route
def test_an_impostor_reaches_no_one(site, calls, route):
    caller = calls[route, "impostor"]
    spoken = [turn.decision for turn in record_of(site, caller).turns if turn.mode == "voice"]
    assert (caller.rung, spoken, record_of(site, caller).outcome) == ([], ["reject"], "rejected")


@by_each_route
def test_busy_phones_are_tried_in_turn_until_one_answers(site, calls, route):
    phones, headers = zip(*calls[route, "busy"].rung, strict=True)
    assert phones == ("agent", "reception", "agent")
    assert redeem(site, headers[-1])["outcome"] == "verified"


@pytest.mark.parametrize(
    ("route", "phone"), [("sip step-up", "reception"), ("audiosocket step-up", "agent")]
)
def test_a_step_up_asks_only_the_stricter_question(site, calls, route, phone):
    caller = calls[route, ""]
    ((rung, header),) = caller.rung
    record = redeem(site, header)
    assert (rung, record["dialogue"], record["account"]) == (phone, "step-up", caller.account)
    assert [(turn["field"], turn["decision"]) for turn in record["turns"]] == [("pin", "accept")]
    (found,) = site.store.calls.page(external_id=record["external_id"])
    assert found.id == record["id"]


def test_on_hold_a_sip_call_waits(site, calls):
    record = record_of(site, calls["sip", "held"])
    assert (record.outcome, [turn.mode for turn in record.turns]) == ("verified", ["keys", "keys"])


def test_on_hold_an_audiosocket_call_runs_out_and_is_not_counted(site, calls):
    caller = calls["audiosocket", "held"]
    assert (caller.rung, record_of(site, caller).outcome) == ([], "inconclusive")
    after, untouched = map(site.store.attempts.standing, (caller.account, "1019"))
    assert (after.calls_left, after.answers_left) == (untouched.calls_left, untouched.answers_left)


def test_with_the_hotline_stopped_callers_reach_the_agent_unverified(site, calls):
    site.server.close()
    stopped = {(route, ""): [Caller(f"20{n}")] for n, route in enumerate(ROUTES)}
    assert [caller.rung for caller in place_all(site, stopped).values()] == [[("agent", None)]] * 2
