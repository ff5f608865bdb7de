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
def report(folder: Path, destination: Path | None) -> None:
    """Write a run's report from its stored results.

    The run's folder gains report.html, which opens offline, and its figures and tables as files.
    No cell is computed again.

    \b
    Example:
      textcat report results/tickets
      textcat report results/tickets --publish findings
    """
    from textcat_cli.experiment.results import load_run
    from textcat_cli.report import publish, write_report

    run = load_run(folder)
    click.echo(f"Report: {publish(run, destination) if destination else write_report(run)}")
