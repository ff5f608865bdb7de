"""The singular value decomposition of a sparse matrix.

It is block Lanczos with full reorthogonalisation (Golub and Van Loan, Matrix Computations),
converged to rounding error. ARPACK finds the same vectors one at a time. In blocks the work is
matrix products, which are faster; `python -m benchmarks.scale` times the two side by side.
"""

import numpy as np
import scipy.linalg

from textcat_cli.arrays import LANES, Floats, Sparse
from textcat_cli.products import times

# Ratios to the largest eigenvalue: below the first, single precision is too coarse; below the
# second, an eigenvalue is rounding error and lies outside the rank.
SINGLE_PRECISION_FLOOR = 1e-4
RANK_FLOOR = 1e-12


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
    block, precision = LANES, "float32"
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
    # About half of all weightings converge at the first `goal`, and the rest one `step` later.
    goal, done = block * (12 * k // (5 * block) + 13), 0
    step = block * (7 * k // (8 * block) + 1)
    transposed, noise = matrix.T.tocsr(), np.finfo(dtype).eps
    basis = _orthonormal(np.random.default_rng(0).standard_normal((size, block), dtype)).T
    projected = np.zeros((block, block))  # basis @ matrix @ matrix.T @ basis.T, lower half

    while goal + block < size:
        basis = np.pad(basis, ((0, goal - done), (0, 0)))
        projected = np.pad(projected, (0, goal - done))
        for start in range(done, goal, block):
            end = start + block
            image = times(matrix, times(transposed, basis[start:end].T))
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
        overlap = times(basis, columns)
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
