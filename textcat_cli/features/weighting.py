"""Applying the weights to counts, truncating the terms, and scaling each kind of term apart."""

import inspect
from dataclasses import dataclass, field
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field

from textcat_cli.arrays import Flags, Floats, Indices, Sparse
from textcat_cli.errors import did_you_mean
from textcat_cli.features.representation import Kinds
from textcat_cli.features.rows import RowBlock, blocks_of, per_term, with_values
from textcat_cli.features.weights import GLOBAL_WEIGHTS, LOCAL_WEIGHTS, Weight, is_per_category
from textcat_cli.metrics.scoring import ratio


@dataclass(eq=False, repr=False)
class WeightingStep:
    """The work of `textcat_cli.features.Weighting`, on CSR counts with no stored 0."""

    learned = ("weights_", "kept_", "kinds_", "kind_lengths_", "average_lengths_")

    local: str | Weight = "log"
    global_weight: str | Weight = "entropy"
    keep: Annotated[int, Field(ge=1)] | None = None
    # None if the terms are all of one kind, and need no scaling apart.
    kinds_: Indices | None = field(init=False)
    kind_lengths_: Floats | None = field(init=False)
    average_lengths_: Floats | None = field(default=None, init=False)  # format 1 has none

    def fit(
        self, X: Sparse, y: Any = None, kinds: Kinds | None = None, order: Indices | None = None
    ) -> Self:
        """In truncating, ties go to the earlier column, or to the one that is lower in `order`."""
        X = with_values(X, X.data.astype(np.float32, copy=False))
        local = _named(self.local, LOCAL_WEIGHTS, "local")
        weight = _named(self.global_weight, GLOBAL_WEIGHTS, "global_weight")
        if is_per_category(weight):
            weights = _one_per_term(weight(X, _inside(y)), X)
            weights = ratio(weights, np.abs(weights).max())
            ranks = weights * np.log2(np.maximum(1, per_term(X, X.data)))
        else:
            weights = ranks = _one_per_term(weight(X), X)
        self.weights_ = weights.astype(np.float32)
        self.kinds_, self.kind_lengths_ = kinds if kinds and np.ptp(kinds.of_term) else (None, None)
        averaged = "average_length" in _arguments_of(local)
        self.average_lengths_ = _average_lengths(X, self.kinds_) if averaged else None
        self.kept_ = None
        if self.keep is not None:
            # Rounded, so that terms whose weights differ only by rounding error tie.
            keys = [-ranks.astype(np.float32)]
            self.kept_ = np.sort(np.lexsort(keys if order is None else [order, *keys])[: self.keep])
        return self

    def transform(self, X: Sparse) -> Sparse:
        """The result may share its index arrays with `X`."""
        if X.shape[1] != len(self.weights_):
            raise ValueError(f"X has {X.shape[1]} terms, not {len(self.weights_)} as in fit")
        local, values = _named(self.local, LOCAL_WEIGHTS, "local"), np.empty(X.nnz, np.float32)
        for block in blocks_of(X):
            own = _local_values(local, block, self.kinds_, self.average_lengths_)
            np.multiply(own, self.weights_.take(block.indices), out=values[block.places])
        weighted = with_values(X, values)
        if self.kept_ is not None:
            weighted = weighted[:, self.kept_]
        if self.kinds_ is not None and self.kind_lengths_ is not None:
            kinds = self.kinds_ if self.kept_ is None else self.kinds_[self.kept_]
            for block in blocks_of(weighted):
                _scale_each_kind(block, kinds, self.kind_lengths_)
        return weighted


def _average_lengths(counts: Sparse, kinds: Indices | None) -> Floats:
    """The mean number of terms of each kind in a document. `kinds` has each column's kind."""
    totals = per_term(counts, counts.data)
    by_kind = totals.sum(keepdims=True) if kinds is None else np.bincount(kinds, totals)
    return np.where(by_kind > 0, by_kind / counts.shape[0], 1)


def _local_values(
    weight: Weight, counts: RowBlock, kinds: Indices | None, averages: Floats | None
) -> Floats:
    """The weight of each stored count, in a new array."""
    wanted, given = _arguments_of(weight), {}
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
    values = np.asarray(weight(counts.data.astype(np.float32), **given), np.float32)
    if values.shape != counts.data.shape or not np.isfinite(values).all():
        raise ValueError("a local weight must return a finite number for each count it is given")
    return values


def _arguments_of(weight: Weight) -> set[str]:
    """The names of its arguments after the counts."""
    if isinstance(weight, np.ufunc):  # such as numpy.log1p, which may have no signature
        return set()
    return set(list(inspect.signature(weight).parameters)[1:])


def _scale_each_kind(block: RowBlock, kinds: Indices, lengths: Floats) -> None:
    """Scale each document's terms of each kind to that kind's length, in place.

    A row's terms of one kind are adjacent, so it is quickest to sum them as runs.
    """
    kind, number = kinds.take(block.indices), len(lengths)
    changes = np.flatnonzero(kind[1:] != kind[:-1]) + 1
    bounds = np.union1d(changes, block.indptr)
    starts = bounds[:-1]
    places = (block.indptr.searchsorted(starts, "right") - 1) * number + kind[starts]
    squares = np.add.reduceat(np.square(block.data, dtype=np.float64), starts)
    scales = ratio(lengths[kind[starts]], np.sqrt(np.bincount(places, squares)[places]))
    block.data[:] *= np.repeat(scales.astype(np.float32), np.diff(bounds))


def _named(name: str | Weight, weights: dict[str, Weight], option: str) -> Weight:
    if not isinstance(name, str):
        return name
    if name not in weights:
        raise ValueError(
            f"Weighting({option}={name!r}): unknown weight. {did_you_mean(name, weights)}"
        )
    return weights[name]


def _inside(y: Any) -> Flags:
    """Whether each document has the greater of two classes."""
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
