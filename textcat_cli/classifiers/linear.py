"""Linear classifiers. Whichever solver fits them, only their weights are kept."""

import warnings
from abc import abstractmethod
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field
from scipy import sparse, special

from textcat_cli.arrays import LANES, Flags, Floats, Indices, Vectors
from textcat_cli.classifiers.base import Classifier, product
from textcat_cli.errors import warn
from textcat_cli.features.weights import rf

Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]

# Ten times stricter than LIBLINEAR's own default. scikit-learn's 1e-4 takes twice as long.
TOLERANCE = 1e-2
# The batched solver rounds a category's weights to about this many steps on each side of 0.
WEIGHT_STEPS = 128
CERTAIN = 40.0  # log odds whose sigmoid is 1 in double precision


class Linear(Classifier):
    """Scores are the sigmoid of a linear function, learned for each category against the rest."""

    learned: ClassVar[tuple[str, ...]] = ("coefficients_", "intercepts_")
    separable = True

    @abstractmethod
    def separate(self, vectors: Vectors, inside: Flags) -> tuple[Floats, float]:
        """The coefficients and intercept of the log odds, of one category against the rest."""

    def learn(self, vectors: Vectors, labels: Flags, exclusive: bool) -> None:
        self.coefficients_ = np.zeros((vectors.shape[1], labels.shape[1]), np.float32)
        self.intercepts_ = np.where(labels.all(axis=0), CERTAIN, -CERTAIN)
        self._learn_each(vectors, labels, np.flatnonzero(labels.any(axis=0) & ~labels.all(axis=0)))

    def _learn_each(self, vectors: Vectors, labels: Flags, columns: Indices) -> None:
        """Learn the categories that have documents both inside and outside them."""
        vectors = vectors.astype(np.float64)
        for column in columns:
            fitted = self.separate(vectors, labels[:, column])
            self.coefficients_[:, column], self.intercepts_[column] = fitted

    def scores(self, vectors: Vectors) -> Floats:
        return np.asarray(special.expit(product(vectors, self.coefficients_) + self.intercepts_))

    def slopes(self, vector: Vectors, category: int) -> Floats:
        return self.coefficients_[:, category]

    def joined(self, others: Sequence[Self]) -> Self | None:
        if not self.separable or self.learned != Linear.learned:
            return None
        whole = copy(self)
        whole.coefficients_ = np.hstack([part.coefficients_ for part in (self, *others)])
        whole.intercepts_ = np.hstack([part.intercepts_ for part in (self, *others)])
        return whole


@dataclass(eq=False)
class Penalised(Linear):
    """What the SVM and logistic regression share.

    `balanced` gives the documents inside and outside a category the same total weight.
    `boost="rf"` multiplies each term by its relevance frequency for the category, after the
    documents have been scaled to length 1. Unlike `rf` as the global weight, that leaves room
    for `idf` or `entropy`, and lets an informative term lengthen its document's vector.
    """

    C: Positive = 1.0
    balanced: bool = False
    boost: Literal["none", "rf"] = "none"

    @property
    def needs_terms(self) -> bool:
        return self.boost != "none"

    def solve(
        self, solver: Any, vectors: Vectors, inside: Flags, weights: Floats | None = None
    ) -> tuple[Floats, float]:
        """`separate` by a scikit-learn `solver`, with optional `weights` for the documents."""
        from sklearn.exceptions import ConvergenceWarning

        boosts = np.ones(vectors.shape[1])
        if self.boost == "rf":
            vectors = sparse.csr_array(vectors, copy=True)
            boosts = rf(vectors, inside)
            vectors.data *= boosts[vectors.indices]
        solver.set_params(class_weight="balanced" if self.balanced else None, max_iter=1000)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            solver.fit(vectors, inside, sample_weight=weights)
        if np.max(solver.n_iter_) >= solver.max_iter:
            self._warn_unconverged()
        return solver.coef_[0] * boosts, float(solver.intercept_[0])

    def _warn_unconverged(self) -> None:
        warn(f"a category's solver stopped short of converging at C = {self.C:g}; try less")


