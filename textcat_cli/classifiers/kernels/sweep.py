"""Exact nearest neighbours at many values of k, for little more than the cost of the largest.

The dot products at one k are those at the k before plus the new dimensions'. The neighbours at
the k before also say how close the new ones must at least be, so few documents need a second look.
Sixteen queries are searched side by side, in single precision, and `settle` decides near ties.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from textcat_cli.arrays import LANES, Floats, Indices
from textcat_cli.classifiers.neighbours import nearest, rounding_slack, settle
from textcat_cli.features.reduction import lengths, prefix, unit_length
from textcat_cli.lanes import (
    above,
    compiled,
    first_lane,
    load,
    multiply_add,
    spread,
    store,
    zeros,
)

# How many more than the neighbours wanted are kept, in case rounding misplaced the last.
SPARE = 4


def nearest_at_each_k(
    training: Floats, queries: Floats, ks: Sequence[int], count: int
) -> Iterator[Indices]:
    """What `nearest` gives for the unit-length prefixes of SVD coordinates, for each of `ks`.

    `ks` are ascending, and no prefix may be all zeros.
    """
    # A query's length changes no order. At length 1 in full, all products lie from -1 to 1.
    scaled = unit_length(queries.astype(np.float32))
    kept = min(count + SPARE, len(training))
    closeness, places = _closest(training, scaled, ks, kept)
    for step, k in enumerate(ks):
        slack = rounding_slack(k + 2 * step) * lengths(scaled[:, :k])
        cuts = np.sort(closeness[step])[:, -count] - slack
        possible = closeness[step] >= cuts[:, None]
        # If all that were kept are near ties, more may be. Those queries get the plain search.
        crowded = possible.all(axis=1) & (kept < len(training))
        rows, columns = np.nonzero(possible & ~crowded[:, None])
        found = np.empty((len(queries), count), np.intp)
        found[~crowded] = settle(training, queries, rows, places[step, rows, columns], count, k)
        if crowded.any():
            found[crowded] = nearest(prefix(training, k), prefix(queries[crowded], k), count)
        yield found


def _closest(
    training: Floats, queries: Floats, ks: Sequence[int], kept: int
) -> tuple[Floats, Indices]:
    """The largest products and their documents, in no order: ks × queries × kept."""
    size, length = len(training), np.zeros(len(training))
    padding = -size % 4
    steps: list[tuple[slice, Floats, Floats]] = []
    for done, k in pairwise([0, *ks]):
        before, length = length, np.hypot(length, lengths(training[:, done:k]))
        # `shrink` rescales the old products for the longer vectors.
        shrink: Floats = np.pad(before / length, (0, padding)).astype(np.float32)
        new: Floats = np.pad(training[:, done:k] / length[:, None], ((0, padding), (0, 0)))
        steps.append((slice(done, k), shrink, new.astype(np.float32, order="C")))

    shape = (len(ks), len(queries) + -len(queries) % LANES, kept)
    closeness, places = np.empty(shape, np.float32), np.empty(shape, np.int32)
    products, block, cuts = zeros(size + padding), zeros(queries.shape[1]), zeros(1)
    for start in range(0, len(queries), LANES):
        own = slice(start, start + LANES)
        block[:, : len(queries[own])] = queries[own].T
        best = np.tile(np.arange(kept, dtype=np.int32), (LANES, 1))
        for step, (dimensions, shrink, new) in enumerate(steps):
            _extend(products, shrink, new, block[dimensions])
            _select(products[:size], best, closeness[step, own], cuts[0])
            places[step, own] = best
    return closeness[:, : len(queries)], places[:, : len(queries)]


@compiled
def _extend(products: Floats, shrink: Floats, training: Floats, queries: Floats) -> None:
    """products = shrink × products + training @ queries, for four documents at a time."""
    for fourth in range(len(training) // 4):
        at = 4 * fourth
        a = load(products, at) * spread(shrink[at])
        b = load(products, at + 1) * spread(shrink[at + 1])
        c = load(products, at + 2) * spread(shrink[at + 2])
        d = load(products, at + 3) * spread(shrink[at + 3])
        for dimension in range(len(queries)):
            values = load(queries, dimension)
            a = multiply_add(spread(training[at, dimension]), values, a)
            b = multiply_add(spread(training[at + 1, dimension]), values, b)
            c = multiply_add(spread(training[at + 2, dimension]), values, c)
            d = multiply_add(spread(training[at + 3, dimension]), values, d)
        store(products, at, a)
        store(products, at + 1, b)
        store(products, at + 2, c)
        store(products, at + 3, d)


@compiled
def _select(products: Floats, best: Indices, heaps: Floats, cuts: Floats) -> None:
    """Replace each lane's `best` documents by those of its largest products.

    A row of `heaps` holds their products as a binary heap. `cuts` has each heap's least value.
    """
    kept, earlier = best.shape[1], best.copy()
    values = np.empty(best.shape, np.float32)
    # Most of the earlier best stay. They start in the heap, and are hidden from the scan.
    for lane in range(LANES):
        for place in range(kept - 1, -1, -1):
            document = earlier[lane, place]
            values[lane, place], products[document, lane] = products[document, lane], -np.inf
            _sink(heaps, best, lane, place, values[lane, place], document)
        cuts[lane] = heaps[lane, 0]
    for document in range(len(products)):
        passing = above(load(products, document), load(cuts, 0))
        while passing:
            lane = first_lane(passing)
            passing &= passing - 1
            _sink(heaps, best, lane, 0, products[document, lane], document)
            cuts[lane] = heaps[lane, 0]
    for lane in range(LANES):
        for place in range(kept):
            products[earlier[lane, place], lane] = values[lane, place]


@compiled
def _sink(heaps: Floats, best: Indices, lane: int, place: int, value: float, document: int) -> None:
    """Put the document at that place of the lane's heap, or as far below it as it belongs."""
    kept, child = best.shape[1], 2 * place + 1
    while child < kept:
        child += heaps[lane, min(child + 1, kept - 1)] < heaps[lane, child]
        if heaps[lane, child] >= value:
            break
        heaps[lane, place], best[lane, place] = heaps[lane, child], best[lane, child]
        place, child = child, 2 * child + 1
    heaps[lane, place], best[lane, place] = value, document
