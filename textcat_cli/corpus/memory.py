"""A corpus from texts and labels that are in memory."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

from textcat_cli.corpus.labels.shapes import LabelReader
from textcat_cli.corpus.loading import split_corpus
from textcat_cli.corpus.options import CorpusOptions
from textcat_cli.corpus.preparing import keep_labelled, prepare
from textcat_cli.corpus.records import SAMPLE_SIZE, Corpus, Document, Record
from textcat_cli.corpus.several import Labelled
from textcat_cli.errors import DataError


def make_corpus(
    texts: Iterable[Any],
    labels: Iterable[Any],
    options: CorpusOptions | None = None,
    seed: int = 0,
    *,
    ids: Iterable[Any] | None = None,
) -> Corpus:
    """Check and split documents as `load_corpus` would if they were the rows of a file.

    Each argument is a list, an array or a data frame's column. A document's labels are a name,
    a number, a list, an indicator list or a map of scores; `labels` may also be a data frame with
    a column for each category. None and NaN are missing values. `options.path` is not read: it
    names the documents in messages.
    """
    options = options or CorpusOptions.model_validate({"path": "the documents"})
    source = options.source
    strings, values = _column(texts, "texts"), _column(labels, "labels")
    names = list(range(1, len(strings) + 1)) if ids is None else _column(ids, "ids")
    for name, column in (("labels", values), ("ids", names)):
        if len(column) != len(strings):
            raise DataError(
                f"there are {len(strings):,} texts and {len(column):,} {name}. Give one for each."
            )
    reader = LabelReader(options, values[:SAMPLE_SIZE])
    records = []
    for number, (name, text, value) in enumerate(zip(names, strings, values, strict=True), 1):
        where = f"{source}, document {number}"
        if isinstance(text, list | dict):
            raise DataError(f"{where}: a text must be one string. Give one column of texts.")
        document = Document(str(name or number), str(text or ""), reader.read(value, where))
        records.append(Record(document))
    seen: set[str] = set()
    kept = list(keep_labelled(source, prepare(records, options, seen), options))
    return split_corpus(Labelled(kept, {}, (), seen), options, seed)


def _column(values: Any, name: str) -> list[Any]:
    if isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable):
        raise TypeError(f"{name} must be a list or an array, with an item for each document")
    if hasattr(values, "toarray"):  # a sparse matrix of indicators
        values = values.toarray()
    elif hasattr(values, "columns") and hasattr(values, "to_numpy"):  # a data frame
        columns, rows = list(values.columns), values.to_numpy(object)
        several = (dict(zip(columns, row, strict=True)) for row in rows)
        values = several if len(columns) > 1 else rows[:, 0]
    return [_as_json(value) for value in values]


def _as_json(value: Any) -> Any:
    """The value as a reader of JSON hands it over: text, None, or lists and dicts of those."""
    if hasattr(value, "tolist"):  # NumPy's arrays and numbers
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _as_json(item) for key, item in value.items()}
    if isinstance(value, set | frozenset):
        return sorted(map(_as_json, value), key=str)
    if isinstance(value, list | tuple):
        return [_as_json(item) for item in value]
    if isinstance(value, bytes):
        raise TypeError("texts and labels must be strings, not bytes: decode them first")
    is_nan = isinstance(value, float) and math.isnan(value)
    if value is None or is_nan or type(value).__name__ in ("NAType", "NaTType"):  # pandas' own
        return None
    return str(value)
