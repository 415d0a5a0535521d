"""Where the shipped data and the downloaded models are."""

import os
from pathlib import Path

from platformdirs import user_cache_path

_PACKAGE = Path(__file__).parent
# A wheel carries these folders inside the package; a checkout has them beside it.
_ROOT = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parent

DIALOGUES = _ROOT / "dialogues"
LEXICON = _ROOT / "lexicon"
PHONE_MODELS = _ROOT / "phone_models"


def cache_folder() -> Path:
    """Holds what can be fetched or made again: voices and rendered prompts."""
    return Path(os.environ.get("IVR_CACHE") or user_cache_path("ivr"))


def phone_models_folder() -> Path:
    """The shipped weights, unless IVR_PHONE_MODELS names a folder made by `ivr train`."""
    return Path(os.environ.get("IVR_PHONE_MODELS") or PHONE_MODELS)
