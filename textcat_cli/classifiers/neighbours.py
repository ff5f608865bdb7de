"""Exact nearest neighbours by Euclidean distance, a block of queries at a time.

Equal distances go to the earlier training document. Dense vectors are screened in single
precision, and whatever rounding leaves in doubt is settled in double precision. So a query's
neighbours do not depend on the path that found them, nor on the other queries.

Every search returns queries × count positions in the training vectors, each row ascending.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg.blas import sgemm

from textcat_cli.arrays import Flags, Floats, Indices, Vectors
from textcat_cli.features.reduction import lengths, prefix, squared_lengths, unit_length

# Queries per block: few enough that their distances stay in the processor's cache.
BLOCK = 32
GROUPS_PER_NEIGHBOUR = 16
VALUES_AT_ONCE = 1 << 21
EPSILON = float(np.finfo(np.float32).eps)


def nearest(training: Vectors, queries: Vectors, count: int) -> Indices:
    """The plain search. `training` has at least `count` rows."""
    if sparse.issparse(training):
        return _nearest_sparse(training, queries, count)
    squares = squared_lengths(training)
    screen = _Screen(len(training), count)
    offsets = screen.padded(-squares / 2, -np.inf)
    columns = screen.padded(training.T, 0)
    slack = _slack(training.shape[1]) * (squares.max() + squared_lengths(queries))
    found = np.empty((len(queries), count), np.intp)
    for block in _blocks(len(queries), 4 * BLOCK):
        closeness = queries[block] @ columns
        closeness += offsets
        candidates = screen.candidates(closeness, slack[block, None], 0)
        found[block] = _table(_settle(training, queries[block], candidates, count), count)
    return found


def nearest_at_each_k(
    training: Floats, queries: Floats, ks: Sequence[int], count: int
) -> Iterator[Indices]:
    """What `nearest` gives for the unit-length prefixes of SVD coordinates, for each of `ks`.

    The dot products at one k are those at the k before plus the new dimensions', so all of
    the ascending `ks` together cost one matrix product. No prefix may be all zeros.
    """
    screen = _Screen(len(training), count)
    steps = list(_steps(training, queries, ks, screen))
    found: list[list[_Candidates]] = [[] for _ in ks]
    for block in _blocks(len(queries), BLOCK):
        closeness = screen.padded(np.zeros((len(queries[block]), len(training)), bool), -np.inf)
        for step, pieces in zip(steps, found, strict=True):
            closeness *= step.shrink
            sgemm(1, step.training.T, step.queries[block].T, 1, closeness.T, overwrite_c=True)
            pieces.append(screen.candidates(closeness, step.slack[block], block.start))
            if len(pieces[-1].rows) > 8 * count * BLOCK:  # many ties: settle now, to bound memory
                pieces[-1] = _settle(training, queries, pieces[-1], count, step.k)
    for step, pieces in zip(steps, found, strict=True):
        candidates = _Candidates(*map(np.concatenate, zip(*pieces, strict=True)))
        candidates = _trimmed(candidates, step.slack[:, 0], count)
        yield _table(_settle(training, queries, candidates, count, step.k), count)


class _Candidates(NamedTuple):
    """Pairs of a query (ascending) and a training document, and how close they seemed."""

    rows: Indices
    columns: Indices
    values: Floats

    def only(self, keep: Flags) -> "_Candidates":
        return _Candidates(self.rows[keep], self.columns[keep], self.values[keep])


class _Step(NamedTuple):
    """From one k to the next: `shrink` rescales the old products for the longer vectors."""

    k: int
    shrink: Floats
    training: Floats
    queries: Floats
    slack: Floats


def _steps(
    training: Floats, queries: Floats, ks: Sequence[int], screen: "_Screen"
) -> Iterator[_Step]:
    # A query's length changes no order. At length 1 in full, all products lie from -1 to 1.
    queries = unit_length(queries)
    length, query_length = np.zeros(len(training)), np.zeros(len(queries))
    for number, (done, k) in enumerate(pairwise([0, *ks])):
        before, length = length, np.hypot(length, lengths(training[:, done:k]))
        query_length = np.hypot(query_length, lengths(queries[:, done:k]))
        yield _Step(
            k,
            screen.padded(before / length, 1),
            screen.padded(training[:, done:k].T / length, 0),
            np.ascontiguousarray(queries[:, done:k]),
            (_slack(k + 2 * number) * query_length[:, None]).astype(np.float32),
        )


def distances(training: Vectors, queries: Vectors, rows: Indices, columns: Indices) -> Floats:
    """The distance from each of `queries[rows]` to its partner in `training[columns]`."""
    result = np.empty(len(rows))
    per_pair = 1 + sum(side.size // max(1, side.shape[0]) for side in (training, queries))
    for pairs in _blocks(len(rows), max(1, VALUES_AT_ONCE // per_pair)):
        result[pairs] = lengths(queries[rows[pairs]].astype(np.float64) - training[columns[pairs]])
    return result


class _Screen:
    """Finds each row's largest values without sorting the row.

    The columns are dealt into groups. At least `count` values reach the count-th largest of the
    groups' maxima, so only the groups that reach it need a second look.
    """

    def __init__(self, size: int, count: int) -> None:
        self.count = count
        self.groups = min(size, GROUPS_PER_NEIGHBOUR * count)
        self.width = self.groups * -(-size // self.groups)

    def padded(self, values: Floats, filler: float) -> Floats:
        result = np.full((*values.shape[:-1], self.width), filler, np.float32)
        result[..., : values.shape[-1]] = values
        return result

    def candidates(self, closeness: Floats, slack: Floats, first_row: int) -> _Candidates:
        """Every value within `slack` of its row's top `count`, and a few more."""
        dealt = closeness.reshape(len(closeness), -1, self.groups)
        maxima = dealt.max(axis=1)
        cut = np.partition(maxima, -self.count, axis=1)[:, -self.count, None] - slack
        rows, groups = divmod((maxima >= cut).ravel().nonzero()[0], self.groups)
        values = dealt[rows, :, groups]
        hits = (values >= cut[rows]).ravel().nonzero()[0]
        picked, depths = divmod(hits, dealt.shape[1])
        columns = depths * self.groups + groups[picked]
        return _Candidates(rows[picked] + first_row, columns, values.ravel()[hits])


