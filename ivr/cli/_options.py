"""Options that several subcommands share."""

from pathlib import Path

import click

from ivr.answers.locales import CONVENTIONS

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)
LOCALE = click.Choice(list(CONVENTIONS), case_sensitive=False)

data = click.option(
    "--data",
    type=FOLDER,
    default="ivr-data",
    envvar="IVR_DATA",
    show_default=True,
    help="The folder of the store.",
)
locale = click.option(
    "--locale",
    type=LOCALE,
    default="en-US",
    show_default=True,
    help="Decides the order of dates and the usual wordings.",
)
level = click.option(
    "--level",
    type=click.Choice(["lenient", "standard", "strict"], case_sensitive=False),
    default="standard",
    show_default=True,
    help="How sure the verifier must be to accept.",
)
channel = click.option(
    "--channel",
    type=click.Choice(["left", "right", "1", "2", "mix"], case_sensitive=False),
    help="The caller's side of a recording whose channels differ.",
)
