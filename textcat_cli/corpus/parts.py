"""Splitting a corpus into train, validation and test, and telling the user how it was done."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress
from typing import Literal

import numpy as np

from textcat_cli.arrays import Indices
from textcat_cli.corpus.groups_and_times import Groups, Times, find_groups, find_times, group_names
from textcat_cli.corpus.options import DEFAULT_SHARE, NONE, CorpusOptions
from textcat_cli.corpus.records import PARTS, ColumnNames, Document, Given, Part
from textcat_cli.errors import DataError, counted, warn
from textcat_cli.splitting import Splitter
from textcat_cli.texts.relatives import CLOSE_SHARE, Relatives, Traces, find_relatives

HELD_OUT: tuple[Literal["validation", "test"], ...] = ("validation", "test")
# With dates, cross-validation scores the later half, each fold by what came before it.
SCORED_BY_DATE = 0.5
# Texts get a warning if this share of their words is one shared template.
TEMPLATE_WORDS = 0.7
_UNSHAPED = {"group": NONE, "time": NONE}


@dataclass(frozen=True)
class Corpus:
    """`drawn` are the parts that were held out here, and not given by the source.

    `splitter` covers train and validation, in that order, and then test if that was drawn.
    `apart` is false where nothing keeps relatives from scoring each other: in Reuters' published
    split, and under `related: ignore`. `traces` are of the documents outside the test part.
    `how` tells the user how the documents were split, and `given` has them as they were before.
    `pile` has the unlabelled documents, but for relatives of labelled ones.
    """

    train: tuple[Document, ...]
    validation: tuple[Document, ...]
    test: tuple[Document, ...]
    read_from: ColumnNames = field(compare=False)
    splitter: Splitter = field(compare=False)
    drawn: frozenset[Part]
    apart: bool
    traces: Traces | None = field(compare=False)
    how: str
    given: Given = field(compare=False, repr=False)
    pile: tuple[Document, ...] = field(compare=False, repr=False)

    def part(self, name: Part) -> tuple[Document, ...]:
        return (self.train, self.validation, self.test)[PARTS.index(name)]

    @cached_property
    def fingerprint(self) -> str:
        """A digest of every text and label, and of the part and place that each is in."""
        digest = hashlib.sha256()
        for name in PARTS:
            for document in self.part(name):
                digest.update(json.dumps([name, document.text, sorted(document.labels)]).encode())
        return digest.hexdigest()


def divide(source: Given, options: CorpusOptions, seed: int) -> Corpus:
    """Hold out the parts that the source does not give, with related documents on one side."""
    given = source.parts
    training, seed = source.learn_only + given["train"], options.split_seed(seed)
    documents = training + given["validation"]
    if not documents and not source.pile:
        raise DataError(f"{options.source}: every document is marked test. Check `split`.")
    published = options.is_reuters and not options.folds
    follows_given = bool(given["validation"]) and not options.folds
    # With nothing to hold out, there is no split for groups or dates to shape.
    scorable = np.arange(len(documents)) >= len(source.learn_only)
    shaping = options if scorable.any() else options.model_copy(update=_UNSHAPED)
    groups = find_groups(documents, shaping)
    times = Times() if follows_given else find_times(documents, shaping)
    texts = [document.text for document in documents]
    unsearched = published or not documents or options.related == "ignore"
    search = None if unsearched else find_relatives(texts, groups.names)
    if search and search.template >= TEMPLATE_WORDS:
        warn(
            f"{options.source}: the texts are all one template, with next to no words of their "
            "own. Scores hold only for documents that fill in the same template. Check the `text` "
            "option: another column may hold what differs."
        )
    relatives = search.relatives if search else Relatives.of_copies(texts, groups.names)
    splitter = Splitter([document.labels for document in documents], relatives, times.values)
    apart = bool(search or groups.column or times.column)

    # Each document's part, as its place in PARTS, and the shares to draw for validation and test.
    part_of = np.repeat([0, 1], [len(training), len(given["validation"])])
    shares = [0.0 if given[p] or options.is_reuters else options.share(p) for p in HELD_OUT]
    if apart and follows_given:
        _move_relatives_to_training(part_of, relatives, options.source)
        shares[0] = 0.0 if part_of.any() else DEFAULT_SHARE
    if options.folds and times.column:
        part_of[:], shares[0] = 0, SCORED_BY_DATE * (1 - shares[1])
    if any(shares) and len(pool := np.flatnonzero(scorable & (part_of == 0))):
        part_of[pool] = splitter.parts(pool, [1 - sum(shares), *shares], seed)
        _check_held_out(part_of, shares, relatives, options.source)

    train, validation, test = (
        tuple(documents[row] for row in np.flatnonzero(part_of == part)) for part in range(3)
    )
    drawn = frozenset(part for part, share in zip(HELD_OUT, shares, strict=True) if share)
    how = _how(bool(drawn or options.folds), groups, times, relatives, bool(search))
    if source.levels:
        how += f" A document's label is its whole path: {' > '.join(source.levels)}."
    return Corpus(
        train,
        validation,
        test or tuple(given["test"]),
        source.read_from | ({"group": (groups.column,)} if groups.column else {}),
        splitter[np.argsort(part_of, kind="stable")],
        drawn,
        apart,
        search.traces.only(part_of < 2) if search else None,
        how if scorable.any() else "",
        source,
        _unrelated(source.pile, documents + given["test"], groups.column, options),
    )


def _unrelated(
    pile: list[Document], labelled: list[Document], group: str | None, options: CorpusOptions
) -> tuple[Document, ...]:
    """The pile without copies or relatives of labelled documents, as any of those may be scored."""
    if not pile or not labelled:
        return tuple(pile)
    texts, names = [d.text for d in labelled + pile], group_names(labelled + pile, group)
    search = None if options.related == "ignore" else find_relatives(texts, names)
    found = search.relatives if search else Relatives.of_copies(texts, names)
    return tuple(compress(pile, found.linked_to(np.arange(len(labelled)))[len(labelled) :] == 0))


def _move_relatives_to_training(part_of: Indices, relatives: Relatives, source: str) -> None:
    validation = part_of == 1
    related = validation & (relatives.linked_to(np.flatnonzero(~validation)) >= CLOSE_SHARE)
    part_of[related] = 0
    if related.any():
        instead = "" if part_of.any() else " A share of the training documents is held out instead."
        warn(
            f"{source}: {related.sum():,} of the {validation.sum():,} validation documents repeat "
            f"or are related to training documents, so they are learned from, not scored.{instead}"
        )


def _check_held_out(
    part_of: Indices, shares: Sequence[float], relatives: Relatives, source: str
) -> None:
    groups = int(relatives.groups.max()) + 1
    cause = "too few documents per category"
    if groups < len(part_of):
        cause += f" or too few groups of unrelated ones ({groups:,})"
    for number, (part, share) in enumerate(zip(HELD_OUT, shares, strict=True), 1):
        if share and number not in part_of:
            warn(
                f"{source}: {cause} to hold out a {part} part. Check the `labels` and `group` "
                "options, or add documents."
            )


def _how(drawn: bool, groups: Groups, times: Times, relatives: Relatives, searched: bool) -> str:
    """A sentence on the order of the split, and one on what stays together."""
    said = ["Split at random, with the categories in proportion." if drawn else "Split as given."]
    if times.column:
        said = [f"Split by {times.column!r}: held-out documents are later, as new ones will be."]
    kinds = [f"rows with one {groups.column!r}"] if groups.column else []
    kinds += ["near-copies, quotations and replies"] if searched else ["copies"] if drawn else []
    sizes = np.bincount(relatives.groups)
    if kinds and (together := sizes[sizes > 1]).size:
        said.append(
            f"So that no document is scored by its relatives, {', '.join(kinds)} stay on one side: "
            f"{together.sum():,} documents in {counted(len(together), 'group')}."
        )
    elif searched:
        said.append("No document is a close relative of another.")
    if groups.why_not:
        said.append(f"No column groups the rows: {groups.why_not}.")
    if times.why_not:
        said.append(f"Dates are not used, as {times.why_not}.")
    return " ".join(said)
