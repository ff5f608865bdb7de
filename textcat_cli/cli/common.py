"""Options and printing that several commands share."""

import sys
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path

import click

from textcat_cli.errors import ConfigError

set_option = click.option(
    "--set",
    "overrides",
    multiple=True,
    metavar="KEY=VALUE",
    help="Change a key of the config, as in grid.0.k=80 or corpus.text=body. May be repeated.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, in full precision.")
jobs_option = click.option(
    "--jobs",
    type=click.IntRange(1, 1024),
    metavar="N",
    help="Processes to use. Default: all cores.",
)


def check_output(out: Path | None, *inputs: Path) -> None:
    if out and out.exists() and any(path.exists() and out.samefile(path) for path in inputs):
        raise ConfigError(f"{out} is also an input, and would be lost. Choose another name.")


def printable(value: object) -> str:
    """A value for the terminal: scores to four places, and control characters spelled out."""
    if isinstance(value, float):
        return f"{value:.4f}"
    shown = "" if value is None else str(value)
    return "".join(repr(c)[1:-1] if unicodedata.category(c) == "Cc" else c for c in shown)


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print aligned columns, numbers to the right. Nothing is cut short, so ids can be copied."""
    from rich.cells import cell_len

    body = list(rows)
    numeric = [any(isinstance(row[i], int | float) for row in body) for i in range(len(header))]
    lines = [[printable(value) for value in row] for row in [header, *body]]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    click.secho(title, bold=True)
    for line in lines:
        gaps = [" " * (width - cell_len(text)) for width, text in zip(widths, line, strict=True)]
        cells = [g + t if right else t + g for g, t, right in zip(gaps, line, numeric, strict=True)]
        click.secho("  " + "  ".join(cells).rstrip(), dim=line is lines[0])
    click.echo()


def note(message: str) -> None:
    click.echo(message, file=sys.stderr)
