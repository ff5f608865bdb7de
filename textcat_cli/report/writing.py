"""Writing a report's page, with its figures and tables."""

from collections.abc import Iterable
from pathlib import Path

from textcat_cli.errors import ConfigError
from textcat_cli.experiment.report_files import own_report_files, replace_report_files
from textcat_cli.experiment.results import Run
from textcat_cli.files import csv_text, write_text
from textcat_cli.report import document, latex, pages
from textcat_cli.report.blocks import ChartName, Document, Table
from textcat_cli.report.drawing import render

# Also published as PNG, for places that show no SVG.
_COVER: ChartName = "paper-against-ours"


def write_report(run: Run, *, pdf: bool = False) -> Path:
    """Write `report.html`, `methods.tex`, `figures/` and `tables/`, and return the page's path."""
    return write_document(document.full(run), run.folder, pdf=pdf)


def write_document(report: Document, folder: Path, *, pdf: bool = False) -> Path:
    pictures = {chart.name: render(chart) for chart in report.charts}
    files = {f"figures/{name}.svg": svg for name, svg in pictures.items()}
    files |= _pdf_files(report, folder, pdf) | _table_files(report.tables)
    files["methods.tex"] = latex.paragraph(report.methods).encode()
    replace_report_files(folder, files)
    page = folder / "report.html"
    write_text(page, pages.html(report, pictures))
    return page


def remove_figures_and_tables(folder: Path) -> None:
    """Remove the files of an earlier report, which may show other results."""
    replace_report_files(folder, {})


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
    files = {f"figures/{chart.name}.svg": render(chart) for chart in report.charts}
    files |= {f"figures/{c.name}.png": render(c, "png") for c in report.charts if c.name == _COVER}
    files |= _pdf_files(report, folder, pdf) | _table_files(report.tables)
    folder.mkdir(parents=True, exist_ok=True)
    write_text(page, pages.markdown(report))  # first, since it marks the folder as ours
    replace_report_files(folder, files)
    return page


def _pdf_files(report: Document, folder: Path, asked: bool) -> dict[str, bytes]:
    """PDF figures that are already there are kept up to date, since a paper may include them."""
    wanted = asked or any(name.endswith(".pdf") for name in own_report_files(folder))
    return {f"figures/{chart.name}.pdf": render(chart, "pdf") for chart in report.charts if wanted}


def _table_files(tables: Iterable[Table]) -> dict[str, bytes]:
    files = {}
    for table in tables:
        titles = [column.full_title for column in table.columns]
        files[f"tables/{table.name}.csv"] = csv_text([titles, *table.rows]).encode()
        files[f"tables/{table.name}.tex"] = latex.table(table).encode()
    return files
