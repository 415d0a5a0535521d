from pathlib import Path

import click

from ivr.cli import _options


@click.command("models")
@click.option("--voice", "voices", multiple=True, help="Also fetch this Piper voice.")
@click.option("--to", "target", type=_options.FOLDER, help="Also copy the voices into this folder.")
@click.option(
    "--from", "source", type=_options.FOLDER, help="Install from such a folder, with no download."
)
def command(voices: tuple[str, ...], target: Path | None, source: Path | None) -> None:
    """Fetch the voices ahead of time, and check the speech models.

    The voices come from Hugging Face, or the mirror in HF_ENDPOINT, through any HTTPS_PROXY.
    They go to the user's cache folder, or to IVR_CACHE.

    For a host without internet, run `ivr models --to FOLDER` elsewhere, carry the folder over, and
    run `ivr models --from FOLDER`.
    """
    from ivr.speech import downloads
    from ivr.speech.engine import Engine

    if source:
        downloads.copy_models(source, downloads.models_folder())
    usual = () if source else (downloads.PROMPT_VOICE, downloads.CALLER_VOICE)
    for voice in (*usual, *voices):
        downloads.voice_file(voice)
    Engine()
    click.echo(f"The models work on this machine. The voices are in {downloads.models_folder()}.")
    if target:
        names = downloads.copy_models(downloads.models_folder(), target)
        click.echo(f"Copied {len(names)} files to {target}.")
