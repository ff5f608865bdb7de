"""The ROC curve, and the area under it."""

from collections.abc import Iterable

import numpy as np

from textcat_cli.metrics import checks
from textcat_cli.metrics.scoring import ratio


def roc(tests: Iterable[Iterable[float]] = ()) -> list[tuple[float, float]]:
    """Sorted (FPR, TPR) points from (TP, TN, FP, FN) tuples, with (0, 0) and (1, 1) added."""
    points = [(0.0, 0.0), (1.0, 1.0)]
    if rows := checks.listed(tests, "tests"):
        matrix = checks.counts(rows)
        if matrix.shape[1] != 4:
            problem = f"a test is 4 counts (TP, TN, FP, FN), not {matrix.shape[1]}."
            raise checks.TableError(problem, row=0)
        tp, tn, fp, fn = matrix.T
        points += zip(ratio(fp, fp + tn).tolist(), ratio(tp, tp + fn).tolist(), strict=True)
    return sorted(points)


def auc(curve: Iterable[Iterable[float]] = ()) -> float:
    """The area under (x, y) points, in any order, by the trapezoid rule."""
    points = checks.table(curve)
    if points.shape[1] != 2:
        raise checks.TableError(f"a point is 2 numbers (x, y), not {points.shape[1]}.", row=0)
    if len(points) < 2:
        raise ValueError("an area needs at least two points")
    x, y = points[np.lexsort((points[:, 1], points[:, 0]))].T
    return float(np.trapezoid(y, x))
