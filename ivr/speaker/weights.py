"""Where the speaker models are, and which space the voiceprints are in."""

import hashlib
from functools import cache
from pathlib import Path

from ivr.resources import PHONE_MODELS, phone_models_folder

# Stored voiceprints are sums in this file's space, so training never changes it.
SPEAKER_FILE = "speaker.npz"
SCORING_FILE = "speaker_scoring.npz"


def model_file(name: str = SPEAKER_FILE, folder: Path | None = None) -> Path:
    """A folder of phone models that lacks the file uses the shipped one."""
    own = (folder or phone_models_folder()) / name
    return own if own.exists() else PHONE_MODELS / name


@cache
def model_version() -> str:
    return hashlib.sha256(model_file().read_bytes()).hexdigest()[:12]
