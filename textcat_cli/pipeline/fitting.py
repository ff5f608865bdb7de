"""Fitting a recipe. Runs and saved models both come through here.

A recipe is a *head* (weights, reduction, classifier) for each *group* of categories. Usually
one group holds them all; per-category weights and parents make more.
"""

import inspect
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from textcat_cli.arrays import Flags, Floats, Indices, Sparse, Vectors
from textcat_cli.classifiers.base import CLASSIFIERS, Categoriser
from textcat_cli.classifiers.foreign import Foreign
from textcat_cli.features import SVD, Weighting
from textcat_cli.features.reduction import lengths, unit_length
from textcat_cli.pipeline.settings import Recipe, VectorSpace


@dataclass(frozen=True)
class CategoryGroup:
    """Categories learned together, from all documents or from those of a `parent` category."""

    categories: tuple[int, ...]
    parent: int | None = None

    def rows(self, labels: Flags) -> Indices:
        if self.parent is None:
            return np.arange(len(labels))
        return np.flatnonzero(labels[:, self.parent])

    def labels(self, labels: Flags) -> Flags:
        return labels[:, self.categories][self.rows(labels)]


@dataclass(frozen=True)
class Training:
    """All that a fit may see. `kinds` has the kind of each term."""

    counts: Sparse
    kinds: Indices
    labels: Flags
    exclusive: bool

    def counts_of(self, group: CategoryGroup) -> Sparse:
        return self.counts if group.parent is None else self.counts[group.rows(self.labels)]


def groups_of(space: VectorSpace, categories: Sequence[str], labels: Flags) -> list[CategoryGroup]:
    """The groups to fit. A category with no training document is in none, and scores 0."""
    parents = {child: categories.index(parent) for child, parent in space.parents}
    members: dict[int | None, list[int]] = {}
    for column, name in enumerate(categories):
        parent = parents.get(name)
        if CategoryGroup((column,), parent).labels(labels).any():
            members.setdefault(parent, []).append(column)
    if space.per_category:
        return [CategoryGroup((c,), parent) for parent, columns in members.items() for c in columns]
    return [CategoryGroup(tuple(columns), parent) for parent, columns in members.items()]


@dataclass(frozen=True)
class FittedPipeline:
    group: CategoryGroup
    weighting: Weighting
    svd: SVD | None
    classifier: Categoriser

    def vectors(self, counts: Sparse) -> Vectors:
        weighted = self.weighting.transform(counts)
        return self.svd.transform(weighted) if self.svd else unit_length(weighted)

    def scores(self, counts: Sparse) -> Floats:
        """Documents × the group's categories."""
        return self.classifier.scores(self.vectors(counts))

    def pushes(self, counts: Sparse, category: int) -> Floats:
        """How far each term of one document pushes it towards a category: value × slope."""
        weighted = self.weighting.transform(counts)
        slopes = self.classifier.slopes(self.vectors(counts), self.group.categories.index(category))
        slopes = (
            self.svd.vectors_[weighted.indices] @ slopes if self.svd else slopes[weighted.indices]
        )
        length = lengths(self.svd.project(weighted) if self.svd else weighted)[0]
        kept = self.weighting.kept_
        pushes = np.zeros(counts.shape[1])
        if length:
            columns = weighted.indices if kept is None else kept[weighted.indices]
            pushes[columns] = weighted.data * slopes / length
        return pushes


def new_classifier(recipe: Recipe) -> Categoriser:
    options = dict(recipe.options)
    if not isinstance(recipe.classifier, str):
        theirs = recipe.classifier.load()
        return Foreign(theirs(**options) if callable(theirs) else theirs, recipe.seed)
    kind = CLASSIFIERS[recipe.classifier]
    if "seed" in inspect.signature(kind).parameters:
        options["seed"] = recipe.seed
    return kind(**options)


def fit_space(
    space: VectorSpace, group: CategoryGroup, training: Training
) -> tuple[Weighting, SVD | None]:
    """Fit the weights and the reduction."""
    counts, inside = training.counts_of(group), group.labels(training.labels)[:, 0]
    keep = space.k if space.reduction == "truncate" else None
    weighting = Weighting(space.local, space.weight, keep)
    weighting.fit(counts, inside, space.terms.kinds(training.kinds))
    if space.reduction == "svd" and space.k:
        return weighting, SVD(space.k).fit(weighting.transform(counts))
    return weighting, None


def fit_pipeline(recipe: Recipe, group: CategoryGroup, training: Training) -> FittedPipeline:
    weighting, svd = fit_space(recipe.space, group, training)
    sliced = svd.sliced(recipe.k) if svd and recipe.k else None
    head = FittedPipeline(group, weighting, sliced, new_classifier(recipe))
    vectors = head.vectors(training.counts_of(group))
    head.classifier.learn(vectors, group.labels(training.labels), training.exclusive)
    return head
