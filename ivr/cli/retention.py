"""ivr retention"""

from pathlib import Path

import click

from ivr.cli import _options


@click.command()
@click.argument("days", type=click.IntRange(1, 36500), required=False)
@click.option("--audit", is_flag=True, help="Of the audit log's entries, and not of calls.")
@_options.data
def command(days: int | None, audit: bool, data: Path) -> None:
    """Show or set how many DAYS calls are kept.

    Setting it deletes older calls at once. From then on, the servers do.
    """
    from ivr.store.store import Store

    with Store.open(data) as store:
        retention = store.retention
        if audit:
            if days:
                retention.set_audit_days(days)
                click.echo(f"Entries deleted: {retention.purge_audit():,}.")
            click.echo(f"The audit log's entries are kept for {retention.audit_days()} days.")
        else:
            if days:
                retention.set_days(days)
                click.echo(f"Calls deleted: {retention.purge():,}.")
            click.echo(f"Calls are kept for {retention.days()} days.")
