"""What `run` prints of redrawn splits, and of a study across corpora."""

from typing import TYPE_CHECKING

import click

from textcat_cli.cli.common import print_table
from textcat_cli.cli.outcome import MOST_SETTINGS

if TYPE_CHECKING:
    from textcat_cli.studies.across import AcrossCorpora
    from textcat_cli.studies.repeats import Repeats

MOST_RANKS = 10


def print_repeats(repeats: "Repeats") -> None:
    first = repeats.draws[0]
    rows = [
        [setting.id, *(f"{s.mean():.4f} ± {s.std(ddof=1):.4f}" for s in setting.scores.values())]
        for setting in repeats.settings[:MOST_SETTINGS]
    ]
    title = "Best cells on validation" if "validation" in first.truth else "First cells"
    title += f" over {len(repeats.draws)} draws ({first.select_by}, mean ± standard deviation)"
    click.echo()
    print_table(title, ["cell", *first.truth], rows)


def print_ranks(across: "AcrossCorpora") -> None:
    if test := across.friedman:
        ranked = zip(across.cells, test.mean_ranks, across.table.T.tolist(), strict=True)
        rows = [
            [cell.id, f"{rank:9.1f}", *scores]
            for cell, rank, scores in sorted(ranked, key=lambda row: row[1])[:MOST_RANKS]
        ]
        title = f"Best cells by mean rank, with their {across.first.select_by} on test"
        print_table(title, ["cell", "mean rank", *across.runs], rows)
    click.echo(across.verdict)
