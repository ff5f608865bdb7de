"""Statistics of where values lie: quantiles, the box plot and the histogram."""

import math
from collections.abc import Iterable

import numpy as np

from textcat_cli.metrics import checks

MOST_BINS = 1_000_000


def quantile(
    iterable: Iterable[float],
    p: float = 0.5,
    sort: bool = True,
    a: float = 1,
    b: float = -1,
    c: float = 0,
    d: float = 1,
) -> float:
    """The value at position a + (n + b) p, counted from 1 and held to 1..n.

    Between two items it moves from the lower by c + d × the fraction. The defaults are NumPy's
    and R's (Hyndman and Fan's type 7). `sort=False` takes the values in the order given.
    """
    p, a, b, c, d = map(checks.number, (p, a, b, c, d), "pabcd")
    if not 0 <= p <= 1:
        raise ValueError(f"p is {p:.15g}, but must be from 0 to 1")
    values = checks.some_numbers(iterable, "a quantile")
    ordered = np.sort(values) if sort else values
    position = min(max(a + (len(ordered) + b) * p, 1), len(ordered))
    # 100 × 0.07 comes out just above 7, where a rule with steps would take the 8th item.
    if math.isclose(position, round(position), rel_tol=4e-16):
        return float(ordered[round(position) - 1])
    lower, upper = ordered[int(position) - 1 : int(position) + 1].tolist()
    step = c + d * (position % 1)
    if step == 1:
        return float(upper)
    gap = upper - lower
    return float(lower + gap * step if math.isfinite(gap) else lower * (1 - step) + upper * step)


def median(iterable: Iterable[float]) -> float:
    """The middle value, or the mean of the middle two."""
    return quantile(checks.some_numbers(iterable, "the median"))


def boxplot(iterable: Iterable[float]) -> tuple[float, float, float, float, float]:
    """(minimum, first quartile, median, third quartile, maximum)."""
    ordered = np.sort(checks.some_numbers(iterable, "a box plot"))
    low, q1, q2, q3, high = (quantile(ordered, p, sort=False) for p in (0, 0.25, 0.5, 0.75, 1))
    return low, q1, q2, q3, high


def histogram(
    iterable: Iterable[float], k: int = 10, interval: Iterable[float] | None = None
) -> dict[tuple[float, float], list[float]]:
    """{(start, stop): values} for `k` equal bins, in order, the empty ones too.

    A bin holds its start and not its stop, but the last holds both. Values outside `interval`
    (by default from the least to the greatest) are left out.
    """
    k = checks.whole(k, "k", 1)
    if k > MOST_BINS:
        raise ValueError(f"k is {k:,}, but a histogram has at most {MOST_BINS:,} bins")
    items = checks.listed(iterable, "the values")
    if interval is None:
        values = checks.some_numbers(items, "a histogram")
        ends = [float(values.min()), float(values.max())]
    else:
        values, ends = checks.numbers(items), checks.numbers(interval, "the interval").tolist()
    if len(ends) != 2 or ends[0] > ends[1]:
        raise ValueError(f"the interval is {tuple(ends)}, but must be two numbers, the lower first")
    if math.isinf(ends[1] - ends[0]):
        raise ValueError(f"the range from {ends[0]} to {ends[1]} is too wide to divide")
    edges = np.histogram_bin_edges(values, k, (ends[0], ends[1]))
    places = np.searchsorted(edges, values, side="right") - 1 - (values == edges[-1])
    bins: list[list[float]] = [[] for _ in range(k)]
    for item, place in zip(items, places.tolist(), strict=True):
        if 0 <= place < k:
            bins[place].append(item)
    return dict(zip(zip(edges[:-1].tolist(), edges[1:].tolist(), strict=True), bins, strict=True))
