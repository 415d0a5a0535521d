"""What `ivr.call.line` promises, checked on every line."""

from contextlib import closing

import numpy as np
import pytest

from ivr.telephony.pjsua2.stack import Pjsua2Stack
from ivr.telephony.sippy.stack import SippyStack
from tests.lines.rigs import SimulatedRig, SipRig, StreamRig
from tests.lines.streams import AudioSocketClient, LineClient, TwilioClient

AGENT, REFERENCE = "sip:agent@127.0.0.1", "0123456789abcdef" * 2


RIGS = {
    "simulated": SimulatedRig,
    "sippy": lambda: SipRig(SippyStack),
    "pjsua2": lambda: SipRig(Pjsua2Stack),
    "browser": lambda: StreamRig(LineClient),
    "audiosocket": lambda: StreamRig(AudioSocketClient),
    "twilio-in-bursts": lambda: StreamRig(TwilioClient, burst=10),
}
# On the other lines a transfer cannot fail: the call returns to a dial plan, which rings the agent.
WAIT_FOR_THE_AGENT = ["simulated", "sippy", "pjsua2", "browser"]
NEEDS = {"pjsua2": "pjsua2", "twilio-in-bursts": "twilio"}


@pytest.fixture(scope="module", params=RIGS)
def rig(request):
    if request.param in NEEDS:
        pytest.importorskip(NEEDS[request.param])
    with closing(RIGS[request.param]()) as rig:
        yield rig


class Desk:
    """Notes what the line tells it, and does as the test says on the next frame."""

    def __init__(self):
        self.line = None
        self.heard, self.played, self.events, self._orders = [], [], [], []

    def answer(self, line):
        self.line = line
        return self

    def do(self, order):
        self._orders.append(order)

    def on_audio(self, heard, played):
        self.heard.append(heard.copy())
        self.played.append(played.copy())
        while self._orders:
            self._orders.pop(0)(self.line)

    def on_key(self, key):
        self.events.append(key)

    def on_transfer(self, succeeded):
        self.events.append("transferred" if succeeded else "transfer failed")

    def on_hang_up(self):
        self.events.append("hung up")


@pytest.fixture
def connect(rig):
    calls = []

    def connect(transfers=True):
        desk = Desk()
        calls.append(rig.call(desk.answer, "+15550100", transfers))
        rig.wait(lambda: len(desk.heard) > 5)
        return calls[-1], desk

    yield connect
    for far in calls:
        far.leave()
        rig.wait(lambda far=far: far.ending)


def tone(pitch, frames):
    return (8000 * np.sin(2 * np.pi * pitch * np.arange(160 * frames) / 8000)).astype(np.int16)


def pitches(frames):
    """The pitch of each loud frame, to the nearest 50 Hz."""
    loud = [frame for frame in frames if np.abs(frame).mean() > 2500]
    return [50 * int(np.abs(np.fft.rfft(frame)).argmax()) for frame in loud]


def linger(rig, frames=10):
    turns = iter(range(frames))
    rig.wait(lambda: next(turns, None) is None)


def test_frames_come_through_silence_and_the_caller_is_known(rig, connect):
    _, desk = connect()
    assert (desk.line.caller.number, desk.line.caller.dialled) == ("+15550100", "hotline")
    assert {(frame.shape, frame.dtype.name) for frame in desk.heard + desk.played} == {
        ((160,), "int16")
    }
    assert np.abs(desk.heard).max() < 50
    assert not desk.line.playing


def test_the_callers_audio_arrives_at_its_own_level(rig, connect):
    far, desk = connect()
    far.say(tone(400, 40))
    rig.wait(lambda: pitches(desk.heard).count(400) >= 20)
    assert np.abs(desk.heard).max() == pytest.approx(8000, rel=0.15)


def test_prompts_play_in_order_and_are_shown_as_played(rig, connect):
    far, desk = connect()
    prompts = [tone(400, 20)[:-37], tone(1000, 20)]
    desk.do(lambda line: [line.play(prompt) for prompt in prompts])
    desk.do(lambda line: desk.events.append(line.playing))
    rig.wait(lambda: desk.events)
    assert desk.events == [True]
    rig.wait(lambda: not desk.line.playing and not desk.played[-1].any())
    assert np.concatenate(prompts).tobytes() in np.concatenate(desk.played).tobytes()
    rig.wait(lambda: pitches(far.heard).count(1000) >= 10)
    heard = [pitch for pitch in pitches(far.heard) if pitch in (400, 1000)]
    assert heard == sorted(heard)
    assert heard.count(400) >= 10
    assert pitches(desk.heard) == []


def test_stopping_drops_all_that_is_queued(rig, connect):
    far, desk = connect()
    desk.do(lambda line: [line.play(tone(pitch, 3000)) for pitch in (400, 1000)])
    rig.wait(lambda: pitches(far.heard))
    desk.do(lambda line: (line.stop_playing(), desk.events.append(line.playing)))
    rig.wait(lambda: desk.events and not pitches(far.heard[-10:]) and not desk.played[-1].any())
    assert desk.events == [False]
    assert 1000 not in pitches(far.heard)


def test_each_press_is_one_key_and_no_speech(rig, connect):
    far, desk = connect()
    far.press("1100*#")
    rig.wait(lambda: "#" in desk.events)
    linger(rig)
    assert desk.events == list("1100*#")
    assert pitches(desk.heard) == []


def test_hanging_up_gives_the_outcome_and_is_the_last_word(rig, connect):
    far, desk = connect()
    desk.do(lambda line: (line.hang_up("rejected"), desk.heard.clear(), line.hang_up("error")))
    rig.wait(lambda: far.ending)
    linger(rig)
    assert (far.ending.outcome, far.ending.transferred_to) == ("rejected", None)
    assert (desk.heard, desk.events) == ([], [])


def test_the_caller_hanging_up_is_told_once(rig, connect):
    far, desk = connect()
    far.leave()
    rig.wait(lambda: desk.events)
    frames = len(desk.heard)
    desk.line.play(tone(400, 1))
    desk.line.hang_up("error")
    linger(rig)
    assert (len(desk.heard), desk.events, far.ending.outcome) == (frames, ["hung up"], None)


def test_a_transfer_carries_the_outcome_and_reference_and_ends_the_call(rig, connect):
    far, desk = connect()
    desk.do(lambda line: line.transfer(AGENT, "verified", REFERENCE))
    rig.wait(lambda: far.ending)
    linger(rig)
    ending = far.ending
    assert (ending.outcome, ending.transferred_to) == ("verified", AGENT)
    assert (ending.reference, desk.events) == (REFERENCE, ["transferred"])


@pytest.mark.parametrize("rig", WAIT_FOR_THE_AGENT, indirect=True)
def test_after_a_failed_transfer_the_call_goes_on(rig, connect):
    far, desk = connect(transfers=False)
    desk.do(lambda line: line.transfer(AGENT, "verified", REFERENCE))
    rig.wait(lambda: desk.events)
    desk.do(lambda line: line.play(tone(400, 20)))
    rig.wait(lambda: 400 in pitches(far.heard))
    desk.do(lambda line: line.hang_up("verified"))
    rig.wait(lambda: far.ending)
    assert (desk.events, far.ending.transferred_to) == (["transfer failed"], None)
