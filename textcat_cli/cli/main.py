"""The entry point: finds a command, and turns its failures into a message and an exit status."""

import _thread
import atexit
import gc
import importlib
import io
import signal
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import click

from textcat_cli.cli import windows
from textcat_cli.cli.common import note
from textcat_cli.errors import ConfigError, TextcatError, TextcatWarning

# Each command is the function of its name in this module of `cli`, which is imported on demand.
MODULES = {
    **dict.fromkeys(["init", "run", "report", "compare"], "runs"),
    **dict.fromkeys(["train", "predict"], "models"),
    "serve": "serve",
    "evaluate": "evaluate",
    **dict.fromkeys(["count", "drift"], "watch"),
    "info": "models",
    **dict.fromkeys(["cluster", "audit", "suggest"], "labels"),
    "data": "data",
    "cache": "models",
    "metrics": "metrics",
}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in MODULES:
            return None
        module = importlib.import_module(f"textcat_cli.cli.{MODULES[cmd_name]}")
        command: click.Command = getattr(module, cmd_name)
        windows.expand_paths(command)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        note_once = cache(note)
        try:
            with warnings.catch_warnings(action="always", category=TextcatWarning):
                warnings.showwarning = lambda message, *_, **__: note_once(f"Warning: {message}")
                with _ended_by_ctrl_c():
                    return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when the reader of a pipe has left
        except (TextcatError, OSError) as error:
            note(f"Error: {error}")
            ctx.exit(2 if isinstance(error, ConfigError) else 1)
        except (KeyboardInterrupt, click.Abort):
            note("Interrupted.")
            ctx.exit(130)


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
    gc.set_threshold(50_000)  # rows and documents come by the million, and form no cycles
    textcat(prog_name="textcat", windows_expand_args=False)  # see `windows.py`


@contextmanager
def _ended_by_ctrl_c() -> Iterator[None]:
    """Once Ctrl-C is pressed, the block raises KeyboardInterrupt, however else it would end.

    Python raises it in whatever code is running. Compiled libraries such as matplotlib turn it
    into an error of their own, and a `__del__` method prints it and carries on.
    """
    in_main_thread = threading.current_thread() is threading.main_thread()
    if not in_main_thread or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield  # the signal is ignored, as in a background job, or is the calling program's
        return
    pressed = False
    retries: list[threading.Timer] = []
    print_unraisable = sys.unraisablehook

    def interrupt(*_: object) -> None:
        nonlocal pressed
        pressed = True
        raise KeyboardInterrupt

    def retry_if_swallowed(unraisable: "sys.UnraisableHookArgs") -> None:
        if unraisable.exc_type is KeyboardInterrupt:  # press again, once `__del__` has returned
            retries.append(threading.Timer(0.05, _thread.interrupt_main))
            retries[-1].start()
        elif not pressed:  # after Ctrl-C, half-built objects raise errors of no interest
            print_unraisable(unraisable)

    signal.signal(signal.SIGINT, interrupt)
    sys.unraisablehook = retry_if_swallowed
    try:
        yield
    finally:
        for retry in retries:
            retry.cancel()
        sys.unraisablehook = print_unraisable
        signal.signal(signal.SIGINT, signal.default_int_handler)
        if pressed:
            raise KeyboardInterrupt from None
