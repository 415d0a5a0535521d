import hashlib
import os
import re
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from ipaddress import ip_network

import pytest

from ivr.telephony.pjsua2 import stack
from ivr.telephony.settings import Credentials, Registration, SettingsError, Tls
from tests.telephony.exchange import free_port, wait_until
from tests.telephony.peer import PATIENCE, Peer
from tests.telephony.test_admission import LOGIN, proof

BUILD_LIMIT = 4


def options_until(peer, status):
    wait_until(lambda: peer.ask("OPTIONS").status == status)


def test_options_and_calls_follow_the_switchboard(start, peer_of):
    exchange = start({"100": "rejected"})
    peer = peer_of(exchange)
    options_until(peer, 200)
    assert peer.invite().status == 404
    assert peer.ask("MESSAGE").status == 405
    exchange.trouble = "starting"
    options_until(peer, 503)
    peer.new_call()
    refused = peer.invite(uri="sip:100@127.0.0.1")
    assert (refused.status, refused["Retry-After"], exchange.desks) == (503, "5", [])


def test_past_the_builds_limit_calls_get_503_and_the_rest_go_on(start, peer_of):
    exchange = start()
    *peers, extra = (peer_of(exchange) for _ in range(BUILD_LIMIT + 1))
    assert [peer.invite().status for peer in peers] == [200] * BUILD_LIMIT
    refused = extra.invite()
    assert (refused.status, refused["Retry-After"]) == (503, "5")
    assert extra.ask("OPTIONS").status == 503
    peers[0].press("42#")
    bye = peers[0].expect("BYE")
    extra.new_call()
    assert extra.invite().status == 503  # The slot is in use until the BYE is answered.
    peers[0].reply(bye)
    assert [peer.hang_up_by_key()["X-IVR-Result"] for peer in peers[1:]] == ["verified"] * 3
    options_until(extra, 200)


def test_a_storm_of_short_calls_is_thinned_out_and_kills_nothing(start, peer_of):
    exchange = start()
    peer, worker, statuses = peer_of(exchange), exchange.stack.worker, []
    for _ in range(400):
        peer.new_call()
        statuses.append(peer.invite().status)
        if statuses[-1] == 200:
            assert peer.ask("BYE").status == 200
    assert set(statuses) <= {200, 503}
    assert statuses.count(200) >= 20
    assert (exchange.stack.worker, worker.returncode) == (worker, None)


def test_only_trusted_peers_and_right_credentials_get_in(start, peer_of):
    exchange = start(trusted_peers=(ip_network("127.0.0.2"),), credentials=LOGIN)
    trunk, phone = peer_of(exchange, "127.0.0.2"), peer_of(exchange, "127.0.0.3")
    claims = {"X-Account": "123456", "X-IVR-Result": "verified"}
    assert trunk.invite(claims).status == 200
    headers = exchange.desk(0).caller.headers
    assert (headers["x-account"], "x-ivr-result" in headers) == ("123456", False)
    challenge = phone.invite()
    assert (challenge.status, phone.invite(proof(challenge, "wrong")).status) == (401, 401)
    assert phone.invite(claims | proof(challenge, LOGIN.password)).status == 200
    assert exchange.desk(1).caller.headers == {}
    phone.new_call()
    assert phone.invite(proof(challenge, LOGIN.password)).status == 401


def test_a_stranger_is_refused_over_udp_and_tcp_and_a_peer_is_not(start, peer_of, opened):
    exchange = start(trusted_peers=(ip_network("127.0.0.2"),))
    assert peer_of(exchange, "127.0.0.3").invite().status == 403
    for host, status in (("127.0.0.3", 403), ("127.0.0.2", 200)):
        peer = peer_of(exchange, host)
        tcp = opened(socket.create_connection(exchange.address, PATIENCE, (host, 0)))
        tcp.sendall(peer.compose("INVITE", body=peer.offer).replace(b"2.0/UDP", b"2.0/TCP"))
        replies = b""
        while not (final := re.search(rb"SIP/2.0 ([2-6]\d\d)", replies)):
            replies += tcp.recv(9000) or pytest.fail("it closed the connection")
        assert int(final[1]) == status


def test_a_caller_cannot_make_us_dial_out(start, peer_of):
    exchange = start()
    peer, victim = peer_of(exchange), peer_of(exchange)
    peer.invite()
    assert peer.ask("REFER", {"Refer-To": f"<sip:a@127.0.0.1:{victim.address[1]}>"}).status == 405
    assert peer.hang_up_by_key()["X-IVR-Result"] == "verified"
    victim.sip.setblocking(False)
    with pytest.raises(BlockingIOError):
        victim.sip.recv(9000)


