"""Finding that the columns of `labels` are levels, and giving each document its path as a label."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise, permutations

from textcat_cli.corpus.options import CorpusOptions
from textcat_cli.corpus.records import Document, Given
from textcat_cli.errors import counted, some, warn
from textcat_cli.levels import Steps, Tree, path_label
from textcat_cli.texts.spellings import Spellings

MOST_LEVELS = 4
# A child's usual parent has this share of its rows or more. A name such as `Other` has none.
USUAL_SHARE = 0.75
# Under another parent, so few of a child's rows, or so small a share, were filed by mistake.
FEW_ROWS, SMALL_SHARE = 4, 0.05
# A name in fewer rows than this says nothing of whether two columns are levels.
TELLING_ROWS = 3
# Columns are no levels if a larger share of the rows does not fit.
MOST_MISFITS = 0.1
_FAULTS = "with a child under an unusual parent or under none, or with two names at one level"


def with_paths(given: Given, options: CorpusOptions) -> Given:
    """The documents with their paths for labels, or as they are if the labels are no levels."""
    if options.levels is False or not (options.levels or options.label_columns[1:]):
        return given
    known = [*given.parts["train"], *given.parts["validation"], *given.learn_only]
    documents = known + given.parts["test"]
    levels, paths = _paths(documents, known, given.read_from.get("labels", ()), options)
    if not levels:
        return given
    counts = Counter(paths[id(document)] for document in known if document.labels)
    left_out = {steps for steps in paths.values() if not _whole(steps) or steps[len(levels) :]}
    if not options.levels:
        unusual, mistaken = _under_other_parents(counts, len(levels))
        misfits = [d.id for d in known if (path := paths.get(id(d))) in unusual or path in left_out]
        if len(misfits) > MOST_MISFITS * len(known):
            warn(
                f"{options.source}: {some(map(repr, levels))} look like levels, but there are "
                f"{len(misfits):,} rows {_FAULTS} (first ids: {some(misfits[:3])}). So the columns "
                "are read as separate labels, and a prediction may be no valid path. Mend those "
                "rows, or set `corpus.levels` to true or false."
            )
            return given
        left_out |= mistaken
    if lost := [document.id for document in documents if paths.get(id(document)) in left_out]:
        warn(
            f"{options.source}: left out {counted(len(lost), 'row')} {_FAULTS} (first ids: "
            f"{some(lost[:3])}). Mend them. If a child does have several parents, set "
            "`corpus.levels: true`."
        )
    parents = {steps[:-1] for steps in counts.keys() - left_out}
    if short := [document.id for document in known if paths.get(id(document)) in parents]:
        warn(
            f"{options.source}: found {counted(len(short), 'row')} with a parent but none of its "
            f"children (first ids: {some(short[:3])}). The parent alone is learned as the right "
            "answer for those. If they are only unfinished, fill in the child or delete them."
        )

    def relabelled(part: list[Document]) -> list[Document]:
        kept = (d for d in part if paths.get(id(d)) not in left_out)
        return [replace(d, labels=(path_label(paths[id(d)]),)) if d.labels else d for d in kept]

    depth = max(map(len, counts.keys() - left_out), default=0)
    return replace(
        given,
        parts={name: relabelled(part) for name, part in given.parts.items()},
        learn_only=relabelled(given.learn_only),
        levels=tuple(levels[:depth]),
    )


def _paths(
    documents: list[Document], known: list[Document], columns: Steps, options: CorpusOptions
) -> tuple[list[str], dict[int, Steps]]:
    """The levels that the `known` documents show, if any, and the paths by `id(document)`."""
    spelled = Spellings({label: 0 for document in documents for label in document.labels}).of
    full = (document.steps for document in known if len(document.steps) == len(columns) > 1)
    rows = Counter(tuple(map(spelled, steps)) for steps in full)
    if options.levels and not rows:  # each document's labels are a list, which is its path
        depth = max((len(document.labels) for document in known), default=0)
        levels = [f"level {number + 1}" for number in range(depth)]
        return levels, {id(d): d.labels for d in documents if d.labels}
    if not (order := _parents_first(rows) or (range(len(columns)) if options.levels else ())):
        return [], {}

    def in_order(cells: Steps) -> Steps:
        steps = [spelled(cells[column]) for column in order]
        while steps and not steps[-1]:
            steps.pop()
        return tuple(steps)

    levels = [columns[column] for column in order]
    filed = Tree(levels, {path_label(steps): 0 for steps in map(in_order, rows) if _whole(steps)})

    def path_of(document: Document) -> Steps:
        if len(document.steps) == len(order):
            return in_order(document.steps)
        # A correction has no cells, and loses a child that is named like its parent.
        steps = filed.path_of(document.labels)
        return repeated if path_label(repeated := steps + steps[-1:]) in filed.paths else steps

    return levels, {id(document): path_of(document) for document in documents if document.labels}


def _whole(steps: Steps) -> bool:
    return bool(steps) and all(steps)


def _parents_first(rows: Counter[Steps]) -> Sequence[int]:
    """The order of the columns in which each divides the one before it, if there is one."""
    sizes = [len(set(column)) for column in zip(*rows, strict=True)]
    by_size = sorted(range(len(sizes)), key=sizes.__getitem__)
    for order in permutations(by_size) if 1 < len(sizes) <= MOST_LEVELS else ():
        if all(_Pairs(rows, upper, lower).nest() for upper, lower in pairwise(order)):
            return order
    return ()


def _under_other_parents(paths: Counter[Steps], levels: int) -> tuple[set[Steps], set[Steps]]:
    """The paths where a child is not under its usual parent, and those that look like slips."""
    unusual, mistaken = set(), set()
    for upper, lower in pairwise(range(levels)):
        pairs = _Pairs(paths, upper, lower)
        for steps in (steps for steps in paths if steps[lower:]):
            parent, child = steps[upper], steps[lower]
            if pairs.usual.get(child, parent) != parent:
                unusual.add(steps)
                few = max(FEW_ROWS, SMALL_SHARE * pairs.children[child])
                if pairs.rows[parent, child] <= min(few, pairs.parents[parent] / 2):
                    mistaken.add(steps)
    return unusual, mistaken


class _Pairs:
    """Counts of the rows that have a child in column `lower`, and each child's `usual` parent."""

    def __init__(self, rows: Counter[Steps], upper: int, lower: int) -> None:
        cells = [(row[upper], row[lower]) for row in rows.elements() if any(row[lower:][:1])]
        self.rows = Counter(cells)
        self.parents, self.children = (Counter(pair[side] for pair in cells) for side in (0, 1))
        self.usual = {
            child: parent
            for (parent, child), count in self.rows.items()
            if parent and count >= USUAL_SHARE * self.children[child]
        }

    def nest(self) -> bool:
        """Whether most children have a usual parent, and most parents have such a child.

        The second fails where one value fills most of a column. Tags fail by being in both columns.
        """
        parents, children = (
            {name for name, rows in side.items() if name and rows >= TELLING_ROWS}
            for side in (self.parents, self.children)
        )
        usual = [p for c, p in self.usual.items() if c in children and (c == p or c not in parents)]
        return 2 * len(usual) > len(children) and 2 * len(set(usual)) > len(parents)
