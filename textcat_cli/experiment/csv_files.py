"""`scores.csv`, `summary.csv` and `best.csv`."""

from collections.abc import Iterator, Sequence

from textcat_cli.experiment.results import CellResult, Run
from textcat_cli.files import write_csv
from textcat_cli.metrics.scoring import SCORE_NAMES

COUNTS = ("support", "tp", "fp", "fn", "tn")
RATES = ("precision", "recall", "f1", "pr_mean")

Rows = Iterator[Sequence[object]]


def write_csv_files(run: Run) -> None:
    for name, rows in (("scores", _scores), ("summary", _summary), ("best", _best)):
        write_csv(run.folder / f"{name}.csv", rows(run))


def cell_values(cell: CellResult, columns: Sequence[str]) -> list[object]:
    """The start of a row: the cell's id, then its settings under `columns`."""
    values = (cell.settings.get(column) for column in columns)
    return [cell.id, *(str(v).lower() if isinstance(v, bool) else v for v in values)]


def _scores(run: Run) -> Rows:
    yield ["cell", *run.manifest.columns, "split", "category", *COUNTS, *RATES, "break_even"]
    for cell in run.cells:
        columns = cell_values(cell, run.manifest.columns)
        for split, tally in cell.tally.items():
            numbers = [*(getattr(tally, name) for name in COUNTS + RATES), cell.break_even[split]]
            for row in zip(run.categories, *(array.tolist() for array in numbers), strict=True):
                yield [*columns, split, *row]


def _summary(run: Run) -> Rows:
    yield ["cell", *run.manifest.columns, "split", *SCORE_NAMES]
    for cell in run.cells:
        for split, summary in cell.summary.items():
            yield [*cell_values(cell, run.manifest.columns), split, *summary.values()]


def _best(run: Run) -> Rows:
    yield ["chosen_on", "category", "cell", *run.manifest.columns, *RATES]
    for chosen_on in run.truth:
        for column, cell in enumerate(run.best_per_category(chosen_on)):
            test = cell.tally.get("test")
            rates = [float(getattr(test, name)[column]) if test else None for name in RATES]
            yield [
                chosen_on,
                run.categories[column],
                *cell_values(cell, run.manifest.columns),
                *rates,
            ]
