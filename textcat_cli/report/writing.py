"""Writing a report's files. Only files of the report's own naming are replaced or removed."""

from collections.abc import Iterable
from pathlib import Path
from typing import get_args

from textcat_cli.errors import ConfigError
from textcat_cli.experiment.results import Run
from textcat_cli.files import replacing, write_csv, write_text
from textcat_cli.report import document, pages
from textcat_cli.report.blocks import ChartName, Table, TableName
from textcat_cli.report.drawing import render

# Also published as PNG, for places that show no SVG.
_COVER: ChartName = "paper-against-ours"
_TABLE_FILES = {f"{name}.csv" for name in get_args(TableName)}


def write_report(run: Run) -> Path:
    """Write `report.html`, `figures/` and `tables/` in the run's folder, and return the page."""
    report = document.full(run)
    pictures = {chart.name: render(chart) for chart in report.charts}
    _write_figures(run.folder, {f"{name}.svg": svg for name, svg in pictures.items()}, ["svg"])
    _write_tables(run.folder, report.tables)
    page = run.folder / "report.html"
    write_text(page, pages.html(report, pictures))
    return page


def remove_figures_and_tables(folder: Path) -> None:
    """Remove those of an earlier report, which may show other results."""
    _remove(folder / "figures", _figure_files(["svg"]))
    _remove(folder / "tables", _TABLE_FILES)


def publish(run: Run, folder: Path) -> Path:
    """Write a small set for a repository: `README.md`, `figures/` and `tables/`."""
    page = folder / "README.md"
    if page.exists() and not page.read_bytes().startswith(pages.SIGNATURE.encode()):
        raise ConfigError(
            f"{page} was not written by textcat, so it is left as it is. Publish to another folder."
        )
    if (folder / "run.json").exists():
        raise ConfigError(f"{folder} holds a run and its own figures. Publish to another folder.")
    theirs = [*folder.glob("figures/[!.]*"), *folder.glob("tables/[!.]*")]
    if theirs and not page.exists():
        raise ConfigError(
            f"{theirs[0]} was not published by textcat, so it is left as it is. "
            "Publish to another folder."
        )
    report = document.for_publishing(run)
    files = {f"{chart.name}.svg": render(chart) for chart in report.charts}
    files |= {f"{c.name}.png": render(c, "png") for c in report.charts if c.name == _COVER}
    folder.mkdir(parents=True, exist_ok=True)
    write_text(page, pages.markdown(report))  # first, since it marks the folder as ours
    _write_figures(folder, files, ["svg", "png"])
    _write_tables(folder, report.tables)
    return page


def _figure_files(kinds: Iterable[str]) -> set[str]:
    return {f"{name}.{kind}" for kind in kinds for name in get_args(ChartName)}


def _write_figures(folder: Path, files: dict[str, bytes], kinds: Iterable[str]) -> None:
    figures = _prepared(folder / "figures", stale=_figure_files(kinds) - files.keys())
    for name, content in files.items():
        with replacing(figures / name) as partial:
            partial.write_bytes(content)


def _write_tables(folder: Path, tables: Iterable[Table]) -> None:
    files = {f"{table.name}.csv": table for table in tables}
    folder = _prepared(folder / "tables", stale=_TABLE_FILES - files.keys())
    for name, table in files.items():
        write_csv(folder / name, [[column.full_title for column in table.columns], *table.rows])


def _prepared(folder: Path, stale: Iterable[str]) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    _remove(folder, stale)
    return folder


def _remove(folder: Path, names: Iterable[str]) -> None:
    for name in names:
        (folder / name).unlink(missing_ok=True)
