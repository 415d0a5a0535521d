import numpy as np
import pytest

from ivr.audio import FRAME_SAMPLES, SAMPLE_RATE, to_floats, to_pcm
from ivr.call.clock import FrameClock, frames
from ivr.call.speech_detector import SpeechDetector
from ivr.speech.channel import lose_frames, through_codec
from ivr.speech.voice import render_prompt, synthesize

LENGTH = 9 * SAMPLE_RATE


def placed(audio, at=0.0, decibels=0):
    return np.pad(to_floats(audio), (round(at * SAMPLE_RATE), LENGTH))[:LENGTH] * 10 ** (
        decibels / 20
    )


@pytest.fixture(scope="module")
def prompt():
    words = "Welcome to Example Bank.", "Please say or key in your account number."
    return np.concatenate([render_prompt(text) for text in words])


@pytest.fixture(scope="module")
def answer():
    return synthesize("six two four one", "en_US-john-medium")


def listen(heard, played):
    clock = FrameClock()
    detector = SpeechDetector(clock)
    for pair in zip(
        *(to_pcm(side).reshape(-1, FRAME_SAMPLES) for side in (heard, played)), strict=True
    ):
        detector.add(*pair)
        clock.tick()
    return detector


@pytest.mark.parametrize("codec", ["pcmu", "gsm"])
@pytest.mark.parametrize("decibels", [-3, -12, -28])
@pytest.mark.parametrize("delay", [0, 0.13, 0.4, 0.7])
def test_echo_is_not_the_caller(prompt, delay, decibels, codec):
    echo = through_codec(to_pcm(placed(prompt, delay, decibels)), codec)
    heard = to_floats(lose_frames(echo, 0.03, np.random.default_rng(0)))
    assert listen(heard, placed(prompt)).onset is None


def test_echo_whose_delay_jumps_is_not_the_caller(prompt):
    heard = placed(prompt, 0.2, -10)
    heard[2 * SAMPLE_RATE :] = placed(prompt, 0.24, -10)[2 * SAMPLE_RATE :]
    assert listen(heard, placed(prompt)).onset is None


@pytest.mark.parametrize("at", [0.3, 1.5, 3, 5])
@pytest.mark.parametrize("echo", [-100, -12])
def test_the_first_syllable_is_kept(prompt, answer, at, echo):
    detector = listen(placed(answer, at) + placed(prompt, 0.3, echo), placed(prompt))
    assert frames(at - 1) < detector.answer_start() < frames(at)


def test_echo_is_taken_out_of_an_answer_that_overlaps_it(prompt, answer):
    said, echo = placed(answer, 3), placed(prompt, 0.31, -10)
    detector = listen(said + echo, placed(prompt))
    span = slice(2 * SAMPLE_RATE, 5 * SAMPLE_RATE)
    left = to_floats(detector.audio(frames(2), frames(5))) - said[span]
    assert np.sum(left**2) < np.sum(echo[span] ** 2) / 10


def test_neither_a_click_nor_a_noise_that_sets_in_is_the_caller():
    heard = np.random.default_rng(0).normal(0, 0.05, LENGTH)
    heard[: 4 * SAMPLE_RATE] = 0
    heard[2 * SAMPLE_RATE : 2 * SAMPLE_RATE + 40] = 0.8
    assert listen(heard, np.zeros(LENGTH)).onset is None
