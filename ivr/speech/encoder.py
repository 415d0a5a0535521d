"""Runs the encoder: a spectrogram in, features and a speaker embedding for each 80 ms out."""

import ctypes
import platform
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnxruntime

from ivr.audio import Floats
from ivr.speech.downloads import ModelError
from ivr.speech.normalise import as_an_answer

ENCODER_FILE = "encoder.onnx"
HOPS_PER_FRAME = 8
# Attention costs the square of the length, so longer audio is encoded in pieces of 15 s at most.
MAX_FRAMES = 192

_LONG_HOPS = MAX_FRAMES * HOPS_PER_FRAME // 2
_GLIBC = platform.libc_ver()[0] == "glibc"


def open_session(path: Path) -> onnxruntime.InferenceSession:
    """One thread: workers give the parallelism, and waiting threads would burn CPU."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_mem_pattern = False  # It would keep a plan for each length of answer.
    options.enable_cpu_mem_arena = False  # It would keep what the longest answer needed.
    try:
        return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no base class.
        raise ModelError(f"{path} cannot be loaded ({error})") from error


class Encoding(NamedTuple):
    features: Floats  # [frame, feature], for the phone models.
    voice: Floats  # [frame, dimension], in the space of the voiceprints.


class Encoder:
    def __init__(self, path: Path, normalise: Callable[[Floats], Floats] = as_an_answer) -> None:
        self._session, self._normalise = open_session(path), normalise
        self.notes: dict[str, str] = self._session.get_modelmeta().custom_metadata_map
        _release_memory()

    def encode(self, power: Floats) -> Encoding:
        pieces = []
        for piece in _pieces(power):
            pieces.append(self._session.run(None, {"mel": self._normalise(piece)[None]}))
            if len(piece) >= _LONG_HOPS:
                _release_memory()
        return Encoding(*(np.concatenate(parts, axis=1)[0] for parts in zip(*pieces, strict=True)))


def _release_memory() -> None:
    """glibc often holds on to 100 MB that loading, or a long answer, has freed."""
    if _GLIBC:
        ctypes.CDLL(None).malloc_trim(0)


def _pieces(power: Floats) -> Iterator[Floats]:
    """Cuts at the quietest frame in the second half of what the encoder can take."""
    while len(power) > MAX_FRAMES * HOPS_PER_FRAME:
        loudness = power[: MAX_FRAMES * HOPS_PER_FRAME].reshape(MAX_FRAMES, -1).sum(axis=1)
        around = loudness[:-1] + loudness[1:]
        cut = (MAX_FRAMES // 2 + int(around[MAX_FRAMES // 2 : -8].argmin()) + 1) * HOPS_PER_FRAME
        yield power[:cut]
        power = power[cut:]
    yield power
