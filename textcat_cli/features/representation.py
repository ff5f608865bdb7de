"""How texts become rows of numbers. Counted terms are one way, and an encoder's vectors another.

A `Representation` is the settings. It *prepares* every document of a corpus once, and is then
*fitted* to the training documents of each fold. The result is a `Vectoriser`, which *transforms*
new texts, and is what a model file keeps.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from scipy import sparse

from textcat_cli.arrays import Floats, Indices, Vectors
from textcat_cli.work import Work


class Kinds(NamedTuple):
    """Each term's kind, and the length that each kind gets in a document."""

    of_term: Indices
    lengths: Floats


REPRESENTATIONS: dict[str, type["Representation"]] = {}


@dataclass(frozen=True)
class Prepared:
    """A row for each document, made without looking at any label.

    `rows` may be anything that gives a matrix when indexed by documents, as `of` does.
    `columns` names the columns, where they have names. `seconds` is what making the rows
    cost when they were new, if they come from a cache. `encoder_size` is the bytes of the encoder
    that made them, for the table of costs: a worker may not have its files.
    """

    rows: Vectors
    columns: Sequence[str] = ()
    seconds: float | None = None
    encoder_size: int = 0

    def of(self, documents: Indices) -> Self:
        """Only these documents' rows. The first rows of a sparse matrix are not copied."""
        rows, count = self.rows, len(documents)
        if not (sparse.issparse(rows) and np.array_equal(documents, np.arange(count))):
            return replace(self, rows=rows[documents])
        end = rows.indptr[count]
        parts = rows.data[:end], rows.indices[:end], rows.indptr[: count + 1]
        return replace(self, rows=sparse.csr_array(parts, shape=(count, rows.shape[1])))


class Vectoriser(ABC):
    """A fitted representation."""

    # The kind of each column, where weighting should scale several kinds apart.
    kinds: Kinds | None = None
    # The place of each column among the prepared ones, where it has only some of those.
    columns: Indices | None = None
    # Roughly the bytes that it adds to a model.
    size: int = 0
    # A text to label when a model is opened, so that a damaged one fails at once.
    trial_text: str | None = None

    @abstractmethod
    def transform(self, texts: Sequence[str]) -> Vectors:
        """A row for each new text. No row depends on the other texts."""

    def transform_prepared(self, prepared: Prepared) -> Vectors:
        """The same rows as `transform` gives, for texts that are already prepared."""
        return prepared.rows

    def for_model(self) -> Self:
        """The vectoriser that a model is fitted with. It may have its columns in another order."""
        return self

    def record(self) -> dict[str, Any]:
        """What a model file keeps: JSON values, arrays, bytes, and dicts of those."""
        raise NotImplementedError(f"{type(self).__name__} needs `record` to be part of a model")


class Representation(ABC):
    """Subclass it as a frozen dataclass: equal settings are computed once.

    `class Mine(Representation, name="mine")` offers `encoder: mine` to configs.
    """

    name: ClassVar[str]
    # True if the rows are sparse counts, to which term weights and truncation apply.
    has_terms: ClassVar[bool] = False

    def __init_subclass__(cls, name: str | None = None, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        if name:
            cls.name = name
            REPRESENTATIONS[name] = cls

    @abstractmethod
    def identity(self) -> dict[str, Any]:
        """All that decides the rows, as JSON values. Stored results are found again by it."""

    @abstractmethod
    def prepare(self, texts: Sequence[str], work: Work) -> Prepared:
        """The costly work. It sees test documents too, so it must learn nothing from them."""

    @abstractmethod
    def fit(self, training: Prepared) -> Vectoriser:
        """Learn what needs learning, such as a vocabulary, from training documents alone."""

    @classmethod
    def load(cls, record: dict[str, Any]) -> Vectoriser:
        """The vectoriser whose `record` this is."""
        raise NotImplementedError(f"{cls.__name__} needs `load` to be part of a model")

    @property
    def preparation(self) -> "Representation":
        """Equal for representations that can share one call of `prepare`."""
        return self

    def widened_for(self, other: Self) -> Self:
        """Settings whose prepared rows also serve `other`, which has the same `preparation`."""
        return self

    @property
    def code(self) -> str | None:
        """The `module:name` that it calls on each new text, which a model file cannot hold."""
        return None

    @property
    def versions(self) -> dict[str, str]:
        """The models and libraries that it uses, for a run's and a model's records."""
        return {}
