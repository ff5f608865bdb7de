"""How a grid fits the vector pipeline.

Recipes that differ only after the SVD share one, and those that differ only in k share one search
for neighbours. A classifier that learns each category alone has them cut among several tasks.
"""

import inspect
import threading
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any, Generic, Self, TypeVar

import numpy as np

from textcat_cli.arrays import Vectors
from textcat_cli.classifiers.base import CLASSIFIERS, Classifier
from textcat_cli.classifiers.foreign import Foreign
from textcat_cli.features.reduction import prefix
from textcat_cli.features.representation import Representation
from textcat_cli.methods.base import CategoryGroup
from textcat_cli.methods.costs import Cost, Stopwatch, learned_bytes
from textcat_cli.methods.recipes import Place, Recipe
from textcat_cli.methods.tasks import MODEL_FOLD, Fitted, Result, Scores, Task, Workload, guarded
from textcat_cli.methods.vectors import (
    FittedPipeline,
    FittedSpace,
    Training,
    VectorMember,
    VectorSpace,
    fit_space,
    joined,
)
from textcat_cli.plugins import Plugin, identity

T = TypeVar("T")

# A recipe whose categories can be learned apart is cut into this many tasks at most.
MOST_PORTIONS = 8
# How many values of k a task classifies on one SVD.
RECIPES_PER_TASK = 4
# These options are part of a stored cell's name even at their defaults. Later ones are not.
_FIRST_OPTIONS = {
    "mbr": ("neighbours", "votes"),
    "neural": ("hidden", "epochs", "learning_rate"),
    "svm": ("C", "balanced", "boost"),
    "logistic": ("C", "balanced", "boost"),
    "naive_bayes": ("alpha", "balanced"),
}


@dataclass(frozen=True, kw_only=True)
class VectorRecipe(Recipe):
    """A space, `k` of its dimensions, and a classifier."""

    space: VectorSpace
    k: int | None

    def new_classifier(self) -> Classifier:
        if isinstance(self.classifier, str):
            ours = self.construct(self.kind)
            ours.blends = self._blends
            return ours
        theirs = self.classifier.load()
        return Foreign(theirs(**dict(self.options)) if callable(theirs) else theirs, self.seed)

    @property
    def _blends(self) -> bool:
        """A text can partly be recovered from an encoder's vector, so a model should keep none."""
        return not self.space.representation.has_terms and self.kind.can_blend

    @property
    def kind(self) -> type[Classifier]:
        return CLASSIFIERS[self.classifier] if isinstance(self.classifier, str) else Foreign

    @property
    def place(self) -> Place:
        return Place.THREAD if self._categories_per_thread else Place.WORKER

    @classmethod
    def tasks(cls, recipes: Sequence[Self], workload: Workload, fold: int) -> list[Task]:
        groups = recipes[0].groups(workload, fold)
        if recipes[0].space.reduction == "svd" and fold != MODEL_FOLD:
            return [Decompose(tuple(recipes), fold, (group,)) for group in groups]
        return [Fit((r,), fold, some) for r in recipes for some in r._portions(groups)]

    def member(self, fits: dict[CategoryGroup, VectorMember]) -> VectorMember:
        pipelines = [pipeline for fit in fits.values() for pipeline in fit.pipelines]
        return replace(next(iter(fits.values())), pipelines=joined(pipelines))

    @property
    def versions(self) -> dict[str, str]:
        return self.representation.versions

    @property
    def shared_work(self) -> Hashable:
        return self.space, self.parents, self.sample

    @property
    def representation(self) -> Representation:
        return self.space.representation

    @property
    def code(self) -> list[str]:
        """A global weight is not among them, since a model keeps only its values."""
        parts = (self.representation.code, self.space.local, self.classifier)
        return [str(part) for part in parts if ":" in str(part)]

    @property
    def calls_plugins(self) -> bool:
        return bool(self.code) or isinstance(self.space.global_weight, Plugin)

    def identity(self) -> dict[str, Any]:
        own, space, options = super().identity(), self.space, list(self.options)
        if first := _FIRST_OPTIONS.get(str(self.classifier)):
            declared = inspect.signature(self.kind).parameters
            options = [(n, v) for n, v in options if n in first or v != declared[n].default]
        vectors = {
            space.representation.name: space.representation.identity(),
            "local": identity(space.local),
            "global_weight": identity(space.global_weight),
            "reduction": space.reduction,
            "k": space.k,
        }
        vectors |= {"blends": True} if self._blends else {}
        return own | {"space": vectors | own["space"], "k": self.k, "options": options}

    def groups(self, workload: Workload, fold: int) -> list[CategoryGroup]:
        groups = super().groups(workload, fold)
        if self.space.per_category:
            return [replace(g, categories=(c,)) for g in groups for c in g.categories]
        return groups

    @property
    def _categories_per_thread(self) -> int | None:
        """None unless its tasks suit threads: they share their vectors and run no plug-in."""
        space = self.space
        named = (self.classifier, space.local, space.global_weight)
        if any(isinstance(part, Plugin) for part in named):
            return None
        apart = space.reduction == "svd" or space.per_category
        return None if apart else self.new_classifier().categories_per_thread

    def _portions(self, groups: Sequence[CategoryGroup]) -> list[tuple[CategoryGroup, ...]]:
        """The groups, cut up for several workers. The cut changes no result."""
        if size := self._categories_per_thread:
            return [
                (replace(group, categories=group.categories[start : start + size]),)
                for group in groups
                for start in range(0, len(group.categories), size)
            ]
        if self.kind.separable and self.space.reduction != "svd":
            groups = [
                replace(group, categories=tuple(part.tolist()))
                for group in groups
                for part in np.array_split(group.categories, MOST_PORTIONS)
                if len(part)
            ]
        count = min(MOST_PORTIONS, len(groups))
        return [tuple(groups[start::count]) for start in range(count)]


