import os
from collections.abc import Sequence
from pathlib import Path

import click

from ivr.cli import _options


@click.command()
@click.argument("dialogues", metavar="DIALOGUE...", nargs=-1, type=_options.FILE)
@_options.data
@click.option("--schema", is_flag=True, help="Print the JSON Schema of dialogue files instead.")
@click.option("--prompts", is_flag=True, help="Also show each prompt, and how it will be said.")
def command(dialogues: tuple[Path, ...], data: Path, schema: bool, prompts: bool) -> None:
    """Check a dialogue, alone and against the stored profiles.

    Lists each problem with its line, and says how easily the dialogue can be guessed. Several
    dialogues are also checked for sharing one server. Exits with 1 if there is an error.
    """
    from contextlib import ExitStack

    from tqdm import tqdm

    from ivr.dialogue.loader import load_dialogues
    from ivr.dialogue.problems import DialogueError
    from ivr.dialogue.prompt_review import as_said
    from ivr.dialogue.review import Review
    from ivr.dialogue.schema import json_schema
    from ivr.store.store import Store

    if schema:
        click.echo(json_schema(), nl=False)
        return
    if not dialogues:
        raise click.UsageError("Name a dialogue file.")
    errors = 0
    with ExitStack() as stack:
        # Opening would make a store and a key, which a mere check should not leave behind.
        exists = data.is_dir() or os.environ.get("IVR_DATABASE_URL")
        store = stack.enter_context(Store.open(data)) if exists else None
        if store:
            store.audit.note_view("check of profiles")
        for path in dialogues:
            profiles = store.profiles.all() if store else ()
            try:
                review = Review(path, tqdm(profiles, unit=" profiles", delay=1, leave=False))
            except DialogueError as error:
                _show("error", error.problems)
                errors += len(error.problems)
                continue
            _show("error", sorted(review.errors))
            _show("warning", sorted(review.warnings))
            errors += len(review.errors)
            click.echo(f"{review.summary}\n" + "\n".join(f"  {note}" for note in review.notes))
            if prompts:
                click.echo("\nPrompts:\n" + "\n".join(as_said(review.dialogue)) + "\n")
    if errors:
        click.echo("1 error." if errors == 1 else f"{errors} errors.")
        raise SystemExit(1)
    try:
        load_dialogues(dialogues)
    except DialogueError as clash:
        _show("warning", [f"these cannot share one server: {clash}"])
    click.echo("No errors.")


def _show(severity: str, problems: Sequence[object]) -> None:
    label = click.style(severity, fg="red" if severity == "error" else "yellow")
    for problem in problems:
        click.echo(f"{label}: {problem}")
