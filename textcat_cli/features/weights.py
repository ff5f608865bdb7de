"""Global term weights, and the weighting of counts. Logarithms are base 2.

`f` is a term's count in a document, `F` its count in all training documents, `d` the number of
those that hold it, and `n` the number of training documents.

A global weight is a function of the training counts (documents × terms) that returns a number
per term. One that takes a second argument, the documents inside a category, is per category.
"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field
from scipy import sparse, special
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data

from textcat_cli.arrays import Flags, Floats, Sparse, Vectors
from textcat_cli.errors import suggest
from textcat_cli.features.kinds import Kinds as Kinds
from textcat_cli.features.local_weights import LOCAL_WEIGHTS as LOCAL_WEIGHTS
from textcat_cli.features.local_weights import (
    LocalWeight,
    arguments_of,
    average_lengths,
    local_values,
)
from textcat_cli.features.options import check_options
from textcat_cli.metrics.scoring import ratio

GlobalWeight = Callable[..., Floats]


def per_term(counts: Sparse, values: Floats | None = None) -> Floats:
    """Add up `values`, one per stored count, for each term. With none, this is d."""
    return np.bincount(counts.indices, values, minlength=counts.shape[1]).astype(np.float64)


def none(counts: Sparse) -> Floats:
    return np.ones(counts.shape[1])


def entropy(counts: Sparse) -> Floats:
    """1 + Σ p log p / log n, with p = f / F."""
    p = counts.data / per_term(counts, counts.data)[counts.indices]
    weights = 1 + ratio(per_term(counts, p * np.log2(p)), np.log2(counts.shape[0]))
    return np.where(weights > 1e-12, weights, 0)  # an evenly spread term is 0, not rounding error


def idf(counts: Sparse) -> Floats:
    """log(n / d) + 1."""
    return np.asarray(np.log2(counts.shape[0] / np.maximum(per_term(counts), 1)) + 1)


def gfidf(counts: Sparse) -> Floats:
    """F / d."""
    return ratio(per_term(counts, counts.data), per_term(counts))


def normal(counts: Sparse) -> Floats:
    """1 / √Σf²."""
    return ratio(1, np.sqrt(per_term(counts, np.square(counts.data, dtype=np.float64))))


@dataclass(frozen=True)
class Contingency:
    """Documents with a term inside (a) and outside (b) a category, and without it (c, d)."""

    a: Floats
    b: Floats
    c: Floats
    d: Floats
    n: int

    @classmethod
    def of(cls, counts: Sparse, inside: Flags) -> Self:
        a = per_term(counts[inside])
        b = per_term(counts) - a
        return cls(a, b, inside.sum() - a, (~inside).sum() - b, len(inside))


def mi(counts: Sparse, inside: Flags) -> Floats:
    """Pointwise mutual information: max(0, log(P(term, category) / (P(term) P(category))))."""
    t = Contingency.of(counts, inside)
    return np.log2(np.maximum(1, ratio(t.a * t.n, (t.a + t.b) * (t.a + t.c))))


def ig(counts: Sparse, inside: Flags) -> Floats:
    """Information gain: Σ P(t, c) log(P(t, c) / (P(t) P(c))) over the four cells."""
    t = Contingency.of(counts, inside)
    cells = ((t.a, t.b, t.c), (t.b, t.a, t.d), (t.c, t.d, t.a), (t.d, t.c, t.b))
    gain = sum(special.rel_entr(x, (x + row) * (x + column) / t.n) for x, row, column in cells)
    return np.asarray(np.maximum(0, gain) / (t.n * np.log(2)))


def chi2(counts: Sparse, inside: Flags) -> Floats:
    """n (ad − bc)² / ((a + b)(c + d)(a + c)(b + d))."""
    t = Contingency.of(counts, inside)
    margins = (t.a + t.b) * (t.c + t.d) * (t.a + t.c) * (t.b + t.d)
    return ratio(t.n * (t.a * t.d - t.b * t.c) ** 2, margins)


def rf(counts: Sparse, inside: Flags) -> Floats:
    """Relevance frequency (Lan et al.): log(2 + a / max(1, b))."""
    t = Contingency.of(counts, inside)
    return np.log2(2 + t.a / np.maximum(1, t.b))


GLOBAL_WEIGHTS: dict[str, GlobalWeight] = {
    weight.__name__: weight for weight in (none, entropy, idf, gfidf, normal, mi, ig, chi2, rf)
}


def is_per_category(weight: GlobalWeight) -> bool:
    parameters = inspect.signature(weight).parameters.values()
    named = (p for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD))
    return sum(p.default is p.empty for p in named) == 2


class Weighting(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Turn term counts into local weight × global weight.

    Each weight is a name or a function. A per-category weight needs a yes-or-no `y`, and is
    scaled so that the largest is 1.

    `keep` truncates to that many terms: those with the highest global weight or, for a
    per-category weight, the highest weight × log F. Ties go to the earlier column, which after
    `TermCounter` is the first in the alphabet.

    Where there are several kinds of term, each kind is scaled to its own length in every
    document, or the many character n-grams would drown the few words. Counts that come from
    `TermCounter` know their kinds; for others, give `fit` the `kinds`.
    """

    learned = ("weights_", "kept_", "kinds_", "kind_lengths_", "average_lengths_")
    saved_options = ("local", "global_weight", "keep")
    average_lengths_: Floats | None = None  # models of format 1 have none

    def __init__(
        self,
        local: str | LocalWeight = "log",
        global_weight: str | GlobalWeight = "entropy",
        keep: Annotated[int, Field(ge=1)] | None = None,
    ) -> None:
        self.local = local
        self.global_weight = global_weight
        self.keep = keep

    def fit(self, X: Vectors, y: Any = None, kinds: Kinds | None = None) -> Self:
        check_options(self)
        kinds = kinds or getattr(X, "kinds", None)
        counts = self._checked(X, reset=True)
        local = _named(self.local, LOCAL_WEIGHTS, "local")
        weight = _named(self.global_weight, GLOBAL_WEIGHTS, "global_weight")
        weights: Floats
        ranks: Floats
        if is_per_category(weight):
            weights = _one_per_term(weight(counts, _inside(y)), counts)
            weights = ratio(weights, np.abs(weights).max())
            ranks = weights * np.log2(np.maximum(1, per_term(counts, counts.data)))
        else:
            weights = ranks = _one_per_term(weight(counts), counts)
        self.weights_ = weights.astype(np.float32)
        several = kinds if kinds and np.ptp(kinds.of_term) else None
        self.kinds_ = several.of_term if several else None
        self.kind_lengths_ = several.lengths if several else None
        averaged = "average_length" in arguments_of(local)
        self.average_lengths_ = average_lengths(counts, self.kinds_) if averaged else None
        self.kept_ = None
        if self.keep is not None:
            # Rounded, so that terms whose weights differ only by rounding error tie.
            self.kept_ = np.sort(np.argsort(-ranks.astype(np.float32), kind="stable")[: self.keep])
        return self

    def transform(self, X: Vectors) -> Sparse:
        check_is_fitted(self)
        counts = self._checked(X, reset=False)
        if counts.shape[1] != len(self.weights_):
            raise ValueError(f"X has {counts.shape[1]} terms, not {len(self.weights_)} as in fit")
        local = _named(self.local, LOCAL_WEIGHTS, "local")
        values = local_values(local, counts, self.kinds_, self.average_lengths_)
        values *= self.weights_[counts.indices]
        places = counts.indices.copy(), counts.indptr.copy()
        weighted = sparse.csr_array((values, *places), shape=counts.shape)
        if self.kept_ is not None:
            weighted = weighted[:, self.kept_]
        if self.kinds_ is not None and self.kind_lengths_ is not None:
            kinds = self.kinds_ if self.kept_ is None else self.kinds_[self.kept_]
            _scale_each_kind(weighted, Kinds(kinds, self.kind_lengths_))
        return weighted

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        names = super().get_feature_names_out(input_features)
        return names if self.kept_ is None else names[self.kept_]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    def _checked(self, X: Vectors, reset: bool) -> Sparse:
        X = validate_data(
            self,
            X,
            accept_sparse="csr",
            dtype=np.float32,
            reset=reset,
            ensure_min_samples=int(reset),
        )
        counts = _as_counts(X)
        if counts.nnz:
            check_non_negative(counts, "Weighting")
        return counts


