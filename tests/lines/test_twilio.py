"""Twilio's side is played with its own signer and TwiML builder, and read by pipecat too."""

import asyncio
import json
from urllib.parse import parse_qs, urlsplit
from xml.etree import ElementTree

import numpy as np
import pytest
from websockets.exceptions import ConnectionClosedError, InvalidStatus

from ivr.telephony.stream.returning import CallResult
from ivr.web.twilio import twiml
from tests.lines.conftest import ZIP
from tests.lines.streams import (
    TWILIO,
    Refused,
    TwilioClient,
    keying,
    twilio_post,
    twilio_signature,
    twilio_socket,
    until,
)

voice_response = pytest.importorskip("twilio.twiml.voice_response")

STREAM = "wss://ivr.example.com/hotline/twilio/stream"


def same_twiml(ours, theirs):
    return ElementTree.canonicalize(ElementTree.tostring(ours)) == ElementTree.canonicalize(
        str(theirs)
    )


def test_the_webhook_connects_a_stream_as_twilios_builder_would(server):
    far = TwilioClient(server)
    ours = server.run(far.ask(far.webhook))
    theirs = voice_response.VoiceResponse()
    token = ours.find(".//Parameter").get("value")
    theirs.connect().stream(url=STREAM).parameter(name="token", value=token)
    theirs.redirect(ours.findtext("Redirect"), method="POST")
    assert same_twiml(ours, theirs)


def test_a_verified_caller_is_dialled_through_and_then_to_the_fallback(server, account):
    far = TwilioClient(server, redirect=None)
    server.run(keying(far, account + ZIP))
    target, _, header = far.last_twiml.findtext("Dial/Sip").partition("?User-to-User=")
    reference = bytes.fromhex(header.partition("%")[0]).decode().removeprefix("\0verified;")
    assert target == "sip:agents@pbx.example.com"
    assert server.store.references.redeem(reference).external_id == far.call_sid
    action = far.last_twiml.find("Dial").get("action")
    second = server.run(far.ask(action, DialCallStatus="busy"))
    assert [verb.tag for verb in second] == ["Say", "Dial"]
    assert second.findtext("Dial/Number") == "+15550123"
    action = second.find("Dial").get("action")
    for status, verbs in [("no-answer", ["Say", "Hangup"]), ("completed", ["Hangup"])]:
        assert [verb.tag for verb in server.run(far.ask(action, DialCallStatus=status))] == verbs


def test_a_rejected_caller_is_hung_up_on_or_returned_to_the_users_flow(server, account):
    plain, flow = TwilioClient(server, redirect=None), TwilioClient(server, external_id="a&b <c>")

    async def calls():
        await asyncio.gather(*(keying(far, f"{account}11122") for far in (plain, flow)))

    server.run(calls())
    assert [verb.tag for verb in plain.last_twiml] == ["Hangup"]
    query = parse_qs(urlsplit(flow.last_twiml.findtext("Redirect")).query)
    assert (query["step"], query["outcome"]) == (["2"], ["rejected"])
    record = server.store.references.redeem(query["reference"][0])
    assert (record.outcome, record.external_id) == ("rejected", "a&b <c>")
    with pytest.raises(Refused, match="403"):
        server.run(flow.result())


def test_a_queue_target_is_enqueued():
    theirs = voice_response.VoiceResponse()
    theirs.enqueue("support")
    ours = twiml.response(twiml.transfer(CallResult(target="queue:support"), ""))
    assert same_twiml(ElementTree.fromstring(ours.body), theirs)


def test_after_a_stream_that_never_connected_the_outcome_is_error(server):
    far = TwilioClient(server)
    far.twiml = server.run(far.ask(far.webhook))
    assert server.run(far.result()) == {"step": "2", "outcome": "error"}


def test_a_webhook_needs_a_fresh_signature_over_its_address_and_fields(server):
    far = TwilioClient(server, dialogue="strict")
    url, form = far.webhook, far.form
    signed = twilio_signature(url, form)
    requests = [
        (url, form, {}),
        (url, form, {"Authorization": f"Bearer {server.token}"}),
        (url, form, twilio_signature(url, form, "another token")),
        (url, form | {"From": "+15550111"}, signed),
        (url.replace("strict", "plain"), form, signed),
        (url, form, signed),
        (url, form, signed),
    ]
    statuses = [server.run(twilio_post(server, *request)).status_code for request in requests]
    assert statuses == [403, 403, 403, 403, 403, 200, 403]


def test_a_signature_may_name_the_port_and_fields_may_hold_any_text(server):
    far = TwilioClient(server)
    form = far.form | {"CallerName": "Zoë & <Co> +1"}
    signed = twilio_signature(far.webhook.replace(".com/", ".com:443/", 1), form)
    assert server.run(twilio_post(server, far.webhook, form, signed)).status_code == 200


@pytest.mark.parametrize("query", [{"acount": "1"}, {"redirect": "http://flows.example.com"}])
def test_a_wrong_parameter_in_the_webhooks_address_is_refused(server, query):
    far = TwilioClient(server, **query)
    with pytest.raises(Refused, match=f"422.*{next(iter(query))}"):
        server.run(far.ask(far.webhook))


def test_a_stream_needs_the_signature_and_its_own_unused_token(server):
    async def start(event, headers=None):
        async with twilio_socket(server, STREAM, headers) as socket:
            await socket.send(json.dumps(event))
            return json.loads(await socket.recv())["event"]

    far, other = TwilioClient(server), TwilioClient(server)
    given = server.run(far.ask(far.webhook))
    with pytest.raises(InvalidStatus, match="403"):
        server.run(start(far.start_event(given), twilio_signature(STREAM, None, "another token")))
    for wrong in (other.start_event(given), far.start_event(ElementTree.Element("None")), "junk"):
        with pytest.raises(ConnectionClosedError, match="1008"):
            server.run(start(wrong))
    assert server.run(start(far.start_event(given), twilio_signature(f"{STREAM}/"))) == "media"
    with pytest.raises(ConnectionClosedError, match="1008"):
        server.run(start(far.start_event(given)))


def test_pipecat_reads_and_writes_the_events_as_we_do(server, account):
    frames = pytest.importorskip("pipecat.frames.frames")
    from pipecat.serializers.twilio import TwilioFrameSerializer

    far = TwilioClient(server, account=account)
    options = TwilioFrameSerializer.InputParams(auto_hang_up=False, sample_rate=8000)
    peer = TwilioFrameSerializer(far.stream_sid, params=options)

    async def compare():
        await peer.setup(None)
        running = asyncio.create_task(far.run())
        await until(lambda: far.received)
        far.press(ZIP)  # In the middle of the prompt, which is then cleared.
        assert (await running).outcome == "verified"
        read = [await peer.deserialize(text) for text in far.sent]
        keys = [frame.button.value for frame in read if isinstance(frame, frames.InputDTMFFrame)]
        assert "".join(keys) == ZIP
        assert any(isinstance(frame, frames.InputAudioRawFrame) for frame in read)
        media = [event for event in far.received if event["event"] == "media"]
        for event in media:
            audio = (await peer.deserialize(json.dumps(event))).audio
            written = await peer.serialize(frames.OutputAudioRawFrame(audio, 8000, 1))
            assert json.loads(written).keys() == event.keys()
            assert any(np.array_equal(np.frombuffer(audio, "<i2"), it) for it in far.heard)
        assert json.loads(await peer.serialize(frames.InterruptionFrame())) in far.received
        assert far.received[-1]["event"] == "mark"

    server.run(compare())
    assert TWILIO.auth_token not in repr(TWILIO)
