"""Scaling vectors to length 1, and reducing them to their leading singular vectors."""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from pydantic import Field
from scipy import sparse

from textcat_cli.arrays import Floats, Vectors
from textcat_cli.errors import warn
from textcat_cli.features.rows import blocks_of, with_values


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
        # Numba is slow to import, and prediction does without it.
        from textcat_cli.features.lanczos import right_singular_vectors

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
