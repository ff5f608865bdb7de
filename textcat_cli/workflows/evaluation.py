"""Scoring a model on labelled documents, in bounded memory."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import product

import numpy as np

from textcat_cli.corpus import Document
from textcat_cli.errors import DataError, some, warn
from textcat_cli.metrics.scoring import ScoreName, Tally
from textcat_cli.model.model import Model, Prediction, batches
from textcat_cli.pipeline.dataset import label_table


@dataclass(frozen=True)
class Evaluation:
    """`confusions` counts (label missed, label given in its place); None stands for no label."""

    categories: list[str]
    tally: Tally
    summary: dict[ScoreName, float]
    confusions: Counter[tuple[str | None, str | None]]


def evaluate_model(
    model: Model, documents: Iterable[Document], on_error: Callable[[Document, Prediction], None]
) -> Evaluation:
    """A label that training never saw counts as missed, unless the model has chosen categories."""
    known, left_out = set(model.categories), set(model.origin.left_out)
    counts = np.zeros((3, len(model.categories)), int)
    unseen: Counter[str] = Counter()
    confusions: Counter[tuple[str | None, str | None]] = Counter()
    total = exact = 0
    for batch in batches(documents, lambda document: len(document.text)):
        predictions = list(model.predictions(document.text for document in batch))
        tally = Tally.of(
            label_table([document.labels for document in batch], model.categories),
            label_table([prediction.labels for prediction in predictions], model.categories),
        )
        counts += np.array([tally.tp, tally.fp, tally.fn])
        total += len(batch)
        for document, prediction in zip(batch, predictions, strict=True):
            unseen.update(set(document.labels) - known - left_out)
            truth = set(document.labels) & known if left_out else set(document.labels)
            missed, extra = truth - set(prediction.labels), set(prediction.labels) - truth
            if missed or extra:
                confusions.update(product(_or_none(missed), _or_none(extra)))
                on_error(document, prediction)
            else:
                exact += 1

    names = some(map(repr, sorted(unseen)))
    support = counts[0] + counts[2]
    if unseen and not support.any():
        raise DataError(
            f"none of these labels was seen in training: {names}. The model knows "
            f"{some(map(repr, model.categories))}. Check corpus.labels and corpus.label_separator."
        )
    if unseen:
        outcome = "are ignored" if left_out else "count as missed"
        warn(f"labels never seen in training {outcome}: {names}")
    if absent := [name for name, n in zip(model.categories, support, strict=True) if not n]:
        warn(
            "categories with no documents here count as 0 in macro_f1 and weighted_pr_mean: "
            + some(absent)
        )
    added = [] if left_out else sorted(unseen)
    counts = np.pad(counts, ((0, 0), (0, len(added))))
    counts[2, len(known) :] = [unseen[label] for label in added]
    tally = Tally(counts[0], counts[1], counts[2], np.asarray(exact), np.asarray(total))
    weights = model.origin.weights and model.origin.weights + [0] * len(added)
    return Evaluation([*model.categories, *added], tally, tally.summary(weights), confusions)


def _or_none(labels: set[str]) -> list[str | None]:
    return [*sorted(labels)] if labels else [None]
