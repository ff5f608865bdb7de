"""One version of the served model: opening it, and answering a batch of requests with it."""

import hashlib
import logging
import re
import traceback
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache, partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

from fastapi import HTTPException

from textcat_cli.corpus.layout import Layout
from textcat_cli.corpus.readers.json_objects import arriving_records
from textcat_cli.corpus.readers.rows import without_half_characters
from textcat_cli.corpus.records import Document, Record
from textcat_cli.errors import DataError, TextcatError, some
from textcat_cli.files import STANDARD_INPUT
from textcat_cli.model.model import load_model
from textcat_cli.service.messages import Question
from textcat_cli.workflows.inputs import by_number, columns_for, options_for
from textcat_cli.workflows.predict import Labeller

# A request's predictions, or why it has none.
Outcome = list[dict[str, Any]] | HTTPException

log = logging.getLogger(__name__)


class ServedModel:
    """Opening one fails unless it can label a text, and keep `precision`."""

    def __init__(self, path: Path, precision: float | None) -> None:
        self.model, self._precision = load_model(path), precision
        with path.open("rb") as file:
            self.version = hashlib.file_digest(file, "sha256").hexdigest()[:12]
        self.model.predict(["a trial"], precision=precision)  # also starts any encoder
        self.info = self.model.info()
        options, columns = options_for(self.model, STANDARD_INPUT, ()), columns_for(self.model, ())
        self._layout = Layout(Path("documents"), "jsonl", options, "ignored", columns)
        named = columns.get("text", ())
        self.text_columns = named if named and not by_number(named) else ("text",)
        # Threads would only slow a small batch of terms. An encoder keeps all of its own.
        jobs = 1 if all(member.counts_terms for member in self.model.members) else None
        self._labeller = lru_cache(64)(partial(Labeller, self.model, 0, jobs=jobs))

    def answer(self, questions: Sequence[Question]) -> list[Outcome]:
        """Questions with the same options are labelled together. Each succeeds or fails alone."""
        try:
            return self._answer(questions)
        except Exception as error:  # noqa: BLE001 - whatever it is, the service must go on
            if len(questions) > 1:
                return [self.answer([question])[0] for question in questions]
            # The error's own message is left out, as it may quote a text.
            frames = "".join(traceback.format_tb(error.__traceback__))
            log.error("A request failed with %s at:\n%s", type(error).__name__, frames)
            return [HTTPException(500, "the model failed on this request; see the service's log")]

    def _answer(self, questions: Sequence[Question]) -> list[Outcome]:
        outcomes: dict[int, Outcome] = {}
        groups: defaultdict[Labeller, dict[int, list[Record]]] = defaultdict(dict)
        for place, one in enumerate(questions):
            try:
                precision = one.precision or self._precision
                labeller = self._labeller(one.explain, one.confidence, precision, one.top)
                groups[labeller][place] = self._records(one)
            except TextcatError as error:
                without_flags = re.sub("--(?=precision|confidence)", "", str(error))
                outcomes[place] = HTTPException(422, without_flags)
        for labeller, group in groups.items():
            batches = labeller.label(chain.from_iterable(group.values()), run_dry=lambda: False)
            lines = chain.from_iterable(map(labeller.objects, batches))
            outcomes |= {place: list(islice(lines, len(own))) for place, own in group.items()}
        return [outcomes[place] for place in range(len(questions))]

    def _records(self, question: Question) -> list[Record]:
        """Documents are read as `predict` reads JSON Lines from standard input."""
        if not question.documents:
            texts = map(without_half_characters, question.texts)
            return [Record(Document(str(n), text)) for n, text in enumerate(texts, 1)]
        records: list[Record] = []
        with suppress(DataError):  # its message is about files and `--set`
            values = (("", document) for document in question.documents)
            records.extend(arriving_records(self._layout, values))
        if len(records) != question.count:
            raise DataError(
                f"documents.{min(len(records), question.count - 1)}: give each document the "
                f"training file's keys, {some(map(repr, self.text_columns))}, with text in them "
                "and in any id"
            )
        return records
