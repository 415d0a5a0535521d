"""Tokens, scopes, limits and the form of errors."""

import json
import logging
import re
import tempfile
import time
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from select import select
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from click.testing import CliRunner
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from ivr.call.hotline import Hotline
from ivr.cli.main import main
from ivr.errors import IvrError
from ivr.store.errors import StoreError
from ivr.store.store import Store
from ivr.web import backend, gate
from ivr.web.app import CONSOLE
from ivr.web.scopes import Scope
from ivr.web.server import serving_http
from tests.web.hosting import wait_for


def operations(site):
    for path, methods in site.api.get("/openapi.json").json()["paths"].items():
        for method, operation in methods.items():
            yield method.upper(), re.sub(r"{.*?}", "1", path), operation


def problem(response, status):
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    assert response.json().keys() == {"title", "status", "detail"}
    assert response.json()["status"] == status
    return response.json()["detail"]


def line_status(site, token):
    protocols = ["ivr.line", f"bearer.{token}"] if token else None
    with pytest.raises(InvalidStatus) as refusal:
        connect(site.url.replace("http", "ws") + "/v1/line", subprotocols=protocols, proxy=None)
    return refusal.value.response.status_code


@pytest.mark.parametrize("token", [None, "ivr_made-up"])
def test_every_route_but_health_refuses_a_request_without_a_token(site, token):
    routes = [(method, path) for method, path, _ in operations(site) if path != "/health"]
    assert len(routes) >= 20
    with site.client(token) as client:
        for method, path in [*routes, ("GET", "/openapi.json"), ("GET", "/no-such-route")]:
            response = client.request(method, path, content=b"{not even JSON")
            problem(response, 401)
            assert response.headers["www-authenticate"] == "Bearer"
        assert client.get("/health").json() == {"status": "ready"}
    assert line_status(site, token) == 401


def test_each_route_needs_its_one_scope(site):
    everything_but = {
        scope: site.client(site.token_for(*set(Scope) - {scope})) for scope in map(str, Scope)
    }
    for method, path, operation in operations(site):
        if path not in ("/health", "/v1/token"):
            (scope,) = operation["security"][0]["token"]
            assert scope in problem(everything_but[scope].request(method, path), 403)
    assert line_status(site, site.token_for(*set(Scope) - {Scope.LINE})) == 403


def test_the_public_files_are_the_consoles_own_and_load_nothing_from_elsewhere(site):
    with site.client() as client:
        policy = client.get("/").raise_for_status().headers["content-security-policy"]
        assert "default-src 'none'" in policy
        assert not re.search(r"unsafe|\*|https?:|data:", policy)
        assert "javascript" in client.get("/console/main.js").headers["content-type"]
        for path in ("/console/..%2fapp.py", "/console/%2e%2e/v1/calls", "/console/%00"):
            problem(client.get(path), 404)
    for path in CONSOLE.rglob("*.*"):
        assert set(re.findall(r"https?://[^/]+", path.read_text())) <= {"http://www.w3.org"}


def test_a_revoked_token_ends_at_once(site):
    client = site.client(site.store.tokens.create("leaver", ["calls"]))
    assert client.get("/v1/token").json() == {"name": "leaver", "scopes": ["calls"]}
    site.store.tokens.revoke("leaver")
    problem(client.get("/v1/token"), 401)


def test_bodies_over_the_limit_are_refused_whether_or_not_they_say_their_size(site):
    json = {"content-type": "application/json"}
    too_much = b" " * (gate.MAX_JSON_BYTES + 1)
    for body in (too_much, iter([too_much])):
        assert "limit" in problem(site.api.put("/v1/profiles/1", content=body, headers=json), 413)
    audio = {"audio": bytes(gate.MAX_UPLOAD_BYTES)}
    assert "limit" in problem(site.api.post("/v1/verify", files=audio), 413)


def test_a_body_that_stalls_is_given_up(site, monkeypatch):
    monkeypatch.setattr(gate, "STALL_SECONDS", 0.1)
    with closing(HTTPConnection(site.url.removeprefix("http://"), timeout=60)) as connection:
        headers = {"Authorization": f"Bearer {site.token}", "Content-Length": "9"}
        connection.request("PUT", "/v1/profiles/1", b"{", headers)
        assert connection.getresponse().status == 408


