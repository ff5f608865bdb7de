"""Scaling vectors to length 1, and the singular value decomposition.

The SVD is block Lanczos with full reorthogonalisation (Golub and Van Loan, Matrix Computations),
converged to rounding error. ARPACK finds the same vectors one at a time. In blocks the work is
matrix products, which are faster; `python -m benchmarks.scale` times the two side by side.
"""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
import scipy  # imports `scipy.linalg` on first use, so that predicting never does
from pydantic import Field
from scipy import sparse

from textcat_cli.arrays import Floats, Sparse, Vectors
from textcat_cli.errors import warn
from textcat_cli.features.rows import blocks_of, with_values

BLOCK = 8  # Lanczos vectors found at a time
# Ratios to the largest eigenvalue: below the first, single precision is too coarse; below the
# second, an eigenvalue is rounding error and lies outside the rank.
SINGLE_PRECISION_FLOOR = 1e-4
RANK_FLOOR = 1e-12


def lengths(vectors: Vectors) -> Floats:
    """The Euclidean length of each row, in double precision."""
    return np.sqrt(squared_lengths(vectors))


def squared_lengths(vectors: Vectors) -> Floats:
    if sparse.issparse(vectors):
        squares = np.zeros(vectors.shape[0])
        for block in blocks_of(vectors):
            filled = np.flatnonzero(np.diff(block.indptr))
            each = np.square(block.data, dtype=np.float64)
            squares[block.rows][filled] = np.add.reduceat(each, block.indptr[filled])
        return squares
    return np.asarray(np.einsum("ij,ij->i", vectors, vectors, dtype=np.float64))


def unit_length(vectors: Vectors, overwrite: bool = False) -> Vectors:
    """Each row scaled to length 1. A row of zeros stays zero. `overwrite` may spare a copy."""
    length = lengths(vectors)
    divisor = np.where(length > 0, length, 1).astype(vectors.dtype)
    if sparse.issparse(vectors):
        scaled = vectors if overwrite else with_values(vectors, vectors.data.copy())
        for block in blocks_of(scaled):
            block.data[:] /= np.repeat(divisor[block.rows], np.diff(block.indptr))
        return scaled
    return vectors / divisor[:, None]


def prefix(coordinates: Floats, k: int) -> Floats:
    """The first `k` coordinates of each document, scaled to length 1."""
    return np.asarray(unit_length(np.ascontiguousarray(coordinates[:, :k])))


@dataclass(eq=False, repr=False)
class SVDStep:
    """The work of `textcat_cli.features.SVD`."""

    learned = ("vectors_",)

    k: Annotated[int, Field(ge=1)] = 100

    def fit(self, X: Vectors) -> Self:
        self.vectors_ = right_singular_vectors(sparse.csr_array(X, dtype=np.float32), self.k)
        rank = self.vectors_.shape[1]
        if rank < self.k:
            warn(f"k = {self.k} is capped at {rank}, the rank of the weighted training documents")
        if rank == 0:  # classifiers need one column, even if it is empty
            self.vectors_ = np.zeros((len(self.vectors_), 1), np.float32)
        return self

    def project(self, X: Vectors) -> Floats:
        """The coordinates before scaling, from which any smaller `k` can be sliced."""
        X = sparse.csr_array(X, dtype=np.float32)
        coordinates: Floats = X @ self.vectors_
        # A document at right angles to the leading vectors has only rounding error for its
        # coordinates. Set that to 0, or scaling to length 1 would make a direction of it.
        coordinates[np.abs(coordinates) < 1e-7 * lengths(X)[:, None]] = 0
        return coordinates

    def sliced(self, k: int) -> Self:
        """The fitted SVD of a smaller `k`."""
        smaller = type(self)(k)
        smaller.vectors_ = np.ascontiguousarray(self.vectors_[:, :k])
        return smaller


