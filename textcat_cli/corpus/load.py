"""From the `corpus` keys to a corpus in three parts. It may be built in, in files or in memory."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import Any, Self

from textcat_cli.corpus.codebook import read_codebook, refuse_other_labels
from textcat_cli.corpus.corrections import apply_corrections
from textcat_cli.corpus.false_labels import refuse_false_labels
from textcat_cli.corpus.labelled import keep_labelled, to_score, unify_spellings
from textcat_cli.corpus.labels import LabelReader, check_rename, renamed
from textcat_cli.corpus.layout import Documents, Labels, Layout
from textcat_cli.corpus.options import FILE_KEYS, FORMATS, NONE, BuiltIn, CorpusOptions
from textcat_cli.corpus.parts import HELD_OUT, Corpus, divide
from textcat_cli.corpus.paths import with_paths
from textcat_cli.corpus.reading import detect, prepared, read, try_read
from textcat_cli.corpus.records import HEAD_ROWS, PARTS, ColumnNames, Document, Given, Parts, Record
from textcat_cli.corpus.spoilers import check_corpus, check_texts
from textcat_cli.errors import DataError, counted, some, warn
from textcat_cli.tables.table import name_key

# The options that describe how one file is laid out, and so may not fit the next.
_LAYOUT_KEYS = (
    *("text", "labels", "id", "split"),
    *("format", "delimiter", "quote", "escape", "header", "sheet"),
)


def load_corpus(options: CorpusOptions, seed: int) -> Corpus:
    """Read and split a corpus, and warn of what would spoil a study on it.

    A built-in corpus is downloaded if it is absent.
    """
    if options.name:
        return divide(_built_in(options.name, options), options, seed)
    reader = options.reader or CorpusReader(options)
    corpus = divide(with_paths(reader(), options), options, seed)
    check_corpus(corpus, options)
    return corpus


def _built_in(name: BuiltIn, options: CorpusOptions) -> Given:
    from textcat_cli.corpus.builtin import load_built_in

    parts = load_built_in(name, next(iter(options.paths), None))
    if rename := options.rename:
        labels = {label for part in parts.values() for d in part for label in d.labels}
        check_rename(rename, labels, name)
        for documents in parts.values():
            documents[:] = [replace(d, labels=renamed(d.labels, rename)) for d in documents]
        unify_spellings(parts, options)
    apply_corrections(parts, options)
    _drop_unwanted(parts, options)
    return Given(parts)


class CorpusReader:
    """Reads the user's documents once. Counting them reads ahead, and a call reads the rest.

    With `memory`, the path in the options is not opened: it only names the documents in messages.
    """

    def __init__(self, options: CorpusOptions, memory: "InMemory | None" = None) -> None:
        self._options = options
        self._files: list[Documents] = []
        self._ahead: list[Record] = []
        self._pile: list[Document] = []
        self._suggested: set[str] = set()  # the texts that are from a table of `textcat suggest`
        self._rest = self._labelled_records(memory)

    def has_fewer_than(self, count: int) -> bool:
        self._ahead += islice(self._rest, max(count - len(self._ahead), 0))
        return len(self._ahead) < count

    def __call__(self) -> Given:
        return self._given

    @cached_property
    def _given(self) -> Given:
        options, parts = self._options, {part: list[Document]() for part in PARTS}
        codebook = read_codebook(options.codebook) if options.codebook else {}
        for record in _with_distinct_ids([*self._ahead, *self._rest], options):
            parts[record.part or "train"].append(record.document)
        _drop_unwanted(parts, options)
        first = self._files[0]
        # The file of a validation or test part is read whole, and need have no ids.
        named = None if first.layout.labels == "ignored" else options.labels
        alike = options.model_copy(update={"id": None, "split": None, "labels": named})
        columns = {key: names for key, names in first.read_from.items() if key != "split"}
        for part in HELD_OUT:
            if (asked := getattr(options, part)) and parts[part]:
                raise DataError(
                    f"{options.source}: the `split` column already marks {part} rows. "
                    f"Leave out either `{part}` or `split`."
                )
            if isinstance(asked, Path):
                with read(detect(asked, alike, preferred=columns)) as documents:
                    parts[part] = list(to_score(documents))
                self._files.append(documents)
        seen = {label for file in self._files for label in file.labels_seen}
        check_rename(options.rename or {}, seen, options.source)
        unify_spellings(parts, options, codebook)
        apply_corrections(parts, options)
        _refuse_false_labels(parts, options, codebook)
        if options.codebook:
            labels = (label for part in parts.values() for d in part for label in d.labels)
            refuse_other_labels(labels, codebook, options.codebook)
        check_texts(parts["train"] + self._pile, options.source)
        suggested = [d for d in parts["train"] if d.text in self._suggested]
        parts["train"] = [d for d in parts["train"] if d.text not in self._suggested]
        return Given(parts, first.read_from, first.style, codebook, self._pile, suggested)

    def _labelled_records(self, memory: "InMemory | None") -> Iterator[Record]:
        """The records of each file of `path` in turn."""
        options, opened = self._options, self._files
        for path in options.paths:
            if opened:
                documents = _read_further(path, opened[0])
            else:
                documents = memory.read(options) if memory else _read_first(path, options)
            opened.append(documents)
            negatives, pile = 0, self._pile if options.keeps_pile else None
            suggested = options.codebook and _is_from_suggest(documents)
            with documents:
                for record in keep_labelled(documents, documents.layout, pile):
                    if suggested:
                        self._suggested.add(record.document.text)
                    negatives += not record.document.labels
                    yield replace(record, file=str(path)) if len(options.paths) > 1 else record
            for notice in documents.notices:
                warn(f"{path}: {notice}")
            if "split" not in documents.read_from and "split" in map(name_key, documents.columns):
                warn(f"{path}: its `split` column is not used. To follow it, set `split: split`.")
            if documents.columns != opened[0].columns:
                _warn_of_shared_options(path, options, negatives)


def _labels_wanted(options: CorpusOptions) -> Labels:
    """A pile's files need have no labels, and `labels: none` reads none."""
    if not options.keeps_pile or options.split:
        return "needed"
    return "ignored" if options.labels == NONE else "optional"


