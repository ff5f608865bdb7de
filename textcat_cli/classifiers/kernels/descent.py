"""Linear SVMs for sixteen categories at a time, by dual coordinate descent (Hsieh et al. 2008).

The problem is that of scikit-learn's `LinearSVC`: the squared hinge loss, an L2 penalty, and an
intercept that is the weight of a feature of constant 1. So is the method, but LIBLINEAR reads
the documents once per category, and spends its time fetching one weight per term from memory.
Here one fetch brings a term's weights for sixteen categories, a *lane* each. No lane reads
another, so a category's weights do not depend on the categories beside it.

The constant feature makes every two documents overlap, which doubles the sweeps needed. So within
a sweep the intercept moves by only a share of each step, its `pace`, and it makes up the rest
between sweeps. The solution is the same.

In a large corpus most documents settle early. Between whole sweeps, a lane then visits only those
that are *restless*. Only a whole sweep can show it to be solved.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from textcat_cli.arrays import LANES, Flags, Floats, Indices, Sparse
from textcat_cli.lanes import compiled, load, prefetch, spread, store, zeros

MOST_SWEEPS = 1000
SLOWEST_PACE = 0.05
# From so many documents, the first sweeps are whole, and then every so many.
MANY_DOCUMENTS, FIRST_WHOLE, EVERY_WHOLE = 50_000, 2, 10
CALM = 0.2  # a document rests once its gradient is below this share of the tolerance


class Solution(NamedTuple):
    coefficients: Floats
    intercepts: Floats
    converged: bool


class _Duals(NamedTuple):
    """Tables of documents × lanes."""

    signs: Indices  # 1 inside the lane's category, and -1 outside
    ridges: Floats  # 1 / (2 × cost): what the squared hinge adds to the dual's diagonal
    curvatures: Floats  # that diagonal
    alphas: Floats
    restless: NDArray[np.uint16]  # a bit for each lane


def solve(
    vectors: Sparse,
    inside: Flags,
    costs: Floats,
    boosts: Floats | None,
    tolerance: float,
    seed: int,
) -> Solution:
    """One SVM per column of `inside`, of which there are at most `LANES`.

    `costs` has C for the documents outside each category, and in a second row for those inside.
    `boosts`, if any, multiplies each feature by a number for each category, and the coefficients
    returned include it. A category is solved after a sweep with no gradient over `tolerance`.
    """
    count, documents = inside.shape[1], len(inside)
    matrix = vectors.indptr, vectors.indices, vectors.data.astype(np.float32, copy=False)
    squared_boosts = None if boosts is None else _in_lanes(np.square(boosts))
    ridge_outside, ridge_inside = (0.5 / costs).astype(np.float32)
    squares, ridges = zeros(documents), _in_lanes(np.where(inside, ridge_inside, ridge_outside))
    _squared_lengths(matrix, squared_boosts, squares)
    # With few documents or a small C the intercept is weakly determined, and needs the full pace.
    firmness = (1 / (1 + ridges)).sum(axis=0)
    pace = np.clip(50 / firmness, SLOWEST_PACE, 1)
    signs = np.pad(2 * inside.astype(np.int8) - 1, ((0, 0), (0, LANES - count)))
    squares += pace
    squares += ridges
    restless = np.empty(documents, np.uint16)
    duals = _Duals(np.ascontiguousarray(signs), ridges, squares, zeros(documents), restless)

    weights = zeros(vectors.shape[1] + 1)  # the last row holds the intercepts
    unsolved, intercepts = np.arange(LANES) < count, np.zeros(LANES, np.float32)
    # For the same error in the weights, the largest of more gradients is larger.
    tolerance *= float(np.clip(documents / MANY_DOCUMENTS, 1, 4) ** 0.5)
    random = np.random.default_rng(seed)
    for sweep in range(1, MOST_SWEEPS + 1):
        whole = documents < MANY_DOCUMENTS or max(sweep - FIRST_WHOLE, 0) % EVERY_WHOLE == 0
        lanes = np.packbits(unsolved, bitorder="little").view("<u2")
        restless[:] = lanes if whole else restless & lanes
        order, (worst, scratch) = random.permutation(documents), zeros(2)
        order, calm = order[restless[order] > 0], CALM * tolerance
        _sweep(matrix, squared_boosts, order, duals, pace, calm, weights, worst, scratch)
        # `rest` is the part of the intercepts' steps that the pace held back.
        rest, intercepts = (1 - pace) * (weights[-1] - intercepts), weights[-1].copy()
        if whole:
            unsolved &= np.maximum(worst, np.abs(rest)) >= tolerance
        if not unsolved.any():
            break
        weights[-1] += rest * unsolved
    return Solution(weights[:-1, :count], intercepts[:count], not unsolved.any())


def _in_lanes(columns: Floats) -> Floats:
    table = zeros(len(columns))
    table[:, : columns.shape[1]] = columns
    return table


_Matrix = tuple[Indices, Indices, Floats]


@compiled
def _squared_lengths(matrix: _Matrix, squared_boosts: Floats | None, squares: Floats) -> None:
    starts, terms, values = matrix
    for document in range(len(squares)):
        total = spread(0)
        for at in range(np.uint64(starts[document]), np.uint64(starts[document + 1])):
            square = spread(values[at] * values[at])
            if squared_boosts is not None:
                square = square * load(squared_boosts, terms[at])
            total = total + square
        store(squares, document, total)


@compiled
def _sweep(
    matrix: _Matrix,
    squared_boosts: Floats | None,
    order: Indices,
    duals: _Duals,
    pace: Floats,
    calm: float,
    weights: Floats,
    worst: Floats,
    scratch: Floats,
) -> None:
    """Move each document's alphas to their optimum. `worst` gets each lane's largest gradient."""
    starts, terms, values = matrix
    signs, ridges, curvatures, alphas, restless = duals
    intercepts = len(weights) - 1
    for turn, document in enumerate(order):
        # In a large matrix, waiting for a random row would take half of the time.
        coming = order[min(turn + 1, len(order) - 1)]
        for place in range(starts[coming], starts[coming + 1], LANES):
            prefetch(terms, place)
            prefetch(values, place)
        prefetch(ridges, coming * LANES)
        prefetch(curvatures, coming * LANES)
        prefetch(alphas, coming * LANES)
        # Unsigned, so that Numba spends no time on allowing for negative indices.
        first, last = np.uint64(starts[document]), np.uint64(starts[document + 1])
        margins = load(weights, intercepts)
        for at in range(first, last):
            margins = margins + spread(values[at]) * load(weights, terms[at])
        store(scratch, 0, margins)

        moved = False
        for lane in range(LANES):
            alpha, sign = alphas[document, lane], np.float32(signs[document, lane])
            gradient = sign * scratch[lane] - 1 + ridges[document, lane] * alpha
            scratch[lane] = 0
            if not restless[document] >> lane & 1:
                continue
            if (abs(gradient) < calm) if alpha > 0 else (gradient > calm):
                restless[document] ^= 1 << lane
            if alpha > 0 or gradient < 0:
                worst[lane] = max(worst[lane], abs(gradient))
                alphas[document, lane] = max(alpha - gradient / curvatures[document, lane], 0.0)
                scratch[lane] = sign * (alphas[document, lane] - alpha)
                moved = True
        if not moved:
            continue

        steps = load(scratch, 0)
        store(weights, intercepts, load(weights, intercepts) + load(pace, 0) * steps)
        for at in range(first, last):
            term, change = terms[at], spread(values[at]) * steps
            if squared_boosts is not None:
                change = change * load(squared_boosts, term)
            store(weights, term, load(weights, term) + change)