def begin_upload(site):
    connection = HTTPConnection(site.url.removeprefix("http://"), timeout=60)
    headers = {
        "Authorization": f"Bearer {site.token}",
        "Content-Type": "multipart/form-data; boundary=b",
        "Content-Length": "99999",
    }
    part = b'--b\r\nContent-Disposition: form-data; name="audio"; filename="a.wav"\r\n\r\n'
    connection.request("POST", "/v1/verify", part, headers)
    return closing(connection)


def test_uploads_that_drip_keep_no_other_out(site):
    with ExitStack() as stack:
        for _ in range(gate.MAX_UPLOADS_AT_ONCE + 4):
            stack.enter_context(begin_upload(site))
        for _ in range(3):
            claim = {"kind": "digits", "expected": "7"}
            reply = site.api.post("/v1/verify", data=claim, files={"audio": b"no audio"})
            assert "not readable as audio" in problem(reply, 422)


def test_an_upload_that_drips_is_given_up_though_it_never_stalls(site, monkeypatch):
    monkeypatch.setattr(gate, "STALL_SECONDS", 1)
    with begin_upload(site) as connection:
        for _ in range(200):
            if select([connection.sock], [], [], 0.1)[0]:
                break
            connection.send(b"x")
        else:
            pytest.fail("the server still waits")
        assert connection.getresponse().status == 408


def test_half_an_emoji_is_not_stored(site):
    json = {"content-type": "application/json"}
    reply = site.api.put(
        "/v1/profiles/771", content=rb'{"values": {"pet": "\ud83d"}}', headers=json
    )
    assert reply.status_code == 422
    assert site.store.profiles.get("771") is None


@pytest.mark.parametrize("sent", [b"", b"GET /health HTTP/1.1\r\nHo"])
@pytest.mark.parametrize("after_a_request", [False, True])
def test_a_connection_that_brings_no_request_is_closed(site, monkeypatch, sent, after_a_request):
    monkeypatch.setattr("ivr.web.server.HEAD_SECONDS", 2)
    with closing(HTTPConnection("127.0.0.1", site.api.base_url.port, timeout=30)) as connection:
        connection.connect()
        if after_a_request:
            connection.request("GET", "/health")
            connection.getresponse().read()
        connection.sock.sendall(sent)
        assert connection.sock.recv(1) == b""


def test_a_call_and_a_slow_reply_outlast_the_wait_for_a_request(site, monkeypatch):
    monkeypatch.setattr("ivr.web.server.HEAD_SECONDS", 2)
    monkeypatch.setattr(site.store.calls, "page", lambda **_: time.sleep(2.5) or [])
    with site.dial() as line, site.client(site.token) as api:
        assert api.get("/v1/calls").status_code == 200
        line.send("no message")
        assert json.loads([each for each in line if isinstance(each, str)][-1])["type"] == "error"


def test_too_many_uploads_at_once_are_told_to_come_back(site, monkeypatch):
    monkeypatch.setattr(gate, "MAX_UPLOADS_AT_ONCE", 0)
    response = site.api.post("/v1/verify", files={"audio": b"RIFF"})
    problem(response, 503)
    assert response.headers["retry-after"]
    assert site.api.get("/v1/calls").is_success


def test_a_large_upload_never_reaches_the_disk(site, monkeypatch):
    moved = []
    monkeypatch.setattr(tempfile.SpooledTemporaryFile, "rollover", lambda file: moved.append(file))
    claim = {"kind": "digits", "expected": "1"}
    problem(site.api.post("/v1/verify", data=claim, files={"audio": bytes(3_000_000)}), 422)
    assert moved == []


def test_no_request_reaches_a_log_or_a_tracer(site, caplog, monkeypatch):
    tracing = Mock()
    monkeypatch.setattr("opentelemetry.trace.get_tracer_provider", lambda: tracing)
    caplog.set_level(logging.DEBUG)
    assert site.api.get("/v1/locks/4000111122223333").status_code == 200
    ours = [record.getMessage() for record in caplog.records if record.name != "httpx"]
    assert "4000111122223333" not in "".join(ours)
    assert not tracing.mock_calls


