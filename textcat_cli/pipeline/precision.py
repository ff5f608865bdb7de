"""The lowest confidence at which a precision can be promised.

Each candidate threshold is a test: were the true precision above it less than the one asked for,
would the held-out documents be likely to show so few errors? The test is the exact binomial one,
the same as a Clopper-Pearson bound.

Taking the best of many such tests would fail too often. So they are made in a fixed order, from
the surest labels down, and a failure ends the sequence; that costs nothing in significance. As one
early error could end it too soon, it starts afresh at a few places that are fixed beforehand. Each
start has an equal part of the risk, and a sequence that reaches the next start hands its part on.
This is Wiens's fallback procedure, and keeps the chance of any false promise within `RISK`.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import betainc

from textcat_cli.arrays import Flags, Floats, Indices

RISK = 0.05
STEPS = 100
# The first start is where this many errors are expected, if the precision is just that asked for.
FIRST_START_ERRORS = 15
# Each further start has this many times the labels of the one before.
START_FACTOR = 8


@dataclass(frozen=True)
class Promise:
    """Labels with a probability of `threshold` or more are right at least `precision` of the time.

    `coverage` is the share of the held-out documents that keep a label, and `observed` the share
    of their labels that is right.
    """

    precision: float
    threshold: float
    coverage: float
    observed: float


@dataclass(frozen=True, eq=False)
class Evidence:
    """How the labels of held-out documents fared, at each of the descending `thresholds`.

    For the labels with at least that probability: how many are `given`, how many of those are
    `right`, and how many documents they have `covered`. Labels of one document may be wrong
    together, so they count as fewer `independent` ones (Kish's effective sample size).
    """

    documents: int
    thresholds: Floats
    given: Indices
    right: Indices
    covered: Indices
    independent: Floats

    @classmethod
    def of(cls, probabilities: Floats, assigned: Flags, truth: Flags) -> "Evidence":
        """All three are documents × categories."""
        rows, columns = np.nonzero(assigned)
        order = np.argsort(-probabilities[rows, columns], kind="stable")
        rows, columns = rows[order], columns[order]
        descending = probabilities[rows, columns]
        places = np.ceil(np.arange(1, STEPS + 1) * len(rows) / STEPS).astype(int) - 1
        thresholds = np.unique(descending[places] if len(rows) else descending)[::-1]
        given = np.searchsorted(-descending, -thresholds, side="right")
        per_document = [np.bincount(rows[:count]) for count in given]
        return cls(
            len(truth),
            thresholds,
            given,
            np.cumsum(truth[rows, columns])[given - 1],
            np.array([np.count_nonzero(labels) for labels in per_document], int),
            given**2 / np.array([labels @ labels for labels in per_document], float),
        )

    def promise(self, precision: float) -> Promise | None:
        """The promise that covers most documents, or None if the evidence is too weak for any."""
        if not 0 < precision < 1 or not len(self.given):
            return None
        right = self.right * self.independent / self.given
        # The chance of at least this many right labels, were `precision` the true one.
        p_values = np.where(right > 0, betainc(right, self.independent - right + 1, precision), 1)
        risk, last = 0.0, None
        for step, new_risk in enumerate(self._risks(precision)):
            risk += new_risk
            if risk and p_values[step] <= risk:
                last = step
            else:
                risk = 0
        if last is None:
            return None
        coverage, observed = self.covered / self.documents, self.right / self.given
        return Promise(precision, *(float(a[last]) for a in (self.thresholds, coverage, observed)))

    def highest_promise(self, below: float = 1) -> Promise | None:
        """The promise of the highest precision under `below` that has one, in round figures."""
        precisions = [0.999, 0.998, 0.995, *(percent / 100 for percent in range(99, 0, -1))]
        promises = (self.promise(precision) for precision in precisions if precision < below)
        return next(filter(None, promises), None)

    def _risks(self, precision: float) -> Floats:
        """The part of the risk that starts at each threshold. No label's truth is looked at."""
        size = min(FIRST_START_ERRORS / (1 - precision), self.independent[-1] / 2)
        size = max(size, labels_needed(precision))
        starts = [size]
        while (size := size * START_FACTOR) < self.independent[-1]:
            starts.append(size)
        steps = np.searchsorted(np.maximum.accumulate(self.independent), starts)
        steps = np.minimum(steps, len(self.given) - 1)
        return np.bincount(steps, minlength=len(self.given)) * RISK / len(starts)


def labels_needed(precision: float) -> int:
    """With fewer held-out labels than this, not even a faultless record supports the promise."""
    return int(np.ceil(np.log(RISK) / np.log(precision)))
