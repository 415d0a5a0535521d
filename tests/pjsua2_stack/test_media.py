import asyncio
import itertools
import socket
import subprocess
import time

import numpy as np
import pytest
import soundfile

from ivr.telephony.media.tones import key_tone
from ivr.telephony.settings import Tls
from tests.media.test_keys import PRESSES
from tests.media.wire import audio_packets, event_packets, loud_noise, waiting_on
from tests.telephony.exchange import free_port, wait_until
from tests.telephony.peer import sdp, udp
from tests.telephony.programs import Program

QUIET = np.zeros(3200, np.int16)


def stream(exchange, source, port, packets):
    """Sends by the stack's own clock, and returns once the worker has had a turn since."""

    async def send(packet, position):
        await asyncio.sleep(0.02 * position)
        source.sendto(packet.serialize(), ("127.0.0.1", port))

    async def send_all():
        await asyncio.gather(*map(send, packets, itertools.count()))

    desk = exchange.desk()
    exchange.run(send_all())
    frames = desk.frames
    wait_until(lambda: desk.frames > frames + 2)


@pytest.mark.parametrize(("host", "peer_first"), [("127.0.0.1", True), ("127.0.0.2", False)])
def test_a_stranger_is_neither_heard_nor_sent_to(start, peer_of, opened, host, peer_first):
    exchange = start()
    peer, stranger = peer_of(exchange), opened(udp(host))
    port, desk = peer.invite().media_port, exchange.desk()
    stream(exchange, peer.rtp, port, audio_packets(QUIET) if peer_first else [])
    stream(exchange, stranger, port, event_packets("1") + audio_packets(loud_noise(4800)))
    stream(exchange, peer.rtp, port, audio_packets(QUIET, sequence=21, timestamp=9000))
    stream(exchange, peer.rtp, port, event_packets("4", 12800))
    assert wait_until(lambda: desk.keys) == "4"
    stranger.setblocking(False)
    assert (desk.loudest < 100, waiting_on(stranger)) == (True, [])


def test_audio_that_stops_coming_is_reported_as_lost(start, peer_of):
    exchange = start()
    peer = peer_of(exchange)
    stream(exchange, peer.rtp, peer.invite().media_port, audio_packets(np.tile(QUIET, 8)))
    wait_until(lambda: exchange.desk().lost > 25)


def test_a_peer_behind_nat_is_heard_and_answered_where_it_is(start, peer_of, opened):
    exchange = start(rtp_ports=(ports := range(21001, 21400)))
    peer, private = peer_of(exchange), opened(udp("127.0.0.3"))
    port = peer.invite(body=sdp(private.getsockname()[1], host="127.0.0.3")).media_port
    assert port in ports
    tones = np.concatenate([QUIET, key_tone("7", 1600)] * 4)
    stream(exchange, peer.rtp, port, audio_packets(tones))
    assert set(wait_until(lambda: exchange.desk().keys)) == {"7"}
    assert peer.rtp.recv(2000)


def test_media_times_out_but_not_on_hold_and_follows_a_new_offer(start, peer_of, opened):
    exchange = start(media_timeout=1.5)
    peer, moved = peer_of(exchange), opened(udp())
    port = peer.invite().media_port
    stream(exchange, peer.rtp, port, audio_packets(QUIET[:800]))
    assert peer.invite(body=peer.offer.replace("- 1 1", "- 1 2") + "a=sendonly\r\n").status == 200
    exchange.desk().line.play(np.tile(QUIET, 5))
    time.sleep(2.5)
    assert (exchange.desk().events, exchange.desk().line.playing) == ([], True)
    port = peer.invite(body=sdp(moved.getsockname()[1]).replace("- 1 1", "- 1 3")).media_port
    stream(exchange, moved, port, audio_packets(QUIET[:160], sequence=30))
    stream(exchange, moved, port, event_packets("9"))
    assert peer.reply(peer.expect("BYE"))["X-IVR-Result"] == "abandoned"
    assert (exchange.desk().keys, exchange.desk().events) == ("9", ["hung up"])


@pytest.mark.parametrize("name", ["backwards", "timestamp jumps", "longer than the duration field"])
def test_one_press_is_one_key(start, peer_of, name):
    exchange = start()
    peer = peer_of(exchange)
    port, desk = peer.invite().media_port, exchange.desk()
    stream(exchange, peer.rtp, port, audio_packets(QUIET))
    packets = PRESSES[name](5000)[-40:] + event_packets("1", 900_000)
    for sequence, packet in enumerate(packets, 21):
        packet.sequence_number = sequence
    stream(exchange, peer.rtp, port, packets)
    wait_until(lambda: "1" in desk.keys)
    assert desk.keys == "51"


def test_required_srtp_refuses_plain_rtp(start, peer_of):
    assert peer_of(start(srtp="required")).invite().status in (406, 488)


def test_baresip_calls_over_tls_with_srtp_and_g722(start, program, tmp_path, opened):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    make = "req -x509 -newkey rsa:2048 -nodes -subj /CN=127.0.0.1"
    command = [program("openssl"), *make.split(), "-out", certificate, "-keyout", key]
    subprocess.run(command, check=True, capture_output=True)
    tls = Tls(free_port(socket.SOCK_STREAM), certificate, key)
    exchange = start(tls=tls, srtp="required")
    said = np.concatenate([QUIET, key_tone("4", 1600)] * 100)
    soundfile.write(tmp_path / "said.wav", np.repeat(said, 2), 16000)
    settings = [
        "sip_listen 127.0.0.1:0",
        "net_interface 127.0.0.1",
        f"audio_source aufile,{tmp_path}/said.wav",
        "audio_player aubridge,none",
        "module_path /usr/lib/baresip/modules",
        *(f"module {name}.so" for name in ("g722", "srtp", "aufile", "aubridge")),
        "module_tmp account.so",
        "module_app menu.so",
    ]
    (tmp_path / "config").write_text("\n".join([*settings, ""]))
    account = "<sip:5550100@127.0.0.1;transport=tls>;regint=0;mediaenc=srtp-mand\n"
    (tmp_path / "accounts").write_text(account)
    dial = f"/dial sip:hotline@127.0.0.1:{tls.port}"
    command = [program("baresip"), "-f", tmp_path, "-s", "-t", 60, "-e", dial]
    phone = opened(Program(tmp_path, command))
    desk = exchange.desk()
    assert set(wait_until(lambda: desk.keys)) == {"4"}
    exchange.loop.call_soon_threadsafe(desk.line.hang_up, "verified")
    phone.wait_for("X-IVR-Result")
    for sign in ("X-IVR-Result: verified", "SIP/2.0/TLS", "RTP/SAVP 9", "SRTP is Enabled"):
        assert sign in phone.log
