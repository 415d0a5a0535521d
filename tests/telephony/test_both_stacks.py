"""Faults of gateways and PBXs that both SIP stacks put up with."""

from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ivr.telephony.pjsua2.repair import repaired
from ivr.telephony.pjsua2.stack import Pjsua2Stack
from ivr.telephony.sippy import line, stack
from ivr.telephony.sippy.addresses import NameAddress
from ivr.telephony.stack import RESUME_SECONDS
from tests.telephony.exchange import Exchange, wait_until
from tests.telephony.peer import Peer, spell

URI, NUMBER = "sip:5550100@127.0.0.1", "5550100"
PARTIES = [
    (f'""unknown"" <{URI}>', "unknown", NUMBER),
    (f'"Ada\\" <{URI}>', "Ada", NUMBER),
    (f'"Ada <{URI}>', "Ada", NUMBER),
    (f'Ada" <{URI}>', "Ada", NUMBER),
    (f'"Ada" "" <{URI}>', "Ada", NUMBER),
    (f"Ada (home) <{URI}>", "Ada (home)", NUMBER),
    (f"Lovelace, Ada; Ltd <{URI}>", "Lovelace, Ada; Ltd", NUMBER),
    (f"<Ada> <{URI}>", "Ada", NUMBER),
    (f"Zo\xc3\xab <{URI}>", "Zo\xeb", NUMBER),
    (f'"Ada" <{URI}', "Ada", NUMBER),
    (f'"Ada" {URI}', "Ada", NUMBER),
    (f"< {URI} >", "", NUMBER),
    ('"Ada" <sip:@127.0.0.1>', "Ada", ""),
    ('"Ada" <anonymous>', "Ada", ""),
    ("<>", "", ""),
]


@pytest.fixture(scope="module", params=[stack.SippyStack, Pjsua2Stack])
def exchange(request):
    if request.param is Pjsua2Stack:
        pytest.importorskip("pjsua2")
    with pytest.MonkeyPatch.context() as patch, closing(Exchange(stack=request.param)) as exchange:
        patch.setattr(line, "RING_SECONDS", 0.01)
        yield exchange


def call_with(exchange, headers):
    """The caller as the hotline saw them, in a call that ran to its end."""
    calls = len(exchange.desks)
    with closing(Peer(exchange.address)) as peer:

        def answered():  # pjsua2 takes only a few calls a second.
            peer.new_call()
            peer.fixed |= {name: text.format(spell(peer.address)) for name, text in headers.items()}
            return peer.invite().status == 200

        wait_until(answered)
        if "From" in headers:  # Gateways repeat their own spelling, not that of the response.
            peer.fixed["From"] = headers["From"]
        caller = exchange.desk(calls).caller
        assert peer.hang_up_by_key()["X-IVR-Result"] == "verified"
    return caller


@pytest.mark.parametrize(("party", "name", "number"), PARTIES)
def test_a_call_with_an_odd_from_is_served(exchange, party, name, number):
    caller = call_with(exchange, {"From": f"{party};tag=7"})
    assert (caller.display_name, caller.number) == (name, number)


@pytest.mark.parametrize("header", ["To", "Contact", "P-Asserted-Identity"])
def test_the_same_names_do_no_harm_in_other_headers(exchange, header):
    assert call_with(exchange, {header: '""unknown"" <sip:5550100@{}>'}).number == NUMBER


@given(st.text('"\\<>;,:@ aé', max_size=12))
def test_no_name_hides_the_address_or_the_tag(name):
    packet = f'INVITE x SIP/2.0\r\nFrom: "{name}" <{URI}>;tag=7\r\n\r\n'.encode()
    assert len(repaired(packet)) == len(packet)
    for version in (packet, repaired(packet)):
        value = version.decode(errors="replace").split("\r\n")[1].partition(":")[2]
        party = NameAddress.parse(value)
        assert (party.uri, party.tag) == (URI, "7")


def test_a_message_past_repair_is_logged_once_in_a_while(exchange, caplog):
    with closing(Peer(exchange.address)) as peer:
        for _ in range(3):
            peer.send(peer.compose("INVITE", {"Via": "?"}))
        peer.await_service()
    wait_until(lambda: caplog.messages, 10)
    assert caplog.messages == ["SIP dropped"]


@pytest.mark.parametrize("direction", ["sendonly", "inactive"])
def test_a_call_that_is_left_on_hold_after_a_failed_transfer_goes_on(exchange, direction):
    calls = len(exchange.desks)
    with closing(Peer(exchange.address)) as peer:
        wait_until(lambda: peer.new_call() or peer.invite().status == 200)
        desk = exchange.desk(calls)
        peer.press("*")
        peer.reply(peer.expect("REFER"), 202)
        held = peer.offer.replace("o=- 1 1", "o=- 1 2") + f"a={direction}\r\n"
        assert peer.invite(body=held).status == 200
        peer.notify(486)
        wait_until(lambda: desk.events == ["transfer failed"])
        frames = desk.frames
        exchange.skip(RESUME_SECONDS)
        wait_until(lambda: desk.frames > frames + 10, 10)
        assert peer.hang_up_by_key()["X-IVR-Result"] == "verified"


def test_a_public_media_address_is_in_the_sdp_alone(exchange):
    settings = {"stack": type(exchange.stack), "public_media_address": "127.0.0.9"}
    with closing(Exchange(**settings)) as behind_nat, closing(Peer(behind_nat.address)) as peer:
        answer = peer.invite()
        assert "c=IN IP4 127.0.0.9" in answer.body
        assert "127.0.0.1" in answer["Contact"]
        peer.hang_up_by_key()
