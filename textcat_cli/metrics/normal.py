"""The normal distribution."""

import math

import numpy as np

from textcat_cli.metrics import checks


def norm(n: int, mean: float = 0.0, stdev: float = 1.0, seed: int | None = None) -> list[float]:
    """`n` random values. The same `seed` gives the same values."""
    if checks.number(stdev, "stdev") < 0:
        raise ValueError(f"stdev is {stdev}, but cannot be negative")
    generator = np.random.default_rng(None if seed is None else checks.whole(seed, "seed", 0))
    drawn = generator.normal(checks.number(mean, "mean"), abs(stdev), checks.whole(n, "n", 0))
    values: list[float] = drawn.tolist()
    return values


def pdf(x: float, mean: float = 0.0, stdev: float = 1.0) -> float:
    """The density at `x`. It is not a probability: a narrow curve rises above 1."""
    z = _standard_score(x, mean, stdev)
    return math.exp(-z * z / 2) / math.sqrt(math.tau) / float(stdev)


def cdf(x: float, mean: float = 0.0, stdev: float = 1.0) -> float:
    """The probability of a value of at most `x`."""
    # 1 + erf would round the far left tail to 0.
    return math.erfc(-_standard_score(x, mean, stdev) / math.sqrt(2)) / 2


def _standard_score(x: float, mean: float, stdev: float) -> float:
    if checks.number(stdev, "stdev") <= 0:
        raise ValueError(f"stdev is {stdev}, but must be above 0")
    if x in (math.inf, -math.inf):
        return float(x)
    return (checks.number(x, "x") - checks.number(mean, "mean")) / float(stdev)
