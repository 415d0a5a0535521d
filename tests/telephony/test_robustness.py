"""Bad input harms no call, secrets reach no log, and calls leave nothing behind."""

import gc
import logging
import os
import random
import threading
import weakref
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sippy.SipResponse import SipResponse

from ivr.telephony.info import key_in
from ivr.telephony.media.srtp import Crypto
from ivr.telephony.refusal import Refusal
from ivr.telephony.settings import Credentials
from ivr.telephony.sippy.addresses import Malformed, NameAddress, Uri
from ivr.telephony.sippy.digest_auth import DigestAuth
from ivr.telephony.sippy.message import MAX_MESSAGE_BYTES, Message, fill
from ivr.telephony.stack import read_refer_to, refer_to
from tests.telephony.exchange import wait_until

HERE = ("127.0.0.1", 1)
SPLICES = [*(bytes([byte]) for byte in b'\0\n\r ",:;<=>@[\\]%\x85\xff-0'), b"9" * 30, b"\r\n", b""]
OPTIONS = (
    b"OPTIONS sip:a@b SIP/2.0\r\nVia: SIP/2.0/UDP b;branch=z9hG4bK1\r\nFrom: <sip:a@b>;tag=1\r\n"
    b"To: <sip:a@b>\r\nCall-ID: 1\r\nCSeq: 1 OPTIONS\r\nContent-Type: multipart/mixed;boundary=b"
    b"\r\n\r\n--b\r\nContent-Type: application/sdp\r\n\r\nv=0\r\n--b--\r\n"
)


def mutated(data, chance):
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(len(data))
        data = data[:at] + chance.choice(SPLICES) + data[at + chance.choice((0, 1, 1, 8)) :]
    return data


def test_mangled_messages_harm_no_call_and_print_nothing(start, peer_of, monkeypatch, capfd):
    exchange = start()
    caller, mangler = peer_of(exchange), peer_of(exchange)
    caller.invite()
    # A mangled address could name any host or port, so nothing may leave for one.
    endpoint = exchange.stack._endpoint
    send, resolve = endpoint._wire.send_to, endpoint.resolve
    monkeypatch.setattr(
        endpoint._wire, "send_to", lambda text, to: to == caller.address and send(text, to)
    )
    monkeypatch.setattr(endpoint, "resolve", lambda *_: resolve(*caller.address))
    monkeypatch.setattr("ivr.telephony.media.session._send", lambda *_: None)
    chance = random.Random(1)
    extras = {"Record-Route": "<sip:127.0.0.1;lr>", "Session-Expires": "1800;refresher=uac"}
    for batch in range(20):
        for _ in range(40):
            mangler.new_call()
            invite = mangler.compose("INVITE", extras, mangler.offer)
            response = b"SIP/2.0 200 OK" + invite[invite.index(b"\r\n") :]
            mangler.send(mutated(chance.choice((invite, invite, response)), chance))
        assert caller.ask("OPTIONS").status == 200, batch
    assert caller.hang_up_by_key()["X-IVR-Result"] == "verified"
    exchange.close()
    assert capfd.readouterr() == ("", "")


@settings(max_examples=300)
@given(st.randoms(use_true_random=False))
def test_a_message_is_read_or_called_malformed(chance):
    with suppress(Malformed):
        message = Message(mutated(OPTIONS, chance), HERE)
        assert message.sdp is None or isinstance(message.sdp, str)
        assert all("\n" not in value and "\r" not in value for _, value in message.headers)


@given(st.randoms(use_true_random=False))
def test_a_mangled_proof_is_challenged(chance):
    proof = b'Digest username="a", realm="ivr", nonce="AAAA", uri="c", response="d", qop=auth, nc=1'
    header = b"Authorization: " + mutated(proof, chance) + b"\r\nCall-ID"
    with pytest.raises((Refusal, Malformed)):
        DigestAuth(Credentials("a", "b")).check(Message(OPTIONS.replace(b"Call-ID", header), HERE))


@given(st.text('sip:tel@[]<>";=?%\\ .09\udc85', max_size=30) | st.text())
def test_an_address_is_read_or_called_malformed(text):
    with suppress(Malformed, UnicodeEncodeError):
        address = NameAddress.parse(text)
        uri = Uri.parse(address.uri)
        assert (address.name + uri.user).isprintable()
        assert uri.port < 65536


