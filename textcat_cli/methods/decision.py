"""From scores to labels: ensembles, parents, thresholds and their tuning."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from textcat_cli.arrays import Flags, Floats, Indices
from textcat_cli.metrics.scoring import Tally
from textcat_cli.splitting import CROSS_FITS, cross_fits
from textcat_cli.texts.spellings import Spellings

if TYPE_CHECKING:
    from textcat_cli.corpus.dataset import Dataset
    from textcat_cli.methods.recipes import Cell, Parents

CANDIDATES = np.arange(1, 100) / 100
# With fewer validation documents than this, a category's own threshold would fit noise.
FEWEST_FOR_OWN_THRESHOLD = 10


@dataclass(frozen=True)
class Mixture:
    """How an ensemble's members are averaged. Each but the first has a weight of 1.

    Where the first member's best score leads its next by more than `shortcut`, it answers alone.
    So a model need not run a slow encoder on the texts that its terms are sure of.
    """

    first_weight: float = 1.0
    shortcut: float = 1.0

    def weights(self, members: int) -> list[float]:
        return [self.first_weight] + [1.0] * (members - 1)

    def settled(self, first: Floats) -> Flags:
        """The documents that the first member answers alone, given its scores."""
        if self.shortcut >= 1 or first.shape[1] < 2:
            return np.zeros(len(first), bool)
        second, best = np.partition(first, -2, axis=1)[:, -2:].T
        return np.asarray(best - second > self.shortcut)

    def mean(self, members: Sequence[Floats]) -> Floats:
        weights = None if self.first_weight == 1 else self.weights(len(members))
        scores: Floats = np.average(members, axis=0, weights=weights)
        settled = self.settled(members[0])
        scores[settled] = members[0][settled]
        return scores


@dataclass(frozen=True)
class DecisionRule:
    """How scores become labels.

    `parents` holds (child, parent) columns, each parent before its own children. If `exclusive`,
    a document gets its best category alone. `at_least_one` gives the best category to a document
    that reaches no threshold. With `may_abstain`, a row of zeros is no answer, and gets no label.
    """

    thresholds: Floats
    parents: tuple[tuple[int, int], ...]
    exclusive: bool
    at_least_one: bool
    may_abstain: bool = False
    mixture: Mixture = Mixture()

    @classmethod
    def of(cls, cell: "Cell", dataset: "Dataset") -> "DecisionRule":
        """The cell's rule, before any tuning."""
        threshold = 0.5 if isinstance(cell.threshold, str) else cell.threshold
        return cls(
            np.full(len(dataset.categories), threshold),
            parent_columns(cell.recipes[0].parents, dataset.categories),
            dataset.exclusive,
            dataset.always_labelled if cell.at_least_one == "auto" else cell.at_least_one,
            all(recipe.calls_out for recipe in cell.recipes),
            # One category's lead says nothing of whether a second one applies too.
            cell.mixture if dataset.exclusive else replace(cell.mixture, shortcut=1.0),
        )

    def combine(self, members: Sequence[Floats]) -> Floats:
        """The members' mean score, with no child above its parent."""
        scores = self.mixture.mean(members)
        for child, parent in self.parents:
            scores[:, child] = np.minimum(scores[:, child], scores[:, parent])
        return scores

    def assign(self, scores: Floats) -> Flags:
        assigned = np.zeros(scores.shape, bool) if self.exclusive else scores >= self.thresholds
        for child, parent in self.parents:
            assigned[:, child] &= assigned[:, parent]
        if self.exclusive or self.at_least_one:
            bare = np.flatnonzero(
                ~assigned.any(axis=1) & (scores.any(axis=1) | (not self.may_abstain))
            )
            assigned[bare, self._best(scores[bare])] = True
        return assigned

    def tuned(
        self, scores: Floats, truth: Flags, groups: Indices, per_category: bool
    ) -> tuple["DecisionRule", Flags]:
        """The rule with the best F1 on these documents, and cross-fitted labels for them.

        Labels from thresholds tuned on the same documents would score too well, so each fifth
        of the `groups` is labelled with thresholds tuned on the other four.
        """
        folds = cross_fits(groups)
        raised = scores.copy()
        if self.at_least_one:  # a document's best category is assigned at any shared threshold
            raised[np.arange(len(scores)), self._best(scores)] = 1
            raised[~scores.any(axis=1) & self.may_abstain] = 0
        shared, own = _histogram(raised, truth, folds), _histogram(scores, truth, folds)

        def fitted_on(chosen: Flags) -> DecisionRule:
            pooled = _sweep(shared[chosen]).score("micro_f1")
            thresholds = np.full(truth.shape[1], _best_candidate(pooled))
            if per_category:
                tally = _sweep(own[chosen])
                f1 = tally.f1
                for column in np.flatnonzero(tally.support[0] >= FEWEST_FOR_OWN_THRESHOLD):
                    thresholds[column] = _best_candidate(f1[:, column])
            return replace(self, thresholds=thresholds)

        assigned = np.zeros_like(truth)
        for fold in range(CROSS_FITS):
            others = fitted_on(np.arange(CROSS_FITS) != fold)
            assigned[folds == fold] = others.assign(scores[folds == fold])
        return fitted_on(np.ones(CROSS_FITS, bool)), assigned

    def _best(self, scores: Floats) -> Indices:
        """Each document's highest-scored category without a parent; of equals, the commonest."""
        roots = np.setdiff1d(np.arange(scores.shape[1]), [child for child, _ in self.parents])
        return np.asarray(roots[scores[:, roots].argmax(axis=1)])


def parent_columns(parents: "Parents", categories: Sequence[str]) -> tuple[tuple[int, int], ...]:
    """Each (child, parent) pair of names as a pair of columns."""
    column, spelled = categories.index, Spellings(categories).of
    return tuple((column(spelled(child)), column(spelled(parent))) for child, parent in parents)


def _histogram(scores: Floats, truth: Flags, folds: Indices) -> Indices:
    """Count documents per (cross-fitting fold, true label, threshold bin, category)."""
    shape = (CROSS_FITS, 2, len(CANDIDATES) + 1, truth.shape[1])
    reached = np.searchsorted(CANDIDATES, scores, side="right")
    places = np.ravel_multi_index((folds[:, None], truth, reached, np.arange(shape[-1])), shape)
    return np.bincount(places.ravel(), minlength=np.prod(shape)).reshape(shape)


def _sweep(histogram: Indices) -> Tally:
    """A tally for each candidate threshold. It has no count of wholly right documents."""
    outside, inside = np.cumsum(histogram.sum(axis=0)[:, ::-1], axis=1)[:, ::-1]
    documents = np.full(len(CANDIDATES), outside[0, 0] + inside[0, 0])
    return Tally(inside[1:], outside[1:], inside[0] - inside[1:], 0 * documents, documents)


def _best_candidate(f1: Floats) -> float:
    """The middle one of the thresholds that do best."""
    best = CANDIDATES[f1 == f1.max()]
    return float(best[len(best) // 2])
