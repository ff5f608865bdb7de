"""`textcat drift`: whether a file's documents are like those that a model was held to."""

import heapq
import random
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import ndtri

from textcat_cli.arrays import Floats
from textcat_cli.confidence.promise import thresholds
from textcat_cli.confidence.shares import Corrector, Moments, Z
from textcat_cli.corpus.groups_and_times import group_names
from textcat_cli.corpus.records import Document
from textcat_cli.errors import DataError, counted, warn
from textcat_cli.model.model import COMMON_PRECISIONS, Model, batches
from textcat_cli.model.predictions import Assessment, PathAssessment
from textcat_cli.texts.relatives import find_relatives
from textcat_cli.work import Progress, quiet
from textcat_cli.workflows.inputs import open_new

if TYPE_CHECKING:
    from textcat_cli.workflows.cluster import Cluster

FEWEST_DOCUMENTS = 20
# Of a larger file a random sample is judged. More would add nothing to the held-out documents.
MOST_DOCUMENTS, MOST_SCORES = 10_000, 2_000_000
# A category's share has changed if it has moved by this part of itself, and beyond chance.
LEAST_CHANGE = 0.1


@dataclass(frozen=True)
class Expected:
    """What `predict --precision` should give now. A `precision` of None stands for all labels.

    `level` is None unless the categories have levels.
    """

    precision: float | None
    coverage: float
    precision_given: float | None
    level: str | None = None


@dataclass(frozen=True)
class Drift:
    """Of the file's `documents`, so many were `judged`. `unfamiliar` is a share of those.

    `mix` has the share `before` and `now` of each category whose share has changed.
    """

    drifted: bool
    p: float
    documents: int
    judged: int
    unfamiliar: float
    mix: dict[str, dict[str, float]]
    expected: list[Expected]
    topics: list["Cluster"]

    def as_dict(self) -> dict[str, Any]:
        """What `textcat drift --json` prints."""
        return asdict(self)


def drift(
    model: Model, file: str | Path, *, overrides: Sequence[str] = (), progress: Progress = quiet
) -> Drift:
    """Compare the documents of `file` with the model's held-out ones, as `textcat drift` does."""
    sample, yardstick = model.held_out()
    progress("Reading the documents", None)
    documents, total = _new_documents(model, Path(file), overrides)
    column = next(iter(model.origin.columns.get("group", ())), None)
    texts, names = [document.text for document in documents], group_names(documents, column)
    progress("Comparing", None)
    flat = model.by_paths()
    found = Assessment.joined([flat.assess(some, confidence=True) for some in batches(texts, len)])
    confidence = model.calibrated()
    familiar = confidence.calibration.trust(confidence.words.familiarity(texts)) == 1
    corrector = Corrector(sample, model.rule.exclusive)
    probabilities, weights = corrector.reweighted(found.probabilities)
    groups = find_relatives(texts, names).relatives.groups
    verdict = yardstick.test(yardstick.fit(found.scores, familiar), groups, weights, sample.groups)
    (share, unfamiliar), topics = verdict.unfamiliar(), []
    if verdict.drifted:
        from textcat_cli.workflows.topics import new_topics  # scikit-learn is slow to load

        probabilities = probabilities * (1 - unfamiliar[:, None])
        topics = new_topics(texts, unfamiliar)
    mix, expected = _changed_mix(flat, corrector, found), _expected(model, found, probabilities)
    return Drift(verdict.drifted, verdict.p, total, len(texts), share, mix, expected, topics)


def _new_documents(
    model: Model, path: Path, overrides: Sequence[str]
) -> tuple[list[Document], int]:
    """A sample of those with a text that the model has not learned, and the number of all."""
    most, draw = min(MOST_DOCUMENTS, MOST_SCORES // len(model.categories)), random.Random(0)
    kept: list[tuple[float, int, Document]] = []
    total = empty = learned = 0
    with open_new(model, path, overrides, "ignored") as source:
        for batch in batches((record.document for record in source), lambda d: len(d.text)):
            for document, old in zip(batch, model.has_learned(d.text for d in batch), strict=True):
                total += 1
                if not document.text.strip():
                    empty += 1
                elif old:
                    learned += 1
                else:
                    add = heapq.heappush if len(kept) < most else heapq.heappushpop
                    add(kept, (draw.random(), total, document))
    left_out = f"{learned:,} that the model has learned and {empty:,} with an empty text"
    if len(kept) < FEWEST_DOCUMENTS:
        raise DataError(
            f"{path} has {counted(len(kept), 'new document')}"
            f"{f', beside {left_out}' * (len(kept) < total)}. It takes at least {FEWEST_DOCUMENTS} "
            "to judge, and some hundreds to notice a small change."
        )
    if empty or learned:
        warn(f"{path}: left out {left_out}.")
    return [document for _, _, document in sorted(kept, key=lambda one: one[1])], total


def _changed_mix(model: Model, corrector: Corrector, found: Assessment) -> dict[str, Any]:
    """The risk of naming any category by chance is about 5%."""
    truth = model.held_out()[0].truth.astype(float)
    estimates = (
        Moments.of(truth, truth, np.ones(len(truth))).counted(),
        corrector.estimate(found.probabilities, np.ones(len(found.scores))),
    )
    (before, *old), (now, *new) = (one.shares(model.rule.exclusive) for one in estimates)
    rose = now > before
    inner = np.where(rose, old[1], old[0]) - before, np.where(rose, new[0], new[1]) - now
    chance = np.hypot(*inner) / Z * ndtri(1 - 0.025 / len(before))
    changed = abs(now - before) > np.maximum(chance, LEAST_CHANGE * before)
    columns = sorted(np.flatnonzero(changed), key=lambda column: -abs(now - before)[column])
    return {
        model.categories[c]: {"before": float(before[c]), "now": float(now[c])} for c in columns
    }


def _expected(model: Model, found: Assessment, probabilities: Floats) -> list[Expected]:
    """The precision of some labels is the mean of their `probabilities`."""
    levels: Sequence[str | None] = [None]
    depths, expected = np.zeros(len(model.categories), int), []
    if tree := model.tree:
        found, probabilities = PathAssessment.of(found, tree), tree.pooled(probabilities, np.add)
        levels, depths = tree.levels, tree.depths
    for (depth, level), precision in product(enumerate(levels), [None, *COMMON_PRECISIONS]):
        promises = model.promises(precision) if precision else []
        if precision and not promises[depth]:
            continue
        lowest = thresholds(promises)[depths] if precision else None
        given = found.withholding(0, lowest).given & (depths == depth)
        right = float(probabilities[given].mean()) if given.any() else None
        expected.append(Expected(precision, float(given.any(axis=1).mean()), right, level))
    return expected
