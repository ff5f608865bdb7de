"""Writing a report's files. Only files with the report's own names are replaced or removed."""

from collections.abc import Iterable
from pathlib import Path
from typing import get_args

from textcat_cli.errors import ConfigError
from textcat_cli.experiment.results import Run
from textcat_cli.files import replacing, write_csv, write_text
from textcat_cli.report import document, latex, pages
from textcat_cli.report.blocks import ChartName, Document, Table, TableName
from textcat_cli.report.drawing import render

# Also published as PNG, for places that show no SVG.
_COVER: ChartName = "paper-against-ours"
_METHODS = "methods.tex"
_TABLE_FILES = {f"{name}.{kind}" for name in get_args(TableName) for kind in ("csv", "tex")}


def write_report(run: Run, *, pdf: bool = False) -> Path:
    """Write `report.html`, `methods.tex`, `figures/` and `tables/`, and return the page's path."""
    report, folder = document.full(run), run.folder
    pictures = {chart.name: render(chart) for chart in report.charts}
    files = {f"{name}.svg": svg for name, svg in pictures.items()}
    _write_figures(folder, files | _pdf_files(report, folder, pdf), ["svg", "pdf"])
    _write_tables(folder, report.tables)
    write_text(folder / _METHODS, latex.paragraph(report.methods))
    page = folder / "report.html"
    write_text(page, pages.html(report, pictures))
    return page


def remove_figures_and_tables(folder: Path) -> None:
    """Remove the files of an earlier report, which may show other results."""
    _remove(folder / "figures", _figure_files(["svg", "pdf"]))
    _remove(folder / "tables", _TABLE_FILES)
    _remove(folder, [_METHODS])


def publish(run: Run, folder: Path, *, pdf: bool = False) -> Path:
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
    files |= _pdf_files(report, folder, pdf)
    folder.mkdir(parents=True, exist_ok=True)
    write_text(page, pages.markdown(report))  # first, since it marks the folder as ours
    _write_figures(folder, files, ["svg", "png", "pdf"])
    _write_tables(folder, report.tables)
    return page


def _pdf_files(report: Document, folder: Path, asked: bool) -> dict[str, bytes]:
    """PDF figures that are already there are kept up to date, since a paper may include them."""
    wanted = asked or any((folder / "figures" / name).exists() for name in _figure_files(["pdf"]))
    return {f"{chart.name}.pdf": render(chart, "pdf") for chart in report.charts if wanted}


def _figure_files(kinds: Iterable[str]) -> set[str]:
    return {f"{name}.{kind}" for kind in kinds for name in get_args(ChartName)}


def _write_figures(folder: Path, files: dict[str, bytes], kinds: Iterable[str]) -> None:
    figures = _prepared(folder / "figures", stale=_figure_files(kinds) - files.keys())
    for name, content in files.items():
        with replacing(figures / name) as partial:
            partial.write_bytes(content)


def _write_tables(folder: Path, tables: Iterable[Table]) -> None:
    named = {table.name: table for table in tables}
    stale = (file for file in _TABLE_FILES if Path(file).stem not in named)
    folder = _prepared(folder / "tables", stale)
    for name, table in named.items():
        titles = [column.full_title for column in table.columns]
        write_csv(folder / f"{name}.csv", [titles, *table.rows])
        write_text(folder / f"{name}.tex", latex.table(table))


def _prepared(folder: Path, stale: Iterable[str]) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    _remove(folder, stale)
    return folder


def _remove(folder: Path, names: Iterable[str]) -> None:
    for name in names:
        (folder / name).unlink(missing_ok=True)
