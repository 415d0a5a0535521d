"""Starts a new hotline from one of the examples."""

from pathlib import Path

from ivr.errors import IvrError
from ivr.resources import DIALOGUES

SCHEMA_FILE = "dialogue.schema.json"


def write_starter(folder: Path, example: str) -> list[Path]:
    """The files written. If any of them exists already, none is."""
    source = DIALOGUES / example
    originals = [path for path in source.rglob("*") if path.suffix in (".yaml", ".csv", ".py")]
    files = {folder / path.relative_to(source): path.read_bytes() for path in originals}
    files[folder / SCHEMA_FILE] = (DIALOGUES / SCHEMA_FILE).read_bytes()
    for_editors = f"# yaml-language-server: $schema={SCHEMA_FILE}\n".encode()
    files[folder / "dialogue.yaml"] = for_editors + files[folder / "dialogue.yaml"]
    if taken := [path for path in files if path.exists()]:
        raise IvrError(f"{taken[0]} exists already: name a new folder, as in `ivr init hotline`")
    for path, content in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    return sorted(files)
