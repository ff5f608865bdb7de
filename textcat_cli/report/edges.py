"""Where the winner sits at the edge of the grid, so that a wider grid might beat it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from textcat_cli.experiment.results import Run
from textcat_cli.report.dimensions import SAMPLE_KEYS

# Nothing is gained by widening these: more data is expected to win, and a seed has no order.
_NOT_TUNED = ("seed", *SAMPLE_KEYS)
# Cells that differ in these may each have a range of their own.
_KIND = ("classifier", "reduction", "encoder")
# Whole numbers that cannot usefully go below 1.
_COUNTS = ("k", "min_df", "ngrams", "neighbours", "epochs")


@dataclass(frozen=True)
class Edge:
    key: str
    value: float
    end: Literal["smallest", "largest"]


def edges(run: Run) -> Iterator[Edge]:
    """The winner's numbers that are the largest or smallest tried in its kind of cell."""
    if not run.winner or "validation" not in run.truth:
        return
    settings = run.winner.settings
    alike = [
        cell.settings
        for cell in run.cells
        if all(cell.settings.get(key) == settings.get(key) for key in _KIND)
    ]
    for key, value in settings.items():
        tried = {other[key] for other in alike if type(other.get(key)) in (int, float)}
        if key in _NOT_TUNED or type(value) not in (int, float) or len(tried) < 2:
            continue
        if value == max(tried):
            yield Edge(key, value, "largest")
        elif value == min(tried) and value > (1 if key in _COUNTS else 0):
            yield Edge(key, value, "smallest")
