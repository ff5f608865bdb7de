"""Fitting cells on one dataset: for their held-out scores, or for a model's members."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from textcat_cli.arrays import Floats
from textcat_cli.corpus.dataset import Dataset, label_table
from textcat_cli.errors import TextcatError, counted
from textcat_cli.experiment.executors import Executor
from textcat_cli.experiment.results import grouped
from textcat_cli.experiment.store import Store, fit_key
from textcat_cli.features.representation import Prepared, Representation
from textcat_cli.methods.base import Category, CategoryGroup, Context, Member
from textcat_cli.methods.costs import Cost, Stopwatch
from textcat_cli.methods.decision import DecisionRule
from textcat_cli.methods.recipes import Cell, Place, Recipe
from textcat_cli.methods.tasks import MODEL_FOLD, Failure, Fitted, Scores, Task, Workload
from textcat_cli.splitting import Fold
from textcat_cli.work import Work

_NO_LABEL = "no document of its sample has a label. Raise train_size."


def sharing_work(cells: Iterable[Cell]) -> list[list[Recipe]]:
    """The distinct recipes of some cells, in lists of those that share work."""
    distinct = dict.fromkeys(recipe for cell in cells for recipe in cell.recipes)
    return list(grouped(distinct, lambda recipe: recipe.shared_work).values())


def preparations(cells: Iterable[Cell]) -> dict[Representation, Representation]:
    """Each distinct way to prepare the texts, with settings that serve all who share it."""
    widest: dict[Representation, Representation] = {}
    for one in filter(None, (recipes[0].representation for recipes in sharing_work(cells))):
        widest[one.preparation] = widest.get(one.preparation, one).widened_for(one)
    return widest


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


@dataclass(frozen=True)
class Checkpoints:
    """The exact scores of fits in the main process, for a resumed grid or a new ensemble."""

    store: Store
    corpus_key: str

    def load(self, task: Task) -> Scores | None:
        recipe, group = task.recipes[0], task.groups[0]
        if recipe.place is not Place.MAIN:
            return None
        key = fit_key(self.corpus_key, recipe, task.fold, group.categories)
        kept = self.store.load(key, lambda file: (file["scores"], Cost(*file["cost"].tolist())))
        return Scores(recipe, task.fold, group, *kept) if kept else None

    def save(self, scores: Scores) -> None:
        if scores.recipe.place is Place.MAIN:
            key = fit_key(self.corpus_key, scores.recipe, scores.fold, scores.group.categories)
            self.store.save(key, scores=scores.values, cost=scores.cost.as_array())


class Computation:
    """The texts are prepared once, however many cells, folds and refits use them.

    `timings` has the seconds spent on preparing (`count`) and on fitting (`fit`).
    """

    def __init__(self, dataset: Dataset, executor: Executor, work: Work) -> None:
        self.dataset, self.executor, self.work = dataset, executor, work
        pile = [document.text for document in dataset.pile]
        labels = dataset.labels[dataset.known]
        if dataset.taught:  # they follow the test documents, whose labels stay hidden
            more = [()] * (len(dataset.documents) - len(labels)) + [
                d.labels for d in dataset.taught
            ]
            labels = np.vstack([labels, label_table(more, dataset.categories)])
        self.workload = Workload(
            {},
            labels,
            [Category(name, *dataset.codebook.get(name, ())) for name in dataset.categories],
            (*dataset.folds, Fold(dataset.final, dataset.final[:0])),
            dataset.exclusive,
            [document.text for document in dataset.documents + dataset.taught],
            Context(dataset.exclusive, dataset.splitter, work, dataset.first_fit, pile=pile),
        )
        self.timings: dict[str, float] = {}
        self._prepared_by: dict[Representation, Representation] = {}

    def score(
        self, cells: Sequence[Cell], checkpoints: Checkpoints | None = None
    ) -> Iterator[ScoredCell | FailedCell]:
        """Each cell's scores for the held-out documents, in the order that they finish."""
        watch = Stopwatch()
        unprepared = self._prepare(cells)
        self.timings["count"] = round(watch.lap(), 3)
        ready = []
        for cell in cells:
            needs = (r.representation.preparation for r in cell.recipes if r.representation)
            if reason := next((unprepared[one] for one in needs if one in unprepared), None):
                yield FailedCell(cell, reason)
            else:
                ready.append(cell)

        stage = f"Running {counted(len(ready), 'cell')}"
        self.work.progress(stage, 0)
        tasks = self._tasks(ready, range(len(self.dataset.folds)))
        costs = {r: self._cost_of_preparing(r) for cell in ready for r in cell.recipes}
        collector = _Collector(ready, self.dataset, tasks, costs)
        yield from collector.add(Failure(tuple(collector.without_tasks), _NO_LABEL))
        kept = {task: checkpoints.load(task) if checkpoints else None for task in tasks}
        for scores in filter(None, kept.values()):
            yield from collector.add(scores)
        for result in self.executor.run([task for task in tasks if not kept[task]], self.workload):
            assert not isinstance(result, Fitted)
            if checkpoints and isinstance(result, Scores):
                checkpoints.save(result)
            yield from collector.add(result)
            self.work.progress(stage, collector.share_done)
        self.timings["fit"] = round(watch.lap(), 3)

    def fit(self, cell: Cell) -> list[Member]:
        """A member for each recipe, learned from all documents outside the test part."""
        stage = "Fitting the model"
        for reason in self._prepare([cell]).values():
            raise TextcatError(f"cannot fit {cell.id}: {reason}")
        self.work.progress(stage, 0)
        tasks = self._tasks([cell], [MODEL_FOLD])
        results: list[Fitted] = []
        done, total = 0, _categories_to_fit(tasks).total()
        for result in self.executor.run(tasks, self.workload):
            if isinstance(result, Failure):
                raise TextcatError(f"cannot fit {cell.id}: {result.reason}")
            assert isinstance(result, Fitted)
            results.append(result)
            done += len(result.group.categories)
            self.work.progress(stage, done / total)
        fits: defaultdict[Recipe, dict[CategoryGroup, Any]] = defaultdict(dict)
        for result in sorted(results, key=lambda result: result.group.categories):
            fits[result.recipe][result.group] = result.fit
        self.workload.cache.clear()
        return [recipe.member(fits[recipe]) for recipe in cell.recipes]

    def on_folds(self, folds: Sequence[Fold], work: Work) -> "Computation":
        """A computation of these folds alone, with the same executor and prepared texts.

        Its scores have a row for every document, filled for those that the folds score.
        """
        splits = self.dataset.splits.copy()
        splits["validation"] = self.dataset.known
        data = replace(self.dataset, folds=tuple(folds), splits=splits)
        other = Computation(data, self.executor, work)
        other.workload.prepared = self.workload.prepared
        other._prepared_by = self._prepared_by.copy()
        return other

    def _tasks(self, cells: Sequence[Cell], folds: Sequence[int]) -> list[Task]:
        return [
            task
            for recipes in sharing_work(cells)
            for fold in folds
            for task in recipes[0].tasks(recipes, self.workload, fold)
        ]

    def _prepare(self, cells: Sequence[Cell]) -> dict[Representation, str]:
        """Prepare what is not yet prepared, and return the reason for each failure."""
        new: dict[Representation, Prepared] = {}
        reasons = {}
        for key, wanted in preparations(cells).items():
            if (have := self._prepared_by.get(key)) and have.widened_for(wanted) == have:
                continue
            watch = Stopwatch()
            try:
                prepared = wanted.prepare(self.workload.texts, self.work)
            except TextcatError as error:  # the cells of other representations can still run
                reasons[key] = str(error)
            else:
                new[key] = replace(prepared, seconds=prepared.seconds or watch.lap())
                self._prepared_by[key] = wanted
        if new:  # a new workload is sent to the workers again
            self.workload = replace(self.workload, prepared=self.workload.prepared | new)
        return reasons

    def _cost_of_preparing(self, recipe: Recipe) -> Cost:
        if not recipe.representation:
            return Cost()
        prepared = self.workload.prepared[recipe.representation.preparation]
        each = (prepared.seconds or 0) / len(self.dataset.documents)
        return Cost(each * len(self.workload.training_documents(recipe, 0)), each)


