"""Fresh mixes of speed, room, noise, filter, codec and loss, so that no line is a surprise."""

from collections.abc import Sequence

import numpy as np
import soxr
from scipy.fft import next_fast_len
from scipy.signal import fftconvolve, lfilter

from ivr.audio import SAMPLE_RATE, Floats, Pcm, to_floats, to_pcm
from ivr.speech import channel

_AMR_BIT_RATES = [4750, 5900, 7400, 7400, 12200]
# A few corners, in hertz, since designing a filter takes longer than applying it.
_LOW_CUTS, _HIGH_CUTS = [150, 230, 300, 300, 370], [3200, 3400, 3400, 3600, 3800]


def room_response(random: np.random.Generator) -> Floats:
    length = int(random.uniform(0.1, 0.5) * SAMPLE_RATE)
    echoes = random.normal(size=length) * np.exp(-7 * np.arange(length) / length)
    echoes *= random.uniform(0.1, 0.7) / np.linalg.norm(echoes)
    echoes[0] = 1
    return echoes.astype(np.float32)


class Augmenter:
    def __init__(
        self, noises: Sequence[Pcm], talkers: Sequence[Pcm], random: np.random.Generator
    ) -> None:
        self._noises = [to_floats(noise) for noise in noises]
        self._talkers = [to_floats(talker) for talker in talkers]
        self._random = random

    def mix(self, speech: Pcm, *, mild: bool = False, respeed: bool = True) -> Pcm:
        """A harsh mix teaches robustness, and a mild one the detail that tells B from D."""
        random = self._random
        samples = self._at_speed(to_floats(speech), 0.13 * respeed)
        samples = np.pad(samples, random.integers(0, SAMPLE_RATE // 2, size=2))
        if random.random() < 0.15:
            samples = self._in_room(samples)
        samples = self._coloured(samples)
        audio = to_pcm(
            samples * (10 ** random.uniform(-1.4, -0.1) / (np.abs(samples).max() + 1e-6))
        )
        noisy = random.random() < 0.75
        snr_db = random.uniform(3, 20) if noisy else random.uniform(22, 50)
        if mild:
            snr_db = random.uniform(14, 45)
        audio = channel.add_noise(audio, self.noise(len(audio)), snr_db, random)
        return self._over_line(audio, mild=mild)

    def at_pace(self, power: Floats) -> Floats:
        """A spectrogram at another, wandering tempo: some people spell five letters a second."""
        wander = self._swell(2 * len(power)) ** 0.2
        places = np.cumsum(self._random.uniform(0.85, 1.5) * wander)
        return power.take(places[places < len(power)].astype(np.intp), axis=0)

    def no_speech(self) -> Pcm:
        """A line on which nobody answers."""
        noise = self.noise(int(self._random.uniform(0.5, 3) * SAMPLE_RATE), talkers=6)
        return self._over_line(to_pcm(noise * np.float32(0.02)))

    def noise(self, length: int, talkers: int = 1) -> Floats:
        """One or two layers of recorded noise, other people's talk, hiss or clatter."""
        random = self._random
        total = np.zeros(length, np.float32)
        for _ in range(random.integers(1, 3)):
            pick = random.random()
            if pick < 0.35 and self._noises:
                layer = self._at_speed(self._stretch(self._noises, 2 * length), 0.3)[:length]
            elif pick < 0.6 and self._talkers:
                count = random.integers(talkers, 9)
                layer = np.sum([self._stretch(self._talkers, length) for _ in range(count)], axis=0)
                layer = self._in_room(layer)
            elif pick < 0.85:
                layer = self._hiss(length, random.uniform(0, 2.5)) * self._swell(length)
            else:
                layer = self._clatter(length)
            layer = self._coloured(layer)
            total += layer * np.float32(random.uniform(0.3, 1) / (layer.std() + 1e-9))
        return total

    def _over_line(self, audio: Pcm, *, mild: bool = False) -> Pcm:
        random = self._random
        if random.random() < 0.8:
            low, high = random.choice(_LOW_CUTS), random.choice(_HIGH_CUTS)
            audio = channel.band_limit(audio, low, high, int(random.integers(2, 7)))
        pick = random.random() * (1.6 if mild else 1)
        if pick < 0.35:
            audio = channel.through_codec(audio, "amr", int(random.choice(_AMR_BIT_RATES)))
        elif pick < 0.65:
            audio = channel.through_codec(audio, "gsm")
        if random.random() < (0.8 if pick < 0.65 else 0.15):
            audio = channel.lose_frames(audio, random.uniform(0.01, 0.05), random)
        return channel.through_codec(audio, "pcmu" if random.random() < 0.7 else "pcma")

    def _stretch(self, sounds: Sequence[Floats], length: int) -> Floats:
        sound = sounds[int(self._random.integers(len(sounds)))]
        stretch = sound.take(self._random.integers(len(sound)) + np.arange(length), mode="wrap")
        return np.asarray(stretch / np.float32(sound.std() + 1e-9))

    def _at_speed(self, samples: Floats, spread: float) -> Floats:
        """Changes pitch and formants with the speed, which passes for another speaker."""
        speed = self._random.uniform(1 - spread, 1 + spread)
        return np.asarray(soxr.resample(samples, round(50 * speed), 50, "MQ"), np.float32)

    def _coloured(self, samples: Floats) -> Floats:
        """A random tilt and resonance, as of another microphone."""
        random = self._random
        radius, angle = random.uniform(0, 0.6), random.uniform(0, np.pi)
        poles = [1, -2 * radius * np.cos(angle), radius**2]
        return np.asarray(lfilter([1, random.uniform(-0.6, 0.6)], poles, samples), np.float32)

    def _in_room(self, samples: Floats) -> Floats:
        echoes = room_response(self._random)
        return np.asarray(fftconvolve(samples, echoes)[: len(samples)], np.float32)

    def _hiss(self, length: int, slope: float) -> Floats:
        return channel.coloured_noise(next_fast_len(length, True), slope, self._random)[:length]

    def _swell(self, length: int) -> Floats:
        """A slowly changing gain, as of passing traffic."""
        gains = np.exp(self._random.normal(0, 0.5, size=self._random.integers(2, 12)))
        places = np.linspace(0, len(gains) - 1, length)
        return np.interp(places, np.arange(len(gains)), gains).astype(np.float32)

    def _clatter(self, length: int) -> Floats:
        """Knocks, clinks and horns over a little hiss."""
        random = self._random
        sound = self._hiss(length, 1) * np.float32(0.1)
        for start in random.integers(length, size=1 + 2 * length // SAMPLE_RATE):
            time = np.arange(min(length - start, SAMPLE_RATE)) / SAMPLE_RATE
            pitch = random.uniform(200, 3000)
            tone = np.sum([np.sin(2 * np.pi * k * pitch * time) / k for k in (1, 2, 3)], axis=0)
            burst = tone if random.random() < 0.4 else random.normal(size=len(time))
            decay = np.exp(-time / 10 ** random.uniform(-2.2, -0.6))
            sound[start : start + len(time)] += random.uniform(0.1, 1) * burst * decay
        return sound
