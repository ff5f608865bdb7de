"""A model's view of a batch of texts, as arrays, and of one text, as a `Prediction`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from textcat_cli.arrays import Flags, Floats, Indices
from textcat_cli.confidence.held_out import best_columns
from textcat_cli.levels import Tree
from textcat_cli.methods.base import Member
from textcat_cli.model.parts import Example

DIGITS = 6
MOST_TERMS, MOST_NEIGHBOURS = 5, 3  # in an explanation
# The lowest probability that a label may have: one for all categories, or one for each.
Threshold = float | Floats


@dataclass(frozen=True)
class Prediction:
    """`labels` are best first, or a path from the top; `scores` has every category, from 0 to 1.

    On request: `confidence` is the probability that the best label is right, even if it was
    withheld; `probabilities` has every category; `top` lists the likeliest. `unknown` says that
    the text was empty or had no term that the model knows, so that any label is a guess.
    """

    labels: list[str]
    scores: dict[str, float]
    confidence: float | None = None
    probabilities: dict[str, float] | None = None
    top: list[str] | None = None
    unknown: bool = field(default=False, repr=False, compare=False)


@dataclass(frozen=True, eq=False)
class Assessment:
    """`unknown` and `trusted` have a value per text; the rest are texts × categories.

    `assigned` are the labels of the decision rule, and `given` those that were not withheld.
    `calibrated`, which holds the probabilities, and `trusted` are there only if confidence was
    asked for. A text that is not `trusted` is so unfamiliar that no precision is promised for it.
    """

    scores: Floats
    assigned: Flags
    given: Flags
    unknown: Flags
    calibrated: Floats | None = None
    trusted: Flags | None = None

    @classmethod
    def joined(cls, batches: Sequence["Assessment"]) -> "Assessment":
        """Batches that were assessed with confidence, as one."""
        return cls(
            *(np.concatenate([vars(one)[key] for one in batches]) for key in vars(batches[0]))
        )

    @property
    def probabilities(self) -> Floats:
        assert self.calibrated is not None
        return self.calibrated

    @property
    def confidence(self) -> Floats:
        return self.probabilities[self.best_labels()]

    def withholding(self, min_score: float, min_probability: Threshold | None) -> Self:
        given = self.given & (self.scores >= min_score - 10**-DIGITS)
        if min_probability is not None:
            assert self.trusted is not None
            given &= (self.probabilities >= min_probability) & self.trusted[:, None]
        return replace(self, given=given)

    def best_labels(self) -> tuple[Indices, Indices]:
        """The row and column of each text's best label: of those given, else of those withheld."""
        labels = np.where(self.given.any(axis=1, keepdims=True), self.given, self.assigned)
        return np.arange(len(labels)), best_columns(self.scores, labels)

    def labels(self, names: Sequence[str]) -> list[list[str]]:
        """The labels given to each text, best first."""
        rows, columns = np.nonzero(self.given)
        order = np.argsort(-self.scores[rows, columns], kind="stable")
        labels: list[list[str]] = [[] for _ in self.given]
        for row, column in zip(rows[order].tolist(), columns[order].tolist(), strict=True):
            labels[row].append(names[column])
        return labels

    def likeliest(self, count: int) -> Indices:
        """The columns of each text's `count` likeliest categories, by probability if known."""
        if not count:
            return np.empty((len(self.scores), 0), np.intp)
        first = [] if self.calibrated is None else [-self.calibrated.round(12)]
        return np.asarray(np.lexsort([-self.scores, *first])[:, :count])  # the last key leads

    def predictions(self, names: Sequence[str], top: int | None = None) -> Iterator[Prediction]:
        def by_name(row: Floats) -> dict[str, float]:
            return dict(zip(names, row.round(DIGITS).tolist(), strict=True))

        calibrated, likeliest = self.calibrated, self.likeliest(top or 0)
        confidences = None if calibrated is None else self.confidence.round(DIGITS).tolist()
        for row, labels in enumerate(self.labels(names)):
            yield Prediction(
                labels,
                by_name(self.scores[row]),
                None if confidences is None else confidences[row],
                None if calibrated is None else by_name(calibrated[row]),
                [names[column] for column in likeliest[row]] if top else None,
                bool(self.unknown[row]),
            )


@dataclass(frozen=True, eq=False, kw_only=True)
class PathAssessment(Assessment):
    """Its columns are the parents and children of a `tree`.

    A parent has the score of its best path, and the sum of its paths' probabilities.
    """

    tree: Tree

    @classmethod
    def of(cls, paths: Assessment, tree: Tree) -> Self:
        scores, assigned = tree.pooled(paths.scores), tree.pooled(paths.assigned)
        sums = None if paths.calibrated is None else tree.pooled(paths.calibrated, np.add)
        return cls(scores, assigned, assigned, paths.unknown, sums, paths.trusted, tree=tree)

    def withholding(self, min_score: float, min_probability: Threshold | None) -> Self:
        """A child is withheld with its parent."""
        given = super().withholding(min_score, min_probability).given
        for _ in self.tree.levels[1:]:
            given &= given[:, self.tree.parents]
        return replace(self, given=given)

    def best_labels(self) -> tuple[Indices, Indices]:
        """The last step of each path: of what is given, else of what is withheld."""
        labels = np.where(self.given.any(axis=1, keepdims=True), self.given, self.assigned)
        return np.arange(len(labels)), (labels * (self.tree.depths + 1)).argmax(axis=1)

    def labels(self, names: Sequence[str]) -> list[list[str]]:
        """Each text's path, parent first, in the names of the training file."""
        return super().labels(self.tree.own_names)

    def likeliest(self, count: int) -> Indices:
        """Only categories with no children compete, since a parent would outrank its own."""
        order = super().likeliest(count and len(self.tree.categories))
        return order[self.tree.childless[order]].reshape(len(order), -1)[:, :count]


@dataclass(frozen=True)
class Neighbour:
    """`text` is how the document begins, or empty unless the model was told to quote texts."""

    id: str
    distance: float
    text: str


@dataclass(frozen=True)
class Explanation:
    """For each label, the words that raised its score most, and by how much.

    `neighbours` are the nearest training documents, where the classifier goes by those.
    """

    terms: dict[str, dict[str, float]]
    neighbours: list[Neighbour]


def explain(
    members: Sequence[Member], examples: Sequence[Example], text: str, columns: dict[str, int]
) -> Explanation:
    """`columns` gives the category number of each label to explain."""
    words: dict[str, defaultdict[str, float]] = {label: defaultdict(float) for label in columns}
    nearest: dict[int, float] = {}
    for member in members:
        reasons = member.explain(text, list(columns.values()))
        for label, column in columns.items():
            for word, amount in reasons.words.get(column, {}).items():
                words[label][word] += amount / len(members)
        nearest |= reasons.neighbours | nearest  # the first member's distance stands
    closest = sorted(nearest, key=nearest.__getitem__)[:MOST_NEIGHBOURS]
    return Explanation(
        {label: _strongest(by_word) for label, by_word in words.items()},
        [Neighbour(examples[i].id, round(nearest[i], 4), examples[i].opening) for i in closest],
    )


def _strongest(amounts: dict[str, float]) -> dict[str, float]:
    ranked = sorted(amounts, key=lambda word: (-amounts[word], word))[:MOST_TERMS]
    return {word: float(f"{amounts[word]:.4g}") for word in ranked if amounts[word] > 0}
