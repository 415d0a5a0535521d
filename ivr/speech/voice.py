"""Synthetic speech by Piper, for prompts and for simulated callers."""

import hashlib
import json
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ivr.audio import SAMPLE_RATE, Floats, Pcm, read_audio, resample, to_pcm, write_wav
from ivr.errors import IvrError
from ivr.resources import cache_folder
from ivr.speech.downloads import PROMPT_VOICE, voice_file

if TYPE_CHECKING:
    from piper import PiperVoice

_RECIPE = 3  # Part of each cached file's name: raise it when the same text would sound different.
_PEAK = 0.6
_AUDIBLE = 0.01  # Of the peak.
_LEAD_SAMPLES = SAMPLE_RATE // 100  # Every one of these adds to the delay of a reply.
_TAIL_SAMPLES = SAMPLE_RATE // 20
_SENTENCE_GAP = np.zeros(SAMPLE_RATE // 6, np.float32)


class VoiceError(IvrError):
    """A text cannot be spoken."""


def synthesize(text: str, voice: str = PROMPT_VOICE, speed: float = 1.0) -> Pcm:
    """The same audio every time, with no silence around it. Nothing is written to disk."""
    from piper import SynthesisConfig

    from ivr.speech.channel import band_limit

    piper = _load(voice)
    settings = SynthesisConfig(
        length_scale=piper.config.length_scale / speed, noise_scale=0.0, noise_w_scale=0.0
    )
    pieces: list[Floats] = []
    for sentence in piper.synthesize(text, settings):
        samples = resample(sentence.audio_float_array, sentence.sample_rate)
        pieces += [trim_silence(samples), _SENTENCE_GAP]
    if not pieces:
        raise VoiceError("the text has no words to speak")
    return band_limit(to_pcm(np.concatenate(pieces[:-1]) * np.float32(_PEAK)), low=250, high=3700)


def render_prompt(text: str, voice: str = PROMPT_VOICE, speed: float = 1.0) -> Pcm:
    """`synthesize`, done once and kept in the cache folder: never give it a secret."""
    name = hashlib.sha256(json.dumps([_RECIPE, voice, text, speed]).encode()).hexdigest()
    path = cache_folder() / "prompts" / f"{name}.wav"
    if path.exists():
        return read_audio(path)
    audio = synthesize(text, voice, speed)
    with suppress(OSError):  # With a read-only cache, each start renders the prompt again.
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            draft = Path(folder, path.name)
            write_wav(draft, audio)
            draft.replace(path)
    return audio


def trim_silence(samples: Floats) -> Floats:
    """Drops the silence at both ends, so that clips played in a row leave no long gap."""
    size = np.abs(samples)
    audible = np.flatnonzero(size >= _AUDIBLE * size.max())
    return samples[max(audible[0] - _LEAD_SAMPLES, 0) : audible[-1] + _TAIL_SAMPLES]


@cache
def _load(voice: str) -> "PiperVoice":
    from piper import PiperConfig, PiperVoice

    from ivr.speech.encoder import open_session

    model = voice_file(voice)
    return PiperVoice(
        session=open_session(model),  # PiperVoice.load would take every core.
        config=PiperConfig.from_dict(json.loads(Path(f"{model}.json").read_bytes())),
    )