def _trimmed(candidates: _Candidates, slack: Floats, count: int) -> _Candidates:
    """Without the screen's few more. The values lie from -1 to 1, so one sort ranks all rows."""
    rows, _, values = candidates
    keys = 4.0 * rows - values
    cuts = np.sort(keys)[np.searchsorted(rows, np.arange(len(slack))) + count - 1] + slack
    keep = keys <= cuts[rows] + np.spacing(keys)
    return candidates.only(keep)


def _settle(
    training: Floats, queries: Floats, candidates: _Candidates, count: int, k: int | None = None
) -> _Candidates:
    """Each query's `count` nearest candidates; with `k`, between unit-length prefixes."""
    rows, columns, _ = candidates
    doubtful = np.flatnonzero(np.bincount(rows)[rows] > count)
    asking, row_places = np.unique(rows[doubtful], return_inverse=True)
    asked, column_places = np.unique(columns[doubtful], return_inverse=True)
    training, queries = training[asked, :k], queries[asking, :k]
    if k:
        training, queries = prefix(training, k), prefix(queries, k)
    exact = distances(training, queries, row_places, column_places)
    ranks = np.arange(len(doubtful)) - np.searchsorted(row_places, row_places)
    keep = np.ones(len(rows), bool)
    keep[doubtful[np.lexsort((column_places, exact, row_places))[ranks >= count]]] = False
    return candidates.only(keep)


def _table(settled: _Candidates, count: int) -> Indices:
    return np.sort(settled.columns.reshape(-1, count), axis=1)


def _nearest_sparse(training: Vectors, queries: Vectors, count: int) -> Indices:
    squares = squared_lengths(training)
    squares[np.abs(squares - 1) < 8 * EPSILON] = 1  # so that unit vectors can tie
    columns = training.T.tocsr().astype(np.float64)
    found = np.empty((queries.shape[0], count), np.intp)
    for block in _blocks(queries.shape[0], max(1, VALUES_AT_ONCE // training.shape[0])):
        closeness = (queries[block].astype(np.float64) @ columns).toarray() - squares / 2
        cut = np.partition(closeness, -count, axis=1)[:, -count, None]
        above, tied = closeness > cut, closeness == cut
        places = count - above.sum(axis=1, keepdims=True)
        chosen = above | (tied & (tied.cumsum(axis=1, dtype=np.int32) <= places))
        found[block] = np.nonzero(chosen)[1].reshape(-1, count)
    return found


def _slack(dimensions: int) -> float:
    """A bound on how far rounding can move two dot products of unit vectors apart."""
    return (dimensions + 16) * EPSILON


def _blocks(total: int, size: int) -> Iterator[slice]:
    return (slice(start, start + size) for start in range(0, total, size))
