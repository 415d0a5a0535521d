"""The entry point. Subcommands import the heavy parts only when they run, so --help is quick."""

import importlib
import pkgutil
from typing import Any

import click

import ivr.cli
from ivr.errors import IvrError
from ivr.store.audit_entries import acting_as, local_user


class Commands(click.Group):
    """Each public module of `ivr.cli` is the subcommand of its name, held in `command`."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        names = (module.name for module in pkgutil.iter_modules(ivr.cli.__path__))
        return [name for name in names if name != "main" and not name.startswith("_")]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"ivr.cli.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with acting_as(local_user("cli")):
                return super().invoke(ctx)
        except IvrError as error:
            raise click.ClickException(str(error)) from error
        except OSError as error:
            if error.filename is None:
                raise
            raise click.ClickException(f"{error.filename}: {error.strerror}") from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="ivr")
def main() -> None:
    """A telephone IVR that verifies callers by what they say. Start with `ivr demo`."""
