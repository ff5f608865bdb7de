"""`textcat metrics`: one-off statistics.

`--help` imports every module here, so they import the library only inside their functions.
"""

import click

from textcat_cli.cli.metrics import classifier, describe, distribution, hypotheses, prose, timing

SECTIONS = {
    "Describe numbers": describe.COMMANDS,
    "The normal distribution": distribution.COMMANDS,
    "Tests and agreement": hypotheses.COMMANDS,
    "Score a classifier": classifier.COMMANDS,
    "Measure texts": prose.COMMANDS,
    "Time a command": timing.COMMANDS,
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