def right_singular_vectors(matrix: Sparse, k: int) -> Floats:
    """Up to `k` vectors as columns, largest singular value first, largest entry positive."""
    used = matrix.copy()
    used.eliminate_zeros()
    columns = np.flatnonzero(np.bincount(used.indices, minlength=used.shape[1]))
    used = used[np.diff(used.indptr) > 0][:, columns]
    if not used.nnz:
        return np.zeros((matrix.shape[1], 0), np.float32)

    wide = used.shape[0] < used.shape[1]
    values, vectors = _eigenpairs(used if wide else used.T.tocsr(), k)
    within_rank = values > RANK_FLOOR * values[0]
    values, vectors = values[within_rank], vectors[:, within_rank]
    if wide:
        vectors = used.T @ (vectors / np.sqrt(values).astype(vectors.dtype))

    largest = vectors[np.abs(vectors).argmax(axis=0), np.arange(len(values))]
    result = np.zeros((matrix.shape[1], len(values)), np.float32)
    result[columns] = vectors * np.sign(largest)
    return result


def _eigenpairs(matrix: Sparse, k: int) -> tuple[Floats, Floats]:
    """The top `k` eigenvalues of matrix @ matrix.T, largest first, and their vectors."""
    block, precision = BLOCK, "float32"
    while found := _lanczos(matrix.astype(precision), k, block):
        values = found[0][found[0] > RANK_FLOOR * found[0][0]]
        if precision == "float32" and found[0][-1] < SINGLE_PRECISION_FLOOR * values[0]:
            precision = "float64"
        elif np.isclose(values[: 1 - block], values[block - 1 :], rtol=1e-5, atol=0).any():
            block *= 4  # a block of b vectors can find at most b copies of a repeated eigenvalue
        else:
            return found
    # The basis would be nearly as large as the matrix, so decompose the whole matrix directly.
    double = matrix.astype(np.float64)
    values, vectors = scipy.linalg.eigh((double @ double.T).toarray(), driver="evd")
    return values[::-1][:k], vectors[:, ::-1][:, :k]


def _lanczos(matrix: Sparse, k: int, block: int) -> tuple[Floats, Floats] | None:
    """What `_eigenpairs` returns, or None if the basis would fill the space before converging."""
    size, dtype = matrix.shape[0], matrix.dtype
    step = block * -(-max(k // 3, 32) // block)
    goal, done = block * (3 * k // block + 20), 0
    transposed, noise = matrix.T.tocsr(), np.finfo(dtype).eps
    basis = _orthonormal(np.random.default_rng(0).standard_normal((size, block), dtype)).T
    projected = np.zeros((block, block))  # basis @ matrix @ matrix.T @ basis.T, lower half

    while goal + block < size:
        basis = np.pad(basis, ((0, goal - done), (0, 0)))
        projected = np.pad(projected, (0, goal - done))
        for start in range(done, goal, block):
            end = start + block
            image = matrix @ (transposed @ np.ascontiguousarray(basis[start:end].T))
            recent = basis[max(0, start - block) : end]
            basis[end : end + block] = _beyond(basis[:end], image - recent.T @ (recent @ image)).T
            projected[start : end + block, start:end] = basis[start : end + block] @ image

        values, vectors = scipy.linalg.eigh(projected[:goal, :goal].astype(dtype), driver="evd")
        values, vectors = values[::-1][:k], vectors[:, ::-1][:, :k]
        residuals = np.linalg.norm(projected[goal:, :goal] @ vectors, axis=0)
        if (residuals <= noise * np.maximum(100 * values, values[0])).all():
            return values, basis[:goal].T @ np.ascontiguousarray(vectors)
        goal, done = goal + step, goal
    return None


def _beyond(basis: Floats, columns: Floats) -> Floats:
    """Orthonormal columns that span what `columns` hold outside the rows of `basis`."""
    columns = _orthonormal(columns)
    while True:
        overlap = basis @ columns
        columns = columns - (overlap.T @ basis).T
        taken = np.linalg.norm(overlap)
        if taken**2 < np.finfo(basis.dtype).eps:
            return columns
        if taken > 0.99:
            # Some direction may have lain wholly within the basis. A random one takes its place.
            columns, sizes, _ = scipy.linalg.svd(columns, full_matrices=False)
            lost = sizes < 1e-3
            random = np.random.default_rng(len(basis))
            columns[:, lost] = random.standard_normal((len(columns), lost.sum()))
        columns = _orthonormal(columns)


def _orthonormal(columns: Floats) -> Floats:
    return np.asarray(scipy.linalg.qr(columns, mode="economic", check_finite=False)[0])
