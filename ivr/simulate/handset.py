"""The caller's side of the line: their voice, their surroundings and the network."""

from collections import deque
from functools import lru_cache
from pathlib import Path

import numpy as np

from ivr.audio import FRAME_SAMPLES, SAMPLE_RATE, Floats, Pcm, read_audio, to_floats, to_pcm
from ivr.call.clock import Frames, frames
from ivr.simulate.scenario import NOISE_SLOPES, Damage, Part, Scenario, ScriptedTurn
from ivr.speech.channel import band_limit, coloured_noise, speech_power, through_codec
from ivr.speech.voice import synthesize
from ivr.telephony.media.concealer import SILENCE

_USUAL_POWER = 10 ** (-22 / 10)  # Sets the noise of a caller who never speaks.
_CODEC_BLOCK = 5


def render(scenario: Scenario) -> list[Pcm]:
    """The speech of each turn. It takes a while, so do it before the call."""
    return [render_turn(turn, scenario) for turn in scenario.turns]


def render_turn(turn: ScriptedTurn, scenario: Scenario) -> Pcm:
    """Quick for the parts that `render` has had."""
    parts = (_part(part, scenario.voice, scenario.speed) for part in turn.speech)
    return np.concatenate([SILENCE[:0], *parts])


def _part(part: Part, voice: str, speed: float) -> Pcm:
    if part.words:
        return _spoken(part.words, voice, speed)
    if part.audio:
        return read_audio(part.audio, channel="mix")
    return np.zeros(round((part.pause or 0) * SAMPLE_RATE), np.int16)


@lru_cache(512)  # In memory only: a scenario may hold real answers.
def _spoken(text: str, voice: str, speed: float) -> Pcm:
    return synthesize(text, voice, speed)


class Handset:
    """Adds noise and echo to the caller's frames, then puts them through the codec and the loss."""

    def __init__(self, damage: Damage, speech: list[Pcm], seed: int) -> None:
        self._damage = damage
        self._random = np.random.default_rng(seed)
        self._noise = self._make_noise(damage.noise, speech) if damage.noise else None
        self._frame = int(self._random.integers(1000))
        # A codec works on blocks here, so its frames come out later than they go in.
        self.latency: Frames = _CODEC_BLOCK if damage.codec else 0
        self._before = [SILENCE] * _CODEC_BLOCK
        self._block: list[Pcm] = []
        self._coded = deque([SILENCE] * self.latency)
        delay = frames(damage.echo.delay) - self.latency if damage.echo else 0
        self._echo = deque([SILENCE] * delay)

    def carry(self, spoken: Pcm, heard: Pcm) -> Pcm:
        frame = self._in_the_room(spoken, heard)
        if self._damage.codec:
            self._block.append(frame)
            if len(self._block) == _CODEC_BLOCK:
                # The block before is coded again, to bring the codec to its state.
                coded = through_codec(
                    np.concatenate(self._before + self._block), self._damage.codec
                )
                self._coded.extend(coded.reshape(-1, FRAME_SAMPLES)[_CODEC_BLOCK:])
                self._before, self._block = self._block, []
            frame = self._coded.popleft()
        return SILENCE if self._damage.loss and self._random.random() < self._damage.loss else frame

    def _in_the_room(self, spoken: Pcm, heard: Pcm) -> Pcm:
        if self._noise is None and self._damage.echo is None:
            return spoken
        sound = to_floats(spoken)
        if self._noise is not None:
            self._frame += 1
            sound += self._noise[self._frame % len(self._noise)]
        if self._damage.echo:
            self._echo.append(heard)
            sound += to_floats(self._echo.popleft()) * 10 ** (self._damage.echo.level / 20)
        return to_pcm(sound)

    def _make_noise(self, name: str, speech: list[Pcm]) -> Floats:
        if name in NOISE_SLOPES:
            unit = coloured_noise(10 * SAMPLE_RATE, NOISE_SLOPES[name], self._random)
            source = to_pcm(unit / np.float32(10))
        else:
            source = read_audio(Path(name), channel="mix")
        noise = to_floats(band_limit(source))
        said = np.concatenate([SILENCE, *speech])
        power = (speech_power(said) or _USUAL_POWER) / 10 ** (self._damage.snr / 10)
        noise *= np.sqrt(power / (np.mean(noise**2) + 1e-12))
        return np.resize(noise, (len(noise) // FRAME_SAMPLES or 1, FRAME_SAMPLES))
