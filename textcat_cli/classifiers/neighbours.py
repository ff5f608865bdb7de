"""Exact nearest neighbours by Euclidean distance, a block of queries at a time.

Equal distances go to the earlier training document. Dense vectors are screened in single
precision, and whatever rounding leaves in doubt is settled in double precision. So a query's
neighbours do not depend on the path that found them, nor on the other queries.

Every search returns queries × count positions in the training vectors, each row ascending.
"""

import numpy as np
from scipy import sparse

from textcat_cli.arrays import Indices, Vectors
from textcat_cli.classifiers.screening import (
    EPSILON,
    VALUES_AT_ONCE,
    Screen,
    as_table,
    blocks,
    rounding_slack,
    settle,
)
from textcat_cli.features.reduction import squared_lengths

# Queries per block: few enough that their distances stay in the processor's cache.
BLOCK = 128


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
    for block in blocks(len(queries), BLOCK):
        closeness = queries[block] @ columns
        closeness += offsets
        candidates = screen.candidates(closeness, slack[block, None])
        found[block] = as_table(settle(training, queries[block], candidates, count), count)
    return found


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
