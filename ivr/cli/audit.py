"""ivr audit"""

import json
from itertools import chain
from pathlib import Path

import click

from ivr.cli import _listing, _options
from ivr.cli._output import echo_columns, moment
from ivr.store.audit_entries import Action, Entry
from ivr.store.periods import Period, rfc3339

_HEADINGS = ("when", "who", "via", "action", "account", "details")


@click.command()
@click.option("--account", help="Only entries on this account.")
@click.option("--actor", metavar="NAME", help="Only those of this token or user.")
@click.option(
    "--action",
    type=click.Choice([action.value for action in Action], case_sensitive=False),
    help="Only those of this action.",
)
@_listing.options(f"{_listing.SCREENFUL}, or all with --json, --csv or a time")
@_options.data
def command(
    account: str | None,
    actor: str | None,
    action: str | None,
    since: float | None,
    until: float | None,
    limit: int | None,
    as_json: bool,
    as_csv: bool,
    data: Path,
) -> None:
    """List who changed or saw what in the store, newest first."""
    from ivr.store.csv_export import audit_csv
    from ivr.store.store import Store

    _listing.check(since, until, as_json, as_csv)
    with Store.open(data, create=False) as store:
        note = store.audit.note_export if as_csv or as_json else store.audit.note_view
        note("audit log", account)
        period = Period(since, until)
        listing = store.audit.listing(account=account, actor=actor, action=action, period=period)
        usual = None if as_json or as_csv or since or until else _listing.SCREENFUL
        pages = listing.pages(limit=limit or usual)
        if as_csv:
            _listing.echo_csv(audit_csv(pages))
        elif as_json:
            for entry in chain.from_iterable(pages):
                click.echo(json.dumps(vars(entry) | {"at": rfc3339(entry.at)}))
        elif rows := [_row(entry) for page in pages for entry in page]:
            echo_columns([_HEADINGS, *rows])
        else:
            click.echo(f"No such entries in {store.name}.", err=True)


def _row(entry: Entry) -> tuple[str, ...]:
    details = " ".join(f"{name}={json.dumps(value)}" for name, value in entry.details.items())
    return moment(entry.at), entry.actor, entry.via, entry.action, entry.account or "-", details