def _scale_each_kind(weighted: Sparse, kinds: Kinds) -> None:
    documents, number = weighted.shape[0], len(kinds.lengths)
    places = np.repeat(np.arange(documents) * number, np.diff(weighted.indptr))
    places += kinds.of_term[weighted.indices]
    squares = np.bincount(places, np.square(weighted.data, dtype=np.float64), documents * number)
    scales = ratio(kinds.lengths, np.sqrt(squares).reshape(documents, number))
    weighted.data *= scales.astype(np.float32).ravel()[places]


def _as_counts(X: Vectors) -> Sparse:
    counts = sparse.csr_array(X, dtype=np.float32)
    if not counts.data.all():
        counts = counts.copy()
        counts.eliminate_zeros()
    return counts


def _named(name: str | GlobalWeight, weights: dict[str, GlobalWeight], option: str) -> GlobalWeight:
    if not isinstance(name, str):
        return name
    if name not in weights:
        raise ValueError(f"Weighting({option}={name!r}): unknown weight. {suggest(name, weights)}")
    return weights[name]


def _inside(y: Any) -> Flags:
    values = np.ravel(y)
    if y is None or len(values) != len(y) or len(np.unique(values)) > 2:
        raise ValueError(
            "a per-category weight needs a y with two values: "
            "wrap the pipeline in OneVsRestClassifier for more categories"
        )
    return values if values.dtype == bool else np.asarray(values == np.unique(values)[-1])


def _one_per_term(weights: Any, counts: Sparse) -> Floats:
    checked = np.asarray(weights, dtype=np.float64).ravel()
    if len(checked) != counts.shape[1] or not np.isfinite(checked).all():
        raise ValueError(
            f"a global weight must return a finite number for each of the {counts.shape[1]} terms"
        )
    return checked
