"""The units of work that a recipe hands the scheduler, and those of a `Method`."""

import threading
import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from threadpoolctl import threadpool_limits

from textcat_cli.arrays import Flags, Floats, Indices
from textcat_cli.encoders.sources import Pretrained
from textcat_cli.errors import TextcatError
from textcat_cli.features.representation import Prepared, Representation
from textcat_cli.methods.base import METHODS, Category, CategoryGroup, Context, Method, MethodMember
from textcat_cli.methods.costs import Cost, Stopwatch, learned_bytes
from textcat_cli.methods.recipes import Place, Recipe
from textcat_cli.splitting import Fold

# The number of the fold that a model is fitted on: all documents outside the test part.
MODEL_FOLD = -1


@dataclass
class Workload:
    """What tasks work on. `labels` end where the test part begins, so none sees a test label.

    `prepared` is keyed by `Representation.preparation`. Workers are not sent `texts` or `context`.
    Tasks keep in `cache` what the next task of the same process will probably need again.
    """

    prepared: dict[Representation, Prepared]
    labels: Flags
    categories: Sequence[Category]
    folds: tuple[Fold, ...]
    exclusive: bool
    texts: Sequence[str] = ()
    context: Context | None = None
    cache: dict[str, Any] = field(default_factory=dict, init=False)

    @cached_property
    def for_workers(self) -> "Workload":
        return replace(self, texts=(), context=None)

    def training_documents(self, recipe: Recipe, fold: int) -> Indices:
        documents = self.folds[fold].training
        return recipe.sample.draw(documents, self.labels) if recipe.sample else documents

    def training_labels(self, recipe: Recipe, fold: int) -> Flags:
        return self.labels[self.training_documents(recipe, fold)]


@dataclass(frozen=True)
class Scores:
    """A recipe's scores for one fold's documents and one group's categories.

    `shared_size` is the bytes of what all the recipe's groups share, such as a vocabulary.
    """

    recipe: Recipe
    fold: int
    group: CategoryGroup
    values: Floats
    cost: Cost
    shared_size: int = 0


@dataclass(frozen=True)
class Fitted:
    """What a task of the model's fold gives in place of scores, for `Recipe.member`."""

    recipe: Recipe
    group: CategoryGroup
    fit: Any


@dataclass(frozen=True)
class Failure:
    recipes: tuple[Recipe, ...]
    reason: str


Result = Scores | Fitted | Failure


@dataclass(frozen=True, eq=False)
class Task(ABC):
    """It gives a result for each of `recipes` in each of `groups`, or further tasks that do."""

    recipes: tuple[Recipe, ...]
    fold: int
    groups: tuple[CategoryGroup, ...]

    @abstractmethod
    def run(self, workload: Workload) -> Iterator["Result | Task"]: ...


@dataclass(frozen=True)
class Outcome:
    """What a task gave: its results, the further tasks that it handed back, and its warnings."""

    results: list[Result]
    tasks: list[Task] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def outcome_of(task: Task, workload: Workload) -> Outcome:
    """Run a task. An exception becomes a `Failure` among its results."""
    given = list(guarded(task.recipes, task.run(workload)))
    results = [one for one in given if not isinstance(one, Task)]
    return Outcome(results, [one for one in given if isinstance(one, Task)])


# Thread limits, warning filters and LIBLINEAR's random numbers all belong to the process.
_one_at_a_time = threading.Lock()


def perform(task: Task, workload: Workload) -> Outcome:
    """Run a task on one BLAS thread, so that its result is the same wherever it runs."""
    with _one_at_a_time, threadpool_limits(1), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("default")
        outcome = outcome_of(task, workload)
    return replace(outcome, warnings=[str(warning.message) for warning in caught])


def guarded(
    recipes: tuple[Recipe, ...], results: Iterator[Result | Task]
) -> Iterator[Result | Task]:
    """The results, ending with a `Failure` of `recipes` in place of any exception."""
    try:
        yield from results
    except (Exception, SystemExit) as error:  # noqa: BLE001 - one cell must not cost the rest
        expected = isinstance(error, TextcatError)
        yield Failure(recipes, str(error) if expected else f"{type(error).__name__}: {error}")


@dataclass(frozen=True, kw_only=True)
class MethodRecipe(Recipe):
    """`classifier` names a `Method`, and `options` are its constructor's arguments."""

    place = Place.MAIN

    encoder: Pretrained | None

    @classmethod
    def tasks(cls, recipes: Sequence[Self], workload: Workload, fold: int) -> list[Task]:
        return [FitMethod((r,), fold, (g,)) for r in recipes for g in r.groups(workload, fold)]

    def member(self, fits: dict[CategoryGroup, Any]) -> MethodMember:
        return MethodMember(fits)

    @property
    def versions(self) -> dict[str, str]:
        return self.encoder.versions() if self.encoder else {}

    @property
    def reads_categories(self) -> bool:
        return METHODS[str(self.classifier)].reads_categories

    def identity(self) -> dict[str, Any]:
        own = super().identity()
        no_vectors = {"local": None, "global_weight": None, "reduction": "none", "k": None}
        encoder = self.encoder.identity() if self.encoder else {}
        texts = {"texts": encoder | {"method": METHODS[str(self.classifier)].version}}
        return own | {"space": texts | no_vectors | own["space"]}


@dataclass(frozen=True, eq=False)
class FitMethod(Task):
    recipes: tuple[MethodRecipe]

    def fitted(self, workload: Workload) -> Method:
        (recipe,), (group,) = self.recipes, self.groups
        documents = workload.training_documents(recipe, self.fold)
        labels = workload.labels[documents]
        rows = group.rows(labels)
        method = recipe.construct(METHODS[str(recipe.classifier)])
        method.fit(
            [workload.texts[row] for row in documents[rows]],
            group.labels(labels),
            [workload.categories[column] for column in group.categories],
            _context(workload, recipe, documents, rows),
        )
        return method

    def run(self, workload: Workload) -> Iterator[Scores | Fitted]:
        (recipe,), (group,), watch = self.recipes, self.groups, Stopwatch()
        method = self.fitted(workload)
        if self.fold == MODEL_FOLD:
            yield Fitted(recipe, group, method)
            return
        scored, seconds = workload.folds[self.fold].scored, watch.lap()
        values = method.held_out_scores([workload.texts[row] for row in scored])
        cost = method.cost or Cost(seconds, watch.lap() / len(scored), learned_bytes([method]))
        yield Scores(recipe, self.fold, group, values, cost)


def _context(workload: Workload, recipe: MethodRecipe, known: Indices, rows: Indices) -> Context:
    """The whole dataset's context, narrowed to a fit on those `rows` of the `known` documents."""
    whole = workload.context
    assert whole
    # A refit learns from the training part and then the validation part, so it can go on from its
    # fit on the first of those.
    on_all = np.array_equal(known, workload.folds[MODEL_FOLD].training)
    refit = on_all and whole.first_fit < len(known)
    first_fit = int((rows < whole.first_fit).sum()) if refit else 0
    labelled = known[rows][known[rows] < len(whole.splitter.labels)]  # and not model-labelled
    own = replace(whole, splitter=whole.splitter[labelled], first_fit=first_fit)
    return replace(own, seed=recipe.seed, encoder=recipe.encoder)
