"""`textcat metrics`: one-off statistics.

`--help` imports every module here, so they import the library only inside their functions.
"""

import click

from textcat_cli.cli.metrics import (
    classifier,
    corpora,
    describe,
    distribution,
    hypotheses,
    prose,
    timing,
)
from textcat_cli.cli.metrics.command import COMMANDS

SECTIONS = {
    "Describe numbers": COMMANDS[describe.__name__],
    "The normal distribution": COMMANDS[distribution.__name__],
    "Tests and agreement": COMMANDS[hypotheses.__name__],
    "Score a classifier": COMMANDS[classifier.__name__],
    "Measure texts": COMMANDS[prose.__name__] + COMMANDS[corpora.__name__],
    "Time a command": COMMANDS[timing.__name__],
}


class Toolbox(click.Group):
    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        """A command also answers to its function's spelling: F1, confusion_matrix, avg."""
        name = cmd_name.lower().replace("_", "-")
        return super().get_command(ctx, "mean" if name == "avg" else name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(str(c.name), c.get_short_help_str(100)) for c in commands])


@click.group(cls=Toolbox, commands=[c for commands in SECTIONS.values() for c in commands])
def metrics() -> None:
    """One-off statistics on numbers, tables and texts.

    Input comes from the arguments, from standard input, or from --file. Every command takes
    --json.

    \b
    Example:
      textcat metrics mean -1 2 5
      textcat metrics chi2 15,22,27,21 37,40,52,41 --json
    """
