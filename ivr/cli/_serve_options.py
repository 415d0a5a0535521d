"""The settings of `ivr serve`. Each is an option, a variable IVR_NAME, and a key of one file."""

import difflib
import os
import re
import tomllib
from collections.abc import Callable
from ipaddress import ip_network
from pathlib import Path
from typing import Any, TypeVar

import click

from ivr.cli._options import FILE

Command = TypeVar("Command", bound=Callable[..., Any])


def setting(name: str, **details: Any) -> Callable[[Command], Command]:
    variable = "IVR_" + name.removeprefix("--").replace("-", "_").upper()
    return click.option(name, envvar=variable, show_default=True, **details)


def address(text: Any) -> tuple[str, int]:
    """HOST:PORT, [IPv6]:PORT, or a port alone, which is on loopback."""
    match = re.fullmatch(r"(?:(\[[^]]+\]|[^:]*):)?([0-9]{1,5})", str(text).strip())
    if not match or int(match[2]) > 65535:
        raise ValueError(f"expected HOST:PORT, such as 127.0.0.1:5060, not {text!r}")
    host = (match[1] or "localhost").strip("[]")
    return "127.0.0.1" if host == "localhost" else host, int(match[2])


def port_range(text: Any) -> range:
    match = re.fullmatch(r"([0-9]{1,5}) *[-:] *([0-9]{1,5})", str(text).strip())
    if not match or not 0 < int(match[1]) < int(match[2]) < 65536:
        raise ValueError(f"expected FIRST-LAST, such as 10000-20000, not {text!r}")
    ports = range(int(match[1]), int(match[2]) + 1)
    if len(ports) < 2 + ports.start % 2:
        raise ValueError("a call needs an even port and the next")
    return ports


def networks(text: Any) -> list[Any]:
    return [ip_network(part, strict=False) for part in str(text).replace(",", " ").split()]


def secret(name: str, file: Path | None) -> str:
    """A secret is never an option, since other users of the machine can read a command line."""
    variable = f"IVR_{name.upper().replace('-', '_')}"
    text = file.read_text("utf-8-sig").rstrip("\r\n") if file else os.environ.get(variable)
    if not text:
        raise click.UsageError(f"give the secret in {variable} or with --{name}-file")
    return text


def _read_settings(context: click.Context, _: click.Parameter, path: Path | None) -> None:
    if path is None:
        return
    try:
        table = tomllib.loads(path.read_text("utf-8-sig"))
    except ValueError as error:
        raise click.BadParameter(f"{path}: {error}") from error
    known = {parameter.name or "": parameter for parameter in context.command.params}
    del known["settings"]
    context.default_map = {}
    for key, value in table.items():
        name = key.lower().replace("-", "_")
        if name not in known:
            close = difflib.get_close_matches(name, known, n=1)
            hint = f"; did you mean {close[0]}?" if close else ""
            raise click.BadParameter(f"{path}: no setting is called {key}{hint}")
        parameter = known[name]
        values = [str(item) for item in (value if isinstance(value, list) else [value])]
        if isinstance(parameter.type, click.Path):
            values = [str(path.parent / item) for item in values]
        several = parameter.multiple or parameter.nargs < 0
        if not several and len(values) != 1:
            raise click.BadParameter(f"{path}: {key} takes one value")
        context.default_map[name] = values if several else values[0]


settings_file = setting(
    "--settings",
    type=FILE,
    is_eager=True,
    expose_value=False,
    callback=_read_settings,
    help="A TOML file with any of these options as keys.",
)