@dataclass(eq=False)
class SVMClassifier(Penalised, name="svm"):
    """A linear support vector machine. The score is sigmoid(2 × margin): it only ranks documents.

    Both solvers solve the problem of scikit-learn's `LinearSVC`. `batched` takes sixteen
    categories in each pass over the documents, stops sooner, and rounds the weights so that a
    model file is small. Its scores differ from `liblinear`'s by about 0.002.
    """

    seed: int = 0
    solver: Literal["liblinear", "batched"] = "liblinear"

    @property
    def categories_per_thread(self) -> int | None:
        return LANES if self.solver == "batched" else None

    def _learn_each(self, vectors: Vectors, labels: Flags, columns: Indices) -> None:
        if self.solver == "liblinear":
            super()._learn_each(vectors, labels, columns)
            return
        from textcat_cli.classifiers.kernels.descent import solve  # Numba is slow to import

        vectors = sparse.csr_array(vectors)
        # A small C keeps the margins close together, so they must be known more finely.
        tolerance = float(np.clip(self.C / 3, 1e-3, 0.1))
        for start in range(0, len(columns), LANES):
            batch = columns[start : start + LANES]
            inside, boosts = labels[:, batch], None
            share = inside.mean(axis=0) if self.balanced else np.full(len(batch), 0.5)
            costs = self.C / (2 * np.array([1 - share, share]))
            if self.boost == "rf":
                boosts = np.column_stack([rf(vectors, one) for one in inside.T])
            found = solve(vectors, inside, costs, boosts, tolerance, self.seed)
            self.coefficients_[:, batch] = _rounded(2 * found.coefficients)
            self.intercepts_[batch] = 2 * found.intercepts
            if not found.converged:
                self._warn_unconverged()

    def separate(self, vectors: Vectors, inside: Flags) -> tuple[Floats, float]:
        from sklearn.svm import LinearSVC

        solver = LinearSVC(C=self.C, dual=True, tol=TOLERANCE, random_state=self.seed)
        coefficients, intercept = self.solve(solver, vectors, inside)
        return 2 * coefficients, 2 * intercept


def _rounded(weights: Floats) -> Floats:
    """Round each column to multiples of a power of 2: mostly 0, and all exact in float16."""
    exponents = np.frexp(np.abs(weights).max(axis=0) / WEIGHT_STEPS)[1]
    steps = np.ldexp(np.float32(1), exponents - 1)
    return np.asarray(np.round(weights / steps) * steps + 0.0)  # the sum turns -0.0 into 0.0


@dataclass(eq=False)
class LogisticClassifier(Penalised, name="logistic"):
    """Logistic regression. Vectors of length 1 want a larger `C` than scikit-learn's 1."""

    C: Positive = 10.0

    def separate(self, vectors: Vectors, inside: Flags) -> tuple[Floats, float]:
        from sklearn.linear_model import LogisticRegression

        # scikit-learn 1.10 replaces `C` with `alpha`. A weight of C for each document is the same
        # loss, and is spelled alike in every version.
        weights = np.full(len(inside), float(self.C))
        return self.solve(LogisticRegression(solver="newton-cg"), vectors, inside, weights)


@dataclass(eq=False)
class BayesClassifier(Linear, name="naive_bayes"):
    """Complement naive Bayes (Rennie et al.), with additive smoothing `alpha`.

    With one label per document the categories compete through a softmax. With several, each
    category is set against the rest, with its prior odds unless `balanced`: the complements
    alone would assign every rare category to half of the documents.
    """

    learned = (*Linear.learned, "competing_")
    separable = False
    needs_terms = True

    alpha: Positive = 0.1
    balanced: bool = False

    def learn(self, vectors: Vectors, labels: Flags, exclusive: bool) -> None:
        self.competing_ = bool(exclusive and labels.shape[1] > 1 and labels.any(axis=0).all())
        if not self.competing_:
            super().learn(vectors, labels, exclusive)
            return
        documents, categories = np.nonzero(labels)
        weights = self._complement_weights(vectors[documents], categories)
        self.coefficients_ = (weights - weights.mean(axis=0)).T.astype(np.float32, order="C")
        self.intercepts_ = np.zeros(labels.shape[1])

    def separate(self, vectors: Vectors, inside: Flags) -> tuple[Floats, float]:
        outer, inner = self._complement_weights(vectors, inside)
        return inner - outer, 0.0 if self.balanced else float(special.logit(inside.mean()))

    def scores(self, vectors: Vectors) -> Floats:
        if self.competing_:
            return np.asarray(special.softmax(product(vectors, self.coefficients_), axis=1))
        return super().scores(vectors)

    def _complement_weights(self, vectors: Vectors, classes: Any) -> Floats:
        from sklearn.naive_bayes import ComplementNB
        from sklearn.utils.class_weight import compute_sample_weight

        weights = compute_sample_weight("balanced", classes) if self.balanced else None
        fitted = ComplementNB(alpha=self.alpha).fit(vectors, classes, sample_weight=weights)
        return np.asarray(fitted.feature_log_prob_)
