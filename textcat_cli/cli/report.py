from pathlib import Path

import click


@click.command()
@click.argument("folder", metavar="RUN_DIR", type=click.Path(path_type=Path))
def report(folder: Path) -> None:
    """Write a run's report.html and figures from its stored results.

    \b
    Example:
      textcat report results/tickets
    """
    from textcat_cli.experiment.results import load_run
    from textcat_cli.report import write_report

    click.echo(f"Report: {write_report(load_run(folder))}")
