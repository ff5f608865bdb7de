"""Labelled documents as rows of a table, or as JSON objects."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import tee
from typing import Any

from textcat_cli.corpus import Record
from textcat_cli.model.explanation import Explanation
from textcat_cli.model.model import Model, Prediction
from textcat_cli.tables.writing import with_new_columns


@dataclass(frozen=True)
class Labelled:
    record: Record
    prediction: Prediction
    explanation: Explanation | None


@dataclass(frozen=True)
class Labeller:
    model: Model
    min_score: float = 0
    explain: bool = False

    def label(self, records: Iterable[Record]) -> Iterator[Labelled]:
        ahead, behind = tee(records)
        predictions = self.model.predictions((r.document.text for r in ahead), self.min_score)
        for prediction, record in zip(predictions, behind, strict=True):
            text = record.document.text
            why = self.model.explain(text, prediction.labels) if self.explain else None
            yield Labelled(record, prediction, why)

    def objects(self, labelled: Iterable[Labelled]) -> Iterator[dict[str, Any]]:
        for one in labelled:
            why = asdict(one.explanation) if one.explanation else {}
            if not self.model.examples:
                why.pop("neighbours", None)
            file = {"file": one.record.file} if one.record.file else {}
            yield {**file, "id": one.record.document.id, **vars(one.prediction), **why}

    def header(self, columns: Sequence[str]) -> list[str]:
        return with_new_columns(columns or ("id", "text"), self._ours)

    @cached_property
    def _ours(self) -> list[str]:
        ours = ["predicted", "score"]
        if self.explain:
            ours += ["terms", "neighbours"] if self.model.examples else ["terms"]
        return ours

    def rows(self, columns: Sequence[str], labelled: Iterable[Labelled]) -> Iterator[list[object]]:
        """The input's own cells and ours. `score` is the best category's."""
        for one in labelled:
            document, prediction = one.record.document, one.prediction
            own = one.record.cells if columns else (document.id, document.text)
            added = [self.joined(prediction.labels), max(prediction.scores.values())]
            yield [*own, *(added + _reasons(one.explanation))[: len(self._ours)]]

    def joined(self, labels: Iterable[str]) -> str:
        """Several labels in one cell, parted as in training or else by a sign that none holds."""
        return self._separator.join(labels)

    @cached_property
    def _separator(self) -> str:
        free = (s for s in ("|", ";", ",") if not any(s in name for name in self.model.categories))
        return self.model.origin.reading.get("label_separator") or next(free, "\n")


def _reasons(why: Explanation | None) -> list[object]:
    if why is None:
        return []
    terms = [
        f"{label}: " * (len(why.terms) > 1) + ", ".join(pushes)
        for label, pushes in why.terms.items()
    ]
    return ["; ".join(terms), " | ".join(f"{near.id}: {near.text}" for near in why.neighbours)]
