"""Profiles and dynamic answers that come by HTTP."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from ivr.dialogue.accounts import Accounts
from ivr.errors import IvrError
from ivr.store.queries import ByAccount
from tests.dialogue.calls import ACCOUNT, PROFILE, UNKNOWN, bank

REMOTE = {ACCOUNT: {"zip": "10001"}, "777777": PROFILE}


class Customers(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append((self.path, self.headers["Authorization"]))
        profile = REMOTE.get(self.path[1:])
        self.send_response(200 if profile else 404)
        self.end_headers()
        self.wfile.write(json.dumps(profile).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Customers) as server:
        server.asked = []
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        yield server
        server.shutdown()


def find(store, server, accounts, **keys):
    url = f"http://127.0.0.1:{server.server_port}/{{account}}"
    finder = Accounts(bank(lookup={"url": url, "timeout": 2.5, **keys}), store)
    with closing(finder), ThreadPoolExecutor() as threads:
        return list(threads.map(finder.find, map(ByAccount, accounts)))


def test_whole_profile_comes_by_http(store, server, monkeypatch):
    monkeypatch.setenv("CRM_TOKEN", "sesame")
    known, unknown = find(store, server, ["777777", UNKNOWN], token_env="CRM_TOKEN")
    assert (known.decoy, known.candidates[0].values) == (False, PROFILE)
    assert (unknown.decoy, unknown.candidates[0].values.keys()) == (True, PROFILE.keys())
    assert {token for _, token in server.asked} == {"Bearer sesame"}


def test_dynamic_answer_replaces_the_stored_one(store, server):
    store.profiles.put("222222", PROFILE)
    fresh, stale, unstored = find(store, server, [ACCOUNT, "222222", "777777"], fields="zip")
    assert fresh.candidates[0].values == PROFILE | {"zip": "10001"}
    assert "zip" not in stale.candidates[0].values
    assert (unstored.decoy, len(server.asked)) == (True, 3)


def test_missing_token_stops_the_start(store, server):
    with pytest.raises(IvrError, match="NO_SUCH_TOKEN"):
        find(store, server, [], token_env="NO_SUCH_TOKEN")