class Latest(Generic[T]):
    """A cache of one value. Threads that ask for the same key wait for one call of `make`."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._kept: dict[object, tuple[threading.Lock, list[T]]] = {}

    def get(self, key: object, make: Callable[[], T]) -> T:
        with self._lock:
            if key not in self._kept:
                self._kept = {key: (threading.Lock(), [])}  # the old value goes before `make`
            making, made = self._kept[key]
        with making:
            if not made:
                made.append(make())
            return made[0]


@dataclass(frozen=True)
class Inputs:
    """A fold's documents as a classifier takes them, and the `cost` of making them."""

    training: Vectors
    scored: Vectors
    cost: Cost
    vectoriser_size: int


@dataclass(frozen=True)
class FoldRows:
    """A fold's rows, as the vectoriser that was fitted on its training documents gives them."""

    training: Training
    scored: Vectors
    _latest: Latest[tuple[FittedSpace, Inputs]] = field(default_factory=Latest)

    @classmethod
    def of(cls, workload: Workload, recipe: VectorRecipe, fold: int) -> "FoldRows":
        """Tasks come in order of space and fold, so keeping the latest saves most of the work."""

        def make() -> FoldRows:
            prepared = workload.prepared[recipe.representation.preparation]
            documents = workload.training_documents(recipe, fold)
            known = prepared.of(documents)
            vectoriser = recipe.representation.fit(known)
            vectoriser = vectoriser.for_model() if fold == MODEL_FOLD else vectoriser
            rows, labels = vectoriser.transform_prepared(known), workload.labels[documents]
            scored = vectoriser.transform_prepared(prepared.of(workload.folds[fold].scored))
            return cls(Training(vectoriser, rows, labels), scored)

        latest: Latest[FoldRows] = workload.cache.setdefault("rows", Latest())
        return latest.get((recipe.representation, recipe.sample, fold), make)

    def fit(
        self, recipe: VectorRecipe, group: CategoryGroup, sliceable: bool = False
    ) -> tuple[FittedSpace, Inputs]:
        """Weight and reduce the rows. `sliceable` ones have all the SVD's coordinates, unscaled."""
        watch = Stopwatch()
        space = fit_space(recipe.space, group, self.training, None if sliceable else recipe.k)
        transform = space.coordinates if sliceable else space.vectors
        training, seconds = transform(self.training.rows_of(group)), watch.lap()
        scored = transform(self.scored)
        cost = Cost(seconds, watch.lap() / max(1, scored.shape[0]), learned_bytes([space.svd]))
        return space, Inputs(training, scored, cost, self.training.vectoriser.size)

    def inputs(self, recipe: VectorRecipe, group: CategoryGroup) -> tuple[FittedSpace, Inputs]:
        """What `fit` gives. Tasks that divide a recipe's categories share one fit, and its cost."""
        if not recipe.kind.separable or recipe.space.per_category:
            return self.fit(recipe, group)
        key = recipe.space, recipe.k, group.parent
        space, inputs = self._latest.get(key, lambda: self.fit(recipe, group))
        share, cost = len(group.categories) / self.training.labels.shape[1], inputs.cost
        cost = Cost(cost.training_seconds * share, cost.seconds_per_document * share)
        return space, replace(inputs, cost=cost)