class _Collector:
    """Puts the tasks' scores together, and finishes each cell when it has all of its own.

    A recipe's scores are held only until the last cell that needs them is finished. `costs` has
    what each recipe costs before its tasks.
    """

    def __init__(
        self,
        cells: Sequence[Cell],
        dataset: Dataset,
        tasks: Sequence[Task],
        costs: dict[Recipe, Cost],
    ) -> None:
        self._dataset = dataset
        self._missing = _categories_to_fit(tasks)
        self._total = self._missing.total()
        self.without_tasks = [recipe for recipe in costs if not self._missing[recipe]]
        self._first = min(rows[0] for rows in dataset.splits.values())
        shape = (len(dataset.documents) - self._first, len(dataset.categories))
        self._scores: defaultdict[Recipe, Floats] = defaultdict(lambda: np.zeros(shape))
        self._costs = costs
        self._sizes: dict[Recipe, int] = {}
        self._waiting: defaultdict[Recipe, list[Cell]] = defaultdict(list)
        for cell in cells:
            for recipe in set(cell.recipes):
                self._waiting[recipe].append(cell)

    @property
    def share_done(self) -> float:
        return 1 - self._missing.total() / self._total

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
            if result.fold == 0:  # a cell's cost is that of one fit
                self._costs[recipe] += result.cost
                self._sizes[recipe] = result.shared_size
            for cell in list(self._waiting[recipe]):
                if not any(self._missing[member] for member in cell.recipes):
                    yield self._finish(cell)
                    self._release(cell)

    def _release(self, cell: Cell) -> None:
        for recipe in set(cell.recipes):
            self._waiting[recipe].remove(cell)
            if not self._waiting[recipe]:
                self._scores.pop(recipe, None)
                self._missing.pop(recipe, None)

    def _finish(self, cell: Cell) -> ScoredCell:
        rule = DecisionRule.of(cell, self._dataset)
        scores = rule.combine([self._scores[recipe] for recipe in cell.recipes])
        costs = (self._costs[r] + Cost(size=self._sizes.get(r, 0)) for r in cell.recipes)
        return ScoredCell(cell, scores, sum(costs, Cost()))


def _categories_to_fit(tasks: Sequence[Task]) -> Counter[Recipe]:
    """How many categories each recipe is to expect from the tasks, over all folds."""
    expected: Counter[Recipe] = Counter()
    for task in tasks:
        expected.update(dict.fromkeys(task.recipes, sum(len(g.categories) for g in task.groups)))
    return expected
