"""Putting the tasks' scores together, and finishing each cell when it has all of its own."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from textcat_cli.arrays import Floats
from textcat_cli.experiment.store import Stored, pack
from textcat_cli.experiment.tasks import Failure, Scores
from textcat_cli.metrics.scoring import break_even
from textcat_cli.pipeline.dataset import Dataset
from textcat_cli.pipeline.decision import DecisionRule
from textcat_cli.pipeline.settings import Cell, Recipe


class Collector:
    """A recipe's scores are held only until the last cell that needs them is finished."""

    def __init__(self, cells: Sequence[Cell], dataset: Dataset, expected: Counter[Recipe]) -> None:
        self.failed: dict[Cell, str] = {}
        self._dataset = dataset
        self._missing = expected.copy()
        self._total = expected.total()
        self._first = min(rows[0] for rows in dataset.splits.values())
        shape = (len(dataset.documents) - self._first, len(dataset.categories))
        self._scores: defaultdict[Recipe, Floats] = defaultdict(lambda: np.zeros(shape))
        self._waiting: defaultdict[Recipe, list[Cell]] = defaultdict(list)
        for cell in cells:
            for recipe in set(cell.recipes):
                self._waiting[recipe].append(cell)
        self._done = 0

    @property
    def share_done(self) -> float:
        return self._done / self._total

    def add(self, result: Scores | Failure) -> Iterator[tuple[Cell, Stored]]:
        if isinstance(result, Failure):
            for recipe in result.recipes:
                for cell in list(self._waiting[recipe]):
                    self.failed[cell] = result.reason
                    self._release(cell)
        elif self._waiting[result.recipe]:
            rows = self._dataset.folds[result.fold].scored - self._first
            self._scores[result.recipe][np.ix_(rows, result.group.categories)] = result.values
            self._missing[result.recipe] -= len(result.group.categories)
            self._done += len(result.group.categories)
            for cell in list(self._waiting[result.recipe]):
                if not any(self._missing[recipe] for recipe in cell.recipes):
                    yield cell, self._finish(cell)
                    self._release(cell)

    def _release(self, cell: Cell) -> None:
        for recipe in set(cell.recipes):
            self._waiting[recipe].remove(cell)
            if not self._waiting[recipe]:
                self._scores.pop(recipe, None)
                self._done += self._missing.pop(recipe)

    def _finish(self, cell: Cell) -> Stored:
        rule = DecisionRule.of(cell, self._dataset)
        scores = rule.combine([self._scores[recipe] for recipe in cell.recipes])
        predictions, break_evens = [], []
        for split, rows in self._dataset.splits.items():
            own, truth = scores[rows - self._first], self._dataset.labels[rows]
            if split == "validation" and isinstance(cell.threshold, str) and not rule.exclusive:
                rule, predicted = rule.tuned(own, truth, cell.threshold == "per_category")
            else:
                predicted = rule.assign(own)
            predictions.append(predicted)
            break_evens.append(break_even(truth, own))
        return Stored(pack(np.vstack(predictions)), np.array(break_evens), rule.thresholds)
