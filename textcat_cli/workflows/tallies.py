"""The sums behind `textcat count`, batch by batch, and which estimate each group gets."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from functools import partial, reduce
from itertools import chain
from operator import add
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import chdtrc

from textcat_cli.arrays import Floats, Indices
from textcat_cli.confidence.shares import (
    Corrector,
    Estimate,
    Moments,
    looks_random,
    prediction_powered,
)
from textcat_cli.corpus.dataset import label_table
from textcat_cli.corpus.false_labels import refuse_false_labels
from textcat_cli.corpus.layout import Documents, look_ahead
from textcat_cli.corpus.records import Record
from textcat_cli.errors import DataError, counted, some, warn
from textcat_cli.levels import Tree, path_label
from textcat_cli.model.model import Model
from textcat_cli.tables.table import is_spreadsheet_error
from textcat_cli.texts.spellings import Spellings
from textcat_cli.workflows.breakdown import Breakdown

FEWEST_DOCUMENTS = 5
# Fewer labels than this are too few to measure the model's errors by.
FEWEST_LABELS = 30
MOST_NEW_CATEGORIES = 50
# Probabilities are corrected in lots of about this many, which bounds the memory.
LOT = 1_000_000
ASSUMPTIONS = {
    "model": "how the model erred on its held-out documents. That holds if only the mix of "
    "categories has changed, with no new wording or topic, which `textcat drift` checks",
    "sample": "the rows with labels, which must be a random sample. They then hold whatever has "
    "changed since training",
    "labels": "the rows' own labels, or on the model's where it has learned the text",
}


@dataclass(frozen=True)
class Share:
    """From 0 to 1, with its 95% interval."""

    share: float
    low: float
    high: float


@dataclass(frozen=True)
class Counts:
    """`basis` is what the `shares` rest on: "model", "sample" or "labels".

    `groups` has the counts for each value of a column. One that is too small has no shares.
    """

    documents: int
    shares: dict[str, Share]
    basis: str | None
    groups: dict[str, "Counts"] = field(default_factory=dict)

    def as_dict(self) -> dict[str, Any]:
        """What `textcat count --json` prints."""
        found = asdict(self)
        for group in found["groups"].values():
            del group["groups"]
        return found

    def rows(self) -> Iterator[list[Any]]:
        """Group, category, share, low, high, documents and basis. The whole has no group's name."""
        for value, part in [("", self), *self.groups.items()]:
            for name, one in part.shares.items():
                yield [value, name, one.share, one.low, one.high, part.documents, part.basis]


@dataclass
class _Tally:
    """The sums for one group of documents, or for all.

    The model `learned` some of them, which are counted as they are. The others are `labelled` or
    `unlabelled`, and `corrected` is the estimate for the latter. That leaves out the `unreadable`
    ones, of whose words the model knows next to none.
    """

    learned: Moments = field(default_factory=Moments)
    labelled: Moments = field(default_factory=Moments)
    unlabelled: Moments = field(default_factory=Moments)
    corrected: Estimate = field(default_factory=Estimate)
    unreadable: int = 0

    @property
    def documents(self) -> int:
        return self.learned.documents + self.labelled.documents + self.unlabelled.documents


