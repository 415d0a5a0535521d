"""What is particular to AudioSocket: its UUIDs, its peers and its frames."""

import asyncio
import socket
import uuid
from ipaddress import ip_network

import pytest

from ivr.telephony.stream import audiosocket, uuids
from ivr.telephony.stream.audiosocket import AudioSocketSettings, serving_audiosocket
from tests.lines.conftest import ZIP
from tests.lines.streams import AudioSocketClient, Refused, keying, socket_frame, until

END = socket_frame(0x00)


def with_uuid(server, the_uuid, **details):
    far = AudioSocketClient(server, **details)
    far.uuid = the_uuid
    return far


def exchange(address, data, source="127.0.0.1"):
    """All that the server sends until it closes."""
    with socket.create_connection(address, 30, (source, 0)) as connection:
        connection.sendall(data)
        return connection.makefile("rb").read()


def test_a_bare_connection_gets_the_default_dialogue_and_is_found_by_its_uuid(server, account):
    far = AudioSocketClient(server)
    server.run(keying(far, account + ZIP))
    found = server.run(server.api.get("/v1/calls", params={"external_id": str(far.uuid)}))
    assert [(call["dialogue"], call["outcome"]) for call in found.json()["items"]] == [
        ("plain", "verified")
    ]
    with pytest.raises(Refused):
        server.run(far.result())


@pytest.mark.parametrize("details", [{}, {"number": "5550100"}], ids=["connects", "registers"])
def test_a_second_call_with_a_uuid_never_gets_the_first_ones_result(server, account, details):
    first = AudioSocketClient(server)

    async def leave_the_result():
        return {}

    first.result = leave_the_result
    server.run(keying(first, account + ZIP))
    if details:
        path = f"/v1/audiosocket/{first.uuid}"
        assert server.run(server.api.post(path, data=details)).status_code == 409
    else:
        assert exchange(server.audiosocket, socket_frame(0x01, first.uuid.bytes)) == END
    with pytest.raises(Refused):
        server.run(with_uuid(server, first.uuid).result())
    (record,) = server.store.calls.page(external_id=str(first.uuid))
    assert record.outcome == "verified"


def test_an_expired_registration_does_not_fall_back_on_the_default_dialogue(server, monkeypatch):
    monkeypatch.setattr(uuids, "REQUEST_LIFETIME", -1)
    with pytest.raises(Refused):
        server.run(AudioSocketClient(server, dialogue="strict").run())


def test_a_registration_with_an_unknown_field_is_refused(server):
    path = f"/v1/audiosocket/{uuid.uuid4()}"
    refusal = server.run(server.api.post(path, data={"acount": "1"}))
    assert (refusal.status_code, "acount" in refusal.json()["detail"]) == (422, True)


def test_the_greeting_needs_no_audio_and_silence_follows_it(server):
    with socket.create_connection(server.audiosocket, 30) as connection:
        for byte in socket_frame(0x01, uuid.uuid4().bytes) + socket_frame(0x42, b"unknown"):
            connection.sendall(bytes([byte]))
        stream, sounds = connection.makefile("rb"), ""
        while "1" + "0" * 10 not in sounds:
            assert stream.read(3) == b"\x10\x01\x40"
            sounds += str(int(any(stream.read(320))))
        stream.close()
    server.run(until(lambda: not server.switchboard.calls))


@pytest.mark.parametrize(
    "data", [b"", socket_frame(0x10, bytes(320)), socket_frame(0x01, b"short"), b"GET / HTTP/1.0"]
)
def test_a_connection_that_does_not_begin_with_a_uuid_is_ended(server, data, monkeypatch):
    monkeypatch.setattr(audiosocket, "START_SECONDS", 0.2)
    assert exchange(server.audiosocket, data) == END


@pytest.mark.parametrize("frame", [(0xFF, b"\1"), (0x10, b"odd"), (0x12, bytes(640))])
def test_an_error_or_unusable_audio_ends_the_call(server, frame):
    call = uuid.uuid4()
    data = socket_frame(0x01, call.bytes) + socket_frame(*frame)
    assert exchange(server.audiosocket, data).endswith(END)
    assert server.run(with_uuid(server, call).result())["outcome"] == "abandoned"


def test_only_trusted_peers_get_in(server):
    settings = AudioSocketSettings("127.0.0.1", 0, (ip_network("127.0.0.2"),))

    async def replies():
        async with serving_audiosocket(settings, server.switchboard, server.store) as address:
            trusted = await asyncio.to_thread(exchange, address, END, "127.0.0.2")
            return trusted, await asyncio.to_thread(exchange, address, b"", "127.0.0.3")

    assert server.run(replies()) == (END, b"")
