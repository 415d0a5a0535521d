"""Webhooks, as the reference library of Standard Webhooks checks them."""

import asyncio
import re
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest
from click.testing import CliRunner
from standardwebhooks import Webhook, WebhookVerificationError

from ivr.cli.main import main
from ivr.dialogue import definition
from ivr.errors import IvrError
from ivr.resources import DIALOGUES
from ivr.store.store import Store
from ivr.web import webhooks
from tests.web.hosting import KEYS, PROFILE, wait_for


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        self.send_response(self.server.status)
        self.server.requests.append((self.path, body, dict(self.headers)))
        self.send_header("location", "/elsewhere")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def receiver():
    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.status, server.requests = 204, []
        server.url = f"http://127.0.0.1:{server.server_port}/ivr"
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        yield server
        server.shutdown()


def new_secret():
    return CliRunner().invoke(main, ["tokens", "webhook-secret"]).stdout.strip()


@pytest.fixture
def secret(monkeypatch):
    monkeypatch.setenv("IVR_WEBHOOK_SECRET", secret := new_secret())
    return secret


class Outbox:
    """A store with one outcome to send, and a clock that the test moves."""

    def __init__(self, store, bank):
        self.store, self._bank, self.dialogue = store, bank, bank.name
        store.calls.start("c1", dialogue=bank.name, line="sip", display_name="Zoë", webhook=True)
        store.calls.finish("c1", "rejected", {"reason": "wrong_answer"})

    def send(self, url, after=0):
        """One round, some seconds on. Returns how many are left."""

        async def run():
            dialogue = self._bank.model_copy(update={"webhook": definition.Webhook(url=url)})
            async with webhooks.sending_webhooks(self.store, [dialogue]):
                pass

        now = self.store.vault.clock() + after
        self.store.vault.clock = lambda: now
        asyncio.run(run())
        return self.store.outbox.count()


@pytest.fixture
def outbox(dialogues, monkeypatch):
    monkeypatch.setattr(webhooks, "_LAST_ROUND", 60)
    with Store.temporary() as store:
        yield Outbox(store, dialogues[0])


def test_each_of_several_secrets_signs(outbox, receiver, monkeypatch):
    secrets = [new_secret(), new_secret()]
    monkeypatch.setenv("IVR_WEBHOOK_SECRET", " ".join(secrets))
    assert outbox.send(receiver.url) == 0
    ((_, body, headers),) = receiver.requests
    for secret in secrets:
        event = Webhook(secret).verify(body, headers)
        assert (event["type"], event["data"]["display_name"]) == ("call.rejected", "Zoë")
    with pytest.raises(WebhookVerificationError):
        Webhook(new_secret()).verify(body, headers)


@pytest.mark.parametrize("status", [307, 404, 500])
def test_it_is_tried_again_later_until_it_is_taken(outbox, receiver, secret, status):
    receiver.status = status
    assert outbox.send(receiver.url) == 1
    receiver.status = 200
    assert outbox.send(receiver.url, after=1) == 1
    assert outbox.send(receiver.url, after=2) == 0
    sent = [(path, headers["webhook-id"]) for path, _, headers in receiver.requests]
    assert sent == [("/ivr", "c1")] * 2


def test_nothing_more_goes_to_an_address_that_is_gone_and_nothing_is_lost(
    outbox, receiver, secret, caplog
):
    receiver.status = 410
    assert outbox.send(receiver.url) == 1
    assert "ivr webhooks resume" in caplog.text
    receiver.status = 200
    assert outbox.send(receiver.url, after=3600) == 1
    assert len(receiver.requests) == 1
    assert outbox.send(f"{receiver.url}/new") == 0

    outbox.store.calls.start("c2", dialogue=outbox.dialogue, line="sip", webhook=True)
    outbox.store.calls.finish("c2", "rejected")
    assert outbox.send(receiver.url) == 1
    assert outbox.store.outbox.resume() == 1
    assert outbox.send(receiver.url) == 0


def test_a_receiver_that_hangs_or_is_down_loses_nothing(outbox, receiver, secret, monkeypatch):
    with socket.socket() as deaf, monkeypatch.context() as patch:
        patch.setattr(webhooks, "TIMEOUT", 0.1)
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        assert outbox.send(url) == 1
        deaf.listen()
        assert outbox.send(url, after=10) == 1
    assert outbox.send(receiver.url, after=10) == 0


def test_a_delivery_that_a_dead_server_held_is_taken_up(outbox, receiver, secret):
    assert outbox.store.outbox.claim(1, webhooks.LEASE)
    assert outbox.send(receiver.url) == 1
    assert outbox.send(receiver.url, after=webhooks.LEASE + 1) == 0


def test_delays_double_up_to_a_limit_and_heed_retry_after():
    assert 2 <= webhooks.retry_delay(1) < webhooks.retry_delay(2) < webhooks.retry_delay(3)
    assert webhooks.retry_delay(1, "120") == 120
    assert webhooks.retry_delay(1, "Fri, 31 Dec 1999") < 3
    assert webhooks.retry_delay(10**6) == webhooks.retry_delay(1, "9" * 999) == webhooks.MAX_DELAY


@pytest.mark.parametrize("bad", ["", "hunter2", "whsec_c2hvcnQ=", "whsec_" + "A" * 33])
def test_a_missing_or_weak_secret_stops_the_start(outbox, receiver, monkeypatch, bad):
    monkeypatch.setenv("IVR_WEBHOOK_SECRET", bad)
    with pytest.raises(IvrError, match="IVR_WEBHOOK_SECRET"):
        outbox.send(receiver.url)


@contextmanager
def killed_server(folder):
    """Runs `ivr serve`, and ends it as a crash would. Gives a function that reads its output."""
    command = [sys.executable, "-c", "from ivr.cli.main import main; main()", "serve"]
    command += ["dialogue.yaml", "--sip", "0", "--http", "0", "--workers", "1"]
    log = folder / "log"
    with (
        log.open("w") as file,
        subprocess.Popen(command, cwd=folder, stdout=file, stderr=file) as server,
    ):
        try:
            yield log.read_text
        finally:
            server.kill()


def test_it_arrives_after_the_server_is_killed_before_the_delivery(tmp_path, receiver, secret):
    bank = (DIALOGUES / "bank" / "dialogue.yaml").read_text()
    (tmp_path / "dialogue.yaml").write_text(f"{bank}\nwebhook: {receiver.url}\n")
    with Store.open(tmp_path / "ivr-data") as store:
        store.profiles.put("123456", PROFILE)
    receiver.status = 503
    with killed_server(tmp_path) as output:
        wait_for(lambda: '"ready"' in output(), 300)
        url, token = re.search(r"(http://\S+)/#token=(\S+)", output()).groups()
        headers = {"Authorization": f"Bearer {token}"}
        with httpx.Client(base_url=url, headers=headers, timeout=60, trust_env=False) as api:
            attempt = api.post("/v1/attempts", json={"account": "123456"}).json()
            for field, keys in KEYS.items():
                form = {"field": (None, field), "keys": (None, keys)}
                api.post(f"/v1/attempts/{attempt['id']}/answers", files=form).raise_for_status()
        wait_for(lambda: "not delivered" in output())
    assert KEYS["phone"] not in output()
    receiver.status, receiver.requests = 204, []
    with killed_server(tmp_path):
        _, body, headers = wait_for(lambda: receiver.requests, 300)[0]
    event = Webhook(secret).verify(body, headers)
    assert event["type"] == "call.verified"
    assert (event["data"]["id"], event["data"]["account"]) == (attempt["call_id"], "123456")