class Tallies:
    """Its columns are the model's categories, room for new ones, and then the model's confidence.

    That last one is no category. It only helps to tell if the labelled rows are a random sample.
    """

    def __init__(self, model: Model, breakdown: Breakdown) -> None:
        self.tree, model = model.tree, model.by_paths()
        self.model, self.breakdown = model, breakdown
        self.corrector = Corrector(model.held_out()[0], model.rule.exclusive)
        self.names, self.further = list(model.categories), (0, MOST_NEW_CATEGORIES + 1)
        self.spellings = Spellings([*model.categories, *model.origin.left_out])
        self.tallies: defaultdict[str | None, _Tally] = defaultdict(_Tally)  # None is for all
        self.waiting: defaultdict[str | None, list[tuple[Floats, Floats]]] = defaultdict(list)
        self.left_out: Counter[str] = Counter()
        self.labels_seen: Counter[str] = Counter()
        self.unused: defaultdict[str, list[str]] = defaultdict(list)  # why, and in which groups
        self.waiting_cells = 0

    def records(self, documents: Documents) -> Iterator[Record]:
        """Those with a text. They lose their labels if those are plainly of something else."""
        self.options, known = documents.layout.options, set(self.model.categories)
        named = documents.read_from.get("labels", ())
        self.label_places = [place for place, name in enumerate(documents.columns) if name in named]
        first, records = look_ahead(map(self._with_path, documents.records))
        labels = [self.spellings.of(x) for record in first for x in _labels_of(record)]
        if foreign := len(labels) >= 10 and known.isdisjoint(labels) and not self.options.labels:
            shown, self.label_places = some(map(repr, dict.fromkeys(labels)), 3), []
            warn(f"{self.options.source}: its labels are not the model's, and are unused: {shown}.")
        for record in records:
            if record.document.text.strip():
                own = () if foreign else _labels_of(record)
                yield record.relabelled(self.spellings.of_each(own))
            else:
                self.left_out["an empty text"] += 1

    def _with_path(self, record: Record) -> Record:
        if not (self.tree and _labels_of(record)):
            return record
        return record.relabelled((path_label(self.tree.path_of(record.document.names)),))

    def _has_label(self, record: Record) -> bool:
        """Where each category has a column, a row of zeros is labelled too."""
        coded = self.label_places[1:] and not self.model.rule.exclusive
        return bool(
            record.document.labels or (coded and all(record.cells[i] for i in self.label_places))
        )

    def add(self, batch: list[Record], weights: Floats) -> None:
        texts = [record.document.text for record in batch]
        found, learned = self.model.assess(texts, confidence=True), self.model.has_learned(texts)
        has_label = np.array(list(map(self._has_label, batch)))
        assert found.trusted is not None
        answers = np.pad(found.assigned, ((0, 0), self.further)) & learned[:, None]
        labels = np.where(has_label[:, None], self._labels(batch), answers).astype(float)
        chances = np.pad(found.probabilities, ((0, 0), self.further))
        chances[:, -1] = found.confidence
        self.left_out["a weight of 0"] += int((weights == 0).sum())
        places: defaultdict[str | None, list[int]] = defaultdict(list)
        for row in np.flatnonzero(weights).tolist():
            for value in {None, self.breakdown.value_of(batch[row].document)}:
                places[value].append(row)
        for value, listed in places.items():
            tally, rows = self.tallies[value], np.array(listed)
            new = rows[~learned[rows]]
            bare = new[~has_label[new]]

            def moments(rows: Indices) -> Moments:
                return Moments.of(labels[rows], chances[rows], weights[rows])

            tally.learned += moments(rows[learned[rows]])
            tally.labelled += moments(new[has_label[new]])
            tally.unlabelled += moments(bare)
            readable = bare[found.trusted[bare]]
            tally.unreadable += len(bare) - len(readable)
            if len(readable):
                self.waiting[value].append((found.probabilities[readable], weights[readable]))
        self.waiting_cells += found.scores.size
        if self.waiting_cells >= LOT:
            self._correct_waiting()

    def _labels(self, batch: list[Record]) -> Any:
        """A label that the model does not know becomes a further category."""
        labels, real = [record.document.labels for record in batch], self.model.origin.left_out
        self.labels_seen.update(chain(*labels))
        if new := [x for x in dict.fromkeys(chain(*labels)) if x not in [*self.names, *real]]:
            real = [*real, *self.model.categories]
            refuse_false_labels([*labels, *([name] for name in real)], self.options, real)
            self.names += new
        room = len(self.model.categories) + MOST_NEW_CATEGORIES - len(self.names)
        if room < 0:
            self._refuse_labels(f"over {MOST_NEW_CATEGORIES} of its labels")
        return np.pad(label_table(labels, self.names), ((0, 0), (0, room + 1)))

    def _correct_waiting(self) -> None:
        for value, parts in self.waiting.items():
            found = self.corrector.estimate(*map(np.concatenate, zip(*parts, strict=True)))
            self.tallies[value].corrected += found.resized(len(found.best) + self.further[1])
        self.waiting.clear()
        self.waiting_cells = 0

    def _refuse_labels(self, which: str) -> None:
        new = some(map(repr, self.names[len(self.model.categories) :]), 3)
        raise DataError(
            f"{self.options.source}: {which} are unknown to the model, such as {new}. To count "
            "without them, add `--set corpus.labels=none`. If they are right, name their column."
        )

    def _estimate(self, tally: _Tally, where: str) -> tuple[Estimate, str]:
        labelled, rest, learned = tally.labelled, tally.unlabelled, tally.learned.counted()
        if not rest.documents:
            return learned + labelled.counted(), "labels"
        if labelled.documents:
            if labelled.size < FEWEST_LABELS:
                why_not = f"they are fewer than {FEWEST_LABELS}"
            elif self.options.unlabelled == "negative" and not self.label_places[1:]:
                why_not = "for this model an empty cell may mean no category, or no label"
            elif not looks_random(labelled, rest):
                why_not = "they differ from the other rows, and so are no random sample"
            else:
                return learned + prediction_powered(labelled, rest, len(self.names)), "sample"
            self.unused[why_not].append(where)
        return learned + labelled.counted() + tally.corrected, "model"

    def _counts(self, tally: _Tally, estimate: Estimate, basis: str) -> Counts:
        documents = tally.documents - tally.unreadable * (basis == "model")
        if documents < FEWEST_DOCUMENTS:
            return Counts(documents, {}, None)
        estimate = estimate.resized(len(self.names))
        names, figures = self.names, np.array(estimate.shares(self.model.rule.exclusive))
        if self.tree:  # a parent's share is the sum of its paths'
            tree = Tree(self.tree.levels, self.names)
            add_up = partial(tree.pooled, how=np.add)
            share, (_, low, high) = add_up(figures[0]), estimate.pooled(add_up).shares(False)
            names = list(tree.categories)
            figures = np.array([share, np.minimum(low, share), np.maximum(high, share)])
        shares = {name: Share(*own) for name, own in zip(names, figures.T.tolist(), strict=True)}
        return Counts(documents, shares, basis)

    def finish(self, path: Path) -> Counts:
        self._correct_waiting()
        new = self.names[len(self.model.categories) :]
        unknown = sum(self.labels_seen[name] for name in new)
        if 2 * unknown > self.labels_seen.total() and not self.options.labels:
            self._refuse_labels("most of its labels")
        whole = self.tallies.pop(None, _Tally())
        tallies = {value: self.tallies[value] for value in self.breakdown.in_order(self.tallies)}
        found = {value: self._estimate(tally, value) for value, tally in tallies.items()}
        groups = {value: self._counts(tally, *found[value]) for value, tally in tallies.items()}
        if _labelled_unevenly(list(tallies.values())):
            estimates, bases = zip(*found.values(), strict=True)
            total = reduce(add, estimates), min(bases, key=list(ASSUMPTIONS).index)
        else:
            total = self._estimate(whole, "the whole file")
        counts = replace(self._counts(whole, *total), groups=groups)

        self.left_out["hardly a word that the model knows"] = whole.documents - counts.documents
        for reason, rows in (+self.left_out).items():
            warn(f"{path}: left out {counted(rows, 'document')} with {reason}.")
        if not counts.shares:
            raise DataError(
                f"{path} has {counted(counts.documents, 'document')} to count, and an estimate "
                f"takes at least {FEWEST_DOCUMENTS}. To label a few, use `textcat predict`."
            )
        if new:
            warn(f"{path}: the model does not know {some(map(repr, new))}, so only labels show it.")
        for why, places in self.unused.items():
            warn(f"the rows with labels count only for themselves, as {why}: {some(places)}.")
        if small := [value for value, group in groups.items() if not group.shares]:
            warn(f"too small to estimate, with under {FEWEST_DOCUMENTS} documents: {some(small)}.")
        return counts


def _labels_of(record: Record) -> tuple[str, ...]:
    """A rejected row has none. Nor has `#N/A`, which a spreadsheet gives the rows that it lacks."""
    labels = record.document.labels
    return () if record.set_aside or any(map(is_spreadsheet_error, labels)) else labels


def _labelled_unevenly(tallies: list[_Tally]) -> bool:
    """Whether some groups have more than their part of the labels, by a χ² test.

    The labels may then be a random sample of each group, but are none of the whole.
    """
    table = np.array([(t.labelled.documents, t.unlabelled.documents) for t in tallies])
    if len(table) < 2 or not table.sum(axis=0).all():
        return False
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    statistic = ((table - expected) ** 2 / expected.clip(1)).sum()
    return bool(chdtrc(len(table) - 1, statistic) < 0.01)
