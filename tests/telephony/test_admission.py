"""Who may call, what is refused, and with which status."""

import asyncio
import hashlib
import re
from ipaddress import ip_network

import pytest

from ivr.telephony.settings import Credentials, SettingsError, SipSettings
from ivr.telephony.sippy import digest_auth
from tests.telephony.exchange import free_port, wait_until

LOGIN = Credentials("pbx", "correct horse")


def proof(challenge, password):
    def md5(*parts):
        return hashlib.md5(":".join(parts).encode()).hexdigest()

    nonce = re.search('nonce="([^"]+)"', challenge["WWW-Authenticate"])[1]
    secret, request = md5("pbx", "ivr", password), md5("INVITE", "sip:x")
    response = md5(secret, nonce, "00000001", "c", "auth", request)
    fields = f'realm="ivr", nonce="{nonce}", uri="sip:x", response="{response}", cnonce="c"'
    return {"Authorization": f'Digest username="pbx", {fields}, qop=auth, nc=00000001'}


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "192.0.2.1"])
def test_an_open_address_needs_peers_or_credentials(host):
    with pytest.raises(SettingsError, match="--trust"):
        SipSettings(host=host)
    assert not SipSettings(host=host, credentials=LOGIN).trusts("127.0.0.1")


def test_by_default_only_loopback_is_heard_and_trusted():
    settings = SipSettings()
    assert settings.host == "127.0.0.1"
    assert settings.trusts("127.0.0.2")
    assert not settings.trusts("192.0.2.1")


def test_only_trusted_peers_may_call(start, peer_of):
    exchange = start(trusted_peers=(ip_network("127.0.0.2"),))
    stranger, trunk = peer_of(exchange, "127.0.0.3"), peer_of(exchange, "127.0.0.2")
    claim = f"SIP/2.0/UDP 127.0.0.2:{stranger.address[1]};received=127.0.0.2;branch=z9hG4bK1"
    assert stranger.invite({"Via": claim}).status == 403
    headers = {"X-Account": "123456", "P-Asserted-Identity": '"A" <tel:+15550199>, <sip:b@c>'}
    assert trunk.invite(headers).status == 200
    caller = exchange.desk().caller
    assert (caller.number, caller.headers["x-account"]) == ("+15550199", "123456")


def test_a_stranger_cannot_act_in_a_call_without_its_tags(exchange, peer, peer_of):
    peer.invite()
    stranger = peer_of(exchange)
    for header in ("To", "From"):
        stranger.fixed = peer.fixed | {header: f"{peer.fixed[header]}0"}
        assert stranger.ask("BYE").status == 481
    assert exchange.desk().events == []


def test_credentials_admit_a_call_once_and_vouch_for_no_header(start, peer_of):
    exchange = start(credentials=LOGIN)
    peer = peer_of(exchange)
    challenge = peer.invite()
    assert challenge.status == 401
    assert peer.invite(proof(challenge, "wrong")).status == 401
    assert peer.invite({"Authorization": "Digest username"}).status == 401
    right = proof(challenge, LOGIN.password)
    claims = {"X-Account": "123456", "P-Asserted-Identity": "<tel:+15550199>"}
    assert peer.invite(right | claims).status == 200
    assert (exchange.desk().caller.number, exchange.desk().caller.headers) == ("5550100", {})
    peer.new_call()
    assert peer.invite(right).status == 401


def test_a_proof_works_only_from_the_address_that_was_challenged(start, peer_of):
    exchange = start(credentials=LOGIN)
    peer, listener = peer_of(exchange), peer_of(exchange, "127.0.0.2")
    right = proof(peer.invite(), LOGIN.password)
    assert listener.invite(right).status == 401
    assert peer.invite(right).status == 200


@pytest.mark.parametrize("password", [LOGIN.password, "wrong"])
def test_an_old_nonce_is_called_stale_whatever_the_password(start, peer_of, monkeypatch, password):
    peer = peer_of(start(credentials=LOGIN))
    challenge = peer.invite()
    assert "stale" not in peer.invite(proof(challenge, "wrong"))["WWW-Authenticate"]
    monkeypatch.setattr(digest_auth, "NONCE_SECONDS", -1)
    assert "stale=true" in peer.invite(proof(challenge, password))["WWW-Authenticate"]


def test_ten_wrong_passwords_shut_out_their_address_for_a_while(start, peer_of):
    exchange = start(credentials=LOGIN)
    guesser, owner = peer_of(exchange, "127.0.0.2"), peer_of(exchange)
    challenge = guesser.invite()
    for guess in range(10):
        assert guesser.invite(proof(challenge, str(guess))).status == 401
        # As if sent with the owner's address forged: the guesser never sees a nonce for that.
        assert owner.invite(proof(challenge, str(guess))).status == 401
    assert guesser.invite(proof(challenge, LOGIN.password)).status == 403
    assert owner.invite(proof(owner.invite(), LOGIN.password)).status == 200
    exchange.skip(600)
    assert guesser.invite(proof(guesser.invite(), LOGIN.password)).status == 200


