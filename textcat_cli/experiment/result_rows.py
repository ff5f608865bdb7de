"""One cell's results, and the rows that they give `scores.csv`, `summary.csv` and `best.csv`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from textcat_cli.arrays import Floats
from textcat_cli.experiment.costs import Cost
from textcat_cli.experiment.manifest import Manifest
from textcat_cli.experiment.store import StoredCell
from textcat_cli.metrics.scoring import SCORE_NAMES, ScoreName, Tally
from textcat_cli.pipeline.dataset import Split

COUNTS = ("support", "tp", "fp", "fn", "tn")
RATES = ("precision", "recall", "f1", "pr_mean")

# A header, and then the rows under it.
Rows = Iterator[Sequence[object]]


@dataclass(frozen=True, eq=False)
class CellResult:
    """`settings` has every block key that applies. The dicts have the splits that exist."""

    id: str
    settings: dict[str, Any] = field(repr=False)
    tally: dict[Split, Tally] = field(repr=False)
    summary: dict[Split, dict[ScoreName, float]]
    break_even: dict[Split, Floats] = field(repr=False)
    stored: StoredCell = field(repr=False)
    key: str = field(repr=False)

    @property
    def cost(self) -> Cost | None:
        """Its training time, speed and size; None if it was stored in format 1."""
        return self.stored.cost


def cell_values(cell: CellResult, columns: Sequence[str]) -> list[object]:
    """The start of a row: the cell's id, then its settings under `columns`."""
    values = (cell.settings.get(column) for column in columns)
    return [cell.id, *(str(v).lower() if isinstance(v, bool) else v for v in values)]


def score_rows(manifest: Manifest, cells: Sequence[CellResult]) -> Rows:
    yield ["cell", *manifest.columns, "split", "category", *COUNTS, *RATES, "break_even"]
    for cell in cells:
        start = cell_values(cell, manifest.columns)
        for split, tally in cell.tally.items():
            numbers = [*(getattr(tally, name) for name in COUNTS + RATES), cell.break_even[split]]
            columns = (array.tolist() for array in numbers)
            for row in zip(manifest.corpus.categories, *columns, strict=True):
                yield [*start, split, *row]


def summary_rows(manifest: Manifest, cells: Sequence[CellResult]) -> Rows:
    yield ["cell", *manifest.columns, "split", *SCORE_NAMES]
    for cell in cells:
        for split, summary in cell.summary.items():
            yield [*cell_values(cell, manifest.columns), split, *summary.values()]


def best_rows(manifest: Manifest, best: Mapping[Split, Sequence[CellResult]]) -> Rows:
    """`best` has each category's best cell, by the split that chose it."""
    yield ["chosen_on", "category", "cell", *manifest.columns, *RATES]
    for chosen_on, cells in best.items():
        for column, cell in enumerate(cells):
            test, category = cell.tally.get("test"), manifest.corpus.categories[column]
            rates = [float(getattr(test, name)[column]) if test else None for name in RATES]
            yield [chosen_on, category, *cell_values(cell, manifest.columns), *rates]
