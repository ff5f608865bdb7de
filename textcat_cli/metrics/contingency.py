"""Tests on tables of counts: Fisher's exact test and Pearson's χ²."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from textcat_cli.arrays import Floats
from textcat_cli.metrics import checks

# Past this total, SciPy's 64-bit products can overflow, and its p is then wrong.
FISHER_MOST = 3 * 10**9
# Expected counts copied from a book are rounded, so their total may be a little off.
TOTAL_TOLERANCE = 0.02


def fisher(a: int, b: int, c: int, d: int) -> float:
    """The two-sided p of the table [[a, b], [c, d]], by SciPy's `fisher_exact`."""
    from scipy.stats import fisher_exact

    table = checks.counts([[a, b], [c, d]]).astype(np.int64)
    if (total := table.sum()) > FISHER_MOST:
        raise ValueError(
            f"the counts add up to {total:,}, past the limit of {FISHER_MOST:,}. Use chi2."
        )
    return float(fisher_exact(table).pvalue)


class ChiSquared(NamedTuple):
    statistic: float
    p: float
    df: int
    least_expected: float


def chi2(
    observed: Iterable[Any] = (), expected: Iterable[Any] | None = None, df: int | None = None
) -> tuple[float, float]:
    """(Σ (observed − expected)² / expected, p), with no continuity correction.

    By default a cell is expected to hold row total × column total / total, with
    (rows − 1)(columns − 1) degrees of freedom. One row or column is expected to be flat.
    """
    return chi_squared(observed, expected, df)[:2]


def chi_squared(
    observed: Iterable[Any], expected: Iterable[Any] | None = None, df: int | None = None
) -> ChiSquared:
    """`chi2`, with what is needed to report and judge it."""
    from scipy.special import chdtrc

    seen = checks.counts(observed)
    if seen.size < 2:
        raise ValueError("the χ² test needs at least two counts")
    if not seen.any():
        raise ValueError("every count is 0, so there is nothing to test")
    given = [] if expected is None else checks.listed(expected, "expected")
    due = _checked(given, seen) if given else _independent(seen)
    if df is None:
        df = math.prod(max(side - 1, 1) for side in seen.shape)
    df = checks.whole(df, "df", 1)
    statistic = float(((seen - due) ** 2 / due).sum())
    return ChiSquared(statistic, float(chdtrc(df, statistic)), df, float(due.min()))


def _independent(seen: Floats) -> Floats:
    if 1 in seen.shape:
        return np.full(seen.shape, seen.mean())
    rows, columns = seen.sum(axis=1), seen.sum(axis=0)
    problem = "all its counts are 0, so nothing can be expected of it. Leave it out."
    if not rows.all():
        raise checks.TableError(problem, row=int(rows.argmin()))
    if not columns.all():
        raise checks.TableError(problem, column=int(columns.argmin()))
    return np.asarray(np.outer(rows, columns) / seen.sum())


def _checked(expected: list[Any], seen: Floats) -> Floats:
    due = checks.table(expected, "expected")
    checks.refuse(due, due <= 0, "cannot be an expected count, which is above 0.", "expected")
    if 1 in due.shape and due.shape == seen.T.shape:
        due = due.T
    if due.shape != seen.shape:
        raise ValueError(
            "the expected table is {} × {}, but the observed one is {} × {}".format(
                *due.shape, *seen.shape
            )
        )
    if not math.isclose(due.sum(), seen.sum(), rel_tol=TOTAL_TOLERANCE):
        raise ValueError(
            f"the expected counts add up to {due.sum():.10g}, but the observed ones to "
            f"{seen.sum():.0f}. Give counts, not shares."
        )
    return due
