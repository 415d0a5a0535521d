"""ivr tokens"""

import base64
import secrets
from pathlib import Path

import click

from ivr.cli import _options
from ivr.cli._output import echo_columns, moment
from ivr.errors import IvrError
from ivr.web.scopes import Scope

_MAX_NAME_LENGTH = 64


@click.group()
def command() -> None:
    """Make, list and revoke tokens for the API and the console."""


@command.command()
@click.argument("name")
@click.option(
    "--scope",
    "scopes",
    type=click.Choice([*(scope.value for scope in Scope), "all"], case_sensitive=False),
    multiple=True,
    required=True,
    help="What the token may do. Give it once for each scope.",
)
@_options.data
def create(name: str, scopes: tuple[str, ...], data: Path) -> None:
    """Print a new token. Only its hash is stored, so it cannot be shown again."""
    from ivr.store.store import Store

    if not (name.strip() and name.isprintable() and len(name) <= _MAX_NAME_LENGTH):
        raise IvrError(f"A token's name is 1 to {_MAX_NAME_LENGTH} printable characters.")
    with Store.open(data) as store:
        click.echo(store.tokens.create(name, list(Scope) if "all" in scopes else set(scopes)))


@command.command("list")
@_options.data
def list_tokens(data: Path) -> None:
    """List the tokens, with when each was made and its scopes."""
    from ivr.store.store import Store

    with Store.open(data) as store:
        store.audit.note_view("tokens")
        tokens = store.tokens.all()
    if not tokens:
        click.echo("There are no tokens.", err=True)
    echo_columns(
        (token.name, moment(token.created_at), " ".join(sorted(token.scopes))) for token in tokens
    )


@command.command()
@click.argument("name")
@_options.data
def revoke(name: str, data: Path) -> None:
    """End a token at once, on running servers too."""
    from ivr.store.store import Store

    with Store.open(data) as store:
        if not store.tokens.revoke(name):
            raise IvrError(f"There is no token named {name!r}. `ivr tokens list` shows them.")
    click.echo(f"Revoked {name}.")


@command.command("webhook-secret")
def webhook_secret() -> None:
    """Print a new secret for signing webhooks. It is not stored."""
    click.echo(f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}")
