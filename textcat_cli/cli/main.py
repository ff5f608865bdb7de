"""The entry point: finds a command, and turns its failures into a message and an exit status."""

import atexit
import gc
import importlib
import io
import sys
import warnings
from typing import Any

import click

from textcat_cli.cli import windows
from textcat_cli.cli.interrupts import ended_by_ctrl_c
from textcat_cli.errors import ConfigError, TextcatError, TextcatWarning

COMMANDS = (
    "init",
    "run",
    "report",
    "compare",
    "train",
    "predict",
    "evaluate",
    "info",
    "cluster",
    "audit",
    "suggest",
    "data",
    "cache",
    "metrics",
)


class Commands(click.Group):
    """Each command is the function of its name in the module of its name."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(
            importlib.import_module(f"textcat_cli.cli.{cmd_name}"), cmd_name
        )
        windows.expand_paths(command)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        with warnings.catch_warnings():
            warnings.simplefilter("always", TextcatWarning)
            warnings.showwarning = _warning_printer()
            try:
                with ended_by_ctrl_c():
                    return super().invoke(ctx)
            except BrokenPipeError:
                raise  # click ends quietly when the reader of a pipe has left
            except (TextcatError, OSError) as error:
                click.echo(f"Error: {error}", err=True)
                ctx.exit(2 if isinstance(error, ConfigError) else 1)
            except (KeyboardInterrupt, click.Abort):
                click.echo("Interrupted.", err=True)
                ctx.exit(130)


def _warning_printer() -> Any:
    seen: set[str] = set()

    def show(message: Warning | str, *_: object, **__: object) -> None:
        if str(message) not in seen:
            seen.add(str(message))
            click.echo(f"Warning: {message}", err=True)

    return show


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="textcat-cli", prog_name="textcat")
def textcat() -> None:
    """Find out how to categorise a set of documents, then do it.

    \b
    Example:
      textcat init
      textcat train data/tickets.csv --out tickets.model
    """


def main() -> None:
    # Pipes carry UTF-8 whatever the locale, so that results are the same on every system.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # Python's last search for garbage is a tenth of a short command's time, and of no use.
    atexit.register(gc.freeze)
    textcat(prog_name="textcat", windows_expand_args=False)  # see `windows.py`
