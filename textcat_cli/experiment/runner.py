"""Running a grid: compute the cells that the store lacks, then write the run's files."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from textcat_cli.config.settings import MAIN_SETTINGS
from textcat_cli.errors import counted
from textcat_cli.experiment import folder as run_folder
from textcat_cli.experiment.collector import Collector
from textcat_cli.experiment.csv_files import write_csv_files
from textcat_cli.experiment.executors import Executor, execute
from textcat_cli.experiment.loading import Experiment
from textcat_cli.experiment.manifest import CellEntry, FailedCell, Manifest, versions
from textcat_cli.experiment.plan import Plan
from textcat_cli.experiment.results import Run
from textcat_cli.experiment.store import Store, Stored, key_of, pack
from textcat_cli.experiment.tasks import Failure, Scores, Workload
from textcat_cli.pipeline.dataset import Dataset
from textcat_cli.pipeline.settings import Cell

# Called with the stage's name and the share of it that is done, or None if that is unknown.
Progress = Callable[[str, float | None], None]


def run_grid(
    experiment: Experiment, folder: Path, executor: Executor, fresh: bool, progress: Progress
) -> Run:
    config, dataset, corpus = experiment.config, experiment.dataset, experiment.entry()
    store, timings = Store(folder), dict[str, float]()
    with run_folder.claimed(folder):
        if fresh:
            run_folder.clear(folder)
        run_folder.write_config(folder, config)
        keys = {cell: key_of(corpus.key, cell) for cell in config.cells}
        stored = {cell: kept for cell, key in keys.items() if (kept := store.load_cell(key))}
        missing = [cell for cell in config.cells if cell not in stored]

        def keep(cell: Cell, result: Stored) -> None:
            store.save(keys[cell], **vars(result))
            stored[cell] = result

        failed = _compute(missing, dataset, executor, keep, progress, timings) if missing else {}

        finished = [cell for cell in config.cells if cell in stored]
        truth = dataset.labels[np.concatenate(list(dataset.splits.values()))]
        store.save(corpus.key, truth=pack(truth))
        manifest = Manifest(
            name=config.name,
            config=config.resolved,
            corpus=corpus,
            versions=versions(),
            timings=timings,
            computed=len(missing) - len(failed),
            reused=len(config.cells) - len(missing),
            failed=[FailedCell(cell=c.id, reason=failed[c]) for c in missing if c in failed],
            columns=cell_columns(config.cells),
            cells=[CellEntry(cell=c.id, key=keys[c], settings=c.settings) for c in finished],
        )
        # Through JSON, so that this run is just what `load_run` will give.
        manifest = Manifest.model_validate_json(manifest.model_dump_json())
        with _timed(manifest.timings, "write"):
            run = Run.of(folder, manifest, truth, [stored[cell] for cell in finished])
            (folder / "report.html").unlink(missing_ok=True)  # it may show other results
            write_csv_files(run)
        manifest.write(folder)
    return run


def cell_columns(cells: Sequence[Cell]) -> list[str]:
    """The five main settings, and each other one that differs among the cells it applies to."""
    values: dict[str, set[str]] = {}
    for cell in cells:
        for key, value in cell.settings.items():
            values.setdefault(key, set()).add(repr(value))
    varied = [key for key, seen in values.items() if len(seen) > 1 or key == "members"]
    return list(dict.fromkeys([*MAIN_SETTINGS, *varied]))


def _compute(
    cells: Sequence[Cell],
    dataset: Dataset,
    executor: Executor,
    keep: Callable[[Cell, Stored], None],
    progress: Progress,
    timings: dict[str, float],
) -> dict[Cell, str]:
    """Hand each finished cell to `keep`, and return the reasons of those that failed."""
    plan = Plan.of(cells)
    with _timed(timings, "count"):
        progress("Counting terms", None)
        workload = Workload.of(dict(plan.count(dataset)), dataset)
    with _timed(timings, "fit"):
        stage = f"Running {counted(len(cells), 'cell')}"
        progress(stage, 0)
        executor.share(workload)
        tasks, expected = plan.tasks(dataset)
        collector = Collector(cells, dataset, expected)
        for result in execute(tasks, executor):
            assert isinstance(result, Scores | Failure)
            for cell, finished in collector.add(result):
                keep(cell, finished)
            progress(stage, collector.share_done)
    return collector.failed


@contextmanager
def _timed(timings: dict[str, float], stage: str) -> Iterator[None]:
    started = time.perf_counter()
    yield
    timings[stage] = round(time.perf_counter() - started, 3)