@dataclass(frozen=True, eq=False)
class _VectorTask(Task):
    recipes: tuple[VectorRecipe, ...]

    def _scores(
        self, recipe: VectorRecipe, group: CategoryGroup, inputs: Inputs, workload: Workload
    ) -> Iterator[Scores]:
        watch, classifier = Stopwatch(), recipe.new_classifier()
        labels = group.labels(workload.training_labels(recipe, self.fold))
        classifier.learn(inputs.training, labels, workload.exclusive)
        seconds, values = watch.lap(), classifier.scores(inputs.scored)
        cost = Cost(seconds, watch.lap() / len(values), learned_bytes([classifier]))
        yield Scores(recipe, self.fold, group, values, cost + inputs.cost, inputs.vectoriser_size)


class Fit(_VectorTask):
    """Fit one recipe for some groups. A run wants the scores, and a model the pipelines."""

    def run(self, workload: Workload) -> Iterator[Scores | Fitted]:
        (recipe,) = self.recipes
        rows = FoldRows.of(workload, recipe, self.fold)
        vectoriser = rows.training.vectoriser
        for group in self.groups:
            space, inputs = rows.inputs(recipe, group)
            if self.fold != MODEL_FOLD:
                yield from self._scores(recipe, group, inputs, workload)
                continue
            # A model has its terms in another order, and should still be the fit that was scored.
            order = space.prepared_order(vectoriser)
            classifier, labels = recipe.new_classifier(), group.labels(rows.training.labels)
            classifier.learn_in_order(inputs.training, labels, workload.exclusive, order)
            documents = workload.training_documents(recipe, self.fold)
            cited = documents[group.rows(rows.training.labels)]
            cited = cited if classifier.cites_documents else cited[:0]
            pipeline = FittedPipeline(group, space, classifier, cited)
            member = VectorMember(recipe.representation.name, vectoriser, [pipeline])
            yield Fitted(recipe, group, member)


class Decompose(_VectorTask):
    """One SVD for all the recipes that slice it. It hands back the tasks that classify."""

    def run(self, workload: Workload) -> Iterator["Classify"]:
        (group,), first = self.groups, self.recipes[0]
        _, whole = FoldRows.of(workload, first, self.fold).fit(first, group, sliceable=True)
        for batch in _batches(self.recipes):
            k = batch[-1].k
            inputs = replace(whole, training=whole.training[:, :k], scored=whole.scored[:, :k])
            yield Classify(batch, self.fold, self.groups, inputs)


@dataclass(frozen=True, eq=False)
class Classify(_VectorTask):
    """Recipes that differ only in `k`, ascending, on the SVD's unscaled `coordinates`."""

    coordinates: Inputs

    def run(self, workload: Workload) -> Iterator[Result | Task]:
        (group,), whole = self.groups, self.coordinates
        if self.recipes[0].kind.sweeps_k:
            yield from self._every_k_at_once(workload)
            return
        for recipe in self.recipes:
            training, scored = (prefix(part, _k(recipe)) for part in (whole.training, whole.scored))
            inputs = Inputs(training, scored, self._svd_cost(recipe), whole.vectoriser_size)
            yield from guarded((recipe,), self._scores(recipe, group, inputs, workload))

    def _every_k_at_once(self, workload: Workload) -> Iterator[Scores]:
        (group,), first, whole = self.groups, self.recipes[0], self.coordinates
        classifier, watch = first.new_classifier(), Stopwatch()
        labels = group.labels(workload.training_labels(first, self.fold))
        swept = classifier.scores_at_each_k(
            whole.training, labels, workload.exclusive, whole.scored, list(map(_k, self.recipes))
        )
        results = [(values, learned_bytes([classifier])) for values in swept]
        per_document = watch.lap() / len(whole.scored)  # no less than any one k alone would take
        for recipe, (values, size) in zip(self.recipes, results, strict=True):
            cost = Cost(0, per_document, size) + self._svd_cost(recipe)
            yield Scores(recipe, self.fold, group, values, cost, whole.vectoriser_size)

    def _svd_cost(self, recipe: VectorRecipe) -> Cost:
        """All of the SVD's time, and the part of its size that a model would keep."""
        cost = self.coordinates.cost
        return replace(cost, size=cost.size * _k(recipe) / (recipe.space.k or 1))


def _k(recipe: VectorRecipe) -> int:
    assert recipe.k is not None
    return recipe.k


def _batches(recipes: tuple[VectorRecipe, ...]) -> Iterator[tuple[VectorRecipe, ...]]:
    """Recipes that differ only in `k`. A plug-in goes alone, in case it takes its worker down."""

    def settings(recipe: VectorRecipe) -> str:
        return repr((str(recipe.classifier), recipe.options, recipe.seed))

    for _, alike in groupby(sorted(recipes, key=settings), key=settings):
        ascending = tuple(sorted(alike, key=_k))
        size = RECIPES_PER_TASK if isinstance(ascending[0].classifier, str) else 1
        size = len(ascending) if ascending[0].kind.sweeps_k else size
        yield from (ascending[start : start + size] for start in range(0, len(ascending), size))
