"""Kinds of term (words, characters, the first line's words), and counts that know theirs."""

from typing import Any, NamedTuple, Self

from scipy import sparse

from textcat_cli.arrays import Floats, Indices, Sparse


class Kinds(NamedTuple):
    """Each term's kind, and the length that each kind gets in a document."""

    of_term: Indices
    lengths: Floats


class TermMatrix(sparse.csr_array):
    """A CSR array of counts with its `kinds`: a Pipeline hands `Weighting` nothing but X."""

    kinds: Kinds | None = None

    @classmethod
    def of(cls, counts: Sparse, kinds: Kinds) -> Self:
        matrix = cls(counts)
        matrix.kinds = kinds
        return matrix

    def __getitem__(self, key: Any) -> Any:
        """A choice of rows, as cross-validation makes, keeps the kinds."""
        part = super().__getitem__(key)
        columns = key[-1] if isinstance(key, tuple) else ...
        every_column = columns is ... or (isinstance(columns, slice) and columns == slice(None))
        if every_column and isinstance(part, TermMatrix):
            part.kinds = self.kinds
        return part
