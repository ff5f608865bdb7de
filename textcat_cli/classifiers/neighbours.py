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

from textcat_cli.arrays import Floats, Indices, Vectors
from textcat_cli.classifiers.screening import (
    EPSILON,
    VALUES_AT_ONCE,
    Candidates,
    Screen,
    as_table,
    blocks,
    rounding_slack,
    settle,
    trimmed,
)
from textcat_cli.features.reduction import lengths, squared_lengths, unit_length

# Queries per block: few enough that their distances stay in the processor's cache.
BLOCK = 32


def nearest(training: Vectors, queries: Vectors, count: int) -> Indices:
    """The plain search. `training` has at least `count` rows."""
    if sparse.issparse(training):
        return _nearest_sparse(training, queries, count)
    squares = squared_lengths(training)
    screen = Screen(len(training), count)
    offsets = screen.padded(-squares / 2, -np.inf)
    columns = screen.padded(training.T, 0)
    slack = rounding_slack(training.shape[1]) * (squares.max() + squared_lengths(queries))
    found = np.empty((len(queries), count), np.intp)
    for block in blocks(len(queries), 4 * BLOCK):
        closeness = queries[block] @ columns
        closeness += offsets
        candidates = screen.candidates(closeness, slack[block, None], 0)
        found[block] = as_table(settle(training, queries[block], candidates, count), count)
    return found


def nearest_at_each_k(
    training: Floats, queries: Floats, ks: Sequence[int], count: int
) -> Iterator[Indices]:
    """What `nearest` gives for the unit-length prefixes of SVD coordinates, for each of `ks`.

    The dot products at one k are those at the k before plus the new dimensions', so all of
    the ascending `ks` together cost one matrix product. No prefix may be all zeros.
    """
    screen = Screen(len(training), count)
    steps = list(_steps(training, queries, ks, screen))
    found: list[list[Candidates]] = [[] for _ in ks]
    for block in blocks(len(queries), BLOCK):
        closeness = screen.padded(np.zeros((len(queries[block]), len(training)), bool), -np.inf)
        for step, pieces in zip(steps, found, strict=True):
            closeness *= step.shrink
            for half in blocks(len(closeness), BLOCK // 2):  # BLAS is quickest on small products
                new = step.queries[block][half]
                sgemm(1, step.training.T, new.T, 1, closeness[half].T, overwrite_c=True)
            pieces.append(screen.candidates(closeness, step.slack[block], block.start))
            if len(pieces[-1].rows) > 8 * count * BLOCK:  # many ties: settle now, to bound memory
                pieces[-1] = settle(training, queries, pieces[-1], count, step.k)
    for step, pieces in zip(steps, found, strict=True):
        candidates = Candidates(*map(np.concatenate, zip(*pieces, strict=True)))
        candidates = trimmed(candidates, step.slack[:, 0], count)
        yield as_table(settle(training, queries, candidates, count, step.k), count)


class _Step(NamedTuple):
    """From one k to the next: `shrink` rescales the old products for the longer vectors."""

    k: int
    shrink: Floats
    training: Floats
    queries: Floats
    slack: Floats


def _steps(training: Floats, queries: Floats, ks: Sequence[int], screen: Screen) -> Iterator[_Step]:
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
            (rounding_slack(k + 2 * number) * query_length[:, None]).astype(np.float32),
        )


def _nearest_sparse(training: Vectors, queries: Vectors, count: int) -> Indices:
    squares = squared_lengths(training)
    squares[np.abs(squares - 1) < 8 * EPSILON] = 1  # so that unit vectors can tie
    columns = training.T.tocsr().astype(np.float64)
    found = np.empty((queries.shape[0], count), np.intp)
    for block in blocks(queries.shape[0], max(1, VALUES_AT_ONCE // training.shape[0])):
        closeness = (queries[block].astype(np.float64) @ columns).toarray() - squares / 2
        cut = np.partition(closeness, -count, axis=1)[:, -count, None]
        above, tied = closeness > cut, closeness == cut
        places = count - above.sum(axis=1, keepdims=True)
        chosen = above | (tied & (tied.cumsum(axis=1, dtype=np.int32) <= places))
        found[block] = np.nonzero(chosen)[1].reshape(-1, count)
    return found
