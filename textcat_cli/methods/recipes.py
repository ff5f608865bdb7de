"""The settings of a cell, as frozen records. Equal records do equal work, so it is done once."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self, TypeVar

import numpy as np

from textcat_cli.arrays import Flags, Indices
from textcat_cli.features.representation import Representation
from textcat_cli.methods.base import CategoryGroup, Member
from textcat_cli.methods.decision import Mixture, parent_columns
from textcat_cli.plugins import Plugin, identity

if TYPE_CHECKING:
    from textcat_cli.methods.tasks import Task, Workload

T = TypeVar("T")

Threshold = float | Literal["shared", "per_category"]
# (child, parent) pairs of category names, each parent before its own children.
Parents = tuple[tuple[str, str], ...]


class Place(Enum):
    """Where a recipe's tasks run."""

    THREAD = "compiled code, in threads that share the documents' vectors"
    WORKER = "in worker processes, or on a cluster"
    MAIN = "one at a time, with the texts and every core; their scores are kept as they finish"


@dataclass(frozen=True)
class Sample:
    """A `share` of the documents, or `shots` documents of each category.

    The seed puts the documents in an order, and a sample takes the first of them. So a smaller
    sample lies within a larger one. Documents with no label count as a category of their own.
    """

    share: float | None
    shots: int | None
    seed: int

    def draw(self, documents: Indices, labels: Flags) -> Indices:
        """Some of `documents`, in their own order. They are positions in the table `labels`."""
        # Ordering all the rows, and not only `documents`, makes the folds' samples overlap.
        place = np.random.default_rng(self.seed).permutation(len(labels))
        shuffled = documents[np.argsort(place[documents])]
        table = labels[shuffled]
        table = np.column_stack([table, ~table.any(axis=1)])
        if self.shots:
            chosen = np.concatenate([np.flatnonzero(column)[: self.shots] for column in table.T])
        else:
            count = max(1, round((self.share or 1) * len(documents)))
            chosen = _in_proportion(table)[:count]
        return np.unique(shuffled[chosen])


def _in_proportion(table: Flags) -> Indices:
    """The rows in an order whose every beginning has the categories in about their proportions.

    One document of each category comes first. A document counts for its rarest category.
    """
    rarest_first = np.argsort(table.sum(axis=0), kind="stable")
    category = table[:, rarest_first].argmax(axis=1)
    share_before = np.empty(len(table))
    for one in np.unique(category):
        rows = np.flatnonzero(category == one)
        share_before[rows] = np.arange(len(rows)) / len(rows)
    return np.argsort(share_before, kind="stable")


@dataclass(frozen=True, kw_only=True)
class Recipe(ABC):
    """All that decides a document's scores, and all that the scheduler knows of how to get them.

    With `parents`, a child is learned from its parent's documents. With a `sample`, everything is
    learned from that part of the training documents alone.
    """

    # True if its scores come from a server, so that it cannot become a model.
    calls_out: ClassVar[bool] = False

    classifier: str | Plugin
    options: tuple[tuple[str, Any], ...]
    seed: int
    parents: Parents
    sample: Sample | None
    # Python holds 1, 1.0 and True equal, but an estimator may read each differently.
    _options_as_typed: str = field(init=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "_options_as_typed", repr(self.options))

    @property
    @abstractmethod
    def place(self) -> Place: ...

    @classmethod
    @abstractmethod
    def tasks(cls, recipes: Sequence[Self], workload: "Workload", fold: int) -> list["Task"]:
        """The tasks that fit, on one fold, some recipes whose `shared_work` is equal."""

    @abstractmethod
    def member(self, fits: dict[CategoryGroup, Any]) -> Member:
        """A model's member, from what the tasks of the model's fold fitted."""

    @property
    @abstractmethod
    def versions(self) -> dict[str, str]:
        """The models and libraries that it uses, for a run's and a model's records."""

    @property
    def shared_work(self) -> Hashable:
        """Equal for recipes whose tasks can share a step, such as an SVD."""
        return self

    @property
    def representation(self) -> Representation | None:
        """What must be prepared of all the texts before its tasks run."""
        return None

    @property
    def code(self) -> list[str]:
        """The plug-ins that labelling a new text would call."""
        return []

    @property
    def calls_plugins(self) -> bool:
        return bool(self.code)

    @property
    def reads_categories(self) -> bool:
        """True if it can predict a category that has no labelled document."""
        return False

    def construct(self, kind: type[T]) -> T:
        """A classifier or a method with these options, and with the seed if it takes one."""
        seed = {"seed": self.seed} if "seed" in inspect.signature(kind).parameters else {}
        return kind(**dict(self.options), **seed)

    def identity(self) -> dict[str, Any]:
        """All that decides its scores, as JSON values. Stored results are found again by it.

        The keys are spelled out, so that renaming or adding a field changes no stored name. A new
        setting must enter only where it is not at its default.
        """
        space: dict[str, Any] = {"parents": self.parents}
        if sample := self.sample:
            space["sample"] = {"share": sample.share, "shots": sample.shots, "seed": sample.seed}
        return {
            "space": space,
            "k": None,
            "classifier": identity(self.classifier),
            "options": self.options,
            "seed": self.seed,
        }

    def groups(self, workload: "Workload", fold: int) -> list[CategoryGroup]:
        """The groups to fit. A category that it cannot learn is in none, and scores 0."""
        categories = [category.name for category in workload.categories]
        labels = workload.training_labels(self, fold)
        parents = dict(parent_columns(self.parents, categories))
        members: dict[int | None, list[int]] = {}
        for column in range(len(categories)):
            parent = parents.get(column)
            if self.reads_categories or CategoryGroup((column,), parent).labels(labels).any():
                members.setdefault(parent, []).append(column)
        return [CategoryGroup(tuple(columns), parent) for parent, columns in members.items()]


@dataclass(frozen=True)
class Cell:
    """One recipe, or an ensemble's several, and the way from their mean score to labels.

    `settings` holds every key of the grid block that applies to the cell, as CSV files show it.
    """

    recipes: tuple[Recipe, ...]
    threshold: Threshold
    at_least_one: bool | Literal["auto"]
    id: str = field(compare=False)
    settings: dict[str, Any] = field(compare=False)
    mixture: Mixture = field(default_factory=Mixture)

    @property
    def reads_categories(self) -> bool:
        return all(recipe.reads_categories for recipe in self.recipes)

    @property
    def calls_out(self) -> bool:
        return any(recipe.calls_out for recipe in self.recipes)
