"""A corpus as a run sees it: chosen categories, a table of labels, and what is fitted on what."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from textcat_cli.arrays import Flags, Indices
from textcat_cli.corpus.groups_and_times import group_names
from textcat_cli.corpus.options import CorpusOptions
from textcat_cli.corpus.parts import HELD_OUT, Corpus
from textcat_cli.corpus.records import Codebook, Document
from textcat_cli.corpus.spoilers import refuse_ids
from textcat_cli.errors import ConfigError, did_you_mean, some, warn
from textcat_cli.splitting import Fold, Splitter
from textcat_cli.texts.relatives import find_relatives
from textcat_cli.texts.spellings import Spellings

Categories = int | Literal["all"] | tuple[str, ...]
Split = Literal["validation", "test"]
# With a codebook, fewer labelled documents than these are all learned from, and give no score.
FEWEST_TO_SCORE, FEWEST_PER_CATEGORY = 50, 5


def labels_for_a_score(codebook: Codebook) -> int:
    return max(FEWEST_TO_SCORE, FEWEST_PER_CATEGORY * len(codebook)) if codebook else 0


class UnknownCategoryError(ConfigError):
    def __init__(self, name: str, known: Sequence[str]) -> None:
        super().__init__(f"the corpus has no category {name!r}. {did_you_mean(name, known)}")
        self.name = name


def choose_categories(corpus: Corpus, wanted: Categories) -> tuple[str, ...]:
    """The categories, the most frequent outside the test part first."""
    counts = Counter(label for d in corpus.train + corpus.validation for label in d.labels)
    known = sorted(counts, key=lambda name: (-counts[name], name))
    known += [name for name in corpus.given.codebook if name not in counts]
    if isinstance(wanted, int):
        if wanted > len(known):
            warn(f"categories is {wanted}, but the corpus has only {len(known)} to learn")
        return tuple(known[:wanted])
    known += sorted({label for d in corpus.test for label in d.labels} - set(known))
    if wanted == "all":
        refuse_ids(counts, len(corpus.train) + len(corpus.validation))
        return tuple(known)
    spellings = Spellings(known)
    for name in wanted:
        if spellings.of(name) not in known:
            raise UnknownCategoryError(name, known)
    return tuple(sorted(spellings.of_each(wanted), key=known.index))


def label_table(labels: Sequence[Sequence[str]], categories: Sequence[str]) -> Flags:
    """Documents × categories. Labels that are no category are left out."""
    columns = {name: column for column, name in enumerate(categories)}
    table = np.zeros((len(labels), len(categories)), bool)
    for row, names in enumerate(labels):
        table[row, [columns[name] for name in names if name in columns]] = True
    return table


@dataclass(frozen=True)
class Dataset:
    """`documents` are train, validation and test in that order; the rest are positions in it.

    `final` is what a model learns from: every document outside the test part, but for relatives of
    a test part that was drawn. Its leading `first_fit` documents trained the fit for validation.
    `groups` numbers each document's group, which counts as one piece of evidence. `related` marks
    the documents of a given test part that have a relative in training.

    `exclusive` says that a prediction is exactly one label, `always_labelled` that every training
    document has at least one. The documents of the `pile` have none, and are in no part.
    """

    documents: tuple[Document, ...]
    categories: tuple[str, ...]
    labels: Flags
    train: Indices
    splits: dict[Split, Indices]
    folds: tuple[Fold, ...]
    final: Indices
    first_fit: int
    splitter: Splitter
    groups: Indices
    related: Flags
    exclusive: bool
    always_labelled: bool
    codebook: Codebook
    pile: tuple[Document, ...]
    taught: tuple[Document, ...] = ()  # model-labelled; only cells with a `teacher` learn from them

    @classmethod
    def of(
        cls, corpus: Corpus, wanted: Categories, options: CorpusOptions, refit: bool, seed: int
    ) -> "Dataset":
        documents, splitter = corpus.train + corpus.validation + corpus.test, corpus.splitter
        if corpus.given.levels:
            _check_levels(corpus, wanted)
        categories = choose_categories(corpus, wanted)
        labels = label_table([document.labels for document in documents], categories)
        train, validation, test = np.split(
            np.arange(len(documents)), np.cumsum([len(corpus.train), len(corpus.validation)])
        )
        known = np.concatenate([train, validation])
        # Relatives of a test part that was drawn are not learned from.
        first = final = splitter.fold(known, test).training if "test" in corpus.drawn else known
        if options.folds:
            # The folds score every document that may be held out or, with dates, the later ones.
            scorable = known[len(corpus.given.learn_only) :]
            train, validation = known, (scorable if splitter.times is None else validation)
            count, seed = options.folds, options.split_seed(seed)
            fits = splitter.folds(final, validation, count, seed) if len(scorable) else []
            fits.append(Fold(final, test))
        else:
            first = final[final < len(train)]
            first = splitter.fold(first, validation).training if corpus.apart else first
            final = np.concatenate([first, np.setdiff1d(final, first)])
            once = [Fold(first, np.concatenate([validation, test]))]
            fits = [Fold(first, validation), Fold(final, test)] if refit else once
        per_document = labels[train].sum(axis=1)
        all_kept = {label for i in known for label in documents[i].labels} <= set(categories)
        splits = zip(HELD_OUT, (validation, test), strict=True)
        return cls(
            documents,
            categories,
            labels,
            train,
            {name: rows for name, rows in splits if len(rows)},
            tuple(fold for fold in fits if len(fold.scored)),
            final,
            len(first),
            splitter,
            *_evidence(corpus, options),
            exclusive=all_kept and bool((per_document == 1).all()),
            always_labelled=bool(per_document.all()),
            codebook=corpus.given.codebook,
            pile=corpus.pile,
        )

    @property
    def known(self) -> Indices:
        """Train and validation: every document outside the test part."""
        return np.arange(len(self.documents) - len(self.splits.get("test", ())))

    def warn_of_empty_categories(self) -> None:
        for part, rows in [("training", self.train), *self.splits.items()]:
            empty = [self.categories[i] for i in np.flatnonzero(~self.labels[rows].any(axis=0))]
            if empty and not (self.codebook and part == "training"):
                outcome = "have nothing to learn from" if part == "training" else "score 0 there"
                warn(f"categories with no {part} documents {outcome}: {some(empty)}")


def _check_levels(corpus: Corpus, wanted: Categories) -> None:
    negatives = not all(document.labels for document in corpus.train + corpus.validation)
    clashes = {"`categories`": wanted != "all", "a codebook": corpus.given.codebook}
    for what, clash in (clashes | {"`unlabelled: negative`": negatives}).items():
        if clash:
            raise ConfigError(
                f"the labels are levels ({some(corpus.given.levels)}), so each document gets one "
                f"path, and {what} does not apply. Leave it out or, to learn parents and children "
                "as separate labels, add `--set corpus.levels=false`."
            )


def _evidence(corpus: Corpus, options: CorpusOptions) -> tuple[Indices, Flags]:
    """Each document's group, and whether it is a given test document related to training."""
    documents, known = corpus.train + corpus.validation + corpus.test, len(corpus.splitter.labels)
    groups, related = np.arange(len(documents)), np.zeros(len(documents), bool)
    if known < len(documents) and options.related != "ignore":
        # A given test part has a search of its own, so that it has no say in the other parts.
        names = group_names(documents, next(iter(corpus.read_from.get("group", ())), None))
        relatives = find_relatives([document.text for document in documents], names).relatives
        related[known:] = relatives.linked_to(np.arange(known))[known:] > 0
        if corpus.apart:
            groups[known:] = known + relatives.groups[known:]
    if corpus.apart:
        groups[:known] = corpus.splitter.relatives.groups
    return groups, related
