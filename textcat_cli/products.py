"""Compiled products with a narrow matrix, whose width is a whole number of lanes.

On these, BLAS spends a third of its time packing, and SciPy's sparse product is four times slower.
"""

import numpy as np
from scipy import sparse

from textcat_cli.arrays import LANES, Floats, Indices, Vectors
from textcat_cli.lanes import compiled, load, multiply_add, spread, store, zeros


def times(left: Vectors, right: Floats) -> Floats:
    """left @ right, where `left` is dense or CSR. Only single precision is compiled."""
    if left.dtype != np.float32:
        return np.asarray(left @ right)
    product = zeros(left.shape[0], right.shape[1])
    right = np.ascontiguousarray(right, np.float32)
    if sparse.issparse(left):
        _multiply_sparse(left.indptr, left.indices, left.data, right, product)
    else:
        multiply(left, right, product)
    return product


@compiled
def multiply(left: Floats, right: Floats, product: Floats) -> None:
    """product = left @ right, four rows at a time. Those two may have further rows, left alone."""
    blocks, last = np.uint64(right.shape[1] // LANES), len(left) - 1
    for first in range(0, len(left), 4):
        i, j = np.uint64(first), np.uint64(min(first + 1, last))
        k, m = np.uint64(min(first + 2, last)), np.uint64(min(first + 3, last))
        for block in range(blocks):
            a = b = c = d = spread(0)
            for inner in range(np.uint64(left.shape[1])):
                values = load(right, inner * blocks + block)
                a = multiply_add(spread(left[i, inner]), values, a)
                b = multiply_add(spread(left[j, inner]), values, b)
                c = multiply_add(spread(left[k, inner]), values, c)
                d = multiply_add(spread(left[m, inner]), values, d)
            store(product, i * blocks + block, a)
            store(product, j * blocks + block, b)
            store(product, k * blocks + block, c)
            store(product, m * blocks + block, d)


@compiled
def _multiply_sparse(
    starts: Indices, columns: Indices, values: Floats, right: Floats, product: Floats
) -> None:
    blocks = right.shape[1] // LANES
    for row in range(len(product)):
        for block in range(blocks):
            total = spread(0)
            for at in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
                own = load(right, columns[at] * blocks + block)
                total = multiply_add(spread(values[at]), own, total)
            store(product, row * blocks + block, total)
