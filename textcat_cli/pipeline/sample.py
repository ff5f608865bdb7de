"""Learning from only some of the training documents, for a learning curve."""

from dataclasses import dataclass

import numpy as np

from textcat_cli.arrays import Flags, Indices


@dataclass(frozen=True)
class Sample:
    """A `share` of the documents, or `shots` documents of each category.

    The seed puts the documents in an order, and a sample takes the first of them. So a smaller
    sample lies within a larger one. Documents with no label count as a category of their own.
    """

    share: float | None
    shots: int | None
    seed: int

    def draw(self, documents: Indices, labels: Flags) -> Indices:
        """Some of `documents`, in their own order. They are positions in the table `labels`."""
        # Ordering all the rows, and not only `documents`, makes the folds' samples overlap.
        place = np.random.default_rng(self.seed).permutation(len(labels))
        shuffled = documents[np.argsort(place[documents])]
        table = labels[shuffled]
        table = np.column_stack([table, ~table.any(axis=1)])
        if self.shots:
            chosen = np.concatenate([np.flatnonzero(column)[: self.shots] for column in table.T])
        else:
            count = max(1, round((self.share or 1) * len(documents)))
            chosen = _in_proportion(table)[:count]
        return np.unique(shuffled[chosen])


def _in_proportion(table: Flags) -> Indices:
    """The rows in an order whose every beginning has the categories in about their proportions.

    One document of each category comes first. A document counts for its rarest category.
    """
    rarest_first = np.argsort(table.sum(axis=0), kind="stable")
    category = table[:, rarest_first].argmax(axis=1)
    share_before = np.empty(len(table))
    for one in np.unique(category):
        rows = np.flatnonzero(category == one)
        share_before[rows] = np.arange(len(rows)) / len(rows)
    return np.argsort(share_before, kind="stable")