def _is_from_suggest(documents: Documents) -> bool:
    """`suggest` puts the columns to fill in right after its guess."""
    after_guess = {name for left, name in pairwise(documents.columns) if left == "predicted"}
    return not after_guess.isdisjoint(documents.read_from.get("labels", ()))


def _refuse_false_labels(parts: Parts, options: CorpusOptions, real: Collection[str]) -> None:
    """A part that has a file of its own is checked under that file's name."""
    files = {p: path for p in HELD_OUT if isinstance(path := getattr(options, p), Path)}
    labels = [document.labels for part in PARTS if part not in files for document in parts[part]]
    refuse_false_labels(labels, options, real)
    for part, path in files.items():
        own = options.model_copy(update={"path": path})
        refuse_false_labels([d.labels for d in parts[part]], own, {*real, *chain(*labels)})


def _read_first(path: Path, options: CorpusOptions) -> Documents:
    layout = detect(path, options, _labels_wanted(options))
    used = FORMATS[layout.format]
    unused = [f"`{key}`" for key in FILE_KEYS if key not in used and getattr(options, key)]
    if unused and len(options.paths) == 1:
        warn(f"{path} is read as {layout.format}, which has no use for {some(unused)}.")
    return read(layout)


def _read_further(path: Path, first: Documents) -> Documents:
    """Read a file as the first was read or, if it is laid out otherwise, by its own header."""
    options, wanted = first.layout.options, first.layout.labels
    # Without a header, the first file's columns have no names to look for.
    named = {} if options.header is False else first.read_from
    # A column's number is known to be right only in the first file, so its name is used here.
    given = {k: v for k, v in named.items() if getattr(options, k) and k != "id" and all(v)}
    alike = options.with_columns(given)
    # Any file can be read as if it had no header, so there its own header is tried first.
    if options.header is not False and (documents := try_read(path, alike, wanted, named)):
        return documents
    own = options.model_copy(update=dict.fromkeys(_LAYOUT_KEYS))
    headed = {k: v for k, v in first.read_from.items() if k in named or k == "text"}
    if not (documents := try_read(path, own, wanted, headed)):
        return read(detect(path, alike, wanted, named))
    if (options.text or options.labels) and "labels" in documents.read_from:
        text, labels = (some(map(repr, documents.read_from[key])) for key in ("text", "labels"))
        warn(f"{path} differs from the first file: its text is in {text}, its labels in {labels}.")
    return documents


