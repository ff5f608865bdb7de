"""Commands that time another textcat command."""

import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from typing import TypeVar

import click

from textcat_cli.cli.metrics.answer import Answer, figure
from textcat_cli.cli.metrics.command import command

Result = TypeVar("Result")

_line = click.argument("line", nargs=-1, required=True, metavar="-- COMMAND...")


def _measured(measure: Callable[[Callable[[], None]], Result], line: tuple[str, ...]) -> Result:
    context = click.get_current_context()
    words = list(line[1:] if line[0] == "textcat" else line)

    def run() -> None:
        root = context.find_root()
        if status := root.command.main(words, root.info_name, standalone_mode=False):
            context.exit(status)

    # The measurement is the result here, so the command's own output is kept out of its way.
    with redirect_stdout(sys.stderr):
        return measure(run)


@command(None, "-- metrics fisher 500 480 470 520")
@_line
def duration(line: tuple[str, ...]) -> Answer:
    """The seconds that a textcat command takes.

    It runs in this process, so the start of Python and of NumPy is not counted. Its own output
    goes to standard error.
    """
    from textcat_cli import metrics

    seconds = _measured(metrics.duration, line)
    return Answer({"duration": seconds}, [f"duration  {figure(seconds, 3)} s"])


@command(None, "-- metrics fisher 500 480 470 520")
@_line
def profile(line: tuple[str, ...]) -> Answer:
    """The functions in which a textcat command spends its time.

    Only this process is seen, so give a run --jobs 1. The command's own output goes to standard
    error.
    """
    from textcat_cli import metrics

    report = _measured(metrics.profile, line)
    return Answer({"profile": report}, [report])