def test_errors_have_one_form_and_repeat_no_answer(site):
    problem(site.api.get("/v1/nothing"), 404)
    problem(site.api.post("/v1/calls"), 405)
    assert "query.limit" in problem(site.api.get("/v1/calls?limit=201"), 422)
    json = {"content-type": "application/json"}
    for body in (b'{"values": {"zip": "94110"', b"[" * 100_000, b"\xff\xfe"):
        response = site.api.put("/v1/profiles/1", content=body, headers=json)
        assert response.is_client_error
        assert "94110" not in problem(response, response.status_code)
    detail = problem(site.api.put("/v1/profiles/1", json={"values": {"zip": 94110}}), 422)
    assert "values.zip" in detail
    assert "94110" not in detail


@pytest.mark.parametrize(("error", "status"), [(StoreError, 503), (ZeroDivisionError, 500)])
@pytest.mark.parametrize(("part", "method"), [("tokens", "find"), ("calls", "listing")])
def test_our_own_faults_tell_nothing_of_the_inside(site, monkeypatch, part, method, error, status):
    def fail(*_, **__):
        raise error("/secret/place")

    monkeypatch.setattr(getattr(site.store, part), method, fail)
    with site.client(site.token) as client:
        assert "secret" not in problem(client.get("/v1/calls"), status)


def test_the_first_start_makes_a_token_and_health_waits_for_the_hotline(site, dialogues, tmp_path):
    with Store.open(tmp_path) as store:
        starts = []
        for _ in range(2):
            serving = serving_http(Hotline(dialogues, store), "127.0.0.1", 0)
            with site.portal.wrap_async_context_manager(serving) as web:
                starts.append(web)
                client = site.client(starts[0].first_token)
                problem(client.get(f"{web.url}/health"), 503)
                assert client.get(f"{web.url}/v1/token").json()["scopes"] == sorted(Scope)
                attempt = client.post(f"{web.url}/v1/attempts", json={"account": "1"})
                assert "starting" in problem(attempt, 503)
        token = starts[0].first_token
        assert token in starts[0].greeting
        assert starts[1].first_token is None
        assert "token" not in starts[1].greeting
        assert not any(token.encode() in path.read_bytes() for path in tmp_path.iterdir())


def test_a_port_in_use_is_named(site):
    port = int(site.url.rpartition(":")[2])
    serving = serving_http(site.hotline, "127.0.0.1", port)
    with pytest.raises(IvrError, match=f"127.0.0.1:{port}: Address already in use"):
        site.portal.call(serving.__aenter__)


def test_ivr_tokens_makes_lists_and_revokes(tmp_path):
    def tokens(*arguments):
        return CliRunner().invoke(main, ["tokens", *arguments, "--data", str(tmp_path)])

    secret = tokens("create", "crm", "--scope", "redeem", "--scope", "CALLS").stdout.strip()
    with Store.open(tmp_path) as store:
        assert store.tokens.find(secret).scopes == {"calls", "redeem"}
        assert "already" in tokens("create", "crm", "--scope", "all").stderr
        assert "--scope" in tokens("create", "other").stderr
        assert re.fullmatch(r"crm .* calls redeem\n", tokens("list").stdout)
        assert tokens("revoke", "crm").exit_code == 0
        assert store.tokens.find(secret) is None
        assert "no token named 'crm'" in tokens("revoke", "crm").stderr


def test_requests_give_way_only_while_a_call_is_up(site, monkeypatch):
    rests = []
    clock = SimpleNamespace(**{**vars(time), "sleep": rests.append})
    monkeypatch.setattr(backend, "time", clock)
    wait_for(lambda: not site.hotline.calls)
    site.api.get("/v1/calls").raise_for_status()
    assert rests == []
    with site.dial() as line:
        line.recv()
        site.api.get("/v1/calls").raise_for_status()
    assert len(rests) >= 2  # After the token, and after the list.
