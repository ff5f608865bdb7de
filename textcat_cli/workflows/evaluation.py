"""Scoring a model on labelled documents, and against another model."""

from collections import Counter
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from textcat_cli.corpus import Document, read_labelled
from textcat_cli.errors import ConfigError, counted, some, warn
from textcat_cli.files import check_output
from textcat_cli.metrics import significance
from textcat_cli.metrics.scoring import ScoreName, Tally
from textcat_cli.model.model import Model, batches
from textcat_cli.pipeline.dataset import label_table
from textcat_cli.tables.writing import RowWriter, table_writer
from textcat_cli.workflows.inputs import options_for
from textcat_cli.workflows.labelling import Labeller
from textcat_cli.workflows.tallying import ConfidenceCounts, LabelCounts

MOST_CONFUSIONS = 10
PER_CATEGORY = ("support", "precision", "recall", "f1")
ERROR_COLUMNS = ("id", "text", "labels", "predicted", "score")


@dataclass(frozen=True)
class Evaluation:
    """`scores` has the overall scores, `calibration_error`, and those that options add.

    A score is None where it has no value, as for the precision of no labels. `confusions` counts
    (label missed, label given in its place); None stands for no label. `comparison` is this
    model's `select_by` score minus the other's.
    """

    categories: list[str]
    tally: Tally
    scores: dict[str, float | None]
    confusions: Counter[tuple[str | None, str | None]]
    select_by: ScoreName
    comparison: significance.Comparison | None

    def as_dict(self) -> dict[str, Any]:
        """What `textcat evaluate --json` prints."""
        found: dict[str, Any] = {"documents": int(self.tally.documents), **self.scores}
        if self.comparison:
            found["interval"] = [self.comparison.difference.low, self.comparison.difference.high]
            found |= {"p": self.comparison.p, "select_by": self.select_by}
        columns = [getattr(self.tally, name).tolist() for name in PER_CATEGORY]
        found["categories"] = {
            name: dict(zip(PER_CATEGORY, row, strict=True))
            for name, *row in zip(self.categories, *columns, strict=True)
        }
        found["confusions"] = [
            {"label": label, "predicted": predicted, "documents": count}
            for (label, predicted), count in self.confusions.most_common(MOST_CONFUSIONS)
        ]
        return found


def evaluate(
    model: Model,
    data: str | Path,
    *,
    overrides: Sequence[str] = (),
    precision: float | None = None,
    against: Model | None = None,
    errors: str | Path | None = None,
) -> Evaluation:
    """Score a model on a file or folder of labelled documents, as `textcat evaluate` does."""
    data = Path(data)
    if errors:
        check_output(Path(errors), data)
    if against:
        _check_same_categories(model, against)
    threshold = model.threshold(precision)
    documents = read_labelled(data, options_for(model, data, overrides))
    with table_writer(Path(errors), ERROR_COLUMNS) if errors else nullcontext() as list_error:
        counts = _Counts(model, against, threshold, list_error)
        for batch in batches(documents, lambda document: len(document.text)):
            counts.add(batch)
        return counts.finish(with_coverage=precision is not None)


class _Counts:
    """Memory is bounded, but for a paired test, which needs both models' labels to the end."""

    def __init__(
        self,
        model: Model,
        other: Model | None,
        threshold: float | None,
        list_error: RowWriter | None,
    ) -> None:
        self.model, self.other, self.list_error = model, other, list_error
        self.labels = LabelCounts(model)
        self.confidence = ConfidenceCounts(threshold) if model.confidence else None
        self.learned: Counter[str] = Counter()
        self.true: list[Sequence[str]] = []
        self.ours: list[Sequence[str]] = []
        self.theirs: list[Sequence[str]] = []

    def add(self, batch: Sequence[Document]) -> None:
        model, texts = self.model, [document.text for document in batch]
        truth = label_table([document.labels for document in batch], model.categories)
        assessment = model.assess(texts, confidence=bool(self.confidence))
        wrong = self.labels.add(batch, truth, assessment.assigned)
        if self.confidence:
            self.confidence.add(assessment, truth)
        self.learned["the model"] += int(model.has_learned(texts).sum())
        given = assessment.labels(model.categories)
        if self.list_error:
            joined = Labeller(model).joined
            for row in wrong:
                document, prediction = batch[row], given[row]
                best = float(assessment.scores[row].max().round(6))
                labels = joined(document.labels), joined(prediction)
                self.list_error([document.id, document.text, *labels, best])
        if self.other:
            self.learned["the other model"] += int(self.other.has_learned(texts).sum())
            self.true += [document.labels for document in batch]
            self.ours += given
            self.theirs += self.other.predict(texts)

    def finish(self, with_coverage: bool) -> Evaluation:
        categories, tally = self.labels.finish()
        documents, origin = int(tally.documents), self.model.origin
        for who, count in (+self.learned).items():
            warn(
                f"{who} learned from {count:,} of the {counted(documents, 'document')} here, "
                "which flatters it. For an honest score, give only documents that are new to it."
            )
        weights = origin.weights and origin.weights + [0] * (len(categories) - len(origin.weights))
        scores: dict[str, float | None] = {str(k): v for k, v in tally.summary(weights).items()}
        sure = self.confidence
        scores["calibration_error"] = sure.reliability.calibration_error if sure else None
        if sure and with_coverage:
            scores["coverage"] = sure.covered / documents
            scores["precision_given"] = sure.right / sure.given if sure.given else None
        comparison = None
        if self.other:
            truth, ours, theirs = (
                label_table(labels, categories) for labels in (self.true, self.ours, self.theirs)
            )
            comparison = significance.compare(truth, ours, theirs, origin.select_by, weights)
            scores["difference"] = comparison.difference.value
        confusions = self.labels.confusions
        return Evaluation(categories, tally, scores, confusions, origin.select_by, comparison)


def _check_same_categories(model: Model, other: Model) -> None:
    def only_in(one: Model, another: Model) -> str:
        return some(map(repr, sorted(set(one.categories) - set(another.categories)))) or "none"

    if set(model.categories) != set(other.categories):
        raise ConfigError(
            "the two models have different categories, so a paired test would mislead. Only in "
            f"the first: {only_in(model, other)}. Only in the second: {only_in(other, model)}. "
            "Evaluate each alone, or train both on the same `categories`."
        )
