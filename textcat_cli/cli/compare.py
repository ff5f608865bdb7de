import json
from pathlib import Path

import click

from textcat_cli.cli.common import json_option, print_table, printable
from textcat_cli.errors import warn


@click.command()
@click.argument("folder", metavar="RUN_DIR", type=click.Path(path_type=Path))
@click.argument("first", metavar="CELL")
@click.argument("second", metavar="CELL")
@click.option(
    "--resamples",
    type=click.IntRange(100, 1_000_000),
    default=10_000,
    metavar="N",
    help="Resamples for the interval, and as many for p. Default: 10,000.",
)
@click.option(
    "--seed",
    type=click.IntRange(min=0),
    default=0,
    metavar="N",
    help="The seed of the resamples. Default: 0.",
)
@json_option
def compare(
    folder: Path, first: str, second: str, resamples: int, seed: int, as_json: bool
) -> None:
    """Say whether two cells differ on the test documents.

    Gives the first cell's score minus the second's, in the run's select_by score, with a paired
    bootstrap interval and a paired randomisation p. The cells' ids are in summary.csv.

    \b
    Example:
      textcat compare results/tickets log-idf-full-svm log-idf-svd10-mbr
    """
    from textcat_cli.experiment.results import load_run
    from textcat_cli.metrics import significance

    run = load_run(folder)
    cells = run.cell(first), run.cell(second)
    split = run.final_split
    if split != "test":
        warn(
            f"{folder} has no test part, so the cells are compared on validation. "
            "That flatters a cell that was chosen for its score there."
        )
    truth = run.truth[split]
    one, other = (run.predictions(cell, split) for cell in cells)
    result = significance.compare(truth, one, other, run.select_by, run.weights, resamples, seed)
    difference = result.difference
    scores = [cell.summary[split][run.select_by] for cell in cells]
    if as_json:
        answer = {
            "difference": difference.value,
            "interval": [difference.low, difference.high],
            "p": result.p,
            "cells": [first, second],
            "scores": scores,
            "select_by": run.select_by,
            "split": split,
            "documents": len(truth),
            "resamples": resamples,
            "seed": seed,
        }
        click.echo(json.dumps(answer))
        return
    title = f"Scores on {len(truth):,} {split} documents"
    print_table(title, ["cell", run.select_by], zip((first, second), scores, strict=True))
    click.echo(
        f"Difference: {difference.value:+.4f} "
        f"(95% interval {difference.low:+.4f} to {difference.high:+.4f})\n"
        f"p = {result.p:.3g} ({resamples:,} resamples)"
    )
    if result.p <= significance.ALPHA:
        better = printable(first if difference.value > 0 else second)
        click.echo(f"{better} is better, at the 5% level.")
    else:
        click.echo("These documents cannot tell the two apart, at the 5% level.")
