from pathlib import Path

import click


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
def report(folder: Path, destination: Path | None, pdf: bool) -> None:
    """Write a run's report from its stored results.

    The run's folder gains report.html, which opens offline, with its figures as SVG and its tables
    as CSV and LaTeX. No cell is computed again.

    \b
    Example:
      textcat report results/tickets
      textcat report results/tickets --publish findings
    """
    from textcat_cli.experiment.results import load_run
    from textcat_cli.report import publish, write_report

    run = load_run(folder)
    page = publish(run, destination, pdf=pdf) if destination else write_report(run, pdf=pdf)
    click.echo(f"Report: {page}")
