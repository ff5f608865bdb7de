"""Categories in levels, such as a category and its subcategory.

A document's path from parent to child is learned as its one label, `billing > refund`, so a
classifier can give no other combination. A `Tree` turns results for paths into results for each
parent and child.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import permutations
from typing import Any, TypeVar

import numpy as np

from textcat_cli.arrays import Flags, Floats
from textcat_cli.metrics.scoring import Tally, best_constants
from textcat_cli.texts.spellings import Spellings

Steps = tuple[str, ...]
Table = TypeVar("Table", Flags, Floats)


def path_label(steps: Iterable[str]) -> str:
    """A name's own `>` gets a no-break space before it, so that it is not taken for a step."""
    return " > ".join(step.replace(" >", "\u00a0>") for step in steps)


def steps_of(label: str) -> Steps:
    return tuple(step.replace("\u00a0>", " >") for step in label.split(" > "))


class Tree:
    """`levels` names each level, from the top. `paths` are the labels that are learned.

    `categories` has every parent and child, level by level. A child whose name is not its alone
    goes by its path there. `own_names`, `depths`, `parents`, `childless` and `paths_through`
    follow that order. In `parents`, a category of the top level has its own column.
    """

    def __init__(self, levels: Iterable[str], paths: Iterable[str]) -> None:
        self.levels, self.paths = tuple(levels), tuple(paths)
        through = defaultdict(list)
        for column, path in enumerate(self.paths):
            for start in _starts(steps_of(path)):
                through[start].append(column)
        nodes = sorted(through, key=len)
        self._columns = {node: column for column, node in enumerate(nodes)}
        self.own_names = [node[-1] for node in nodes]
        uses = Counter(self.own_names)
        self.categories = tuple(n[-1] if uses[n[-1]] == 1 else path_label(n) for n in nodes)
        self.depths = np.array([len(node) - 1 for node in nodes])
        self.parents = np.array([self._columns[node[:-1] or node] for node in nodes], int)
        self.childless = ~np.isin(np.arange(len(nodes)), self.parents[self.depths > 0])
        self.paths_through = [through[node] for node in nodes]
        self._by_name = {path_label(node): node for node in nodes}
        self._by_name |= zip(self.categories, nodes, strict=True)
        self._spellings = Spellings([*self.own_names, *self._by_name])

    def pooled(self, by_path: Table, how: np.ufunc = np.maximum) -> Table:
        """From a column per path to one per category: the maximum of its paths, or their sum."""
        starts = np.cumsum([0, *map(len, self.paths_through[:-1])])
        return how.reduceat(by_path[..., np.concatenate(self.paths_through)], starts, axis=-1)

    def along(self, chosen: Flags, by_path: Flags | Floats) -> Floats:
        """Documents × levels: the sums of `by_path` for the categories on the `chosen` path."""
        sums = self.pooled(by_path.astype(float), np.add) * self.pooled(chosen)
        return np.column_stack([sums[:, self.depths == d].sum(1) for d in range(len(self.levels))])

    def path_of(self, labels: Iterable[str]) -> Steps:
        """A document's labels in the order that fits the tree best. A child implies its parent."""
        names = tuple(self._spellings.of(label) for label in labels if label)
        if len(names) == 1:
            return self._by_name.get(names[0], names)
        orders = permutations(names) if len(names) <= len(self.levels) else [names]
        return max(orders, key=lambda steps: sum(map(self._columns.__contains__, _starts(steps))))

    def categories_of(self, labels: Iterable[str]) -> Steps:
        """Those of `path_of`, parent first. A name that does not fit the tree stays as it is."""
        known = self._columns
        starts = _starts(self.path_of(labels))
        return tuple(self.categories[known[s]] if s in known else s[-1] for s in starts)

    def scores(self, truth: Flags, predicted: Flags) -> list[dict[str, Any]]:
        """Each level's scores. A document is right at a level if its path is, down to there.

        The columns are `categories`, and then any unknown labels, which count at the last level.
        """
        unknown = truth.shape[1] - len(self.depths)
        depths, found = np.pad(self.depths, (0, unknown), mode="maximum"), []
        for depth, name in enumerate(self.levels):
            own, upper = depths == depth, depths <= depth
            found.append(
                {
                    "level": name,
                    "accuracy": float((truth == predicted)[:, upper].all(axis=1).mean()),
                    "baseline": best_constants(truth[:, upper], False, None)["accuracy"][0],
                    "macro_f1": float(Tally.of(truth[:, own], predicted[:, own]).score("macro_f1")),
                }
            )
        return found


def _starts(steps: Steps) -> list[Steps]:
    """The path down to each of its steps."""
    return [steps[:end] for end in range(1, len(steps) + 1)]
