"""Look-ups against a real HTTP server on loopback."""

import base64
import json
import logging
import threading
import time
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

import pytest

from ivr.answers.any_of import AnyOf
from ivr.answers.kinds import make_kind
from ivr.dialogue.loader import load_dialogue
from ivr.dialogue.lookup.client import HttpCrm
from ivr.dialogue.lookup.connection import LookupFailed
from ivr.dialogue.lookup.definition import Lookup
from ivr.dialogue.lookup.records import read_profiles
from ivr.dialogue.problems import DialogueError
from ivr.store.profiles import Profile
from ivr.store.queries import ByAccount, ByKeys, ByNumber, BySearch
from tests.store.together import together

TIMEOUT = 2.0
FIELDS = dict.fromkeys(["zip", "paid", "member", "pet", "tags"], make_kind("phrase"))
ANN = {"id": "ab-12345", "home": [{"main": False, "zip": "10001"}, {"main": True, "zip": "02134"}]}
BOB = {"id": "CA12345", "home": [{"main": True, "zip": 94110}], "paid": 7, "notes": "x" * 5000}
NESTED = {"records": "data", "map": {"account": "id", "zip": "home[?main].zip"}}
HOUSEHOLD = [
    Profile("AB12345", {"zip": "02134"}),
    Profile("CA12345", {"zip": "94110", "paid": "7"}),
]
REPLIES = {
    "0012": (200, b'{"ZIP": "02134", "paid": 12.55, "member": true, "pet": null, "tags": []}'),
    "500": (500, b"{}"),
    "302": (302, b"{}"),
    "BIG": (200, b'{"a": "%s"}' % (b"x" * 2**20)),
    "TEXT": (200, b'"a"'),
    "SLOW": (200, b"{}"),
    **dict.fromkeys(
        ["?phone=%2B442079460958", "?n=02079460958", "?zip=02134&name=o%27neil", "2212345"],
        (200, json.dumps({"data": [BOB, ANN]}).encode()),
    ),
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.look_up(self.path.removeprefix("/customers/"))

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        if self.path == "/token":
            self.issue_token(dict(parse_qsl(body)))
        else:
            self.look_up(*json.loads(body).values())

    def issue_token(self, form):
        basic = base64.b64decode(self.headers.get("Authorization", "")[6:]).decode()
        if (basic or f"{form['client_id']}:{form['client_secret']}") != "hotline:sesame":
            return self.reply(401, b'{"error": "invalid_client"}')
        self.server.token_requests.append(form)
        self.server.tokens.add(token := f"t{len(self.server.token_requests)}")
        issued = {"access_token": token, "token_type": "Bearer", "expires_in": 3600, "scope": "all"}
        return self.reply(200, json.dumps(issued).encode())

    def look_up(self, wanted):
        self.server.requests.append(self.headers)
        status, body = REPLIES.get(wanted, (404, b""))
        if wanted == "SLOW":
            self.server.over.wait()
        token = self.headers["Authorization"].removeprefix("Bearer ")
        self.reply(status if token in self.server.tokens else 401, body)

    def reply(self, status, body):
        with suppress(ConnectionError):  # The look-up may have given up.
            self.send_response(status)
            self.send_header("Location", "/customers/0012")
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 32


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("CRM_TOKEN", "t")
    monkeypatch.setenv("CRM_SECRET", "sesame")
    with Server(("127.0.0.1", 0), Handler) as server:
        server.over, server.tokens = threading.Event(), {"t"}
        server.requests, server.token_requests = [], []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        yield server
        server.over.set()
        server.shutdown()


def crm(server, path="", **keys):
    keys = keys if "oauth" in keys else {"token_env": "CRM_TOKEN", **keys}
    keys |= {key: f"{server.url}/customers/{keys[key]}" for key in keys if key.startswith("by_")}
    lookup = Lookup(url=f"{server.url}/customers/{path}", timeout=TIMEOUT, **keys)
    return closing(HttpCrm(lookup, FIELDS))


def outcome(client, query):
    start = time.monotonic()
    try:
        result = client.find([query])
    except LookupFailed as error:
        result = str(error)
    assert time.monotonic() - start >= TIMEOUT
    return result


def outcomes(cases):
    """Each case is a client and a query. All run at once."""

    def run(number):
        with cases[number][0] as client:
            return outcome(client, cases[number][1])

    return together(len(cases), run)


def test_every_result_takes_the_whole_time_out_and_logs_no_account(server, caplog):
    caplog.set_level(logging.INFO)
    found = [Profile("0012", {"zip": "02134", "paid": "12.55", "member": "yes"})]
    cases = [("{account}", "00-12"), ("", "0012"), ("{account}", "9"), ("{account}", "x/../0012?")]
    cases += [("{account}", account) for account in ("500", "302", "BIG", "TEXT", "SLOW")]
    results = outcomes([(crm(server, path), ByAccount(account)) for path, account in cases])
    assert results[:4] == [found, found, [], []]
    causes = [
        "status was 500",
        "status was 302",
        "more than",
        "not a JSON object",
        "no whole reply",
    ]
    assert all(cause in result for cause, result in zip(causes, results[4:], strict=True)), results
    assert "0012" not in caplog.text


def test_while_real_accounts_fail_unknown_ones_fail_too(server):
    with crm(server) as client:
        results = [outcome(client, ByAccount(account)) for account in ("500", "9", "0012", "9")]
    assert [type(result) for result in results] == [str, str, list, list]
    assert results[2:] == [[Profile("0012", results[2][0].values)], []]


def test_one_request_finds_a_household_by_number_search_or_keys(server):
    headers = {"client_id": "hotline", "X-Api-Key": {"env": "CRM_SECRET"}}
    number = ByNumber("phone", "020 7946 0958", "en-GB")
    cases = [
        ({"by_number": "?phone={number}"}, number),
        ({"by_number": "?n={national_number}"}, number),
        ({"by_search": "?zip={zip}&name={name}"}, BySearch({"zip": "02134", "name": "o'neil"})),
        ({"by_keys": ""}, ByKeys("2212345")),
    ]
    clients = [(crm(server, headers=headers, **NESTED, **url), query) for url, query in cases]
    assert outcomes(clients) == [HOUSEHOLD] * 4
    sent = [(got["client_id"], got["X-Api-Key"], got["User-Agent"]) for got in server.requests]
    assert sent == [("hotline", "sesame", "ivr")] * 4


def test_oauth_tokens_are_reused_and_replaced_when_revoked(server):
    def run(number):
        oauth = {
            "token_url": f"{server.url}/token",
            "client_id": ["hotline", "hotline", "stranger"][number],
            "client_secret_env": "CRM_SECRET",
            "scope": ["read", "search"],
            "credentials_in": "body" if number else "header",
        }
        with crm(server, oauth=oauth) as client:
            first = outcome(client, ByAccount("0012"))
            if revoking.wait() == 0:
                counts.append(len(server.token_requests))
                server.tokens.clear()
            revoking.wait()
            return first, outcome(client, ByAccount("0012"))

    revoking, counts = threading.Barrier(3), []
    *granted, refused = together(3, run)
    assert [[len(found) for found in pair] for pair in granted] == [[1, 1], [1, 1]]
    assert all("401, 'invalid_client'" in message for message in refused)
    assert (counts, len(server.token_requests)) == ([2], 4)
    forms = {(form["grant_type"], form["scope"]) for form in server.token_requests}
    assert forms == {("client_credentials", "read search")}


@pytest.mark.parametrize(
    ("query", "reply", "accounts"),
    [
        (ByAccount("AB12345"), {"data": [ANN, BOB]}, ["AB12345"]),
        (ByAccount("0AB12345"), {"data": ANN}, []),  # The CRM ignored the zero.
        (ByKeys("2312345"), {"data": [ANN]}, []),
        (ByAccount("AB12345"), {"data": [], "total": 0}, []),
        (ByAccount("AB12345"), {"error": "no such member"}, []),
        (ByNumber("phone", "1"), {"data": [ANN, ANN, {"message": "that is all"}]}, ["AB12345"]),
    ],
)
def test_only_customers_that_answer_the_query_are_taken(query, reply, accounts):
    lookup = Lookup(url="https://crm.example/", **NESTED)
    found = read_profiles(json.dumps(reply).encode(), query, lookup, FIELDS)
    assert [profile.account for profile in found] == accounts


def test_a_list_gives_several_right_values_only_where_the_question_takes_them():
    reply = b'{"paid": [{"sum": 4.5}, {"sum": "7"}, {"sum": 9}], "zip": ["02134", "10001"]}'
    lookup = Lookup(url="https://crm.example/", map={"paid": "paid[].sum"})
    kinds = FIELDS | {"paid": AnyOf(inner=make_kind("amount"), count=2)}
    assert read_profiles(reply, ByAccount("1"), lookup, kinds) == [Profile("1", {"paid": "4.5; 7"})]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("url: http://crm.example/", "in the clear"),
        ("url: ftp://localhost/", "expected an address"),
        ("url: 'https://{account}/'", "fixed host"),
        ("url: https://c/", "set lookup.by_number"),
        ("url: https://c/, by_number: 'https://c/{phone}'", "no placeholder {phone}"),
        ("url: https://c/, fields: zip, by_search: https://c/", "remove 'by_search'"),
        ("url: https://c/, fields: zip, map: {zap: a}", "use one of account, zip"),
        ("url: https://c/, map: {zip: 'a[['}", "expected a JMESPath"),
        ("url: https://c/, headers: {X-Api-Key: hunter2}", "X-Api-Key is a secret"),
        ('url: https://c/, headers: {X-Team: "a\\r\\nb: c"}', "one line"),
    ],
)
def test_a_faulty_look_up_is_refused_with_its_cause(tmp_path, keys, message):
    (tmp_path / "d.yaml").write_text(
        "name: a\nidentify: {calling_number: phone}\n"
        f"questions: [{{field: zip, kind: digits, prompt: Zip}}]\nlookup: {{{keys}}}\n"
    )
    with pytest.raises(DialogueError, match=message):
        load_dialogue(tmp_path / "d.yaml")