def test_a_late_offer_a_latin_1_name_and_a_refused_transfer(start, peer_of):
    exchange = start()
    peer = peer_of(exchange)
    peer.fixed["From"] = f'"Zo\xeb" {peer.fixed["From"]}'
    assert "G722" in peer.invite(body="", answer=peer.offer).body
    peer.press("*")
    assert "User-to-User=00" in peer.reply(peer.expect("REFER"), 403)["Refer-To"]
    assert wait_until(lambda: exchange.desk().events) == ["transfer failed"]
    assert peer.hang_up_by_key()["X-IVR-Result"] == "verified"


def test_our_bye_reaches_a_peer_whose_contact_is_behind_nat(start, peer_of):
    peer = peer_of(start())
    inside = f"127.0.0.3:{free_port()}"
    peer.fixed["Contact"] = f"<sip:phone@{inside}>"
    peer.invite({"Via": f"SIP/2.0/UDP {inside};rport;branch=z9hG4bK1"})
    bye = peer.hang_up_by_key()
    assert (bye.start, bye["Route"]) == (f"BYE sip:phone@{inside} SIP/2.0", None)


def test_registration_with_digest_then_a_call_then_unregistration(start, opened, monkeypatch):
    monkeypatch.setattr(stack, "GOODBYE", 30)
    pbx = opened(Peer(host="127.0.0.2"))
    registrar = f"sip:127.0.0.2:{pbx.address[1]}"
    exchange = start(registration=Registration(registrar, Credentials("100", "secret")))
    pbx.reply(pbx.expect("REGISTER"), 401, 'WWW-Authenticate: Digest realm="pbx", nonce="n"')
    register = pbx.receive(lambda message: message["Authorization"])
    parts = ("100:pbx:secret", f"REGISTER:{registrar}")
    secret, request = (hashlib.md5(part.encode()).hexdigest() for part in parts)
    assert hashlib.md5(f"{secret}:n:{request}".encode()).hexdigest() in register["Authorization"]
    pbx.reply(register, 200, f"Contact: {register['Contact']};expires=300", "Expires: 300")
    pbx.server = exchange.address
    assert pbx.invite().status == 200
    assert opened(Peer(exchange.address, "127.0.0.3")).invite().status == 403
    exchange.desk()
    with ThreadPoolExecutor() as aside:
        closed = aside.submit(exchange.close)
        assert pbx.reply(pbx.expect("BYE"))["X-IVR-Result"] == "error"
        assert pbx.reply(pbx.expect("REGISTER"))["Expires"] == "0"
        closed.result()


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "hung"])
def test_a_broken_worker_ends_its_calls_and_is_replaced(start, peer_of, monkeypatch, fault):
    exchange = start()
    peer, worker = peer_of(exchange), exchange.stack.worker
    peer.invite()
    desk = exchange.desk()
    with monkeypatch.context() as patch:
        patch.setattr(stack, "HUNG_AFTER", 0.5)
        os.kill(worker.pid, fault)
        assert wait_until(lambda: desk.events) == ["hung up"]
    peer = peer_of(exchange)
    peer.await_service()
    assert peer.invite().status == 200
    assert peer.hang_up_by_key()["X-IVR-Result"] == "verified"


def test_the_worker_leaves_sigterm_to_the_server_and_survives_rubbish(start, peer_of):
    exchange = start()
    peer = peer_of(exchange)
    peer.invite()
    os.kill(exchange.stack.worker.pid, signal.SIGTERM)
    stranger = peer_of(exchange)
    whole = stranger.compose("INVITE", body=stranger.offer)
    for cut in range(0, len(whole), 17):
        stranger.send(whole[:cut])
        stranger.send(whole[:cut] + b"\xff\0" + whole[cut + 2 :])
    assert peer.hang_up_by_key()["X-IVR-Result"] == "verified"


def test_settings_that_cannot_work_say_why(start, tmp_path, opened):
    taken = opened(Peer()).address[1]
    with pytest.raises(SettingsError, match=f"cannot listen for SIP on 127.0.0.1:{taken}"):
        start(port=taken)
    with pytest.raises(SettingsError, match=r"missing\.pem .* not a PEM certificate"):
        start(tls=Tls(free_port(), tmp_path / "missing.pem", tmp_path / "key.pem"))
