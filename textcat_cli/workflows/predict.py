"""From files of documents, or standard input, to a table or JSON Lines of their labels."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import chain, compress
from pathlib import Path
from typing import Any

import numpy as np

from textcat_cli.corpus.layout import Documents
from textcat_cli.corpus.records import Record
from textcat_cli.errors import ConfigError, DataError, counted, some, warn
from textcat_cli.files import STANDARD_INPUT, check_output, made_from
from textcat_cli.model.model import BATCH_DOCUMENTS, Model, batches
from textcat_cli.model.predictions import DIGITS, Assessment, Explanation
from textcat_cli.tables.writer import (
    OutputFormat,
    output_format,
    table_writer,
    with_new_columns,
    write_objects,
)
from textcat_cli.work import within_jobs
from textcat_cli.workflows.inputs import columns_for, open_new, options_for
from textcat_cli.workflows.overlapping import SharedOut, overlapped
from textcat_cli.workflows.standard_input import read_standard_input

MOST_IDS_SHOWN = 3
# One process reads and writes, and could not keep more busy.
MOST_THREADS = 3
# The more texts a batch has, the more words they share. Its scores should still stay small.
SCORES_PER_BATCH, BATCH_SIZES = 400_000, (BATCH_DOCUMENTS, 4000)


def predict(
    model: Model,
    files: str | Path | Sequence[str | Path],
    out: str | Path | None = None,
    *,
    overrides: Sequence[str] = (),
    format: OutputFormat | None = None,
    min_score: float = 0,
    explain: bool = False,
    confidence: bool = False,
    precision: float | None = None,
    top: int | None = None,
    jobs: int | None = None,
) -> None:
    """Label the documents of `files` and write them to `out`, as `textcat predict` does.

    The file `-` is standard input, and an `out` of None is standard output.
    """
    paths = [Path(file) for file in ([files] if isinstance(files, str | Path) else files)]
    target = None if out is None else Path(out)
    if not paths:
        raise ConfigError("there is no file to label. Give at least one.")
    check_output(target, *paths)
    output_format(target, format)
    labeller = Labeller(model, min_score, explain, confidence, precision, top, jobs)

    with made_from(model.privacy, *paths), _open(model, paths[0], overrides) as first:
        columns = first.columns
        kind = output_format(target, format, default="csv" if columns else "jsonl")

        def from_all_files() -> Iterator[Batch]:
            for number, path in enumerate(paths):
                with _open(model, path, overrides) if number else first as documents:
                    if kind != "jsonl" and documents.columns != columns:
                        raise DataError(
                            f"{path} has other columns ({some(documents.columns)}) than {paths[0]} "
                            f"({some(columns)}). Label the files one at a time, or use --format "
                            "jsonl."
                        )
                    name = os.fsencode(path).decode(errors="replace")
                    named = (replace(record, file=name) for record in documents)
                    records = named if len(paths) > 1 else documents
                    yield from labeller.label(records, documents.run_dry)

        if kind == "jsonl":
            write_objects(target, chain.from_iterable(map(labeller.objects, from_all_files())))
        else:
            with table_writer(target, labeller.header(columns), kind, like=first.style) as write:
                for row in chain.from_iterable(map(labeller.rows, from_all_files())):
                    write(row)
    labeller.warn_of_guesses()


def _open(model: Model, path: Path, overrides: Sequence[str]) -> Documents:
    if path != STANDARD_INPUT:
        return open_new(model, path, overrides, "ignored")
    return read_standard_input(options_for(model, path, overrides), columns_for(model, overrides))


def label_separator(model: Model) -> str:
    """What joins several labels in one cell: as in training, or else a sign that no label holds."""
    free = (sign for sign in "|;," if not any(sign in name for name in model.categories))
    return model.origin.reading.get("label_separator") or next(free, "\n")


@dataclass(frozen=True)
class Batch:
    """Some documents, and what the model makes of them."""

    records: list[Record]
    assessment: Assessment


class Labeller:
    """Turns documents into rows or objects of results, with the options of `textcat predict`."""

    def __init__(
        self,
        model: Model,
        min_score: float,
        explain: bool,
        confidence: bool,
        precision: float | None,
        top: int | None,
        jobs: int | None,
    ) -> None:
        if not 0 <= min_score <= 1:
            raise ConfigError(f"--min-score {min_score:g}: scores run from 0 to 1.")
        if top is not None and top < 1:
            raise ConfigError(f"--top {top}: give a number of categories, 1 or more.")
        self.model, self.min_score, self.explain = model, min_score, explain
        self.threshold = model.threshold(precision)
        self.confidence = (confidence or precision is not None) and bool(model.calibrated())
        ranked = int(model.tree.childless.sum()) if model.tree else len(model.categories)
        self.top = min(top or 0, ranked)
        # With terms, we run batches side by side. An encoder has its own threads, which we limit.
        only_terms = all(member.counts_terms for member in model.members)
        self._threads = min(jobs or os.cpu_count() or 1, MOST_THREADS) if only_terms else 1
        self._batch = int(np.clip(SCORES_PER_BATCH // len(model.categories), *BATCH_SIZES))
        self._within_jobs = partial(within_jobs, None if only_terms else jobs)
        self._separator = label_separator(model)
        self._guesses = 0
        self._first_guesses: list[str] = []

    def label(self, records: Iterable[Record], run_dry: Callable[[], bool]) -> Iterator[Batch]:
        """While `run_dry()` says that no input is waiting, what was read is answered at once."""
        waiting = batches(records, _size, run_dry, self._batch)
        assess = partial(self.model.assess, confidence=self.confidence)
        with closing(SharedOut(assess, self._threads)) as shared_out:
            work = partial(self._assess, shared_out)
            for batch in overlapped(work, waiting, self._threads, run_dry):
                guessed = [r.document.id for r in compress(batch.records, batch.assessment.unknown)]
                self._guesses += len(guessed)
                self._first_guesses = (self._first_guesses + guessed)[:MOST_IDS_SHOWN]
                yield batch

    def _assess(self, assess: Callable[[list[str]], Assessment], records: list[Record]) -> Batch:
        with self._within_jobs():
            found = assess([record.document.text for record in records])
        return Batch(records, found.withholding(self.min_score, self.threshold))

    def warn_of_guesses(self) -> None:
        if self._guesses:
            warn(
                f"{counted(self._guesses, 'document')} had an empty text or no known term (first "
                f"ids: {some(self._first_guesses)}). Any label for such a document is a guess. "
                "If there are many, check that the right column is read as the text."
            )

    def objects(self, batch: Batch) -> Iterator[dict[str, Any]]:
        predictions = batch.assessment.predictions(self.model.categories, self.top)
        for record, prediction in zip(batch.records, predictions, strict=True):
            found: dict[str, Any] = {"file": record.file} if record.file else {}
            found |= {"id": record.document.id, "labels": prediction.labels}
            found["scores"] = prediction.scores
            if self.confidence:
                found["confidence"] = prediction.confidence
                found["probabilities"] = prediction.probabilities
            if self.top:
                found["top"] = prediction.top
            if self.explain:
                with self._within_jobs():
                    found |= asdict(self.model.explain(record.document.text, prediction.labels))
                if not self.model.examples:
                    del found["neighbours"]
            yield found

    def header(self, columns: Sequence[str]) -> list[str]:
        """The input's columns, or `id` and `text` if it is no table, and then ours."""
        ours = ["predicted", "score", *["confidence"] * self.confidence]
        for place in range(1, self.top + 1):
            ours += [f"top_{place}", *[f"top_{place}_probability"] * self.confidence]
        if self.explain:
            ours += ["terms", "neighbours"] if self.model.examples else ["terms"]
        return with_new_columns(columns or ("id", "text"), ours)

    def rows(self, batch: Batch) -> Iterator[list[object]]:
        """The cells under `header`. `score` is the best category's."""
        found, names = batch.assessment, self.model.categories
        numbers = [found.scores.max(axis=1), *([found.confidence] if self.confidence else [])]
        figures = np.column_stack(numbers).round(DIGITS).tolist()
        likeliest = found.likeliest(self.top).tolist()
        for place, labels in enumerate(found.labels(names)):
            record = batch.records[place]
            own = record.cells or (record.document.id, record.document.text)
            row: list[object] = [*own, self._separator.join(labels), *figures[place]]
            for column in likeliest[place]:
                row.append(names[column])
                if self.confidence:
                    row.append(float(found.probabilities[place, column].round(DIGITS)))
            if self.explain:
                with self._within_jobs():
                    row += self._reasons(self.model.explain(record.document.text, labels))
            yield row

    def _reasons(self, why: Explanation) -> list[str]:
        several = len(why.terms) > 1
        terms = (f"{label}: " * several + ", ".join(words) for label, words in why.terms.items())
        neighbours = " | ".join(f"{n.id}: {n.text}" if n.text else n.id for n in why.neighbours)
        return ["; ".join(terms), *([neighbours] if self.model.examples else [])]


def _size(record: Record) -> int:
    """What a record adds to a batch: its whole row, which may be far longer than its text."""
    return max(len(record.document.text), sum(map(len, record.cells)))
