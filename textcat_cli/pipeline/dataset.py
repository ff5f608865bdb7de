"""A corpus as a run sees it: chosen categories, a table of labels, and what is fitted on what."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from textcat_cli.arrays import Flags, Indices
from textcat_cli.corpus import Corpus, Document, assign_folds
from textcat_cli.corpus.labels.checks import refuse_ids
from textcat_cli.errors import ConfigError, some, suggest, warn

Categories = int | Literal["all"] | tuple[str, ...]
Split = Literal["validation", "test"]
SPLITS: tuple[Split, ...] = ("validation", "test")


class UnknownCategoryError(ConfigError):
    def __init__(self, name: str, known: Sequence[str]) -> None:
        super().__init__(f"the corpus has no category {name!r}. {suggest(name, known)}")
        self.name = name


def choose_categories(corpus: Corpus, wanted: Categories) -> tuple[str, ...]:
    """The categories, the most frequent outside the test part first."""
    counts = Counter(label for d in corpus.train + corpus.validation for label in d.labels)
    known = sorted(counts, key=lambda name: (-counts[name], name))
    if isinstance(wanted, int):
        if wanted > len(known):
            warn(f"categories is {wanted}, but the corpus has only {len(known)} to learn")
        return tuple(known[:wanted])
    known += sorted({label for d in corpus.test for label in d.labels} - counts.keys())
    if wanted == "all":
        refuse_ids(counts, len(corpus.train) + len(corpus.validation))
        return tuple(known)
    for name in wanted:
        if name not in known:
            raise UnknownCategoryError(name, known)
    return tuple(name for name in known if name in wanted)


def label_table(labels: Sequence[Sequence[str]], categories: Sequence[str]) -> Flags:
    """Documents × categories. Labels that are no category are left out."""
    columns = {name: column for column, name in enumerate(categories)}
    table = np.zeros((len(labels), len(categories)), bool)
    for row, names in enumerate(labels):
        table[row, [columns[name] for name in names if name in columns]] = True
    return table


@dataclass(frozen=True)
class Fold:
    """One fit: the documents that it learns from and those that it scores."""

    training: Indices
    scored: Indices


@dataclass(frozen=True)
class Dataset:
    """`documents` are train, validation and test in that order; the rest are positions in it.

    `exclusive` says that a prediction is exactly one label, `always_labelled` that every training
    document has at least one.
    """

    documents: tuple[Document, ...]
    categories: tuple[str, ...]
    labels: Flags
    train: Indices
    splits: dict[Split, Indices]
    folds: tuple[Fold, ...]
    exclusive: bool
    always_labelled: bool

    @classmethod
    def of(
        cls, corpus: Corpus, wanted: Categories, folds: int | None, refit: bool, seed: int
    ) -> "Dataset":
        documents = corpus.train + corpus.validation + corpus.test
        categories = choose_categories(corpus, wanted)
        labels = label_table([document.labels for document in documents], categories)
        train, validation, test = np.split(
            np.arange(len(documents)), np.cumsum([len(corpus.train), len(corpus.validation)])
        )
        known = np.concatenate([train, validation])
        if folds:
            fold_of = assign_folds(documents[: len(known)], folds, seed)
            train = validation = known
            fits = [Fold(known[fold_of != i], known[fold_of == i]) for i in range(folds)]
            fits.append(Fold(known, test))
        elif refit:
            fits = [Fold(train, validation), Fold(known, test)]
        else:
            fits = [Fold(train, np.concatenate([validation, test]))]
        per_document = labels[train].sum(axis=1)
        all_kept = {label for i in known for label in documents[i].labels} <= set(categories)
        return cls(
            documents,
            categories,
            labels,
            train,
            {
                name: rows
                for name, rows in zip(SPLITS, (validation, test), strict=True)
                if len(rows)
            },
            tuple(fold for fold in fits if len(fold.scored)),
            exclusive=all_kept and bool((per_document == 1).all()),
            always_labelled=bool(per_document.all()),
        )

    @property
    def known(self) -> Indices:
        """Train and validation: every document outside the test part."""
        return np.arange(len(self.documents) - len(self.splits.get("test", ())))

    def warn_of_empty_categories(self) -> None:
        for part, rows in [("training", self.train), *self.splits.items()]:
            empty = [self.categories[i] for i in np.flatnonzero(~self.labels[rows].any(axis=0))]
            if empty:
                outcome = "have nothing to learn from" if part == "training" else "score 0 there"
                warn(f"categories with no {part} documents {outcome}: {some(empty)}")
