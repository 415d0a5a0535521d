import random

import numpy as np
import pytest
from aiortp import RtpPacket

from ivr.call.line import LOST
from ivr.speech.voice import synthesize
from ivr.telephony.media.terms import CODECS
from tests.media.wire import audio_packets, companded, loud_noise, waiting_on


def place_of(part, whole):
    """Where `part` lies unchanged in `whole`, in samples, or None."""
    found = whole.tobytes().find(part.tobytes())
    return None if found < 0 else found // 2


def on_time(packets, size=160):
    return [(number * size, packet) for number, packet in enumerate(packets)]


def rms(audio):
    return np.sqrt(np.mean(audio.astype(float) ** 2))


@pytest.mark.parametrize("milliseconds", [10, 20, 30, 40])
@pytest.mark.parametrize("codec", ["PCMU", "PCMA"])
def test_packets_of_any_length_come_out_whole_and_soon(wire, milliseconds, codec):
    audio, size = loud_noise(24000), 8 * milliseconds
    wire.deliver(on_time(audio_packets(audio, size, codec=codec), size))
    assert place_of(companded(audio, codec), wire.audio) <= 240


def test_sequence_and_timestamp_wrap(wire):
    audio = loud_noise(8000)
    wire.stream(audio_packets(audio, sequence=65520, timestamp=2**32 - 3000))
    assert place_of(audio, wire.audio) == 160


def test_swapped_and_doubled_packets_change_nothing(wire):
    audio = loud_noise(16000)
    timed = on_time(audio_packets(audio))
    late = [(time + 161 * (n % 7 == 3) - 1, packet) for n, (time, packet) in enumerate(timed)]
    again = [(time + 160 * (n % 9), packet) for n, (time, packet) in enumerate(timed[5:], 5)]
    wire.deliver(late + again)
    assert place_of(audio, wire.audio) == 160


@pytest.mark.parametrize("size", [80, 160, 240])
def test_the_buffer_learns_heavy_jitter(wire, size):
    rng = random.Random(1)
    audio = loud_noise(72000)
    timed = on_time(audio_packets(audio, size), size)
    wire.deliver([(time + rng.randrange(640), packet) for time, packet in timed])
    pieces = np.split(audio[24000:], 200)
    assert sum(place_of(piece, wire.audio) is None for piece in pieces) <= 2
    assert place_of(audio[-160:], wire.audio) - len(audio) + 160 <= 1280


@pytest.mark.parametrize("lost", [1, 2, 3, 12])
def test_loss_keeps_the_timing(wire, lost):
    audio = loud_noise(16000)
    timed = on_time(audio_packets(audio))
    wire.deliver(timed[:40] + timed[40 + lost :])
    resumes = 160 * (40 + lost)
    assert place_of(audio[resumes:], wire.audio) == resumes + 160


def test_a_lost_frame_of_a_vowel_is_rebuilt_and_a_long_loss_fades(wire):
    time = np.arange(8000) / 8000
    vowel = sum(3000 / n * np.sin(2 * np.pi * 125 * n * time) for n in range(1, 6)).astype(np.int16)
    timed = on_time(audio_packets(vowel))
    wire.deliver(timed[:20] + timed[21:])
    assert rms(wire.frames[21] - vowel[3200:3360]) < 0.15 * rms(vowel)
    assert not np.any(wire.frames[54:])


def test_a_stall_loses_no_speech_and_its_delay_is_won_back_in_silence(wire):
    first, second = loud_noise(8000), loud_noise(1600, seed=1)
    timed = on_time(audio_packets(np.concatenate([first, np.zeros(12000, np.int16), second])))
    wire.deliver([(max(time, 5600) if time >= 3200 else time, packet) for time, packet in timed])
    assert place_of(first[3200:], wire.audio) is not None
    assert place_of(second, wire.audio) <= 20000 + 160


@pytest.mark.parametrize(
    "change",
    [
        {"ssrc": 8, "sequence": 40000, "timestamp": 99},
        {"sequence": 51, "timestamp": 2**30},
        {"sequence": 51, "timestamp": 8200},
        {"sequence": 1, "timestamp": 1000},
    ],
    ids=["new source", "clock jumps on", "clock jumps back", "starts again"],
)
def test_a_stream_that_changes_goes_on_at_once(wire, change):
    first, second = loud_noise(8000), loud_noise(8000, seed=1)
    wire.stream(audio_packets(first) + audio_packets(second, **change))
    assert place_of(first, wire.audio) == 160
    assert place_of(second, wire.audio) <= 8000 + 320


