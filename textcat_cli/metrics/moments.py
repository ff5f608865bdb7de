"""The mean, the moving mean, and moments about the mean."""

import math
from collections.abc import Iterable

import numpy as np

from textcat_cli.arrays import Floats
from textcat_cli.metrics import checks


def _scaled(values: Floats) -> tuple[Floats, int]:
    """`values` / 2^e, all within ±1, and e. Sums and powers of these cannot overflow."""
    exponent = math.frexp(np.abs(values).max())[1]
    return np.ldexp(values, -exponent), exponent


def _unscaled(value: float, exponent: int, name: str) -> float:
    try:
        return math.ldexp(value, exponent)
    except OverflowError:
        raise ValueError(f"the {name} is too large for a floating-point number") from None


def _centre(scaled: Floats) -> float:
    # Rounding could put the mean of equal values beside them, and give them a spread.
    return float(np.clip(math.fsum(scaled) / len(scaled), scaled.min(), scaled.max()))


def _deviations(values: Floats) -> tuple[Floats, int]:
    """Distances from the mean, scaled as by `_scaled`."""
    scaled, outer = _scaled(values)
    rough = scaled - _centre(scaled)
    # The mean was rounded, which matters where the values differ only in their last digits.
    deviations, inner = _scaled(rough - _centre(rough))
    return deviations, outer + inner


def mean(iterable: Iterable[float]) -> float:
    """The arithmetic mean, and 0 for no values."""
    values = checks.numbers(iterable)
    if not values.size:
        return 0.0
    scaled, exponent = _scaled(values)
    return math.ldexp(_centre(scaled), exponent)


avg = mean


def _scaled_variance(iterable: Iterable[float], sample: bool) -> tuple[float, int]:
    values = checks.numbers(iterable)
    if not values.size:
        return 0.0, 0
    if sample and values.size == 1:
        raise ValueError("the spread of a sample needs at least two values")
    deviations, exponent = _deviations(values)
    return float(np.square(deviations).sum()) / (values.size - bool(sample)), exponent


def variance(iterable: Iterable[float], sample: bool = False) -> float:
    """Σ (x − mean)² / n, or over n − 1 for a `sample`. It is 0 for no values."""
    value, exponent = _scaled_variance(iterable, sample)
    return _unscaled(value, 2 * exponent, "variance")


def stdev(iterable: Iterable[float], sample: bool = False) -> float:
    """The square root of the variance."""
    value, exponent = _scaled_variance(iterable, sample)
    return _unscaled(math.sqrt(value), exponent, "standard deviation")


def moment(iterable: Iterable[float], n: int = 2) -> float:
    """The central moment Σ (x − mean)ⁿ / count, not standardised."""
    n = checks.whole(n, "n", 0)
    # The largest scaled deviation is at least 1/2, and its power has to stay above 0.
    if n > 1000:
        raise ValueError(f"n is {n}, but the highest moment offered is 1000")
    deviations, exponent = _deviations(checks.some_numbers(iterable, "a moment"))
    return 0.0 if n == 1 else _unscaled(float(np.mean(deviations**n)), n * exponent, "moment")


def _standardised(iterable: Iterable[float], n: int, name: str) -> float:
    deviations, _ = _deviations(checks.some_numbers(iterable, name))
    if not deviations.any():
        raise ValueError(f"{name} is undefined when all values are equal")
    return float(np.mean(deviations**n) / np.mean(deviations**2) ** (n / 2))


def skewness(iterable: Iterable[float]) -> float:
    """m₃ / m₂^1.5, which is above 0 when the longer tail is on the right."""
    return _standardised(iterable, 3, "skewness")


def kurtosis(iterable: Iterable[float]) -> float:
    """The excess kurtosis m₄ / m₂² − 3, which is 0 for a normal distribution."""
    return _standardised(iterable, 4, "kurtosis") - 3


def sma(iterable: Iterable[float], k: int = 10) -> list[float]:
    """The simple moving average: the mean of each value and up to `k` on either side of it."""
    values = checks.numbers(iterable)
    count = len(values)
    k = min(checks.whole(k, "k", 0), count)
    if not count:
        return []
    scaled, exponent = _scaled(values)
    # In blocks as wide as a window, a window is the end of one block and the start of the next.
    # That takes linear time, and unlike a running total it forgets a huge value once past it.
    width = 2 * k + 1
    blocks = np.pad(scaled, (k, k + 1 + -count % width)).reshape(-1, width)
    ends = np.cumsum(blocks[:, ::-1], axis=1)[:, ::-1]
    starts = np.pad(np.cumsum(blocks[:, :-1], axis=1), ((0, 0), (1, 0)))
    sums = ends.ravel()[:count] + starts.ravel()[width : width + count]
    places = np.arange(count)
    sizes = np.minimum(places + k + 1, count) - np.maximum(places - k, 0)
    means: list[float] = np.ldexp(sums / sizes, exponent).tolist()
    return means
