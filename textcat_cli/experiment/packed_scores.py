"""Held-out scores in two bytes each, and only each document's highest where a run is large."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

from textcat_cli.arrays import Floats

# A run keeps every score up to this many in all. Past that, it keeps fewer per document.
MOST_SCORES = 30_000_000
FEWEST_PER_DOCUMENT = 5
_MOST_LOG_ODDS = 30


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
