"""One-time codes in uploads, posted to a real HTTP server."""

import json
import queue
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from ivr.dialogue.loader import load_dialogue
from ivr.store.code_sends import admit_send
from tests.web.hosting import KEYS, recording, running_site

DIALOGUE = """
name: example-bank
identify: {length: 6}
questions:
  - {field: zip, kind: digits, length: 5, prompt: "What is your zip code?"}
  - field: code
    kind: digits
    length: 8
    prompt: What is the code?
    send: {url: "http://127.0.0.1:PORT/codes", token_env: SMS_TOKEN}
"""


class Sender(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.posts.put(body | {"authorization": self.headers["Authorization"]})
        self.send_response(self.server.statuses.get(timeout=30))
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def sender():
    """It answers each post only when the test gives it a status."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Sender) as server:
        server.posts, server.statuses = queue.Queue(), queue.Queue()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def site(sender, tmp_path_factory):
    path = tmp_path_factory.mktemp("codes") / "dialogue.yaml"
    path.write_text(DIALOGUE.replace("PORT", str(sender.server_port)))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SMS_TOKEN", "open-sesame")
        with running_site([load_dialogue(path)]) as site:
            yield site


def reach_code(site, account):
    return site.answer(site.begin(account), keys=KEYS["zip"])


@pytest.mark.parametrize("status", [204, 500])
def test_the_code_is_posted_in_the_background_and_repeated_on_request(site, sender, status):
    account = site.new_account()
    attempt = site.answer(reach_code(site, account), missed="send_again")
    first, second = sender.posts.get(timeout=30), sender.posts.get(timeout=30)
    for _ in range(2):
        sender.statuses.put(status)
    assert first == second
    assert (first["account"], first["call_id"]) == (account, attempt["call_id"])
    assert first["authorization"] == "Bearer open-sesame"
    assert site.answer(attempt, keys=first["code"])["outcome"] == "verified"
    assert first["code"] not in site.api.get(f"/v1/calls/{attempt['call_id']}").text


def test_an_account_past_its_limit_is_asked_alike_and_sent_nothing(site, sender):
    account = site.new_account()
    while admit_send(site.store.vault, account):
        pass
    attempt = reach_code(site, account)
    site.portal.call(site.hotline.codes.drain)
    assert attempt["question"]["field"] == "code"
    assert sender.posts.empty()


def test_an_unclear_upload_has_its_cause_on_record(site):
    attempt = site.answer(site.begin(site.new_account()), audio=recording("nine four one"))
    (turn,) = site.store.calls.get(attempt["call_id"]).turns
    assert (turn.decision, turn.cause) == ("unsure", "incomplete")
