"""An experiment: a config with its corpus, checked to fit each other."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from textcat_cli.arrays import Indices
from textcat_cli.config.grid import for_texts
from textcat_cli.config.schema import Config
from textcat_cli.corpus.dataset import Dataset, UnknownCategoryError, labels_for_a_score
from textcat_cli.corpus.load import load_corpus
from textcat_cli.corpus.parts import Corpus
from textcat_cli.errors import ConfigError, DataError, counted, did_you_mean, warn
from textcat_cli.experiment.manifest import CorpusEntry
from textcat_cli.experiment.store import corpus_key
from textcat_cli.experiment.withholding import shareable_ids
from textcat_cli.methods.recipes import Cell
from textcat_cli.texts.spellings import Spellings


@dataclass(frozen=True)
class Experiment:
    """A config with its documents. With `quote_texts`, what is made from it may quote them."""

    config: Config
    corpus: Corpus
    dataset: Dataset
    quote_texts: bool

    @classmethod
    def load(cls, config: Config, quote_texts: bool = False) -> Self:
        return cls.of(config, load_corpus(config.corpus, config.seed), quote_texts)

    @classmethod
    def of(cls, config: Config, corpus: Corpus, quote_texts: bool) -> Self:
        try:
            dataset = Dataset.of(
                corpus, config.categories, config.corpus, config.refit, config.seed
            )
        except UnknownCategoryError as error:
            raise ConfigError(f"{config.place_of('categories', error.name)}: {error}") from None
        if dataset.codebook:
            config = replace(config, cells=_cells_with_enough_labels(config, dataset))
        else:
            _check_parts(config, dataset)
        _check_parents(config, dataset)
        dataset.warn_of_empty_categories()
        cells = for_texts(config.cells, [document.text for document in dataset.documents])
        return cls(replace(config, cells=cells), corpus, dataset, quote_texts)

    def ids(self, rows: Indices) -> list[str]:
        """These documents' ids, as a run or a model may keep them."""
        ids = [self.dataset.documents[row].id for row in rows]
        return ids if self.quote_texts else shareable_ids(ids, self.dataset.categories)

    def entry(self) -> CorpusEntry:
        """The corpus as a run records it. With folds, train and validation are one set."""
        data = self.dataset
        parts = {"train": data.train, "validation": data.train[:0], "test": data.train[:0]}
        parts |= {str(split): rows for split, rows in data.splits.items()}
        return CorpusEntry(
            fingerprint=self.corpus.fingerprint,
            documents={part: len(rows) for part, rows in parts.items()},
            categories=list(data.categories),
            counts={part: data.labels[rows].sum(axis=0).tolist() for part, rows in parts.items()},
            exclusive=data.exclusive,
            key=corpus_key(self.corpus.fingerprint, data),
            split=self.corpus.how + _left_out(data),
            levels=list(self.corpus.given.levels),
        )


def _left_out(data: Dataset) -> str:
    """A sentence on the training documents that are left out as relatives of scored ones."""
    first = data.folds[0]
    if data.splitter.times is not None and len(data.train) == len(data.known):
        return ""  # folds by date leave out every later document, related or not
    if count := len(np.setdiff1d(data.train, first.scored)) - len(first.training):
        return f" The first fit also leaves out {counted(count, 'more distant relative')}."
    return ""


def check_named_categories(config: Config) -> None:
    """Refuse unknown categories before a run, if that takes no download."""
    corpus = config.corpus
    if not (config.parents or isinstance(config.categories, tuple)):
        return
    if corpus.name and not corpus.path:
        from textcat_cli.corpus.builtin import installed

        if not installed(corpus.name):
            warn(f"{corpus.name} is not on this machine yet, so the categories are not checked.")
            return
    Experiment.load(config)


def _cells_with_enough_labels(config: Config, dataset: Dataset) -> tuple[Cell, ...]:
    """With too few labels to learn from alone, only the cells that read the codebook."""
    readers = tuple(cell for cell in config.cells if cell.reads_categories)
    if dataset.labels[dataset.train].any(axis=0).sum() < min(2, len(dataset.categories)):
        if not readers:
            raise ConfigError(
                f"{config.corpus.source}: too few documents have a label for any cell of the grid. "
                "To go by the codebook, add `--encoder english` or a `classifier: few_shot`."
            )
        return readers
    few = len(dataset.train) < labels_for_a_score(dataset.codebook)
    enough = "validation" in dataset.splits or not few or all(cell.calls_out for cell in readers)
    return config.cells if enough else readers


def _check_parts(config: Config, dataset: Dataset) -> None:
    where = config.place_of("corpus")
    if not dataset.labels[dataset.train].any():
        raise ConfigError(
            f"{config.place_of('categories')}: no training document is in any of them."
        )
    if not dataset.splits:
        raise ConfigError(
            f"{where}: nothing is held out to score. Set corpus.validation or corpus.folds, or add "
            "unrelated documents."
        )
    if not all(dataset.labels[fold.training].any() for fold in dataset.folds):
        raise DataError(
            f"{config.corpus.source}: too few groups or dates. Once the relatives of the held-out "
            "documents are left out, none is left to learn from. Check `group` and `time`."
        )
    tuned = any(isinstance(cell.threshold, str) for cell in config.cells)
    if tuned and not dataset.exclusive and "validation" not in dataset.splits:
        raise ConfigError(
            f"{where}: thresholds are tuned on validation documents, and there are none. "
            "Set corpus.validation or corpus.folds, or give a number as the threshold."
        )


def _check_parents(config: Config, dataset: Dataset) -> None:
    spelled = Spellings(dataset.categories).of
    for pair in config.parents:
        for name in pair:
            if spelled(name) not in dataset.categories:
                raise ConfigError(
                    f"{config.place_of('parents', name)}: {name!r} is not among the categories. "
                    + did_you_mean(name, dataset.categories)
                )
        columns = [dataset.categories.index(spelled(name)) for name in pair]
        child, parent = (dataset.labels[dataset.train, column] for column in columns)
        if not (child & parent).any():
            raise ConfigError(
                f"{config.place_of('parents', pair[0])}: no training document has both "
                f"{pair[0]!r} and {pair[1]!r}. A child's documents need its parent's label too."
            )
