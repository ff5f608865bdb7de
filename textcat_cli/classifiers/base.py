"""What all classifiers share: their registry, their labels and scikit-learn's conventions."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_is_fitted,
    check_non_negative,
    column_or_1d,
    validate_data,
)

from textcat_cli.arrays import Flags, Floats, Vectors
from textcat_cli.features.options import check_options
from textcat_cli.features.reduction import prefix

CLASSIFIERS: dict[str, type["Categoriser"]] = {}


class Categoriser(ClassifierMixin, BaseEstimator, ABC):
    """Scores each document from 0 to 1 for each category.

    `class Mine(Categoriser, name="mine")` offers `classifier: mine` to configs. Each argument of
    its constructor becomes a key of a grid block, checked by its annotation; `seed` gets the
    cell's seed.
    """

    # The fitted attributes that a model file keeps.
    learned: ClassVar[tuple[str, ...]] = ()
    # The constructor's arguments that a model file keeps. None means all of them.
    saved_options: ClassVar[tuple[str, ...] | None] = None
    # True if each category is learned alone, so that workers can share the categories out.
    separable: ClassVar[bool] = False
    # True if `scores_at_each_k` is quicker than a fit per k, so it should get every k at once.
    sweeps_k: ClassVar[bool] = False
    # True if `neighbours_of` names training documents, so a model must keep their ids.
    cites_documents: ClassVar[bool] = False
    # True if `learn` and `scores` take the texts themselves, and not vectors.
    reads_texts: ClassVar[bool] = False
    # True if one fit uses every core, so it should not run beside other fits.
    uses_all_cores: ClassVar[bool] = False

    def __init_subclass__(cls, name: str | None = None, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        if "__init__" in vars(cls) and "saved_options" not in vars(cls):
            cls.saved_options = None  # the parent's list does not describe the new constructor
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

    def fit(self, X: Vectors, y: Any) -> Self:
        """Fit to a label per document, or to a table of 0 and 1 with a column per category."""
        check_options(self)
        X, y = validate_data(self, X, y, accept_sparse="csr", dtype=np.float32, multi_output=True)
        if self.needs_terms:
            check_non_negative(X, type(self).__name__)
        y = y.toarray() if sparse.issparse(y) else y
        if y.ndim == 2 and y.shape[1] == 1:
            y = column_or_1d(y, warn=True)
        check_classification_targets(y)
        self.multilabel_ = y.ndim == 2
        if self.multilabel_ and not np.isin(y, (0, 1)).all():
            raise ValueError("a y with a column per category must hold only 0 and 1")
        self.classes_ = np.arange(y.shape[1]) if self.multilabel_ else np.unique(y)
        labels = y.astype(bool) if self.multilabel_ else y[:, None] == self.classes_
        self.learn(_as_array(X), labels, exclusive=not self.multilabel_)
        return self

    def predict_proba(self, X: Vectors) -> Floats:
        """The scores. With one label per document they are scaled to add up to 1."""
        check_is_fitted(self)
        X = validate_data(self, X, accept_sparse="csr", dtype=np.float32, reset=False)
        scores = self.scores(_as_array(X))
        if self.multilabel_:
            return scores
        scores = np.where(scores.any(axis=1, keepdims=True), scores, 1)  # all 0 is a tie
        return np.asarray(scores / scores.sum(axis=1, keepdims=True))

    def predict(self, X: Vectors) -> Any:
        scores = self.predict_proba(X)
        if self.multilabel_:
            return (scores >= 0.5).astype(int)
        return self.classes_[scores.argmax(axis=1)]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.positive_only = self.needs_terms
        tags.classifier_tags.multi_label = True
        return tags


def _as_array(X: Vectors) -> Vectors:
    return sparse.csr_array(X) if sparse.issparse(X) else X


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
