"""Building and walking large CSR matrices a block of rows at a time, to spare memory and cache."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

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


def blocks_of(matrix: Sparse) -> Iterator[Block]:
    starts, marks = matrix.indptr, range(VALUES_PER_BLOCK, matrix.nnz, VALUES_PER_BLOCK)
    for first, last in pairwise(np.unique([0, *starts.searchsorted(marks), matrix.shape[0]])):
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


class Occurrences(NamedTuple):
    """The column of every term in some documents, and where each document starts and ends."""

    columns: Indices
    bounds: Indices


def in_blocks(documents: Iterable[bytes]) -> Iterator[Occurrences]:
    """Each document is its columns as 32-bit integers. There is always a block, if only empty."""
    held, bounds = bytearray(), [0]
    for document in documents:
        if bounds[-1] >= VALUES_PER_BLOCK:
            yield Occurrences(np.frombuffer(held, np.int32), np.array(bounds))
            held, bounds = bytearray(), [0]
        held += document
        bounds.append(len(held) // 4)
    yield Occurrences(np.frombuffer(held, np.int32), np.array(bounds))


def tally(blocks: Iterable[Occurrences], width: int) -> Sparse:
    """Documents × columns counts. A column of -1 is left out. The blocks are sorted in place."""
    counts, indices, sizes = [], [], []
    for columns, bounds in blocks:
        for start, end in pairwise(bounds.tolist()):
            columns[start:end].sort()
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


def _drained(pieces: list[Floats] | list[Indices]) -> Floats:
    whole = np.concatenate(pieces)
    pieces.clear()
    return whole
