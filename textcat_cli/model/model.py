"""A categoriser, ready for new documents."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from pydantic import BaseModel

from textcat_cli.arrays import Floats
from textcat_cli.model.explanation import Explanation, explain
from textcat_cli.model.member import Example, Member
from textcat_cli.pipeline.decision import DecisionRule

T = TypeVar("T")

BATCH_DOCUMENTS = 1000
BATCH_CHARACTERS = 1_000_000


class Origin(BaseModel):
    """Where a model came from.

    `reading` holds the `corpus` options that its documents were read with, from a file ending in
    `suffix`, and `columns` the names of the columns read. `left_out` are the labels that were not
    chosen as categories. `weights` are the validation counts behind `weighted_pr_mean`.
    """

    cell: str
    settings: dict[str, Any]
    documents: int
    validation: dict[str, float]
    weights: list[float] | None
    left_out: list[str]
    reading: dict[str, Any]
    columns: dict[str, tuple[str, ...]]
    suffix: str
    versions: dict[str, str]


@dataclass(frozen=True)
class Prediction:
    """`labels` are best first; `scores` has every category, from 0 to 1."""

    labels: list[str]
    scores: dict[str, float]


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """`examples` are the training documents' ids and openings, kept only for MBR to cite."""

    categories: tuple[str, ...]
    members: tuple[Member, ...]
    rule: DecisionRule
    examples: tuple[Example, ...]
    origin: Origin

    def predict(self, texts: Iterable[str]) -> list[list[str]]:
        """Each text's labels, best first."""
        return [prediction.labels for prediction in self.predictions(texts)]

    def predictions(self, texts: Iterable[str], min_score: float = 0) -> Iterator[Prediction]:
        """Labels and scores, one by one, in bounded memory. No label is below `min_score`."""
        if isinstance(texts, str):
            raise TypeError("give a list of texts, not one string: predict([text])")
        for batch in batches(texts, _length):
            scores = self._scores(batch)
            assigned = self.rule.assign(scores) & (scores >= min_score - 1e-6)
            for own, chosen in zip(scores, map(np.flatnonzero, assigned), strict=True):
                best_first = chosen[np.argsort(-own[chosen], kind="stable")]
                yield Prediction(
                    [self.categories[column] for column in best_first],
                    dict(zip(self.categories, own.round(6).tolist(), strict=True)),
                )

    def explain(self, text: str, labels: Iterable[str] | None = None) -> Explanation:
        """Why `text` got `labels`, by default those that it is given."""
        labels = self.predict([text])[0] if labels is None else labels
        columns = {label: self.categories.index(label) for label in labels}
        return explain(self.members, self.examples, text, columns)

    def _scores(self, texts: list[str]) -> Floats:
        return self.rule.combine([m.scores(texts, len(self.categories)) for m in self.members])

    def __repr__(self) -> str:
        return f"<Model {self.origin.cell}, {len(self.categories)} categories>"


def batches(items: Iterable[T], length: Callable[[T], int]) -> Iterator[list[T]]:
    batch: list[T] = []
    characters = 0
    for item in items:
        batch.append(item)
        characters += length(item)
        if len(batch) == BATCH_DOCUMENTS or characters >= BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def _length(text: object) -> int:
    if not isinstance(text, str):
        raise TypeError(f"a text must be a string, not {text!r}; use '' for a missing one")
    return len(text)
