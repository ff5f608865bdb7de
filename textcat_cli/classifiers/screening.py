"""Picking each query's nearest documents out of a block of single-precision similarities."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from textcat_cli.arrays import Floats, Indices, Vectors
from textcat_cli.features.reduction import lengths, prefix

GROUPS_PER_NEIGHBOUR = 16
VALUES_AT_ONCE = 1 << 21
EPSILON = float(np.finfo(np.float32).eps)


class Candidates(NamedTuple):
    """Pairs of a query (ascending) and a training document that may be among its nearest."""

    rows: Indices
    columns: Indices


class Screen:
    """Finds each row's largest values without sorting the row.

    Column j belongs to group j % groups. Take each group's maximum, and the count-th largest of
    those as a cut. At least `count` values reach the cut, so groups below it can be ignored.
    """

    def __init__(self, size: int, count: int) -> None:
        self.count = count
        self.groups = min(size, GROUPS_PER_NEIGHBOUR * count)
        self.width = self.groups * -(-size // self.groups)

    def padded(self, values: Floats, filler: float) -> Floats:
        result = np.full((*values.shape[:-1], self.width), filler, np.float32)
        result[..., : values.shape[-1]] = values
        return result

    def candidates(self, closeness: Floats, slack: Floats) -> Candidates:
        """Every value within `slack` of its row's `count` largest, and perhaps a few lower ones."""
        dealt = closeness.reshape(len(closeness), -1, self.groups)
        maxima = dealt.max(axis=1)
        cut = np.sort(maxima)[:, -self.count, None] - slack
        rows, groups = divmod((maxima >= cut).ravel().nonzero()[0], self.groups)
        values = dealt[rows, :, groups]
        hits = (values >= cut[rows]).ravel().nonzero()[0]
        picked, depths = divmod(hits, dealt.shape[1])
        columns = depths * self.groups + groups[picked]
        return Candidates(rows[picked], columns)


def rounding_slack(dimensions: int) -> float:
    """A bound on how far rounding can move two dot products of unit vectors apart."""
    return (dimensions + 16) * EPSILON


def settle(
    training: Floats, queries: Floats, candidates: Candidates, count: int, k: int | None = None
) -> Candidates:
    """Keep each query's `count` nearest candidates, by distances in double precision.

    With `k`, distances are between the first `k` coordinates, scaled to length 1.
    """
    rows, columns = candidates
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
    return Candidates(rows[keep], columns[keep])


def as_table(settled: Candidates, count: int) -> Indices:
    return np.sort(settled.columns.reshape(-1, count), axis=1)


def distances(training: Vectors, queries: Vectors, rows: Indices, columns: Indices) -> Floats:
    """The distance from each of `queries[rows]` to its partner in `training[columns]`."""
    result = np.empty(len(rows))
    per_pair = 1 + sum(side.size // max(1, side.shape[0]) for side in (training, queries))
    for pairs in blocks(len(rows), max(1, VALUES_AT_ONCE // per_pair)):
        result[pairs] = lengths(queries[rows[pairs]].astype(np.float64) - training[columns[pairs]])
    return result


def blocks(total: int, size: int) -> Iterator[slice]:
    return (slice(start, start + size) for start in range(0, total, size))