def test_one_request_holds_one_guess(start, peer_of):
    peer = peer_of(start(credentials=LOGIN))
    challenge = peer.invite()
    second = {"authorization": proof(challenge, LOGIN.password)["Authorization"]}
    assert peer.invite(proof(challenge, "wrong") | second).status == 401


def test_options_says_whether_a_call_would_be_served(exchange, peer):
    exchange.trouble = "starting"
    for refused in (peer.ask("OPTIONS"), peer.invite()):
        assert (refused.status, refused["Retry-After"]) == (503, "5")
        assert "starting" in refused["Warning"]
    exchange.trouble = None
    assert peer.ask("OPTIONS").status == 200


@pytest.mark.parametrize("limit", ["max_calls", "max_calls_per_peer", "rtp_ports"])
def test_past_a_limit_calls_get_503_until_one_ends(start, peer_of, limit):
    port = free_port() // 2 * 2
    exchange = start(**{limit: range(port, port + 2) if limit == "rtp_ports" else 1})
    first, second = peer_of(exchange), peer_of(exchange)
    assert first.invite().status == 200
    refused = second.invite()
    assert (refused.status, refused["Retry-After"]) == (503, "5")
    if limit == "max_calls_per_peer":
        assert peer_of(exchange, "127.0.0.2").invite().status == 200
    first.hang_up_by_key()
    assert second.invite().status == 200


def test_no_call_is_added_while_media_runs_late(peer, monkeypatch):
    monkeypatch.setattr("ivr.telephony.switchboard.MAX_TICK_LAG", -1)
    assert peer.invite().status == 503
    assert peer.ask("OPTIONS").status == 503


def test_defaults_take_250_calls_from_one_address(exchange, peer):
    held = peer.offer + "a=inactive\r\n"
    for _ in range(250):
        peer.new_call()
        peer.send(peer.compose("INVITE", body=held))
        peer.receive(lambda it: it["Call-ID"] == peer.fixed["Call-ID"])
    assert exchange.switchboard.calls == 250


def test_draining_refuses_new_calls_and_waits_for_the_rest(exchange, peer, peer_of):
    peer.invite()
    drained = asyncio.run_coroutine_threadsafe(exchange.switchboard.drain(), exchange.loop)
    late = peer_of(exchange)
    wait_until(lambda: late.ask("OPTIONS").status == 503)
    assert late.invite().status == 503
    assert not drained.done()
    assert peer.hang_up_by_key()["X-IVR-Result"] == "verified"
    drained.result(10)


def test_closing_ends_calls_in_error(exchange, peer):
    peer.invite()
    exchange.desk()
    exchange.close()
    assert peer.expect("BYE")["X-IVR-Result"] == "error"


def test_a_port_in_use_is_named(exchange, start):
    with pytest.raises(SettingsError, match=f"127.0.0.1:{exchange.address[1]}: Address already"):
        start(port=exchange.address[1])


@pytest.mark.parametrize(
    ("uri", "to", "name"),
    [
        ("sip:+1-415-555-0100@127.0.0.1;user=phone", "x", "bank"),
        ("tel:+14155550100", "x", "bank"),
        ("sip:200@127.0.0.1", "14155550100", "clinic"),
        ("sip:account@127.0.0.1", "200", "clinic"),
    ],
)
def test_the_dialled_number_picks_the_hotline(start, peer_of, uri, to, name):
    exchange = start({"+14155550100": "bank", "200": "clinic"})
    peer_of(exchange).invite({"To": f"<sip:{to}@127.0.0.1>"}, uri=uri)
    assert exchange.desk().name == name


@pytest.mark.parametrize(
    ("change", "status"),
    [
        ((b" SIP/2.0\r\n", b" SIP/3.0\r\n"), 505),
        ((b"INVITE sip:", b"INVITE http:"), 416),
        ((b"INVITE sip:hotline@", b"INVITE sip:hotline@@"), 400),
        ((b"INVITE sip:", b"OPTIONS sip:"), 400),
        ((b"Content-Length: ", b"Content-Length: 9"), 400),
        ((b"Content-Length: ", b"Content-Length: -"), 400),
        ((b"Max-Forwards", b"Record-Route: <sip:\r\nMax-Forwards"), 400),
        ((b"Max-Forwards", b"Content-Encoding: gzip\r\nMax-Forwards"), 415),
        ((b"application/sdp", b"text/plain"), 415),
        ((b"v=0", b"v=1"), 488),
        ((b"RTP/AVP 0", b"RTP/AVP 3"), 488),
        ((b"Max-Forwards", b"Expires: soon\r\nRequire: 100rel\r\nMax-Forwards"), 200),
    ],
)
def test_a_flawed_invite_gets_its_status(peer, change, status):
    peer.send(peer.compose("INVITE", body=peer.offer).replace(*change, 1))
    assert peer.final("INVITE").status == status
