"""Commands that describe a list of numbers."""

from pathlib import Path
from typing import Any

import click

from textcat_cli.cli.metrics import drawing
from textcat_cli.cli.metrics.answer import Answer
from textcat_cli.cli.metrics.command import command
from textcat_cli.cli.metrics.numbers import read_numbers
from textcat_cli.cli.metrics.source import Source
from textcat_cli.errors import ConfigError, counted, warn

_sample = click.option("--sample", is_flag=True, help="Divide by n − 1, as for a sample.")


def _statistic(name: str, source: Source, **options: Any) -> Answer:
    from textcat_cli import metrics

    numbers = read_numbers(source)
    return Answer.of({name: getattr(metrics, name)(numbers.values, **options)}, numbers.note)


@command("NUMBER", "-1 2 5")
def mean(source: Source) -> Answer:
    """The arithmetic mean (also called avg).

    For a run's scores, use --file results/grid/summary.csv --column micro_f1 --where split=test.
    """
    return _statistic("mean", source)


@command("NUMBER", "3 1 40 2")
def median(source: Source) -> Answer:
    """The middle value, or the mean of the middle two."""
    return _statistic("median", source)


@command("NUMBER", "2 4 4 7 --sample")
@_sample
def variance(source: Source, sample: bool) -> Answer:
    """The mean squared distance from the mean."""
    return _statistic("variance", source, sample=sample)


@command("NUMBER", "0.81 0.84 0.79 0.86 --sample")
@_sample
def stdev(source: Source, sample: bool) -> Answer:
    """The standard deviation."""
    return _statistic("stdev", source, sample=sample)


@command("NUMBER", "1 2 3 10 --n 3")
@click.option("-n", "--n", type=click.IntRange(0, 1000), default=2, help="The power (default 2).")
def moment(source: Source, n: int) -> Answer:
    """A central moment, not standardised."""
    return _statistic("moment", source, n=n)


@command("NUMBER", "1 2 3 10")
def skewness(source: Source) -> Answer:
    """Lopsidedness: above 0 if the right tail is longer."""
    return _statistic("skewness", source)


@command("NUMBER", "-9 -1 0 0 0 1 9")
def kurtosis(source: Source) -> Answer:
    """Excess kurtosis: above 0 for heavy tails."""
    return _statistic("kurtosis", source)


@command("NUMBER", "12 15 11 30 18 --p 0.9")
@click.option("-p", "--p", type=click.FloatRange(0, 1), default=0.5, help="Where (default 0.5).")
@click.option("--a", default=1.0, show_default=True)
@click.option("--b", default=-1.0, show_default=True)
@click.option("--c", default=0.0, show_default=True)
@click.option("--d", default=1.0, show_default=True)
def quantile(source: Source, **options: float) -> Answer:
    """The value below which a share p of the values lie.

    Its position among the n sorted values is a + (n + b) p. Between two values it moves from the
    lower by c + d × the fraction. The defaults are NumPy's and R's.
    """
    return _statistic("quantile", source, **options)


@command("NUMBER", "3 9 6 12 15 --k 1")
@click.option("-k", "--k", type=click.IntRange(0), default=10, help="Reach (default 10).")
def sma(source: Source, k: int) -> Answer:
    """The simple moving average.

    Each value becomes the mean of itself and up to k values on either side.
    """
    from textcat_cli import metrics

    means = metrics.sma(read_numbers(source).values, k)
    return Answer({"sma": means}, (f"{value:.15g}" for value in means))


@command("NUMBER", "2 3 3 4 4 4 5 5 7 10 --k 4")
@click.option("-k", "--k", type=click.IntRange(1, 10_000), default=10, help="Bins (default 10).")
@click.option("--interval", type=(float, float), metavar="LOW HIGH", help="The range to divide.")
@drawing.plot_option
def histogram(
    source: Source, k: int, interval: tuple[float, float] | None, plot: Path | None
) -> Answer:
    """Draw how many values fall in each of k equal bins."""
    from textcat_cli import metrics

    if interval and not interval[0] < interval[1]:
        raise ConfigError(f"--interval {interval[0]:g} {interval[1]:g} must go from low to high.")
    numbers = read_numbers(source)
    bins = metrics.histogram(numbers.values, k, interval)
    edges = [start for start, _ in bins] + [max(bins)[1]]
    counts = [len(values) for values in bins.values()]
    if outside := len(numbers.values) - sum(counts):
        warn(f"left out {counted(outside, 'value')} outside the interval.")
    if plot:
        drawing.save_histogram(plot, numbers, edges, counts)
    listed = [{"start": a, "stop": b, "count": len(values)} for (a, b), values in bins.items()]
    return Answer({"histogram": listed}, [*drawing.histogram_lines(edges, counts), numbers.note])


@command("NUMBER", "4 18 21 22 25 31 60")
@drawing.plot_option
def boxplot(source: Source, plot: Path | None) -> Answer:
    """Draw the extremes, the quartiles and the median."""
    from textcat_cli import metrics

    numbers = read_numbers(source)
    five = metrics.boxplot(numbers.values)
    if plot:
        drawing.save_boxplot(plot, numbers, five)
    figures = dict(zip(drawing.FIVE_NUMBERS, five, strict=True))
    return Answer.of(figures, "", *drawing.boxplot_lines(five), numbers.note)
