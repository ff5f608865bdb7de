"""The units of work that every executor runs. A task may hand back further tasks."""

import threading
import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby

from threadpoolctl import threadpool_limits

from textcat_cli.arrays import Floats
from textcat_cli.errors import TextcatError
from textcat_cli.experiment.costs import Cost, Stopwatch, learned_bytes
from textcat_cli.experiment.workload import MODEL_FOLD, Workload
from textcat_cli.features.reduction import prefix
from textcat_cli.pipeline.fitting import (
    CategoryGroup,
    FittedPipeline,
    fit_pipeline,
    fit_space,
    new_classifier,
)
from textcat_cli.pipeline.settings import Recipe

RECIPES_PER_TASK = 4


@dataclass(frozen=True)
class Scores:
    """A recipe's scores for one fold's documents and one group's categories."""

    recipe: Recipe
    fold: int
    group: CategoryGroup
    values: Floats
    cost: Cost
    vectoriser_size: int


@dataclass(frozen=True)
class Fitted:
    recipe: Recipe
    pipeline: FittedPipeline


@dataclass(frozen=True)
class Failure:
    recipes: tuple[Recipe, ...]
    reason: str


Result = Scores | Fitted | Failure


@dataclass(frozen=True, eq=False)
class Task(ABC):
    """`recipes` are those that fail if the task does."""

    recipes: tuple[Recipe, ...]
    fold: int

    @abstractmethod
    def run(self, workload: Workload) -> Iterator["Result | Task"]: ...


@dataclass(frozen=True)
class Outcome:
    results: list[Result | Task]
    warnings: list[str] = field(default_factory=list)


# Thread limits, warning filters and LIBLINEAR's random numbers all belong to the process.
_one_at_a_time = threading.Lock()


def perform(task: Task, workload: Workload) -> Outcome:
    """Run a task on one BLAS thread, so that its result is the same wherever it runs."""
    with _one_at_a_time, threadpool_limits(1), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("default")
        results = list(guarded(task.recipes, task.run(workload)))
    return Outcome(results, [str(warning.message) for warning in caught])


def guarded(
    recipes: tuple[Recipe, ...], results: Iterator[Result | Task]
) -> Iterator[Result | Task]:
    """The results, ending with a `Failure` of `recipes` in place of any exception."""
    try:
        yield from results
    except (Exception, SystemExit) as error:  # noqa: BLE001 - one cell must not cost the rest
        expected = isinstance(error, TextcatError)
        yield Failure(recipes, str(error) if expected else f"{type(error).__name__}: {error}")


@dataclass(frozen=True, eq=False)
class Fit(Task):
    """Fit one recipe for some groups. A run wants the scores, and a model the pipelines."""

    groups: tuple[CategoryGroup, ...]

    def run(self, workload: Workload) -> Iterator[Scores | Fitted]:
        (recipe,) = self.recipes
        data = workload.fold(recipe.space, self.fold)
        for group in self.groups:
            supplied = workload.supplied(recipe.space, self.fold, group)
            given, watch = data.inputs(recipe, group), Stopwatch()
            pipeline = fit_pipeline(
                recipe, group, data.training, given.space, given.training, **supplied
            )
            if self.fold == MODEL_FOLD:
                yield Fitted(recipe, pipeline)
                continue
            training_seconds, values = watch.lap(), pipeline.classifier.scores(given.scored)
            size = learned_bytes([pipeline.classifier])
            cost = Cost(training_seconds, watch.lap() / len(values), size) + given.cost_for(group)
            yield Scores(recipe, self.fold, group, values, cost, data.training.vectoriser.size)


@dataclass(frozen=True, eq=False)
class Decompose(Task):
    """The first half of `Fit`, done once for all the recipes that slice one SVD."""

    group: CategoryGroup

    def run(self, workload: Workload) -> Iterator["Classify"]:
        space = self.recipes[0].space
        data, watch = workload.fold(space, self.fold), Stopwatch()
        fitted = fit_space(space, self.group, data.training)
        training, seconds = fitted.coordinates(data.training.rows_of(self.group)), watch.lap()
        scored = fitted.coordinates(data.scored)
        cost = Cost(seconds, watch.lap() / len(scored), learned_bytes([fitted.svd]))
        size = data.training.vectoriser.size
        for batch in _batches(self.recipes):
            k = batch[-1].k
            yield Classify(batch, self.fold, self.group, training[:, :k], scored[:, :k], cost, size)


@dataclass(frozen=True, eq=False)
class Classify(Task):
    """The second half, on unscaled SVD coordinates. The recipes differ only in `k`, ascending."""

    group: CategoryGroup
    training: Floats
    scored: Floats
    svd_cost: Cost
    vectoriser_size: int

    def run(self, workload: Workload) -> Iterator[Result | Task]:
        if self.recipes[0].classifier_class.sweeps_k:
            yield from self._all_at_once(workload)
        else:
            for recipe in self.recipes:
                yield from guarded((recipe,), self._one(recipe, workload))

    def _all_at_once(self, workload: Workload) -> Iterator[Scores]:
        classifier, watch = new_classifier(self.recipes[0]), Stopwatch()
        labels = self.group.labels(workload.training_labels(self.recipes[0].space, self.fold))
        ks = [_k(recipe) for recipe in self.recipes]
        swept = classifier.scores_at_each_k(
            self.training, labels, workload.exclusive, self.scored, ks
        )
        results = [(values, learned_bytes([classifier])) for values in swept]
        per_document = watch.lap() / len(self.scored)  # no less than any one k alone would take
        for recipe, (values, size) in zip(self.recipes, results, strict=True):
            yield self._scores(recipe, values, Cost(0, per_document, size))

    def _one(self, recipe: Recipe, workload: Workload) -> Iterator[Scores]:
        classifier, watch = new_classifier(recipe), Stopwatch()
        labels = self.group.labels(workload.training_labels(recipe.space, self.fold))
        classifier.learn(prefix(self.training, _k(recipe)), labels, workload.exclusive)
        seconds, values = watch.lap(), classifier.scores(prefix(self.scored, _k(recipe)))
        cost = Cost(seconds, watch.lap() / len(values), learned_bytes([classifier]))
        yield self._scores(recipe, values, cost)

    def _scores(self, recipe: Recipe, values: Floats, cost: Cost) -> Scores:
        kept = _k(recipe) / (recipe.space.k or 1)  # the share of the SVD that a model would keep
        cost += replace(self.svd_cost, size=self.svd_cost.size * kept)
        return Scores(recipe, self.fold, self.group, values, cost, self.vectoriser_size)


def _k(recipe: Recipe) -> int:
    assert recipe.k is not None
    return recipe.k


def _batches(recipes: tuple[Recipe, ...]) -> Iterator[tuple[Recipe, ...]]:
    """Recipes that differ only in `k`. A plug-in goes alone, in case it takes its worker down."""

    def kind(recipe: Recipe) -> str:
        return repr((str(recipe.classifier), recipe.options, recipe.seed))

    for _, alike in groupby(sorted(recipes, key=kind), key=kind):
        ascending = tuple(sorted(alike, key=_k))
        size = RECIPES_PER_TASK if isinstance(ascending[0].classifier, str) else 1
        size = len(ascending) if ascending[0].classifier_class.sweeps_k else size
        yield from (ascending[start : start + size] for start in range(0, len(ascending), size))
