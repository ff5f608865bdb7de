"""One fitted recipe of a model. An ensemble has several."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from textcat_cli.arrays import Flags, Floats, Indices
from textcat_cli.features.representation import Vectoriser
from textcat_cli.pipeline.fitting import FittedPipeline


@dataclass(frozen=True)
class Example:
    """A training document that a model may cite: its id, and how its text begins."""

    id: str
    opening: str


@dataclass(frozen=True, eq=False)
class Member:
    """`representation` is the registered name of what made `vectoriser`.

    For each pipeline whose classifier cites documents, `rows` says which of the model's examples
    it learned from.
    """

    representation: str
    vectoriser: Vectoriser
    pipelines: tuple[FittedPipeline, ...]
    rows: tuple[Indices, ...]

    def scores(self, texts: Sequence[str], categories: int) -> Floats:
        return self.scores_and_blanks(texts, categories)[0]

    def scores_and_blanks(self, texts: Sequence[str], categories: int) -> tuple[Floats, Flags]:
        """The scores, and whether each text is empty or has no term that this member knows."""
        rows = self.vectoriser.transform(texts)
        scores = np.zeros((len(texts), categories))
        for pipeline in self.pipelines:
            scores[:, pipeline.group.categories] = pipeline.scores(rows)
        blanks = np.array([not text.strip() for text in texts], bool)
        if sparse.issparse(rows):
            blanks |= np.diff(rows.indptr) == 0
        return scores, blanks