def test_suppressed_silence_is_filled_with_the_peers_comfort_noise(wire):
    first, second = loud_noise(1600), loud_noise(1600, seed=1)
    noise = RtpPacket(13, 0, 11, 2600, 7, bytes([50]))
    wire.stream([*audio_packets(first), noise], then=99)
    wire.stream(audio_packets(second, sequence=12, timestamp=1000 + 110 * 160))
    assert rms(np.concatenate(wire.frames[20:100])) == pytest.approx(32768 / 10**2.5, rel=0.1)
    assert place_of(second, wire.audio) == 111 * 160


def test_a_talk_spurt_whose_clock_stood_still_gets_its_margin_back(wire):
    first, second = loud_noise(1600), loud_noise(3200, seed=1)
    timed = on_time(audio_packets(np.concatenate([first, second])))
    wire.deliver([(time + 8000 * (n >= 10) + (n == 15), p) for n, (time, p) in enumerate(timed)])
    assert place_of(second, wire.audio) is not None


def test_a_sender_faster_than_real_time_builds_a_bounded_delay(wire):
    audio = loud_noise(160_000)
    wire.deliver([(time // 20, packet) for time, packet in on_time(audio_packets(audio))], then=110)
    assert place_of(audio[-160:], wire.audio) is not None


def lost_frames(wire, until):
    return sum(frame is LOST for frame in wire.frames[:until])


@pytest.mark.parametrize(("missing", "reported"), [(0, False), (2, False), (5, True), (100, True)])
def test_a_gap_too_long_to_conceal_is_reported(wire, missing, reported):
    timed = on_time(audio_packets(np.zeros(48000, np.int16)))
    wire.deliver(timed[:150] + timed[150 + missing :])
    assert bool(lost_frames(wire, 300)) == reported


@pytest.mark.parametrize(("every", "reported"), [(25, False), (4, True)])
def test_heavy_scattered_loss_is_reported(wire, every, reported):
    timed = on_time(audio_packets(loud_noise(32000)))
    wire.deliver([pair for number, pair in enumerate(timed, 1) if number % every])
    assert bool(lost_frames(wire, 200)) == reported


def test_speech_that_comes_late_is_reported_and_then_handed_on_whole(wire):
    speech = companded(synthesize("four one five, five five five, zero one three two"))
    timed = on_time(audio_packets(np.concatenate([speech, np.zeros(32000, np.int16)])))
    wire.deliver([(max(time, 16000) if time >= 3200 else time, packet) for time, packet in timed])
    assert lost_frames(wire, 100) > 70
    loud = [
        frame for frame in speech[: len(speech) // 160 * 160].reshape(-1, 160) if rms(frame) > 999
    ]
    assert all(place_of(frame, wire.audio) is not None for frame in loud)


@pytest.mark.parametrize("comfort_noise", [True, False])
def test_suppressed_silence_is_no_loss(wire, comfort_noise):
    word = np.concatenate([loud_noise(3200), np.zeros(800, np.int16)])
    for spurt in range(3):
        sequence, timestamp = spurt * (25 + comfort_noise), spurt * (125 + comfort_noise) * 160
        noise = [RtpPacket(13, 0, sequence + 25, timestamp + 4000, 7, bytes([70]))] * comfort_noise
        wire.stream(audio_packets(word, sequence=sequence, timestamp=timestamp) + noise, then=100)
    assert not lost_frames(wire, None)


@pytest.mark.parametrize(("codec", "number"), [("PCMU", 0), ("PCMA", 8)])
def test_what_is_played_goes_out_in_even_packets(connect, codec, number):
    wire = connect(codec=codec, payload_type=number)
    audio = loud_noise(1000)
    wire.session.play(audio[:333])
    wire.session.play(audio[333:])
    wire.tick.turn(6)
    assert wire.session.playing
    wire.tick.turn(4)
    assert not wire.session.playing
    packets = [RtpPacket.parse(data) for data in waiting_on(wire.rtp)]
    assert [packet.marker for packet in packets] == [1] + [0] * 9
    assert {packet.payload_type for packet in packets} == {number}
    assert set(np.diff([packet.sequence_number for packet in packets])) == {1}
    assert set(np.diff([packet.timestamp for packet in packets])) == {160}
    sent = b"".join(packet.payload for packet in packets)
    assert sent == CODECS[codec].encode(np.pad(audio, (0, 600)).tobytes())
