"""The recognisers that we are compared with, each in int8 on one thread."""

import hashlib
import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from ivr.audio import SAMPLE_RATE, Pcm, resample, to_floats
from ivr.speech.downloads import models_folder
from ivr.training.teacher import Recogniser

Transcribe = Callable[[Pcm], str]


def parakeet() -> Transcribe:
    return Recogniser().transcribe


def whisper() -> Transcribe:
    from ctranslate2.converters import TransformersConverter
    from faster_whisper import WhisperModel

    folder = models_folder() / "faster-whisper-small"
    if not (folder / "model.bin").exists():
        converter = TransformersConverter("openai/whisper-small", copy_files=["tokenizer.json"])
        converter.convert(str(folder), quantization="int8", force=True)
    model = WhisperModel(str(folder), device="cpu", compute_type="int8", cpu_threads=1)

    def transcribe(audio: Pcm) -> str:
        segments, _ = model.transcribe(
            resample(to_floats(audio), SAMPLE_RATE, 16_000),
            language="en",
            temperature=0,  # Its retries at random would make the run unrepeatable.
            without_timestamps=True,
            max_new_tokens=80,
        )
        return " ".join(segment.text.strip() for segment in segments)

    return transcribe


@dataclass(frozen=True)
class Transcript:
    text: str
    cpu: float  # Seconds.
    cached: bool = False


class Transcriber:
    """Loads its model only if the cache, which goes by the samples themselves, lacks a text."""

    def __init__(self, load: Callable[[], Transcribe], cache: Path | None) -> None:
        self._load = load
        self._file = cache / f"{load.__name__}.jsonl" if cache else None
        self._known: dict[str, Transcript] = {}
        if self._file and self._file.exists():
            for key, text, cpu in map(json.loads, self._file.read_text().splitlines()):
                self._known[key] = Transcript(text, cpu, cached=True)

    def __call__(self, audio: Pcm) -> Transcript:
        key = hashlib.sha256(audio.tobytes()).hexdigest()[:24]
        if key in self._known:
            return self._known[key]
        transcribe = self._transcribe
        started = time.process_time()
        transcript = Transcript(transcribe(audio), time.process_time() - started)
        if self._file:
            self._file.parent.mkdir(parents=True, exist_ok=True)
            with self._file.open("a") as file:
                print(json.dumps([key, transcript.text, transcript.cpu]), file=file)
        return transcript

    @cached_property
    def _transcribe(self) -> Transcribe:
        transcribe = self._load()
        transcribe(np.random.default_rng(0).integers(-99, 99, SAMPLE_RATE, np.int16))  # Start-up.
        return transcribe
