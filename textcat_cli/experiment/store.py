"""The files in a run's `store/`: one per finished cell, and one for the held-out documents.

Each is an `.npz`, whose tables list the validation documents and then the test ones. Its name is a
digest of all that went into it. That is spelled out, so that a class's new field changes no name.
"""

import hashlib
import json
import zipfile
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy import special

from textcat_cli.arrays import Flags, Floats, Indices
from textcat_cli.corpus.dataset import Dataset
from textcat_cli.files import make_folder, replacing
from textcat_cli.methods.costs import Cost
from textcat_cli.methods.decision import Mixture
from textcat_cli.methods.recipes import Cell, Recipe
from textcat_cli.migrations import migrated_arrays

T = TypeVar("T")

# Raise this with any change that alters a result, so that stored cells are computed again.
METHOD = 1
# A run keeps every score up to this many in all. Past that, it keeps fewer per document.
MOST_SCORES = 30_000_000
FEWEST_PER_DOCUMENT = 5
_MOST_LOG_ODDS = 30

_DAMAGE = (OSError, EOFError, KeyError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error)


@dataclass(frozen=True)
class StoredCell:
    """What is kept of a cell, except its scores, which are large and read only on request.

    `predictions` is documents × categories, packed eight to a byte. `break_even` has a row for
    each of validation and test that exists.
    """

    predictions: NDArray[np.uint8]
    break_even: Floats
    thresholds: Floats
    cost: Cost | None


class StoredDocuments(NamedTuple):
    """The held-out documents. `related` marks those that have a relative in training."""

    truth: Flags
    ids: list[str] | None
    groups: Indices
    related: Flags


class Store:
    """Every `load` gives None for a file that is missing, damaged or saved under another key."""

    def __init__(self, run_folder: Path) -> None:
        self.folder = run_folder / "store"

    def save_cell(
        self, key: str, cell: StoredCell, scores: Floats, best: int, attempt: str
    ) -> None:
        """Keep the cell, with each document's `best` highest scores."""
        log_odds, columns = pack_scores(scores, best)
        self.save(
            key,
            predictions=cell.predictions,
            break_even=cell.break_even,
            thresholds=cell.thresholds,
            cost=(cell.cost or Cost()).as_array(),
            log_odds=log_odds,
            columns=columns,
            attempt=attempt,
        )

    def load_cell(self, key: str, attempt: str | None = None) -> StoredCell | None:
        """Given an `attempt`, load the cell only if that attempt saved it."""

        def read(file: Mapping[str, Any]) -> StoredCell | None:
            if attempt is not None and file["attempt"] != attempt:
                return None
            cost = Cost(*file["cost"].tolist()) if "cost" in file else None
            return StoredCell(file["predictions"], file["break_even"], file["thresholds"], cost)

        return self.load(key, read)

    def load_scores(self, key: str, categories: int) -> Floats | None:
        return self.load(key, lambda f: unpack_scores(f["log_odds"], f["columns"], categories))

    def save_documents(
        self, key: str, truth: Flags, ids: list[str] | None, groups: Indices, related: Flags
    ) -> None:
        # As JSON, since an array of strings would pad every id to the longest.
        listed = np.frombuffer(json.dumps(ids).encode(), np.uint8)
        self.save(key, truth=pack(truth), ids=listed, groups=groups, related=related)

    def load_documents(self, key: str, categories: int) -> StoredDocuments | None:
        def read(file: Mapping[str, Any]) -> StoredDocuments:
            truth = unpack(file["truth"], categories)
            ids = json.loads(file["ids"].tobytes()) if "ids" in file else None
            return StoredDocuments(truth, ids, file["groups"], file["related"])

        return self.load(key, read)

    def save(self, key: str, **arrays: Any) -> None:
        make_folder(self.folder)
        with (
            # A run tidies its folder once. To do so for each cell would take quadratic time.
            replacing(self.folder / f"{key}.npz", tidy=False) as partial,
            # `np.savez_compressed` has no quick level, and a grid writes hundreds of these.
            zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        ):
            for name, array in {"key": key, **arrays}.items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
                    np.save(file, array, allow_pickle=False)

    def load(self, key: str, read: Callable[[Mapping[str, Any]], T]) -> T | None:
        """What `read` makes of the file's arrays. Only those that it asks for are unpacked."""
        try:
            with (self.folder / f"{key}.npz").open("rb") as file, np.load(file) as stored:
                return read(migrated_arrays(stored)) if stored["key"] == key else None
        except _DAMAGE:
            return None

    def files(self) -> list[Path]:
        """The store's own files, without any that a user put beside them."""
        return list(self.folder.glob(f"{'[0-9a-f]' * 32}.npz"))


