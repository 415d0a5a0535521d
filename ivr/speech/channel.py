"""What a telephone line does to speech: for training, measuring and simulated calls."""

import io
from functools import cache
from typing import Literal, cast

import numpy as np
import soundfile
from numpy.typing import NDArray
from scipy.signal import butter, sosfilt

from ivr.audio import FRAME_SAMPLES, SAMPLE_RATE, Floats, Pcm, to_floats, to_pcm

Codec = Literal["pcmu", "pcma", "gsm", "amr"]

_SUBTYPES = {"pcmu": "ULAW", "pcma": "ALAW", "gsm": "GSM610"}


def band_limit(audio: Pcm, low: float = 300, high: float = 3400, order: int = 4) -> Pcm:
    return to_pcm(sosfilt(_band_pass(low, high, order), to_floats(audio)))


@cache
def _band_pass(low: float, high: float, order: int) -> NDArray[np.float64]:
    return np.asarray(butter(order, [low, high], "bandpass", fs=SAMPLE_RATE, output="sos"))


def speech_power(audio: Pcm) -> float:
    """The mean power of the frames within 20 dB of the loudest, so that pauses do not count."""
    frames = np.pad(to_floats(audio), (0, -len(audio) % FRAME_SAMPLES)).reshape(-1, FRAME_SAMPLES)
    power = (frames**2).mean(axis=1)
    return float(power[power >= power.max() / 100].mean())


def add_noise(audio: Pcm, noise: Floats, snr_db: float, random: np.random.Generator) -> Pcm:
    """Mixes in a random stretch of the noise, looped if it is short."""
    stretch = noise.take(random.integers(len(noise)) + np.arange(len(audio)), mode="wrap")
    gain = np.sqrt(speech_power(audio) / 10 ** (snr_db / 10) / (np.mean(stretch**2) + 1e-12))
    return to_pcm(to_floats(audio) + stretch * np.float32(gain))


def coloured_noise(samples: int, slope: float, random: np.random.Generator) -> Floats:
    """Noise of unit power that falls as frequency ** -slope: 0 is white, 1 pink, 2 brown."""
    hertz = np.maximum(np.fft.rfftfreq(samples, 1 / SAMPLE_RATE), 100)
    noise = np.fft.irfft(np.fft.rfft(random.normal(size=samples)) / hertz ** (slope / 2), samples)
    return np.asarray(noise / noise.std(), np.float32)


def lose_frames(audio: Pcm, share: float, random: np.random.Generator) -> Pcm:
    """Silences a share of the 20 ms frames."""
    lost = random.random(len(audio) // FRAME_SAMPLES + 1) < share
    return np.where(lost.repeat(FRAME_SAMPLES)[: len(audio)], np.int16(0), audio)


def through_codec(audio: Pcm, codec: Codec, amr_bit_rate: int = 7400) -> Pcm:
    """Encodes and decodes; the length stays the same."""
    if codec == "amr":
        return _through_amr(audio, amr_bit_rate)
    file = io.BytesIO()
    soundfile.write(file, audio, SAMPLE_RATE, _SUBTYPES[codec], format="WAV")
    file.seek(0)
    decoded: Pcm = soundfile.read(file, len(audio), dtype="int16")[0]
    return decoded


def _through_amr(audio: Pcm, bit_rate: int) -> Pcm:
    import av  # Slow to import, and most lines need none.

    encoder = cast(av.AudioCodecContext, av.CodecContext.create("libopencore_amrnb", "w"))
    decoder = cast(av.AudioCodecContext, av.CodecContext.create("libopencore_amrnb", "r"))
    for context in (encoder, decoder):
        context.sample_rate, context.layout, context.format = SAMPLE_RATE, "mono", "s16"
    encoder.bit_rate = bit_rate
    padded = np.pad(audio, (0, -len(audio) % FRAME_SAMPLES))
    frame = av.AudioFrame.from_ndarray(padded[None], format="s16", layout="mono")
    frame.sample_rate = SAMPLE_RATE
    packets = encoder.encode(frame) + encoder.encode(None)
    frames = [frame.to_ndarray()[0] for packet in packets for frame in decoder.decode(packet)]
    return np.concatenate(frames, dtype=np.int16)[: len(audio)]
