"""Putting the tasks' scores together, and finishing each cell when it has all of its own."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from textcat_cli.arrays import Floats
from textcat_cli.experiment.costs import Cost
from textcat_cli.experiment.tasks import Failure, Scores
from textcat_cli.pipeline.dataset import Dataset
from textcat_cli.pipeline.decision import DecisionRule
from textcat_cli.pipeline.settings import Cell, Recipe


@dataclass(frozen=True)
class ScoredCell:
    """`scores` is documents × categories: the validation documents, then the test ones.

    No document was among those that its scoring pipeline learned from.
    """

    cell: Cell
    scores: Floats
    cost: Cost


@dataclass(frozen=True)
class FailedCell:
    cell: Cell
    reason: str


class Collector:
    """A recipe's scores are held only until the last cell that needs them is finished."""

    def __init__(
        self,
        cells: Sequence[Cell],
        dataset: Dataset,
        expected: Counter[Recipe],
        cost_of_preparing: Callable[[Recipe], Cost],
    ) -> None:
        self._dataset = dataset
        self._missing = expected.copy()
        self._total = expected.total()
        self._done = 0
        self._first = min(rows[0] for rows in dataset.splits.values())
        shape = (len(dataset.documents) - self._first, len(dataset.categories))
        self._scores: defaultdict[Recipe, Floats] = defaultdict(lambda: np.zeros(shape))
        self._costs = {recipe: cost_of_preparing(recipe) for recipe in expected}
        self._sizes: dict[Recipe, int] = {}
        self._waiting: defaultdict[Recipe, list[Cell]] = defaultdict(list)
        for cell in cells:
            for recipe in set(cell.recipes):
                self._waiting[recipe].append(cell)

    @property
    def share_done(self) -> float:
        return self._done / self._total

    def add(self, result: Scores | Failure) -> Iterator[ScoredCell | FailedCell]:
        if isinstance(result, Failure):
            for recipe in result.recipes:
                for cell in list(self._waiting[recipe]):
                    yield FailedCell(cell, result.reason)
                    self._release(cell)
        elif self._waiting[recipe := result.recipe]:
            rows = self._dataset.folds[result.fold].scored - self._first
            self._scores[recipe][np.ix_(rows, result.group.categories)] = result.values
            self._missing[recipe] -= len(result.group.categories)
            self._done += len(result.group.categories)
            if result.fold == 0:  # a cell's cost is that of one fit
                self._costs[recipe] += result.cost
                self._sizes[recipe] = result.vectoriser_size
            for cell in list(self._waiting[recipe]):
                if not any(self._missing[member] for member in cell.recipes):
                    yield self._finish(cell)
                    self._release(cell)

    def _release(self, cell: Cell) -> None:
        for recipe in set(cell.recipes):
            self._waiting[recipe].remove(cell)
            if not self._waiting[recipe]:
                self._scores.pop(recipe, None)
                self._done += self._missing.pop(recipe)

    def _finish(self, cell: Cell) -> ScoredCell:
        rule = DecisionRule.of(cell, self._dataset)
        scores = rule.combine([self._scores[recipe] for recipe in cell.recipes])
        costs = (self._costs[r] + Cost(size=self._sizes.get(r, 0)) for r in cell.recipes)
        return ScoredCell(cell, scores, sum(costs, Cost()))
