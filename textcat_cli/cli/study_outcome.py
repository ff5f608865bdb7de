"""What `run` prints of redrawn splits, and of a study across corpora."""

from statistics import fmean, stdev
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
    scores = {
        cell: [repeats.scores(cell, split) for split in first.truth] for cell in repeats.cells
    }
    cells, title = list(scores), "First cells"
    if "validation" in first.truth:
        cells.sort(key=lambda cell: -fmean(scores[cell][0]))
        title = "Best cells on validation"
    rows = [
        [cell, *(f"{fmean(draws):.4f} ± {stdev(draws):.4f}" for draws in scores[cell])]
        for cell in cells[:MOST_SETTINGS]
    ]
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
