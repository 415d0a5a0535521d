import shlex
from pathlib import Path

import click

from ivr.cli import _options


@click.command()
@click.argument("folder", type=_options.FOLDER, default=".")
@click.option(
    "--example",
    type=click.Choice(["bank", "clinic", "utility", "insurer", "uk-bank"]),
    default="bank",
    show_default=True,
    help="The example to start from.",
)
def command(folder: Path, example: str) -> None:
    """Start a hotline in FOLDER: a dialogue, profiles and scenarios that run as they are.

    FOLDER is the current one unless given. No file is ever overwritten.
    """
    from ivr.dialogue.starter import write_starter

    for path in write_starter(folder, example):
        click.echo(f"Wrote {path}")
    enter = "" if folder.resolve() == Path.cwd() else f"  cd {shlex.quote(str(folder))}\n"
    profiles = (
        "  ivr profiles import profiles.csv --dialogue dialogue.yaml  # store the profiles\n"
        if (folder / "profiles.csv").exists()
        else "  python crm.py &                                            # a stand-in CRM\n"
    )
    click.echo(
        f"\nNext:\n{enter}"
        "  ivr simulate scenarios/owner.yaml                          # a call without a phone\n"
        f"{profiles}"
        "  ivr check dialogue.yaml                                    # after each edit\n"
        "  ivr serve dialogue.yaml                                    # answer calls"
    )
