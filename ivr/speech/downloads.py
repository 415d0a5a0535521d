"""The Piper voices, at a pinned revision, and their files in the cache folder."""

import hashlib
import shutil
from pathlib import Path

from filelock import FileLock

from ivr.errors import IvrError
from ivr.resources import cache_folder

PROMPT_VOICE = "en_US-ljspeech-medium"
CALLER_VOICE = "en_US-john-medium"

_REPOSITORY, _REVISION = "rhasspy/piper-voices", "787e2bde51f316fdd6727dbe37b765f37c766413"


class ModelError(IvrError):
    """A model is missing, damaged or gives wrong results."""


# Checksums of each voice's network and of its settings.
VOICES = {
    PROMPT_VOICE: (
        "6f52a751e2349abe7a76735eb09dc1875298c77ea2342ffd2fef79ff81b87f22",
        "141d612cc0a95ed7efc1ca936b845c2364967f2e9217c5dbfcf69fc4d6c65860",
    ),
    CALLER_VOICE: (
        "789c6c875726e627ddee93d51d8727859abe9c091c3d141591f4b83c2072e988",
        "af60f177b6b550f3d7a302720c0fb89e7f94a82b5dca464775ef63b1c69ba09a",
    ),
    "en_GB-cori-high": (
        "470b4dd634c98f8a4850d7626ffc3dfc90774628eeef6605a6dd8f88f30a5903",
        "9e7fb5b5671612c22f3c81cbe46c1ae87b031a4632bcb509e499dad6f1e2adec",
    ),
    "en_US-bryce-medium": (
        "dc9caa6c313199ffb5ac698b6e542fa6cba388aeaf2731e25262e33b9810aef1",
        "7ceb1bc4af6d4e41b6d1edbb86c67e91e01eaa71f66db4cd0ae92ac704d415be",
    ),
    "en_US-kristin-medium": (
        "5849957f929cbf720c258f8458692d6103fff2f0e3d3b19c8259474bb06a18d4",
        "5681426d4aead22195de70531eeeeddb46493cfaffc5764b2ea3db73428b651c",
    ),
    "en_US-norman-medium": (
        "b9739443232a80a59c7d18810dd856899bf16a7964725f5ab81ea49b1351cb71",
        "6c2db7f558a4a8deb9fe822583c1c5105f6c4e834dd0f9de8ad17a888ee9fe1d",
    ),
}


def models_folder() -> Path:
    return cache_folder() / "models"


def voice_file(name: str = PROMPT_VOICE) -> Path:
    """A Piper voice's network, with its settings beside it."""
    if name not in VOICES:
        raise ModelError(f"unknown voice {name!r}: choose from {', '.join(VOICES)}")
    locale, speaker, quality = name.split("-")
    for file, checksum in _checksums(name).items():
        if not (models_folder() / file).exists():
            _download(f"en/{locale}/{speaker}/{quality}/{file}", checksum, models_folder() / file)
    return models_folder() / f"{name}.onnx"


def copy_models(source: Path, target: Path) -> list[str]:
    """Copies the voices that a folder has, for a host without internet."""
    if missing := [file for file in _checksums(PROMPT_VOICE) if not (source / file).is_file()]:
        raise ModelError(f"{source} lacks {', '.join(missing)}: make it with `ivr models --to`")
    known = {file: checksum for name in VOICES for file, checksum in _checksums(name).items()}
    files = [file for file in known if (source / file).is_file()]
    for file in files:
        if not _is_whole(source / file, known[file]):
            raise ModelError(f"{source / file} is damaged: its checksum is wrong")
    target.mkdir(parents=True, exist_ok=True)
    for file in files:
        shutil.copyfile(source / file, target / f".{file}").replace(target / file)
    return files


def _checksums(voice: str) -> dict[str, str]:
    network, settings = VOICES[voice]
    return {f"{voice}.onnx.json": settings, f"{voice}.onnx": network}


def _download(remote: str, checksum: str, path: Path) -> None:
    """The file gets its name only when it is whole and checked."""
    from huggingface_hub import hf_hub_download  # Slow to import, and most starts need none.

    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_name(f".{path.name}.lock")):
        if path.exists():  # Another process made it while we waited.
            return
        try:
            found = hf_hub_download(
                _REPOSITORY, remote, revision=_REVISION, local_dir=path.with_name(".hub")
            )
        except Exception as error:  # The errors of the hub and of its HTTP client share no base.
            # The error's own text can hold a proxy's password.
            raise ModelError(
                f"{path.name} could not be downloaded ({type(error).__name__}). Check the network, "
                "HF_ENDPOINT, HF_TOKEN, HF_HUB_OFFLINE, HTTPS_PROXY and ALL_PROXY, or install the "
                "voices from a folder with `ivr models --from`."
            ) from None
        if not _is_whole(Path(found), checksum):
            Path(found).unlink()
            raise ModelError(f"{path.name} was damaged on its way here: its checksum is wrong")
        Path(found).replace(path)


def _is_whole(path: Path, checksum: str) -> bool:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == checksum
