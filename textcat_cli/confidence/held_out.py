"""A model's `Confidence`, and how that fared on documents that it did not learn from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from textcat_cli.arrays import Flags, Floats, Indices
from textcat_cli.confidence.calibration import Calibration, cross_fitted_probabilities
from textcat_cli.confidence.familiarity import Familiarity, KnownWords
from textcat_cli.confidence.novelty import Yardstick
from textcat_cli.confidence.promise import Evidence, LevelEvidence, labels_needed
from textcat_cli.confidence.shares import Sample
from textcat_cli.errors import TextcatError, counted
from textcat_cli.levels import Tree
from textcat_cli.methods.decision import DecisionRule

BINS = 15
# With fewer groups of held-out documents, a calibration cannot be tried on any that it did not see.
FEWEST_GROUPS = 2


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


@dataclass(frozen=True, eq=False)
class HeldOut:
    """`reliability` is that of each document's best label; `evidence` is what promises rest on.

    Where categories have `levels`, `evidence` is that of the top one.
    """

    reliability: Reliability
    evidence: Evidence
    levels: LevelEvidence | None = None


def calibrate(
    scores: Floats,
    truth: Flags,
    assigned: Flags,
    rule: DecisionRule,
    familiarity: Familiarity,
    groups: Indices,
    tree: Tree | None = None,
) -> tuple[Calibration, HeldOut]:
    """The calibration that all held-out documents give, and a cross-fitted trial of it."""
    calibration = Calibration.fit(scores, truth, rule.exclusive, familiarity)
    crossed = cross_fitted_probabilities(scores, truth, rule.exclusive, familiarity, groups)
    crossed = rule.combine([crossed])  # no child is likelier than its parent
    probabilities = rule.combine([calibration.probabilities(scores, familiarity)])
    best = np.arange(len(scores)), best_columns(scores, assigned)
    reliability = Reliability.of(crossed[best], truth[best])
    assigned = assigned & calibration.vouches_for(familiarity)[:, None]
    if not tree:
        evidence = Evidence.of(probabilities, assigned, truth, crossed, groups)
        return calibration, HeldOut(reliability, evidence)
    levels = LevelEvidence(
        tree.along(assigned, probabilities),
        tree.along(assigned, assigned) > 0,
        tree.along(assigned, truth) > 0,
        tree.along(assigned, crossed),
        groups,
    )
    return calibration, HeldOut(reliability, levels.at(0), levels)


def best_columns(scores: Floats, assigned: Flags) -> Indices:
    """Each document's best label; where it has none, its best-scored category."""
    eligible = assigned | ~assigned.any(axis=1, keepdims=True)
    return np.asarray(np.where(eligible, scores, -1).argmax(axis=1))


class NoPromiseError(TextcatError):
    """The held-out documents do not support the precision that was asked for."""


@dataclass(frozen=True, eq=False)
class Confidence:
    """What a model knows of how likely its labels are to be right.

    `count` and `drift` go by its `sample` and `yardstick`, which earlier releases did not keep.
    """

    calibration: Calibration
    words: KnownWords
    held_out: HeldOut
    sample: Sample | None = None
    yardstick: Yardstick | None = None

    def probabilities(
        self, texts: Sequence[str], scores: Floats, unknown: Flags
    ) -> tuple[Floats, Flags]:
        """Each category's probability, and whether each text is familiar enough for a promise."""
        familiarity = self.words.familiarity(texts)
        familiarity = replace(familiarity, blank=familiarity.blank | unknown)
        trusted = self.calibration.vouches_for(familiarity)
        return self.calibration.probabilities(scores, familiarity), trusted

    def threshold(self, precision: float, learned_from: int) -> float:
        """The lowest probability that a label may have, if `precision` is to be kept.

        `learned_from` is the model's number of training documents.
        """
        evidence = self.held_out.evidence
        if promise := evidence.promise(precision):
            return promise.threshold
        needed = labels_needed(precision)
        reason = "too many of its surest labels were wrong, or too few were sure"
        if evidence.independent.max(initial=0) < needed:
            reason = f"they are too few: it takes at least {needed:,} unrelated ones, all right"
        instead = "No precision can be promised."
        if lower := evidence.highest_promise(below=precision):
            instead = (
                f"--precision {lower.precision:g} can be promised, and labels about "
                f"{lower.coverage:.0%} of the documents."
            )
        advice = "For more, train on more documents"
        if evidence.documents <= learned_from / 2:
            advice += ", or hold them all out in turn with `--set corpus.folds=5`"
        raise NoPromiseError(
            f"this model cannot promise a precision of {precision:g}. "
            f"It was tried on {counted(evidence.documents, 'held-out document')}, and {reason}. "
            f"{instead} {advice}. To label every document with its chance, use --confidence."
        )
