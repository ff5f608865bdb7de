"""Which stages a set of cells shares, and the tasks that compute them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from textcat_cli.errors import DataError
from textcat_cli.experiment.tasks import Decompose, FitAndScore, Task
from textcat_cli.features.terms import Counts, frequent
from textcat_cli.pipeline.dataset import Dataset
from textcat_cli.pipeline.fitting import CategoryGroup, groups_of
from textcat_cli.pipeline.settings import Cell, Recipe, Terms, VectorSpace

# A recipe whose categories can be learned apart is cut into this many tasks at most.
SHARES = 8


@dataclass(frozen=True)
class Plan:
    """The distinct recipes of some cells, by the space that they share."""

    spaces: dict[VectorSpace, tuple[Recipe, ...]]

    @classmethod
    def of(cls, cells: Iterable[Cell]) -> Self:
        spaces: dict[VectorSpace, list[Recipe]] = {}
        for recipe in dict.fromkeys(recipe for cell in cells for recipe in cell.recipes):
            spaces.setdefault(recipe.space, []).append(recipe)
        return cls({space: tuple(recipes) for space, recipes in spaces.items()})

    @property
    def countings(self) -> dict[Terms, int]:
        """Each distinct way to count, with the lowest `min_df` that is asked of it."""
        lowest: dict[Terms, int] = {}
        for terms in (space.terms for space in self.spaces):
            lowest[terms.counted] = min(terms.min_df, lowest.get(terms.counted, terms.min_df))
        return lowest

    def count(self, dataset: Dataset) -> Iterator[tuple[Terms, Counts]]:
        """Count every document once, and drop the terms that no fold could keep."""
        for terms, min_df in self.countings.items():
            counts = terms.counter().count(document.text for document in dataset.documents)
            with suppress(DataError):  # no usable terms: the cells concerned will say so
                counts = counts.only(frequent(counts.matrix[dataset.known], min_df))
            yield terms, counts

    def tasks(self, dataset: Dataset) -> tuple[list[Task], Counter[Recipe]]:
        """The tasks, and how many columns of scores each recipe is to expect from them."""
        tasks: list[Task] = []
        expected: Counter[Recipe] = Counter()
        for space, recipes in self.spaces.items():
            for number, fold in enumerate(dataset.folds):
                groups = groups_of(space, dataset.categories, dataset.labels[fold.training])
                expected.update(dict.fromkeys(recipes, sum(len(g.categories) for g in groups)))
                if space.reduction == "svd":
                    tasks += [Decompose(recipes, number, group) for group in groups]
                else:
                    for recipe in recipes:
                        tasks += [FitAndScore((recipe,), number, s) for s in shares(recipe, groups)]
        return tasks, expected


def shares(recipe: Recipe, groups: Sequence[CategoryGroup]) -> list[tuple[CategoryGroup, ...]]:
    """A recipe's groups, cut up for several workers. The cut changes no result."""
    if recipe.separable and recipe.space.reduction != "svd":
        groups = [
            replace(group, categories=tuple(part.tolist()))
            for group in groups
            for part in np.array_split(group.categories, min(SHARES, len(group.categories)))
        ]
    return [tuple(groups[start::SHARES]) for start in range(min(SHARES, len(groups)))]