@pytest.mark.parametrize(
    "header",
    [b"X: " + b"a" * MAX_MESSAGE_BYTES, b"Contact: " + b"a," * 5000, b"X: 1\r\n" * 600 + b"X: 1"],
    ids=["bytes", "values", "lines"],
)
def test_an_oversized_message_is_refused_unread(header):
    with pytest.raises(Malformed, match="than"):
        Message(OPTIONS.replace(b"Call-ID", header + b"\r\nCall-ID"), HERE)


@pytest.mark.parametrize("filler", [b";" * 300, b"Content-Type" * 20], ids=["parameters", "parts"])
def test_a_multipart_body_past_the_limits_is_not_searched(filler):
    assert Message(OPTIONS, HERE).sdp == "v=0"
    assert Message(OPTIONS.replace(b"\r\n--b--", filler), HERE).sdp is None


@given(st.text())
def test_text_stays_inside_its_header(text):
    response = SipResponse(scode=200, reason="OK", sipver="SIP/2.0")
    sent = fill(response, {"X-Name": text}).localStr().encode("ascii", "surrogateescape")
    assert len(sent.splitlines()) == 4


@pytest.mark.parametrize("target", ["sip:a@b>\r\nX: 1", "sip:a@b>;x=<", "http://b", "sip:a b"])
def test_a_transfer_target_cannot_leave_its_brackets(target):
    with pytest.raises(ValueError, match="target"):
        refer_to(target, "verified", "1")


def test_user_to_user_is_inside_the_uri_and_limited():
    value = refer_to("sip:a@b?Subject=x", "locked", "ab")
    assert value == "<sip:a@b?Subject=x&User-to-User=006c6f636b65643b6162%3Bencoding%3Dhex>"
    assert read_refer_to(value) == ("sip:a@b", "locked", "ab")
    with pytest.raises(ValueError, match="128 bytes"):
        refer_to("sip:a@b", "verified", "a" * 128)


@pytest.mark.parametrize(
    ("body", "key"),
    [
        ("Signal=5\r\nDuration=160\r\n", "5"),
        ("Duration=100\nsignal = #", "#"),
        ("Signal= 10", "*"),
        ("11", "#"),
        ("Signal=d", "D"),
        ("Signal=16", None),
        ("Duration=1", None),
        ("", None),
    ],
)
def test_keys_in_info_bodies(body, key):
    assert key_in(body) == key


def test_no_key_press_or_srtp_key_reaches_a_log(peer, caplog, capfd):
    caplog.set_level(logging.DEBUG)
    crypto = str(Crypto.generate())
    answer = peer.invite(body=f"{peer.offer}a=crypto:{crypto}\r\n")
    peer.press("7")
    broken = peer.compose("INFO", {"Content-Type": "application/dtmf-relay"}, "Signal=7")
    peer.send(broken.replace(b"CSeq", b"CSeq\r\nSignal=7"))
    peer.send(broken.replace(b"Content-Length: 8", b"Content-Length: 10"))
    peer.hang_up_by_key()
    logged = str([vars(record) for record in caplog.records]) + str(capfd.readouterr())
    assert "SIP dropped" in logged
    assert "a=crypto" in answer.body
    assert not any(secret in logged for secret in ("Signal", "inline", crypto[-20:]))


def test_calls_leave_no_file_thread_or_object_behind(exchange, peer):
    def in_use():
        return {*os.listdir("/dev/fd"), *threading.enumerate()}  # noqa: PTH208

    gc.collect()  # What earlier tests left would free numbers for a leak to hide behind.
    before = in_use()
    timer = {"Session-Expires": "1800", "Supported": "timer"}
    gc.disable()  # Cycles count as leaks: collecting them stalls the media tick.
    try:
        for ending in [lambda: peer.ask("BYE"), peer.hang_up_by_key] * 5:
            peer.new_call()
            peer.invite(timer)
            ending()
            peer.new_call()
            assert peer.invite(body="v=0\r\n").status == 488
        lines = [weakref.ref(desk.line) for desk in exchange.desks]
        exchange.desks.clear()
        wait_until(lambda: not any(line() for line in lines))
    finally:
        gc.enable()
    endpoint = exchange.stack._endpoint
    wait_until(lambda: not (endpoint.dialogs or endpoint._tasks))
    wait_until(lambda: not (endpoint._manager.tserver or endpoint._manager.tclient))
    assert len(lines) == 10
    assert in_use() <= before
