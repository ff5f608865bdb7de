from pathlib import Path

import click

from textcat_cli.cli.common import no_texts_option


@click.command()
@click.argument("folder", metavar="RUN_DIR", type=click.Path(path_type=Path))
@click.option(
    "--publish",
    "destination",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Write a Markdown page, with its figures and tables, to DIR instead.",
)
@click.option("--pdf", is_flag=True, help="Write the figures as PDF too, beside the SVG.")
@no_texts_option
def report(folder: Path, destination: Path | None, pdf: bool, no_texts: bool) -> None:
    """Write a run's report from its stored results.

    The run's folder gains report.html, which opens offline, with its figures as SVG and its tables
    as CSV and LaTeX. No cell is computed again.

    \b
    Example:
      textcat report results/tickets
      textcat report results/tickets --publish findings
    """
    from textcat_cli.api import write_report

    page = write_report(folder, publish=destination, pdf=pdf, texts=not no_texts)
    click.echo(f"Report: {page}")
