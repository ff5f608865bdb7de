"""Whether stated confidences come true."""

from dataclasses import dataclass

import numpy as np

from textcat_cli.arrays import Flags, Floats, Indices

BINS = 15


@dataclass(frozen=True, eq=False)
class Reliability:
    """Labels in 15 bins of equal width by confidence. Those of several batches can be added.

    Each bin has its number of `labels`, the sum of their `confidence`, and how many are `right`.
    """

    labels: Indices
    confidence: Floats
    right: Indices

    @classmethod
    def of(cls, confidence: Floats, right: Flags) -> "Reliability":
        bins = np.minimum((confidence * BINS).astype(int), BINS - 1)
        return cls(
            np.bincount(bins, minlength=BINS),
            np.bincount(bins, confidence, BINS).astype(float),
            np.bincount(bins[right], minlength=BINS),
        )

    def __add__(self, other: "Reliability") -> "Reliability":
        return Reliability(
            self.labels + other.labels, self.confidence + other.confidence, self.right + other.right
        )

    @property
    def calibration_error(self) -> float:
        """The expected calibration error: Σ over bins of share × |mean confidence − accuracy|."""
        return float(abs(self.confidence - self.right).sum() / max(self.labels.sum(), 1))

    def points(self) -> tuple[Floats, Floats, Indices]:
        """For each bin that is not empty: its mean confidence, its share right, and its size."""
        filled = self.labels > 0
        sizes = self.labels[filled]
        return self.confidence[filled] / sizes, self.right[filled] / sizes, sizes