def _warn_of_shared_options(path: Path, options: CorpusOptions, negatives: int) -> None:
    """A file with other columns than the first has another origin, where these may not hold."""
    if options.encoding and not options.encoding.lower().startswith("utf"):
        warn(
            f"{path} is read as {options.encoding}, like the first file. If it is in another "
            "encoding, its accents come out garbled: save all the files as UTF-8."
        )
    if negatives:
        warn(
            f"{path}: `unlabelled: negative` keeps {counted(negatives, 'row')} with no label as "
            "examples of no category. Delete any that nobody has labelled yet."
        )


def _with_distinct_ids(records: list[Record], options: CorpusOptions) -> list[Record]:
    """If two files share an id, as they do a row's number, every id gains its file's name."""
    ids = {(record.file, record.document.id) for record in records if record.file}
    if len({name for _, name in ids}) < len(ids):
        same_names = len({path.name for path in options.paths}) < len(options.paths)
        files = {str(path): str(path) if same_names else path.name for path in options.paths}
        records = [
            replace(r, document=replace(r.document, id=f"{files[str(r.file)]}:{r.document.id}"))
            for r in records
        ]
    counts = Counter(record.document.id for record in records)
    if repeated := some(name for name, count in counts.items() if count > 1):
        warn(
            f"{options.source}: some ids stand for several documents, all of them kept: {repeated}."
        )
    return records


def _drop_unwanted(parts: Parts, options: CorpusOptions) -> None:
    if options.validation == 0:
        parts["train"] += parts["validation"]
        parts["validation"] = []
    # Documents that were set aside for testing are never trained on.
    if options.test == 0 and parts["test"]:
        if options.split:
            warn(f"With no test part, the {len(parts['test']):,} rows marked test are left out.")
        parts["test"] = []


@dataclass(frozen=True)
class InMemory:
    """Texts and their labels, as the rows of a file would hold them. None is a missing value.

    `columns` has the names of the data frame's columns that they came from, if any.
    `fields` may have a `group` and a `time` for each.
    """

    texts: list[Any]
    labels: list[Any]
    ids: list[Any]
    columns: ColumnNames
    fields: dict[str, list[Any]]

    @classmethod
    def of(
        cls, texts: Any, labels: Any, ids: Any = None, groups: Any = None, times: Any = None
    ) -> Self:
        """Each argument is a list, an array or a data frame's column.

        A document's labels are a name, a number, a list, an indicator list or a map of scores.
        `labels` may also be a data frame with a column for each category.
        """
        strings = _column(texts, "texts")
        given = {"label": labels, "id": ids, "group": groups, "time": times}
        fields = {key: _column(one, key + "s") for key, one in given.items() if one is not None}
        for key, column in fields.items():
            if len(column) != len(strings):
                sizes = f"{len(strings):,} texts and {len(column):,} {key}s"
                raise DataError(f"there are {sizes}. Give one for each.")
        values, names = (fields.pop(key, [None] * len(strings)) for key in ("label", "id"))
        named = {"text": getattr(texts, "name", None), "labels": getattr(labels, "name", None)}
        columns: ColumnNames = {k: (name,) for k, name in named.items() if isinstance(name, str)}
        return cls(strings, values, names, columns, fields)

    def read(self, options: CorpusOptions) -> Documents:
        _refuse_missing(self.texts, "text", "fill them, as with fillna('')")
        if "unlabelled" not in options.model_fields_set and not options.keeps_pile:
            _refuse_missing(self.labels, "label", "set corpus.unlabelled to skip or negative")
        reader = LabelReader(options, self.labels[:HEAD_ROWS])
        records = []
        rows = zip(self.ids, self.texts, self.labels, strict=True)
        for number, (name, text, value) in enumerate(rows, 1):
            where = f"{options.source}, document {number}"
            if not isinstance(text, str):
                raise DataError(f"{where}: a text must be one string. Give one column of texts.")
            fields = {key: column[number - 1] or "" for key, column in self.fields.items()}
            labels = reader.read(value, where)
            records.append(Record(Document(str(name or number), text, labels, fields)))
        layout = Layout(options.paths[0], "memory", options)
        return prepared(Documents(layout, iter(records), read_from=self.columns))


def _refuse_missing(values: list[Any], what: str, remedy: str) -> None:
    if missing := [place for place, value in enumerate(values) if value is None]:
        raise DataError(
            f"the {what} is missing (None or NaN) in {counted(len(missing), 'row')}, first at "
            f"position {missing[0]}. Drop those rows, as with dropna(), or {remedy}."
        )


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
