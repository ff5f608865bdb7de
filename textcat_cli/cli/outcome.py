"""What `run` and `train` print when a grid is done."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from textcat_cli.cli.common import note, print_table, printable

if TYPE_CHECKING:
    from textcat_cli.experiment.result_rows import CellResult
    from textcat_cli.experiment.results import Run

MOST_CATEGORIES = 25
MOST_SETTINGS = 5


def print_best_per_category(run: "Run") -> None:
    if not run.cells or "validation" not in run.truth:
        return
    split = run.final_split
    names = ("precision", "recall", run.category_score)
    rows = [
        [run.categories[i], cell.id, *(float(getattr(cell.tally[split], n)[i]) for n in names)]
        for i, cell in enumerate(run.best_per_category("validation")[:MOST_CATEGORIES])
    ]
    title = f"Best cell per category, chosen on validation; scores on {split}"
    if len(run.categories) > MOST_CATEGORIES:
        title += f" (the commonest {MOST_CATEGORIES}; best.csv has all {len(run.categories)})"
    print_table(title, ["category", "cell", *names], rows)


def print_ranking(run: "Run") -> None:
    seeds = max(map(len, run.ranking), default=1)
    rows = [
        [cells[0].id, *(run.mean(cells, split) for split in run.truth)]
        for cells in run.ranking[:MOST_SETTINGS]
    ]
    title = "Best cells on validation" if "validation" in run.truth else "First cells"
    if rows:
        mean = f", mean of {seeds} seeds" if seeds > 1 else ""
        print_table(f"{title} ({run.select_by}{mean})", ["cell", *run.truth], rows)


def print_cell(run: "Run", heading: str, cell: "CellResult") -> None:
    scores = ", ".join(f"{cell.summary[s][run.select_by]:.4f} on {s}" for s in run.truth)
    click.echo(f"{heading}: {printable(cell.id)}\n  {run.select_by} {scores}")


def note_work_done(run: "Run") -> None:
    note_cells([run], run.folder)


def note_cells(runs: Sequence["Run"], folder: Path) -> None:
    computed = sum(run.manifest.computed for run in runs)
    reused = sum(run.manifest.reused for run in runs)
    note(f"Cells: {computed} computed, {reused} reused. Results: {folder}")


def shown(value: object) -> object:
    """A setting as a config would spell it."""
    return str(value).lower() if isinstance(value, bool | float) else value
