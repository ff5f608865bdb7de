"""Commands for the normal distribution."""

import click

from textcat_cli.cli.metrics.answer import Answer, table
from textcat_cli.cli.metrics.command import command
from textcat_cli.cli.metrics.numbers import read_numbers
from textcat_cli.cli.metrics.source import Source

MOST_DRAWS = 10_000_000

_mean = click.option("--mean", default=0.0, show_default=True, help="The centre.")
_stdev = click.option("--stdev", default=1.0, show_default=True, help="The standard deviation.")


@command(None, "5 --mean 100 --stdev 15 --seed 1")
@click.argument("n", type=click.IntRange(1, MOST_DRAWS))
@_mean
@_stdev
@click.option("--seed", type=click.IntRange(0), help="Gives the same values every time.")
def norm(n: int, mean: float, stdev: float, seed: int | None) -> Answer:
    """Draw N random values, one on each line."""
    from textcat_cli import metrics

    values = metrics.norm(n, mean, stdev, seed)
    return Answer({"norm": values}, map(repr, values))


def _at_each(name: str, source: Source, mean: float, stdev: float) -> Answer:
    from textcat_cli import metrics

    points = read_numbers(source).values
    values = [getattr(metrics, name)(x, mean, stdev) for x in points]
    if source.arguments and len(values) == 1:
        return Answer.of({name: values[0]})
    return Answer({name: values}, table(("x", name), zip(points, values, strict=True)))


@command("NUMBER", "115 --mean 100 --stdev 15")
@_mean
@_stdev
def pdf(source: Source, mean: float, stdev: float) -> Answer:
    """The density at each number."""
    return _at_each("pdf", source, mean, stdev)


@command("NUMBER", "-1.96 1.96")
@_mean
@_stdev
def cdf(source: Source, mean: float, stdev: float) -> Answer:
    """The probability of a value up to each number."""
    return _at_each("cdf", source, mean, stdev)
