"""ivr calls"""

import json
from collections.abc import Iterable
from dataclasses import asdict
from itertools import chain
from pathlib import Path
from typing import Any

import click

from ivr.cli import _listing, _options
from ivr.cli._output import echo_columns, moment
from ivr.store.periods import Period, rfc3339
from ivr.store.records import CallRecord, Outcome


@click.command()
@click.argument("call_id", metavar="[CALL]", required=False)
@click.option("--account", help="Only calls for this account.")
@click.option(
    "--outcome",
    type=click.Choice([outcome.value for outcome in Outcome], case_sensitive=False),
    help="Only calls that ended so.",
)
@click.option("--reason", help="Only calls that ended for this reason, such as unknown_account.")
@click.option("--external-id", metavar="ID", help="Only calls with this id of your own.")
@click.option("--dialogue", metavar="NAME", help="Only calls to this hotline.")
@click.option("--live", is_flag=True, help="Only calls in progress.")
@click.option("--before", metavar="CALL", help="Go on from this call, to older ones.")
@_listing.options(f"{_listing.SCREENFUL}, or all with --csv or a time")
@_options.data
def command(
    call_id: str | None,
    before: str | None,
    since: float | None,
    until: float | None,
    limit: int | None,
    as_json: bool,
    as_csv: bool,
    data: Path,
    **filters: Any,
) -> None:
    """List calls, newest first, or show the turns of one CALL."""
    from ivr.store.csv_export import calls_csv
    from ivr.store.store import Store

    _listing.check(since, until, as_json, as_csv)
    with Store.open(data) as store:

        def find(wanted: str) -> CallRecord:
            call = store.calls.get(wanted)
            if call is None:
                raise click.ClickException(f"{store.name} has no call {wanted}.")
            return call

        note = (
            store.audit.note_export
            if as_csv or (as_json and not call_id)
            else store.audit.note_view
        )
        pages: Iterable[list[CallRecord]]
        if call_id:
            pages = [[one := find(call_id)]]
            note("call", one.account)
        else:
            note("calls", filters["account"])
            usual = None if as_csv or since or until else _listing.SCREENFUL
            listing = store.calls.listing(period=Period(since, until), **filters)
            pages = listing.pages(find(before).serial if before else None, limit or usual)
        if as_csv:
            _listing.echo_csv(calls_csv(pages))
        elif as_json:
            for call in chain.from_iterable(pages):
                click.echo(json.dumps(_as_json(call)))
        elif call_id:
            _show(one)
        elif rows := [_line(call) for page in pages for call in page]:
            echo_columns([_HEADINGS, *rows])
        else:
            click.echo(f"No such calls in {store.name}.", err=True)


def _as_json(call: CallRecord) -> dict[str, Any]:
    ended_at = None if call.ended_at is None else rfc3339(call.ended_at)
    return asdict(call) | {"started_at": rfc3339(call.started_at), "ended_at": ended_at}


_HEADINGS = ("call", "started", "seconds", "dialogue", "account", "outcome")


def _line(call: CallRecord) -> tuple[str, ...]:
    seconds = "" if call.ended_at is None else f"{call.ended_at - call.started_at:.0f}"
    outcome = call.outcome or "live"
    return call.id, moment(call.started_at), seconds, call.dialogue, call.account or "-", outcome


def _show(call: CallRecord) -> None:
    caller = f"{call.display_name} {call.number}".strip() or "-"
    own_id = [("external id", call.external_id)] if call.external_id else []
    facts = zip(_HEADINGS, _line(call), strict=True)
    echo_columns([*facts, ("line", call.line), ("caller", caller), *own_id, *call.details.items()])
    click.echo()
    rows = [("at", "field", "mode", "decision", "reply")]
    for turn in call.turns:
        reply = "" if turn.reply_delay is None else f"{turn.reply_delay:.2f} s"
        why = "unknown account" if turn.decoy else turn.cause
        decision = f"{turn.decision} ({why})" if why else turn.decision
        rows.append((f"{turn.at:.1f} s", turn.field, turn.mode, decision, reply))
    echo_columns(rows)
