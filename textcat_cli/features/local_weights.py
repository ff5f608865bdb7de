"""Local weights: what a term's count in one document is worth. Logarithms are base 2.

A local weight is a function of `f`, an array of some documents' counts above 0, and returns a
number for each. It is also given any of these that it names as arguments, as arrays beside `f`:

- `length`: the number of terms counted in the document;
- `average_length`: the mean of that over the training documents;
- `largest`: the document's highest count.

Where there are several kinds of term, those three take in only the terms of the count's kind.
"""

import inspect
from collections.abc import Callable

import numpy as np

from textcat_cli.arrays import Floats, Indices, Sparse
from textcat_cli.features.rows import Block, per_term

LocalWeight = Callable[..., Floats]

# BM25's usual constants: how soon repeats stop adding, and how much a long document is discounted.
K1, B = 1.2, 0.75


def augmented(f: Floats, largest: Floats) -> Floats:
    """0.5 + 0.5 f / largest (Salton and Buckley 1988)."""
    return 0.5 + 0.5 * f / largest


def bm25(f: Floats, length: Floats, average_length: Floats) -> Floats:
    """f (k₁ + 1) / (f + k₁ (1 − b + b length / average_length)) (Robertson and Zaragoza 2009)."""
    return f * (K1 + 1) / (f + K1 * (1 - B + B * length / average_length))


LOCAL_WEIGHTS: dict[str, LocalWeight] = {
    "none": lambda f: f,
    "binary": np.sign,
    "log": lambda f: np.log2(f + 1),
    "sqrt": np.sqrt,
    "augmented": augmented,
    "bm25": bm25,
}


def average_lengths(counts: Sparse, kinds: Indices | None) -> Floats:
    """The mean number of terms of each kind in a document. `kinds` has each column's kind."""
    totals = per_term(counts, counts.data)
    by_kind = totals.sum(keepdims=True) if kinds is None else np.bincount(kinds, totals)
    return np.where(by_kind > 0, by_kind / counts.shape[0], 1)


def local_values(
    weight: LocalWeight, counts: Block, kinds: Indices | None, averages: Floats | None
) -> Floats:
    """The weight of each stored count, in a new array."""
    wanted, given = arguments_of(weight), {}
    if wanted & {"length", "largest", "average_length"}:
        kind = np.zeros(len(counts.data), np.int8) if kinds is None else kinds[counts.indices]
        row = np.repeat(np.arange(len(counts.indptr) - 1), np.diff(counts.indptr))
        part = row * (int(kind.max(initial=0)) + 1) + kind  # one kind's terms in one document
        if "length" in wanted:
            given["length"] = np.bincount(part, counts.data)[part]
        if "largest" in wanted:
            largest = np.zeros(part.max(initial=0) + 1, np.float32)
            np.maximum.at(largest, part, counts.data)
            given["largest"] = largest[part]
        if "average_length" in wanted and averages is not None:
            given["average_length"] = averages[kind]
    values = np.asarray(weight(counts.data.copy(), **given), np.float32)
    if values.shape != counts.data.shape or not np.isfinite(values).all():
        raise ValueError("a local weight must return a finite number for each count it is given")
    return values


def arguments_of(weight: LocalWeight) -> set[str]:
    """The names of its arguments after the counts."""
    if isinstance(weight, np.ufunc):  # such as numpy.log1p, which may have no signature
        return set()
    return set(list(inspect.signature(weight).parameters)[1:])
