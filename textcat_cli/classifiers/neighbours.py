"""Exact nearest neighbours by Euclidean distance, a block of queries at a time.

Equal distances go to the earlier training document. Dense vectors are screened in single
precision, and whatever rounding leaves in doubt is settled in double precision. So a query's
neighbours do not depend on the path that found them, nor on the other queries.

Every search returns queries × count positions in the training vectors, each row ascending.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse
from scipy.linalg.blas import sgemm

from textcat_cli.arrays import Floats, Indices, Vectors
from textcat_cli.features.reduction import lengths, prefix, unit_length
from textcat_cli.metrics.scoring import ratio

# Queries per block: few enough that their distances stay in the processor's cache.
BLOCK = 16
GROUPS_PER_NEIGHBOUR = 16
VALUES_AT_ONCE = 1 << 21
EPSILON = float(np.finfo(np.float32).eps)


def nearest(training: Vectors, queries: Vectors, count: int) -> Indices:
    """The plain search. `training` has at least `count` rows."""
    if sparse.issparse(training):
        return _nearest_sparse(training, queries, count)
    squares = lengths(training) ** 2
    screen = _Screen(len(training), count)
    offsets = screen.padded(-squares / 2, -np.inf)
    columns = screen.padded(training.T, 0)
    slack = _slack(training.shape[1]) * (squares.max() + lengths(queries) ** 2)
    found = np.empty((len(queries), count), np.intp)
    for block in _blocks(len(queries), 4 * BLOCK):
        closeness = queries[block] @ columns
        closeness += offsets
        rows, candidates = screen.candidates(closeness, slack[block, None])
        found[block] = _settle(training, queries[block], rows, candidates, count)
    return found


def nearest_at_each_k(
    training: Floats, queries: Floats, ks: Sequence[int], count: int
) -> Iterator[Indices]:
    """What `nearest` gives for the unit-length prefixes of SVD coordinates, for each of `ks`.

    The dot products at one k are those at the k before plus the new dimensions', so all of
    the ascending `ks` together cost one matrix product. No prefix may be all zeros.
    """
    screen = _Screen(len(training), count)
    # Scaling first changes no prefix's direction, and keeps the products in range.
    columns, unit_queries = screen.padded(unit_length(training).T, 0), unit_length(queries)
    scales = [screen.padded(ratio(1, lengths(columns[:k, : len(training)].T)), 0) for k in ks]
    slacks = [_slack(k) * lengths(unit_queries[:, :k])[:, None] for k in ks]
    found: list[list[tuple[Indices, Indices]]] = [[] for _ in ks]
    for block in _blocks(len(queries), BLOCK):
        rows = unit_queries[block]
        dots = np.zeros((len(rows), screen.width), np.float32)
        closeness = np.empty_like(dots)
        for i, (done, k) in enumerate(zip([0, *ks], ks, strict=False)):
            sgemm(1, columns[done:k].T, rows[:, done:k].T, 1, dots.T, overwrite_c=True)
            np.multiply(dots, scales[i], out=closeness)
            closeness[:, len(training) :] = -np.inf
            row, candidates = screen.candidates(closeness, slacks[i][block])
            if len(row) > 4 * count * len(rows):  # many ties: settle now, to bound the memory
                used, places = np.unique(candidates, return_inverse=True)
                pair = prefix(training[used], k), prefix(queries[block], k)
                candidates = used[_settle(*pair, row, places, count).ravel()]
                row = np.arange(len(rows)).repeat(count)
            found[i].append((row + block.start, candidates))
    for k, pieces in zip(ks, found, strict=True):
        row, candidates = map(np.concatenate, zip(*pieces, strict=True))
        yield _settle(prefix(training, k), prefix(queries, k), row, candidates, count)


def distances(training: Vectors, queries: Vectors, rows: Indices, columns: Indices) -> Floats:
    """The distance from each of `queries[rows]` to its partner in `training[columns]`."""
    result = np.empty(len(rows))
    per_pair = training.size // training.shape[0] + queries.size // queries.shape[0] + 1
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

    def candidates(self, closeness: Floats, slack: Floats) -> tuple[Indices, Indices]:
        """Rows (ascending) and columns of all values within `slack` of a row's top `count`."""
        dealt = closeness.reshape(len(closeness), -1, self.groups)
        maxima = dealt.max(axis=1)
        cut = np.partition(maxima, -self.count, axis=1)[:, -self.count, None] - slack
        rows, groups = np.divmod(np.flatnonzero(maxima >= cut), self.groups)
        values = dealt[rows, :, groups]
        hits, depths = np.divmod(np.flatnonzero(values >= cut[rows]), dealt.shape[1])
        return rows[hits], depths * self.groups + groups[hits]


def _settle(
    training: Floats, queries: Floats, rows: Indices, found: Indices, count: int
) -> Indices:
    """Cut each query's candidates down to its `count` nearest."""
    sizes = np.bincount(rows, minlength=len(queries))
    doubtful = np.flatnonzero(sizes[rows] > count)
    exact = distances(training, queries, rows[doubtful], found[doubtful])
    found[doubtful] = found[doubtful[np.lexsort((found[doubtful], exact, rows[doubtful]))]]
    return np.sort(found[(np.cumsum(sizes) - sizes)[:, None] + np.arange(count)], axis=1)


def _nearest_sparse(training: Vectors, queries: Vectors, count: int) -> Indices:
    squares = lengths(training) ** 2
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
