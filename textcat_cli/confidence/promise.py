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
from functools import lru_cache

import numpy as np
from scipy.special import betainc

from textcat_cli.arrays import Flags, Floats, Indices

RISK = 0.05
STEPS = 400
# Stored scores are rounded, so a threshold lies up to this far below the last label that it admits.
ROUNDING = 1e-3
# The first start is where this many errors are expected, if the precision is just that asked for.
FIRST_START_ERRORS = 15
# Each further start has this many times the labels of the one before.
START_FACTOR = 8
# It takes this many groups to show how far their members go wrong together, and until then each
# counts as one label. Each further group may count as two, as a wholly wrong one could be missed.
GROUPS_TO_JUDGE = 150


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
    `right`, and how many documents they have `covered`. Labels of one document, or of related
    ones, may be wrong together, so they count as fewer `independent` ones. `worth` is the most
    that they could count as, which no label's truth affects.
    """

    documents: int
    thresholds: Floats
    given: Indices
    right: Indices
    covered: Indices
    worth: Floats
    independent: Floats

    @classmethod
    def of(
        cls, probabilities: Floats, assigned: Flags, truth: Flags, crossed: Floats, groups: Indices
    ) -> "Evidence":
        """`groups` numbers related documents. The others are documents × categories.

        A calibration that learned from these documents puts their errors a little too low in its
        order. So the labels are also ordered by their cross-fitted probabilities, `crossed`, and
        the order with more errors counts. That order alone would not do: it parts equal scores,
        which the model cannot.
        """
        rows, columns = np.nonzero(assigned)
        of_labels, hits = probabilities[rows, columns], truth[rows, columns]
        order = np.argsort(-of_labels, kind="stable")
        descending = of_labels[order]
        steps = min(STEPS, len(rows))
        places = np.arange(1, steps + 1) * len(rows) // max(steps, 1)
        given = np.unique(np.searchsorted(-descending, -descending[places - 1], side="right"))
        right: Indices = np.cumsum(hits[order], dtype=np.intp)
        right = np.minimum(right, np.cumsum(hits[np.argsort(-crossed[rows, columns])]))
        gaps = -np.diff(descending, append=0)[given - 1]
        owners = groups[rows][order]
        earlier = _earlier_labels(owners)
        seen = np.cumsum(earlier == 0)
        worth = np.minimum(np.arange(1.0, len(rows) + 1), seen + (seen - GROUPS_TO_JUDGE).clip(0))
        independent = _effective_sizes(owners, earlier, hits[order]).clip(max=worth)
        return cls(
            len(truth),
            descending[given - 1] - np.minimum(gaps / 2, ROUNDING),
            given,
            right[given - 1],
            np.cumsum(_earlier_labels(rows[order]) == 0)[given - 1],
            worth[given - 1],
            independent[given - 1],
        )

    def promise(self, precision: float) -> Promise | None:
        """The promise that covers most documents, or None if the evidence is too weak for any."""
        if not 0 < precision < 1 or not len(self.given):
            return None
        right = self.right * self.independent / self.given
        # The probability of at least this many right labels, were `precision` the true one.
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
        size = min(FIRST_START_ERRORS / (1 - precision), self.worth[-1] / 2)
        size = max(size, labels_needed(precision))
        starts = [size]
        while (size := size * START_FACTOR) < self.worth[-1]:
            starts.append(size)
        steps = np.searchsorted(np.maximum.accumulate(self.worth), starts)
        steps = np.minimum(steps, len(self.given) - 1)
        return np.bincount(steps, minlength=len(self.given)) * RISK / len(starts)


@dataclass(frozen=True, eq=False)
class LevelEvidence:
    """How held-out documents fared at each level. All but `groups` are documents × levels.

    The tables are as for `Evidence.of`, but hold only the category on the predicted path.
    """

    probabilities: Floats
    assigned: Flags
    right: Flags
    crossed: Floats
    groups: Indices

    def at(self, level: int, kept: Flags | bool = True) -> Evidence:
        """The evidence of one level, for the documents that are `kept`."""
        own, assigned = np.s_[:, [level]], (self.assigned[:, level] & kept)[:, None]
        return Evidence.of(
            self.probabilities[own], assigned, self.right[own], self.crossed[own], self.groups
        )


@lru_cache(maxsize=32)  # a service asks again with every request
def level_promises(evidence: LevelEvidence, precision: float) -> list[Promise | None]:
    """A child is given only with its parent, so it is tested only on those documents."""
    promises, kept = [], np.ones(len(evidence.groups), bool)
    for level, probabilities in enumerate(evidence.probabilities.T):
        promises.append(evidence.at(level, kept).promise(precision))
        kept &= probabilities >= thresholds(promises)[-1]
    return promises


def thresholds(promises: list[Promise | None]) -> Floats:
    """Where there is no promise, no probability is high enough."""
    return np.array([one.threshold if one else np.inf for one in promises])


def _effective_sizes(owners: Indices, earlier: Indices, hits: Flags) -> Floats:
    """For the first 1, 2, ... labels: their number over the design effect, as in Korn and Graubard.

    For rare errors, the design effect is the mean number of errors in the group of an error. One
    more is imagined, which spoils its whole group, so that a few lucky large groups prove little.
    """
    labels, errors_before = np.arange(1, len(owners) + 1), np.zeros(len(owners))
    errors_before[~hits] = _earlier_labels(owners[~hits])
    # The k-th label or error of a group raises the square of its count by 2k - 1.
    group_size = np.cumsum(2.0 * earlier + 1) / labels
    together = np.cumsum(~hits * (2 * errors_before + 1))
    return np.asarray(labels * (np.cumsum(~hits) + 1) / (together + group_size))


def _earlier_labels(owners: Indices) -> Indices:
    """For each label in turn, how many labels of the same document or group came before it."""
    order = np.argsort(owners, kind="stable")
    earlier = np.empty_like(order)
    earlier[order] = np.arange(len(order)) - np.searchsorted(owners[order], owners[order])
    return earlier


def labels_needed(precision: float) -> int:
    """With fewer held-out labels than this, not even a faultless record supports the promise."""
    return int(np.ceil(np.log(RISK) / np.log(precision)))
