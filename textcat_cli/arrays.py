"""Names for the kinds of array that pass between the stages."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Flags: TypeAlias = NDArray[np.bool_]
Indices: TypeAlias = NDArray[np.signedinteger[Any]]

# Single-precision numbers in a cache line, and so the categories that are solved side by side.
LANES = 16

# SciPy ships no types, so these two say what is meant and check nothing.
Sparse: TypeAlias = Any  # a scipy.sparse.csr_array, a row per document
Vectors: TypeAlias = Any  # that, or a dense array
