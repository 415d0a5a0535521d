"""The options and the output that `ivr calls` and `ivr audit` have in common."""

import re
import time
from collections.abc import Callable, Iterable
from datetime import datetime
from typing import Any, TypeVar

import click

from ivr.store.periods import DAY, HOUR

Command = TypeVar("Command", bound=Callable[..., Any])

SCREENFUL = 20
_UNITS = {"m": 60, "h": HOUR, "d": DAY}


def _moment(text: str) -> float:
    if ago := re.fullmatch(r"(\d{1,6})([mhd])", text.strip().lower()):
        return time.time() - int(ago[1]) * _UNITS[ago[2]]
    try:
        return datetime.fromisoformat(text.strip().upper()).timestamp()
    except (ValueError, OverflowError):
        raise ValueError(
            "expected a time such as 2027-01-31T09:00:00Z, 2027-01-31 or 24h"
        ) from None


def options(limit_help: str) -> Callable[[Command], Command]:
    """Adds `since`, `until`, `limit`, `as_json` and `as_csv`."""
    shared = [
        click.option(
            "--since",
            metavar="TIME",
            type=_moment,
            help="From this time on: RFC 3339, a local date or time, or 30m, 24h or 7d ago.",
        ),
        click.option("--until", metavar="TIME", type=_moment, help="Before this time."),
        click.option("--limit", type=click.IntRange(1), help=f"How many.  [default: {limit_help}]"),
        click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line."),
        click.option("--csv", "as_csv", is_flag=True, help="Print CSV."),
    ]

    def decorate(command: Command) -> Command:
        for option in reversed(shared):
            command = option(command)
        return command

    return decorate


def check(since: float | None, until: float | None, as_json: bool, as_csv: bool) -> None:
    if as_json and as_csv:
        raise click.UsageError("Give either --json or --csv.")
    if since is not None and until is not None and until < since:
        raise click.UsageError("--until is before --since.")


def echo_csv(chunks: Iterable[bytes]) -> None:
    for chunk in chunks:
        click.echo(chunk, nl=False)
