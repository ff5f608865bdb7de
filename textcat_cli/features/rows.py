"""Building and walking large CSR matrices a block of rows at a time, to spare memory and cache."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from textcat_cli.arrays import Floats, Indices, Sparse, Vectors

VALUES_PER_BLOCK = 1 << 17


class Block(NamedTuple):
    """Some rows of a CSR matrix, as views. `places` is where their values lie in its `data`."""

    data: Floats
    indices: Indices
    indptr: Indices
    rows: slice
    places: slice


def spans_of(bounds: Indices) -> Iterator[tuple[int, int]]:
    """Where each block starts and stops, for rows whose values lie between these `bounds`."""
    marks = np.arange(VALUES_PER_BLOCK, bounds[-1], VALUES_PER_BLOCK)
    return pairwise([0, *sorted({*bounds.searchsorted(marks).tolist(), len(bounds) - 1})])


def blocks_of(matrix: Sparse) -> Iterator[Block]:
    starts = matrix.indptr
    for first, last in spans_of(starts):
        places, own = slice(starts[first], starts[last]), starts[first : last + 1] - starts[first]
        yield Block(matrix.data[places], matrix.indices[places], own, slice(first, last), places)


def with_values(matrix: Sparse, values: Floats) -> Sparse:
    """A matrix with other values in the same places. It shares the index arrays."""
    return sparse.csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape)


def rows_at(matrix: Vectors, rows: Indices) -> Vectors:
    """`matrix[rows]`, but without a copy where they are a sparse matrix's first rows, in order."""
    if not (sparse.issparse(matrix) and np.array_equal(rows, np.arange(len(rows)))):
        return matrix[rows]
    starts = matrix.indptr[: len(rows) + 1]
    parts = matrix.data[: starts[-1]], matrix.indices[: starts[-1]], starts
    return sparse.csr_array(parts, shape=(len(rows), matrix.shape[1]))


def per_term(counts: Sparse, values: Floats | None = None) -> Floats:
    """Add up `values`, one per stored count, for each column. With none, count its documents."""
    totals = np.zeros(counts.shape[1])
    for block in blocks_of(counts):
        added = 1.0 if values is None else values[block.places].astype(np.float64)
        np.add.at(totals, block.indices, added)
    return totals


class Lists(NamedTuple):
    """Lists of numbers, laid end to end: list i is `items[bounds[i] : bounds[i + 1]]`."""

    items: Indices
    bounds: Indices

    def part(self, start: int, stop: int) -> "Lists":
        bounds = self.bounds[start : stop + 1]
        return Lists(self.items[bounds[0] : bounds[-1]], bounds - bounds[0])

    def expanded(self, meanings: "Lists") -> "Lists":
        """With each item replaced by the list of that number in `meanings`."""
        starts = meanings.bounds.take(self.items)
        sizes = meanings.bounds.take(self.items + 1) - starts
        ends = np.concatenate([[0], np.cumsum(sizes)])
        places = np.repeat(starts - ends[:-1], sizes)
        places += np.arange(len(places))
        return Lists(meanings.items.take(places), ends[self.bounds])


def merged(parts: Sequence[Lists]) -> Lists:
    """List i of every part, joined and sorted, for each i."""
    bounds = np.sum([part.bounds for part in parts], axis=0)
    items, filled = np.empty(bounds[-1], np.int32), bounds[:-1].copy()
    for part in parts:
        spans = zip(filled.tolist(), pairwise(part.bounds.tolist()), strict=True)
        for at, (start, end) in spans:
            items[at : at + end - start] = part.items[start:end]
        filled += np.diff(part.bounds)
    for start, end in pairwise(bounds.tolist()):
        items[start:end].sort()
    return Lists(items, bounds)


def tally(blocks: Iterable[Lists], width: int) -> Sparse:
    """Documents × columns counts, from each document's sorted columns. Any below 0 is left out."""
    counts, indices, sizes = [], [], []
    for columns, bounds in blocks:
        changes = np.ones(len(columns) + 1, bool)
        changes[1:-1] = columns[1:] != columns[:-1]
        changes[bounds] = True
        runs = np.flatnonzero(changes)
        distinct = columns[runs[:-1]]
        known = distinct >= 0
        counts.append(np.diff(runs)[known].astype(np.float32))
        indices.append(distinct[known])
        sizes.append(np.diff(runs[:-1][known].searchsorted(bounds)))
    starts = np.cumsum(np.concatenate([[0], *sizes]))
    starts = starts.astype(np.int32 if starts[-1] < 2**31 else np.int64)
    parts = _drained(counts), _drained(indices), starts
    return sparse.csr_array(parts, shape=(len(starts) - 1, width))


def _drained(pieces: list[Any]) -> Any:
    """The pieces as one array. They are freed before the next array is joined."""
    whole = np.concatenate(pieces)
    pieces.clear()
    return whole
