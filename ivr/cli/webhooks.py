"""ivr webhooks"""

from pathlib import Path

import click

from ivr.cli import _options


@click.group()
def command() -> None:
    """Manage the delivery of outcomes."""


@command.command()
@_options.data
def resume(data: Path) -> None:
    """Send again to the addresses that have answered 410 Gone."""
    from ivr.store.store import Store

    with Store.open(data, create=False) as store:
        resumed, waiting = store.outbox.resume(), store.outbox.count()
    click.echo(f"Addresses resumed: {resumed:,}. Webhooks waiting: {waiting:,}.")
