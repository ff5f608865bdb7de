"""Global term weights. Logarithms are base 2.

`f` is a term's count in a document, `F` its count in all training documents, `d` the number of
those that hold it, and `n` the number of training documents.

A global weight is a function of the training counts (documents × terms) that returns a number
per term. One that takes a second argument, the documents inside a category, is per category.
"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import special

from textcat_cli.arrays import Flags, Floats, Sparse
from textcat_cli.features.rows import per_term
from textcat_cli.metrics.scoring import ratio

GlobalWeight = Callable[..., Floats]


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
