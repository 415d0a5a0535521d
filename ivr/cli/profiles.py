"""ivr profiles"""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO, cast
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import click

from ivr.cli import _options
from ivr.cli._output import echo_columns, moment

if TYPE_CHECKING:
    from ivr.store.importing.importer import Progress


@click.group()
def command() -> None:
    """Import, inspect, export, erase and unlock callers' profiles."""


def _mapping(_: click.Context, __: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    parts = [pair.rpartition("=") for pair in pairs]
    if not all(column.strip() and field.strip() for column, _, field in parts):
        raise click.BadParameter('expected COLUMN=FIELD, such as "Date of Birth=birth_date"')
    return {column: field for column, _, field in parts}


def _encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise ValueError(f"{name} is no text encoding: try cp1252 or utf-16") from None
    return name


def _time_zone(name: str) -> str:
    try:
        return ZoneInfo(name).key
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError(f"{name} is no time zone: try Europe/London or America/Chicago") from None


@command.command("import")
@click.argument("file", type=_options.FILE)
@click.option("--dialogue", type=_options.FILE, help="Check each value against its question.")
@click.option(
    "--map",
    "rename",
    metavar="COLUMN=FIELD",
    multiple=True,
    callback=_mapping,
    help="Import a column under another name. May be repeated.",
)
@click.option("--skip", metavar="COLUMN", multiple=True, help="Leave one out. May be repeated.")
@click.option("--locale", type=_options.LOCALE, help="Of the table.  [default: the dialogue's]")
@click.option(
    "--date-order",
    type=click.Choice(["DMY", "MDY"], case_sensitive=False),
    help="How to read 03/04/1985.  [default: by the locale]",
)
@click.option(
    "--encoding",
    type=_encoding,
    metavar="NAME",
    help="Of a text file, such as cp1252.  [default: UTF-8, or UTF-16 with a byte order mark]",
)
@click.option("--sheet", metavar="NAME", help="Of a workbook that has a table on several sheets.")
@click.option(
    "--time-zone",
    type=_time_zone,
    metavar="NAME",
    help="Where dates that are written as times in UTC fall, such as America/Chicago.",
)
@click.option("--dry-run", is_flag=True, help="Check everything, and change nothing.")
@_options.data
def import_(file: Path, dialogue: Path | None, dry_run: bool, data: Path, **expected: Any) -> None:
    """Load a CSV, XLSX, JSON or JSON Lines FILE with a column `account` and one for each field.

    All rows are imported, or none. Existing accounts are updated, and keep their lock-outs and
    the fields that the file lacks. Kinds come from the dialogue, or else from the values.
    """
    from ivr.store.importing.columns import Expectations
    from ivr.store.importing.importer import import_profiles
    from ivr.store.store import Store
    from ivr.tables.table import NoHeader, SeveralSheets
    from ivr.tables.text_files import WrongEncoding

    given = Expectations()
    if dialogue:
        from ivr.dialogue.loader import load_dialogue
        from ivr.dialogue.profile_source import table_expectations

        given = table_expectations(load_dialogue(dialogue))
    given = replace(given, **{option: value for option, value in expected.items() if value})
    with Store.open(data) as store, _progress_bar() as progress:
        try:
            report = import_profiles(store, file, given, dry_run=dry_run, progress=progress)
        except NoHeader as error:
            field = next(iter(given.account_parts), "account")
            hint = f'If it has another name, add --map "COLUMN={field}".'
            raise click.ClickException(f"{error} {hint}") from error
        except SeveralSheets as error:
            hint = "Name one with --sheet. To import several, run this once for each."
            raise click.ClickException(f"{error} {hint}") from error
        except WrongEncoding as error:
            raise click.ClickException(
                f"{error} To import it as it is, add --encoding cp1252 for Excel's plain "
                '"CSV" in Western languages.'
            ) from error
    total = report.added + report.updated
    click.echo(
        f"{'Would import' if dry_run else 'Imported'} {total:,} profile{'s' * (total != 1)}: "
        f"{report.added:,} new, {report.updated:,} updated."
    )
    click.echo("Fields: " + ", ".join(f"{name} ({kind})" for name, kind in report.kinds.items()))
    for note in report.notes:
        click.echo(note, err=True)


@contextmanager
def _progress_bar() -> Iterator["Progress"]:
    from tqdm import tqdm

    with tqdm(desc="reading", unit=" rows", disable=None, leave=False) as bar:

        def show(stage: str, rows: int, total: int | None) -> None:
            if not bar.disable and stage != bar.desc:
                bar.desc = stage
                bar.reset(total)
            bar.update(rows)

        yield show


@command.command("list")
@click.option("--after", metavar="ACCOUNT", default="", help="Go on from this account.")
@click.option(
    "--limit", type=click.IntRange(1, 100_000), default=50, show_default=True, help="How many."
)
@_options.data
def list_(after: str, limit: int, data: Path) -> None:
    """List accounts, and which fields each has."""
    from ivr.store.store import Store

    with Store.open(data) as store:
        store.audit.note_view("profiles")
        page = store.profiles.page(after, limit)
        echo_columns((profile.account, ", ".join(profile.values)) for profile in page)
        click.echo(f"{len(page):,} of {store.profiles.count():,} in {store.name}.", err=True)


@command.command()
@click.argument("account")
@_options.data
def show(account: str, data: Path) -> None:
    """Show an ACCOUNT with its values masked, its lock-out and its latest calls."""
    from ivr.store.export import dossier
    from ivr.store.store import Store

    with Store.open(data, create=False) as store:
        found = dossier(store, account, max_calls=5)
        store.audit.note_view("account", account)
    rows = [("account", found.account)]
    rows += [(name, "****") for name in found.profile or ()] or [("profile", "none")]
    if found.locked_until:
        rows.append(("locked until", moment(found.locked_until)))
    rows.append(("before a lock", f"{found.calls_left} calls or {found.answers_left} answers"))
    if found.consent:
        answer = "given" if found.consent.granted else "declined"
        rows.append(("consent", f"{answer} {moment(found.consent.at)}"))
    if found.voiceprint:
        status = "confirmed" if found.voiceprint["confirmed"] else "provisional"
        rows.append(("voiceprint", f"{status}, until {moment(found.voiceprint['expires_at'])}"))
    rows += [
        ("call", f"{c.id}  {moment(c.started_at)}  {c.outcome or 'live'}") for c in found.calls
    ]
    echo_columns(rows)


@command.command()
@click.argument("account", required=False)
@click.option(
    "--output",
    "-o",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write a new file that only you can read.  [default: standard output]",
)
@_options.data
def export(account: str | None, output: Path | None, data: Path) -> None:
    """Write everything about one ACCOUNT as JSON, or all profiles as CSV. Nothing is masked."""
    from ivr.store.export import dossier, write_csv
    from ivr.store.store import Store

    with Store.open(data, create=False) as store:
        found = dossier(store, account) if account is not None else None
        with _private(output) as file:
            if found:
                store.audit.note_export("account", account)
                print(json.dumps(asdict(found), indent=2), file=file)
            else:
                write_csv(store, file)


@contextmanager
def _private(path: Path | None) -> Iterator[TextIO]:
    """Release 0.1.0 could store half an emoji, which no encoding can write."""
    if path is None:
        yield cast(TextIO, click.open_file("-", "w", encoding="utf-8", errors="replace"))
        return
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    with os.fdopen(descriptor, "w", encoding="utf-8", errors="replace", newline="") as file:
        yield file


@command.command()
@click.argument("account")
@_options.data
def erase(account: str, data: Path) -> None:
    """Delete an ACCOUNT's profile, attempts, calls, consent and voiceprint."""
    from ivr.store.store import Store

    with Store.open(data, create=False) as store:
        if not store.erase(account):
            raise click.ClickException(f"{store.name} holds nothing about that account.")
    click.echo("Erased. Backups made before now still hold the account.")


@command.command()
@click.argument("account")
@_options.data
def unlock(account: str, data: Path) -> None:
    """Clear an ACCOUNT's failed attempts and its lock-out."""
    from ivr.store.store import Store

    with Store.open(data, create=False) as store:
        if store.attempts.unlock(account):
            click.echo("Unlocked: its failed attempts are cleared.")
        elif store.locks.get(account).known:
            click.echo("It has no failed attempts.")
        else:
            raise click.ClickException(f"{store.name} has no profile or attempt for that account.")
