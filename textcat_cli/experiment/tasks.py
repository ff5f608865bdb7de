"""The units of work that every executor runs. A task may hand back further tasks."""

import threading
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import Protocol

from threadpoolctl import threadpool_limits

from textcat_cli.arrays import Flags, Floats, Indices, Sparse
from textcat_cli.classifiers import MBR
from textcat_cli.errors import TextcatError
from textcat_cli.features.reduction import prefix
from textcat_cli.features.terms import Counts, frequent
from textcat_cli.pipeline.dataset import Dataset, Fold
from textcat_cli.pipeline.fitting import (
    CategoryGroup,
    Training,
    fit_pipeline,
    fit_space,
    new_classifier,
)
from textcat_cli.pipeline.settings import Recipe, Terms

RECIPES_PER_TASK = 4


@dataclass(frozen=True)
class FoldData:
    training: Training
    scored: Sparse


@dataclass
class Workload:
    """What each worker gets once. `labels` end where the test part begins."""

    counts: dict[Terms, Sparse]
    kinds: dict[Terms, Indices]
    labels: Flags
    folds: tuple[Fold, ...]
    exclusive: bool
    _latest: dict[tuple[Terms, int], FoldData] = field(default_factory=dict)

    @classmethod
    def of(cls, counts: dict[Terms, Counts], dataset: Dataset) -> "Workload":
        return cls(
            {terms: counted.matrix for terms, counted in counts.items()},
            {terms: counted.kinds for terms, counted in counts.items()},
            dataset.labels[dataset.known],
            dataset.folds,
            dataset.exclusive,
        )

    def fold(self, terms: Terms, number: int) -> FoldData:
        """The fold's counts, in the vocabulary of its own training documents."""
        if (terms, number) not in self._latest:
            self._latest.clear()
            counts, fold = self.counts[terms.counted], self.folds[number]
            known, labels = counts[fold.training], self.labels[fold.training]
            columns = frequent(known, terms.min_df)
            kinds = self.kinds[terms.counted][columns]
            training = Training(known[:, columns], kinds, labels, self.exclusive)
            self._latest[terms, number] = FoldData(training, counts[fold.scored][:, columns])
        return self._latest[terms, number]


@dataclass(frozen=True)
class Scores:
    """A recipe's scores for one fold's documents and one group's categories."""

    recipe: Recipe
    fold: int
    group: CategoryGroup
    values: Floats


@dataclass(frozen=True)
class Failure:
    recipes: tuple[Recipe, ...]
    reason: str


class Task(Protocol):
    @property
    def recipes(self) -> tuple[Recipe, ...]:
        """Those that fail if the task does."""

    def run(self, workload: Workload) -> Iterator[object]:
        """Yield results, and any further tasks."""


@dataclass(frozen=True)
class Outcome:
    results: list[object]
    warnings: list[str] = field(default_factory=list)


# Thread limits, warning filters and LIBLINEAR's random numbers all belong to the process.
_one_at_a_time = threading.Lock()


def perform(task: Task, workload: Workload) -> Outcome:
    """Run a task on one BLAS thread, so that its result is the same wherever it runs."""
    with _one_at_a_time, threadpool_limits(1), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("default")
        results = list(_guarded(task.recipes, task.run(workload)))
    return Outcome(results, [str(warning.message) for warning in caught])


def _guarded(recipes: tuple[Recipe, ...], results: Iterator[object]) -> Iterator[object]:
    try:
        yield from results
    except (Exception, SystemExit) as error:  # noqa: BLE001 - one cell must not cost the rest
        expected = isinstance(error, TextcatError)
        yield Failure(recipes, str(error) if expected else f"{type(error).__name__}: {error}")


@dataclass(frozen=True)
class FitAndScore:
    """One recipe that shares nothing costly, for some of its groups."""

    recipes: tuple[Recipe]
    fold: int
    groups: tuple[CategoryGroup, ...]

    def run(self, workload: Workload) -> Iterator[Scores]:
        (recipe,) = self.recipes
        data = workload.fold(recipe.space.terms, self.fold)
        for group in self.groups:
            head = fit_pipeline(recipe, group, data.training)
            yield Scores(recipe, self.fold, group, head.scores(data.scored))


@dataclass(frozen=True)
class Decompose:
    """The one SVD of a space, which it hands on to the recipes that slice it."""

    recipes: tuple[Recipe, ...]
    fold: int
    group: CategoryGroup

    def run(self, workload: Workload) -> Iterator["Classify"]:
        space = self.recipes[0].space
        data = workload.fold(space.terms, self.fold)
        weighting, svd = fit_space(space, self.group, data.training)
        assert svd is not None
        training = svd.project(weighting.transform(data.training.counts_of(self.group)))
        scored = svd.project(weighting.transform(data.scored))
        for batch in _batches(self.recipes):
            k = batch[-1].k
            yield Classify(batch, self.fold, self.group, training[:, :k], scored[:, :k])


@dataclass(frozen=True, eq=False)
class Classify:
    """Recipes on unscaled SVD coordinates. They differ only in `k`, which ascends."""

    recipes: tuple[Recipe, ...]
    fold: int
    group: CategoryGroup
    training: Floats
    scored: Floats

    def run(self, workload: Workload) -> Iterator[object]:
        labels = self.group.labels(workload.labels[workload.folds[self.fold].training])
        first = new_classifier(self.recipes[0])
        if isinstance(first, MBR):
            ks = [_k(recipe) for recipe in self.recipes]
            swept = first.scores_at_each_k(
                self.training, labels, workload.exclusive, self.scored, ks
            )
            for recipe, values in zip(self.recipes, swept, strict=True):
                yield Scores(recipe, self.fold, self.group, values)
        else:
            for recipe in self.recipes:
                yield from _guarded((recipe,), self._one(recipe, labels, workload.exclusive))

    def _one(self, recipe: Recipe, labels: Flags, exclusive: bool) -> Iterator[Scores]:
        classifier = new_classifier(recipe)
        classifier.learn(prefix(self.training, _k(recipe)), labels, exclusive)
        values = classifier.scores(prefix(self.scored, _k(recipe)))
        yield Scores(recipe, self.fold, self.group, values)


def _k(recipe: Recipe) -> int:
    assert recipe.k is not None
    return recipe.k


def _batches(recipes: tuple[Recipe, ...]) -> Iterator[tuple[Recipe, ...]]:
    """MBR searches all its k at once. A plug-in goes alone, in case it takes its worker down."""

    def kind(recipe: Recipe) -> str:
        return repr((str(recipe.classifier), recipe.options, recipe.seed))

    for _, alike in groupby(sorted(recipes, key=kind), key=kind):
        ascending = tuple(sorted(alike, key=_k))
        name = ascending[0].classifier
        size = len(ascending) if name == "mbr" else RECIPES_PER_TASK if isinstance(name, str) else 1
        yield from (ascending[start : start + size] for start in range(0, len(ascending), size))
