"""What all classifiers share: their registry, and what a run asks of them."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse

from textcat_cli.arrays import Flags, Floats, Indices, Vectors
from textcat_cli.features.reduction import prefix

CLASSIFIERS: dict[str, type["Classifier"]] = {}


class Classifier(ABC):
    """Scores each document from 0 to 1 for each category. `estimators.py` has the public form."""

    # The fitted attributes that a model file keeps.
    learned: ClassVar[tuple[str, ...]] = ()
    # True if each category is learned alone, so that workers can share the categories out.
    separable: ClassVar[bool] = False
    # True if `scores_at_each_k` is quicker than a fit per k, so it should get every k at once.
    sweeps_k: ClassVar[bool] = False
    # True if `neighbours_of` names training documents, so a model must keep their ids.
    cites_documents: ClassVar[bool] = False
    # True if it can keep blends of documents in place of their own vectors, as `blends` asks.
    can_blend: ClassVar[bool] = False
    blends = False

    def __init_subclass__(cls, name: str | None = None, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        if name:
            CLASSIFIERS[name] = cls

    @property
    def needs_terms(self) -> bool:
        """True if the features must be weighted terms, and not SVD coordinates."""
        return False

    @property
    def categories_per_thread(self) -> int | None:
        """If it is `separable` and fits in compiled code: how many categories to fit at once.

        Its fits then run in threads, which share the documents' vectors, and not in processes.
        """
        return None

    @abstractmethod
    def learn(self, vectors: Vectors, labels: Flags, exclusive: bool) -> None:
        """Fit to documents × categories `labels`; `exclusive` if a document has exactly one."""

    @abstractmethod
    def scores(self, vectors: Vectors) -> Floats:
        """Documents × categories. A document's scores do not depend on the others given."""

    @abstractmethod
    def slopes(self, vector: Vectors, category: int) -> Floats:
        """How far each feature of a one-row `vector` leans towards the category."""

    def learn_in_order(
        self, vectors: Vectors, labels: Flags, exclusive: bool, order: Indices | None
    ) -> None:
        """With an `order`, give the fit that `vectors[:, order]` would. Most do so anyway."""
        self.learn(vectors, labels, exclusive)

    def scores_at_each_k(
        self, training: Floats, labels: Flags, exclusive: bool, queries: Floats, ks: Sequence[int]
    ) -> Iterator[Floats]:
        """Learn and score at each of the ascending `ks`, from unscaled SVD coordinates."""
        for k in ks:
            self.learn(prefix(training, k), labels, exclusive)
            yield self.scores(prefix(queries, k))

    def joined(self, others: Sequence[Self]) -> Self | None:
        """One classifier with its own categories and then the others', if it can make one."""
        return None

    def neighbours_of(self, vector: Vectors) -> list[tuple[int, float]]:
        """The training documents that decide a one-row `vector`, as (row, distance) pairs."""
        return []


def dense(vectors: Vectors) -> Floats:
    return np.asarray(vectors.toarray() if sparse.issparse(vectors) else vectors)


def product(vectors: Vectors, weights: Floats) -> Floats:
    """vectors @ weights, such that a document scores the same alone as in any batch.

    How BLAS rounds depends on the shape of the batch. Dense products are therefore taken in
    double precision, where the difference is far too small to change a label.
    """
    if sparse.issparse(vectors):
        return np.asarray(vectors @ weights, dtype=np.float64)
    return np.asarray(vectors.astype(np.float64) @ weights)


def tables_in(flat: Floats, shapes: Sequence[tuple[int, int]]) -> tuple[Floats, ...]:
    """Views of one flat array, as consecutive tables of these shapes."""
    pieces = np.split(flat, np.cumsum([rows * columns for rows, columns in shapes])[:-1])
    return tuple(piece.reshape(shape) for piece, shape in zip(pieces, shapes, strict=True))
