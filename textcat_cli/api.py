"""`textcat run` and `textcat train`, for a script or a notebook."""

from collections.abc import Sequence
from pathlib import Path

from textcat_cli.config import Source, load_source
from textcat_cli.experiment.computation import Computation
from textcat_cli.experiment.executors import open_executor
from textcat_cli.experiment.folder import check_usable
from textcat_cli.experiment.loading import Experiment
from textcat_cli.experiment.report_files import replace_report_files
from textcat_cli.experiment.results import Run
from textcat_cli.experiment.runner import run_grid
from textcat_cli.model.model import Model
from textcat_cli.work import Progress, Work, quiet
from textcat_cli.workflows.training import Trained, train_model


def run(
    config: Source,
    out: str | Path | None = None,
    *,
    overrides: Sequence[str] = (),
    jobs: int | None = None,
    fresh: bool = False,
    report: bool = True,
    scheduler: str | None = None,
    progress: Progress = quiet,
) -> Run:
    """Run a grid, write its folder and return its results.

    `config` is what the command takes, or a dict with a config's keys. `overrides` are as for
    `--set`. Failed cells raise nothing: they are in the result's `manifest.failed`.
    """
    loaded = load_source(config, overrides)
    folder = Path(out) if out else Path("results", loaded.name)
    check_usable(folder)
    with open_executor(jobs, scheduler) as executor:
        progress("Reading the corpus", None)
        experiment = Experiment.load(loaded)
        work = Work(jobs, progress, folder / "store")
        computation = Computation(experiment.dataset, executor, work)
        finished = run_grid(experiment, folder, computation, fresh)
    try:
        if report and finished.cells:
            progress("Writing the report", None)
            from textcat_cli.report import write_report

            write_report(finished)
    finally:
        _remove_stale_figures(folder)
    return finished


def train(
    source: Source,
    out: str | Path,
    *,
    overrides: Sequence[str] = (),
    cell: str | None = None,
    jobs: int | None = None,
    progress: Progress = quiet,
) -> Model:
    """Run a grid, refit its winner (or `cell`), save it to `out` and return it."""
    return train_with_run(source, Path(out), overrides, cell, jobs, progress).model


def train_with_run(
    source: Source,
    out: Path,
    overrides: Sequence[str],
    cell: str | None,
    jobs: int | None,
    progress: Progress,
) -> Trained:
    trained = train_model(source, out, overrides, cell, jobs, progress)
    if trained.run.folder.name == f"{out.name}.run":  # a run given as the source is only read
        _remove_stale_figures(trained.run.folder)
    return trained


def _remove_stale_figures(folder: Path) -> None:
    """A run removes the page of an earlier report. Its figures must not outlive it."""
    if not (folder / "report.html").exists():
        replace_report_files(folder, {})
