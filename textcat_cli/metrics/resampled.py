"""Comparing two methods over several random splits of the same documents."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from textcat_cli.metrics.significance import ALPHA, Comparison, Estimate


def corrected_t_test(differences: ArrayLike, training: float, scored: float) -> Comparison:
    """The corrected resampled t-test of Nadeau and Bengio (2003), two-sided.

    `differences` has one method's score minus the other's for each of J splits. A split learns
    from `training` documents and scores `scored` others. The splits share documents, so the
    variance of the mean is taken as (1/J + scored/training) s², where a plain paired t-test would
    take s²/J and find far too many differences.
    """
    from scipy.stats import t  # only now, since every metrics command loads this module

    values = np.asarray(differences, float)
    if values.ndim != 1 or len(values) < 2 or not np.isfinite(values).all():
        raise ValueError("give a list with a difference for each of two or more splits")
    if not (training > 0 and scored > 0):
        raise ValueError("the numbers of training and scored documents must be above 0")
    mean, freedom = float(values.mean()), len(values) - 1
    error = math.sqrt((1 / len(values) + scored / training) * values.var(ddof=1))
    if np.ptp(values) < 1e-12:
        # Equal differences, as a few small splits give by chance, leave t undefined. Their signs
        # alone are the evidence then, as in a sign test.
        return Comparison(Estimate(mean, mean, mean), 0.5**freedom if abs(mean) > 1e-12 else 1.0)
    margin = float(t.ppf(1 - ALPHA / 2, freedom)) * error
    p = float(2 * t.sf(abs(mean) / error, freedom))
    return Comparison(Estimate(mean, mean - margin, mean + margin), p)


def holm(p_values: Sequence[float]) -> list[float]:
    """Each p, adjusted by Holm's step-down method for the number of comparisons."""
    order = np.argsort(p_values, kind="stable")
    scaled = np.asarray(p_values, float)[order] * np.arange(len(order), 0, -1)
    adjusted: list[float] = np.minimum(np.maximum.accumulate(scaled), 1)[np.argsort(order)].tolist()
    return adjusted
