"""The pacing and conversion of streamed audio, on a virtual tick."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ivr.call.line import LOST
from ivr.telephony.stream.audio_format import RATES, AudioFormat, FrameResampler
from ivr.telephony.stream.buffer import StreamBuffer


def frame(number):
    return np.full(160, number, np.int16)


def numbers(pairs, side=0):
    return [int(pair[side][0]) for pair in pairs]


def run(buffer, arrivals, prompt=()):
    """Gives what each tick delivered. `prompt` is the ticks in which we play."""
    ticks, sent = [], 0
    for tick, count in enumerate(arrivals):
        for _ in range(count):
            sent += 1
            buffer.push(frame(sent).tobytes())
        ticks.append(list(buffer.tick(frame(tick + 1) if tick in prompt else None, tick in prompt)))
    return ticks


def test_a_burst_is_handed_on_whole():
    ticks = run(StreamBuffer(AudioFormat()), ([0] * 9 + [10]) * 3)
    assert [numbers(ticks[n]) for n in (19, 29)] == [[*range(11, 21)], [*range(21, 31)]]
    assert not any(ticks[10:19])


def test_frames_heard_and_played_at_one_moment_stay_together():
    ticks = run(StreamBuffer(AudioFormat()), ([0] * 9 + [10]) * 5, prompt=range(24, 45))
    pairs = [pair for tick in ticks for pair in tick if pair[1].any()]
    assert numbers(pairs, 0) == numbers(pairs, 1) == [*range(25, 46)]


@pytest.mark.parametrize(
    ("arrivals", "prompt", "lost"),
    [
        ([1] * 300, (), True),
        (([0] * 9 + [10]) * 6, (), True),
        ([0] * 200 + [1] * 300, (), False),
        ([300] + [0] * 70, (), False),
        ([1] * 300, range(310, 330), False),
    ],
    ids=["steady", "in bursts", "speech only", "all at once", "not while it plays"],
)
def test_a_stall_is_lost_audio_only_from_a_client_that_sends_its_silence(arrivals, prompt, lost):
    ticks = run(StreamBuffer(AudioFormat()), arrivals + [0] * 100, prompt)
    fillers = [heard for tick in ticks[len(arrivals) :] for heard, _ in tick if not heard.any()]
    assert len(fillers) >= 98
    assert {heard is LOST for heard in fillers} == {lost}


@given(st.lists(st.sampled_from([0] * 12 + [1, 1, 3, 10, 40]), max_size=80), st.integers(0, 99))
def test_no_frame_is_dropped_or_reordered_and_the_pace_is_bounded(arrivals, start):
    ticks = run(
        StreamBuffer(AudioFormat()),
        arrivals + [0] * (200 + sum(arrivals) // 4),
        range(start, start + 40),
    )
    pairs = [pair for tick in ticks for pair in tick]
    assert [n for n in numbers(pairs, 0) if n] == [*range(1, sum(arrivals) + 1)]
    assert [n for n in numbers(pairs, 1) if n] == [*range(start + 1, start + 41)]
    assert max(map(len, ticks)) <= 50


def test_a_fast_sender_is_told_to_wait():
    buffer = StreamBuffer(AudioFormat("mulaw"))
    buffer.push(b"\xff" * 16_000)
    assert buffer.full


def converted(pitch, rate, new_rate):
    resampler, times = FrameResampler(rate, new_rate), np.arange(rate) / rate
    tone = (10_000 * np.sin(2 * np.pi * pitch * times)).astype(np.int16)
    return np.concatenate([resampler.convert(part) for part in np.split(tone, 50)][1:])


@pytest.mark.parametrize("rate", RATES[1:])
def test_resampling_keeps_the_telephone_band_and_lets_nothing_fold_into_it(rate):
    for pitch in (300, 3400):
        for old, new in ((rate, 8000), (8000, rate)):
            times = np.arange(new // 50, new) / new - 0.004
            ideal = 10_000 * np.sin(2 * np.pi * pitch * times)
            assert np.abs(converted(pitch, old, new) - ideal).max() < 100
    assert np.abs(converted(4600, rate, 8000)).max() < 10
