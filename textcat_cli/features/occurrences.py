"""From the terms that occur in each document to a matrix of their counts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from textcat_cli.arrays import Indices, Sparse
from textcat_cli.features.ngrams import Lists
from textcat_cli.features.rows import spans_of, with_values


class Columns(NamedTuple):
    """Each n-gram's column, or -1: a list per document or, if there are `chunks`, per chunk."""

    columns: Lists
    chunks: Lists | None

    def of(self, documents: Indices) -> Lists:
        lists = Lists(documents, np.arange(len(documents) + 1))
        if self.chunks is not None:
            lists = lists.expanded(self.chunks)
        return lists.expanded(self.columns)

    def sizes(self) -> Indices:
        """The number of n-grams in each document."""
        sizes = np.diff(self.columns.bounds)
        if self.chunks is None:
            return sizes
        ends: Indices = np.r_[0, sizes.take(self.chunks.items).cumsum()]
        return np.diff(ends[self.chunks.bounds])


class Occurrences:
    """A documents × terms matrix that is not yet made. It takes about a tenth of the memory."""

    def __init__(self, kinds: Sequence[Columns], width: int) -> None:
        self._kinds, self._width = kinds, width
        self.sizes: Indices = np.sum([kind.sizes() for kind in kinds], axis=0)

    def counted(self) -> Sparse:
        counts = self[np.arange(len(self.sizes))]
        return with_values(counts, counts.data.astype(np.float32))

    def __getitem__(self, documents: Indices) -> Sparse:
        """These documents' rows, in the narrowest type of integer that holds their counts."""
        most = np.r_[0, self.sizes[documents].cumsum()]  # if no term came twice
        columns, counts = np.empty(most[-1], np.int32), np.empty(most[-1], np.uint8)
        starts = np.zeros(len(most), np.int32 if most[-1] < 2**31 else np.int64)
        for first, last in spans_of(most):
            (own, bounds), times = self._distinct(documents[first:last])
            wide_enough = np.result_type(counts, np.min_scalar_type(times.max(initial=0)))
            counts = counts.astype(wide_enough, copy=False)
            starts[first : last + 1] = starts[first] + bounds
            columns[starts[first] : starts[last]] = own
            counts[starts[first] : starts[last]] = times
        parts = counts[: starts[-1]], columns[: starts[-1]], starts
        return sparse.csr_array(parts, shape=(len(documents), self._width))

    def _distinct(self, documents: Indices) -> tuple[Lists, Indices]:
        """Each document's columns in order, and how often each occurs.

        A key stands for a document and a column, so one sort serves all the documents.
        """
        offsets = np.arange(len(documents) + 1) * self._width
        offsets = offsets.astype(np.int32 if offsets[-1] < 2**31 else np.int64)
        lists = (kind.of(documents) for kind in self._kinds)
        keys = np.concatenate(
            [(items + offsets[:-1].repeat(np.diff(bounds)))[items >= 0] for items, bounds in lists]
        )
        keys.sort()
        changes = np.ones(len(keys) + 1, bool)
        changes[1:-1] = keys[1:] != keys[:-1]
        runs = np.flatnonzero(changes)
        keys = keys.take(runs[:-1])
        bounds = keys.searchsorted(offsets)
        return Lists(keys - offsets[:-1].repeat(np.diff(bounds)), bounds), np.diff(runs)