def pack(table: Flags) -> NDArray[np.uint8]:
    return np.packbits(table, axis=1)


def unpack(bits: NDArray[np.uint8], columns: int) -> Flags:
    return np.unpackbits(bits, axis=1, count=columns).view(bool)


def scores_to_keep(cells: int, documents: int) -> int:
    """How many of each document's highest scores a run of this size keeps."""
    return max(FEWEST_PER_DOCUMENT, MOST_SCORES // (cells * documents))


def pack_scores(scores: Floats, best: int) -> tuple[NDArray[np.float16], NDArray[Any]]:
    """The log odds of each row's `best` highest scores, and their columns (none, if all are kept).

    Half precision keeps about three digits of the log odds, so scores near 0 and 1 stay apart.
    Where scores are left out, one last value per row is their mean.
    """
    documents, categories = scores.shape
    columns = np.empty((documents, 0), np.intp)
    if categories > best + 1:
        columns = np.argpartition(scores, -best, axis=1)[:, -best:]
        kept = np.take_along_axis(scores, columns, axis=1)
        rest = (scores.sum(axis=1) - kept.sum(axis=1)) / (categories - best)
        scores = np.column_stack([kept, rest.clip(0, kept.min(axis=1))])
    log_odds = special.logit(scores).clip(-_MOST_LOG_ODDS, _MOST_LOG_ODDS)
    return log_odds.astype(np.float16), columns.astype(np.min_scalar_type(categories))


def unpack_scores(log_odds: NDArray[np.float16], columns: NDArray[Any], categories: int) -> Floats:
    values: Floats = special.expit(log_odds.astype(np.float64))
    values[log_odds <= -_MOST_LOG_ODDS], values[log_odds >= _MOST_LOG_ODDS] = 0, 1
    if not columns.shape[1]:
        return values
    scores = np.repeat(values[:, -1:], categories, axis=1)
    np.put_along_axis(scores, columns.astype(np.intp), values[:, :-1], axis=1)
    return scores


def corpus_key(fingerprint: str, dataset: Dataset) -> str:
    folds = [{"training": _rows(f.training), "scored": _rows(f.scored)} for f in dataset.folds]
    # Groups decide which validation documents tune each other's thresholds.
    groups = dataset.groups[dataset.splits.get("validation", dataset.train[:0])]
    more: list[object] = []
    if not dataset.exclusive and len(set(groups.tolist())) < len(groups):
        more.append(_rows(groups))
    if dataset.codebook or dataset.pile:
        more += [dataset.codebook, [_digest(document.text) for document in dataset.pile]]
    return _digest(fingerprint, dataset.categories, folds, *more)


def cell_key(corpus: str, cell: Cell) -> str:
    recipes = [recipe.identity() for recipe in cell.recipes]
    key = {"recipes": recipes, "threshold": cell.threshold, "at_least_one": cell.at_least_one}
    if (mixture := cell.mixture) != Mixture():
        key |= {"first_weight": mixture.first_weight, "shortcut": mixture.shortcut}
    return _digest(corpus, key)


def fit_key(corpus: str, recipe: Recipe, fold: int, categories: Sequence[int]) -> str:
    return _digest(corpus, recipe.identity(), fold, categories)


def _rows(rows: Indices) -> str:
    return hashlib.sha256(rows.astype("<i8").tobytes()).hexdigest()


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps([METHOD, *parts]).encode()).hexdigest()[:32]
