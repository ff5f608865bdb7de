"""The singular value decomposition, and scaling to length 1."""

from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field
from scipy import sparse
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from textcat_cli.arrays import Floats, Vectors
from textcat_cli.errors import warn
from textcat_cli.features.lanczos import right_singular_vectors
from textcat_cli.features.options import check_options


def lengths(vectors: Vectors) -> Floats:
    """The Euclidean length of each row, in double precision."""
    return np.sqrt(squared_lengths(vectors))


def squared_lengths(vectors: Vectors) -> Floats:
    if sparse.issparse(vectors):
        squares = sparse.csr_array(
            (np.square(vectors.data, dtype=np.float64), vectors.indices, vectors.indptr),
            shape=vectors.shape,
        )
        return np.asarray(squares.sum(axis=1))
    return np.asarray(np.einsum("ij,ij->i", vectors, vectors, dtype=np.float64))


def unit_length(vectors: Vectors) -> Vectors:
    """Each row scaled to length 1. A row of zeros stays zero."""
    length = lengths(vectors)
    divisor = np.where(length > 0, length, 1).astype(vectors.dtype)
    if sparse.issparse(vectors):
        scaled = vectors.data / np.repeat(divisor, np.diff(vectors.indptr))
        return sparse.csr_array((scaled, vectors.indices, vectors.indptr), shape=vectors.shape)
    return vectors / divisor[:, None]


class SVD(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Project documents on the top `k` singular vectors, then scale each to length 1.

    Documents are neither centred nor normalised first, and the coordinates keep the singular
    values. The decomposition is exact and the same on every run, so a smaller `k` is a prefix
    of a larger one. `k` is capped at the rank, with a warning.
    """

    learned = ("vectors_",)
    saved_options = ("k",)

    def __init__(self, k: Annotated[int, Field(ge=1)] = 100) -> None:
        self.k = k

    def fit(self, X: Vectors, y: Any = None) -> Self:
        check_options(self)
        X = validate_data(self, X, accept_sparse="csr", dtype=np.float32)
        self.vectors_ = right_singular_vectors(sparse.csr_array(X, dtype=np.float32), self.k)
        rank = self.vectors_.shape[1]
        if rank < self.k:
            warn(f"k = {self.k} is capped at {rank}, the rank of the weighted training documents")
        if rank == 0:  # classifiers need one column, even if it is empty
            self.vectors_ = np.zeros((len(self.vectors_), 1), np.float32)
        return self

    def project(self, X: Vectors) -> Floats:
        """The coordinates before scaling, from which any smaller `k` can be sliced."""
        check_is_fitted(self)
        X = validate_data(
            self, X, accept_sparse="csr", dtype=np.float32, reset=False, ensure_min_samples=0
        )
        X = sparse.csr_array(X, dtype=np.float32)
        coordinates: Floats = X @ self.vectors_
        # A document at right angles to the leading vectors has only rounding error for its
        # coordinates. Set that to 0, or scaling to length 1 would make a direction of it.
        coordinates[np.abs(coordinates) < 1e-7 * lengths(X)[:, None]] = 0
        return coordinates

    def transform(self, X: Vectors) -> Floats:
        return prefix(self.project(X), self.k)

    def sliced(self, k: int) -> "SVD":
        """The fitted SVD of a smaller `k`."""
        smaller = SVD(k)
        smaller.vectors_ = np.ascontiguousarray(self.vectors_[:, :k])
        return smaller

    @property
    def _n_features_out(self) -> int:
        return int(self.vectors_.shape[1])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


def prefix(coordinates: Floats, k: int) -> Floats:
    """The first `k` coordinates of each document, scaled to length 1."""
    scaled: Floats = unit_length(np.ascontiguousarray(coordinates[:, :k]))
    return scaled
