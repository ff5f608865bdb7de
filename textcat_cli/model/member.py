"""One fitted recipe of a model. An ensemble has several."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from textcat_cli.arrays import Floats, Indices
from textcat_cli.features import TermCounter
from textcat_cli.pipeline.fitting import FittedPipeline


@dataclass(frozen=True)
class Example:
    id: str
    opening: str


@dataclass(frozen=True, eq=False)
class Member:
    """`rows` gives, for each head, which of the model's training documents it learned from."""

    counter: TermCounter
    heads: tuple[FittedPipeline, ...]
    rows: tuple[Indices, ...]

    def scores(self, texts: Sequence[str], categories: int) -> Floats:
        counts = self.counter.transform(texts)
        scores = np.zeros((len(texts), categories))
        for head in self.heads:
            scores[:, head.group.categories] = head.scores(counts)
        return scores
