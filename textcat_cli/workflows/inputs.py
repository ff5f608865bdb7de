"""Reading new documents as a model's own were read, and holding them to add columns to."""

import shlex
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from textcat_cli.config.corpus_keys import reading_options
from textcat_cli.config.tree import override_key
from textcat_cli.corpus.corrections import labels_if_any
from textcat_cli.corpus.labels import check_rename
from textcat_cli.corpus.layout import Documents, Labels, filled, holds_ids, look_ahead
from textcat_cli.corpus.load import load_corpus
from textcat_cli.corpus.options import FILE_KEYS, FORMATS, CorpusOptions
from textcat_cli.corpus.reading import detect, read, try_read
from textcat_cli.corpus.records import HEAD_ROWS, ColumnNames, Record
from textcat_cli.errors import DataError, did_you_mean, some, warn
from textcat_cli.files import STANDARD_INPUT
from textcat_cli.model.model import Model
from textcat_cli.tables.streams import inner_suffix
from textcat_cli.tables.table import TableStyle, name_key
from textcat_cli.tables.writer import table_writer, with_new_columns

# The options of training that still apply to another kind of file.
_PORTABLE = (
    *("text", "labels", "label_separator", "label_prefix"),
    *("label_names", "rename", "markup", "unlabelled"),
)
_FEWEST_TO_JUDGE = 3


def open_new(
    model: Model | None,
    path: Path,
    overrides: Sequence[str],
    labels: Labels,
    fields: Sequence[str] = (),
) -> Documents:
    """Open a file or folder with the options and the columns of the model's training, if any.

    Each document's `fields` get the cells of those columns, which must be there.
    """
    kept = {"fields": tuple(fields)}
    with ExitStack() as files:
        documents = files.enter_context(
            _open(model, path, overrides, labels, kept)
            if model
            else read(detect(path, reading_options({}, path, overrides), labels, kept))
        )
        first, records = look_ahead(documents.records)
        for name in fields:
            if first and not any(name in record.document.fields for record in first):
                hint = f" {did_you_mean(name, documents.columns)}" * bool(documents.columns)
                raise DataError(f"{path} has no column {name!r}, or several.{hint}")
        if model and "text" in documents.read_from and "text" not in _keys_of(overrides):
            _check_header(model, documents, overrides)
            _check_texts(model, documents, first)
        files.pop_all()
    return replace(documents, records=records)


def _open(
    model: Model, path: Path, overrides: Sequence[str], labels: Labels, kept: ColumnNames
) -> Documents:
    """Where the layout of training does not fit a file, its own header says how to read it."""
    options, columns = options_for(model, path, overrides), columns_for(model, overrides) | kept
    by_name = [
        _options(_unnumbered(model) | dict.fromkeys(unset), path, overrides)
        for unset in (["header"], ["header", "delimiter"])
    ]
    if options == by_name[-1] or not _is_alike(model, path) or by_number(by_name[0].text or ()):
        return read(detect(path, options, labels, columns))

    def fits(documents: Documents) -> bool:
        return not _is_by_number(model, documents)

    def has_header(documents: Documents) -> bool:
        names = documents.columns
        return names not in ((), ("1",)) and set(names).isdisjoint(model.categories)

    if options.header is not False and (found := try_read(path, options, labels, columns, fits)):
        return found
    # Without a header, training's columns were "1", "2"... A first row may well hold such an id.
    named = {key: names for key, names in columns.items() if not by_number(names)} | kept
    for own in by_name:
        if found := try_read(path, own, "ignored", named, has_header):
            if labels == "ignored":
                return found
            found.files.close()  # it was opened without its labels
            return read(detect(path, own, labels, named))
    return read(detect(path, options, labels, columns))


def _is_by_number(model: Model, documents: Documents) -> bool:
    """Whether only a column's number chose the text, and no name from training bears it out."""
    names, options = documents.read_from.get("text", ()), documents.layout.options
    moved = name_key(" ".join(names)) != name_key(" ".join(model.origin.columns.get("text", ())))
    return by_number(names) or (by_number(options.text or ()) and moved)


def _check_header(model: Model, documents: Documents, overrides: Sequence[str]) -> None:
    """Refuse to lose a first document because the file of training had a header."""
    known = set(map(name_key, documents.layout.likely_names))
    has_header = documents.columns and not by_number(documents.columns)
    unknown = has_header and known.isdisjoint(map(name_key, documents.columns))
    if unknown and _is_by_number(model, documents) and "header" not in _keys_of(overrides):
        raise DataError(
            f"{documents.layout.path}: its first row has none of the column names of training. "
            "Add `--set corpus.header=false` if it is a document, and `=true` if it is a header."
        )


def _check_texts(model: Model, documents: Documents, first: Sequence[Record]) -> None:
    """Refuse a column that plainly holds no texts, unless the model learned from such a one."""
    names, options = documents.read_from["text"], documents.layout.options

    def without_labels(cells: Iterable[str]) -> list[str]:
        return [cell for cell in filled(cells) if cell not in model.categories]

    texts = without_labels(record.document.text for record in first)
    columns = zip(documents.columns, zip(*(r.cells for r in first), strict=True), strict=False)
    others = {name: without_labels(cells) for name, cells in columns if name not in names}
    sizes = {name: len("".join(cells)) for name, cells in others.items() if is_prose(cells)}
    rival = max(sizes, key=sizes.__getitem__, default=None)
    if rival and _is_by_number(model, documents):
        swapped = rival in options.label_columns and sizes[rival] > 2 * len("".join(texts))
        wrong = model.origin.prose is not False and (swapped or not is_prose(texts))
    else:  # one short message may be just an order's number, or empty
        only_ids = 2 * len(texts) > len(first) and holds_ids(texts)
        empty = rival and not filled(record.document.text for record in first)
        wrong = bool(model.origin.prose and len(first) >= _FEWEST_TO_JUDGE and (only_ids or empty))
    if wrong:
        column = shlex.quote(f"corpus.text={rival or 'COLUMN'}")
        raise DataError(
            f"{documents.layout.path}: the text would come from column {some(map(repr, names))}, "
            f"but that holds {first[0].document.text[:40]!r} and the like. Name the column of "
            f"texts, as in `--set {column}`. If this one is right, name it."
        )


def options_for(model: Model, path: Path, overrides: Sequence[str]) -> CorpusOptions:
    """The options of training. For another kind of file, only those that still make sense."""
    if _is_alike(model, path):
        return _options(model.origin.reading, path, overrides)
    portable = {key: value for key, value in _unnumbered(model).items() if key in _PORTABLE}
    return _options(portable, path, overrides)


def _is_alike(model: Model, path: Path) -> bool:
    return path != STANDARD_INPUT and kind_of_file(path) == model.origin.suffix


def _options(stored: dict[str, Any], path: Path, overrides: Sequence[str]) -> CorpusOptions:
    """The `stored` options under the user's, whose `rename` adds to the stored one."""
    told = reading_options({}, path, overrides)
    unused = set(FILE_KEYS) - set(FORMATS[told.format]) if told.format else set()
    unused.add("encoding")  # earlier models stored one, which would garble a file in any other
    options = reading_options({k: stored[k] for k in stored if k not in unused}, path, overrides)
    if told.rename:
        return options.model_copy(update={"rename": stored.get("rename", {}) | told.rename})
    return options


def columns_for(model: Model, overrides: Sequence[str]) -> ColumnNames:
    """The columns that training read, but for those that the user now names."""
    origin, told = model.origin, _keys_of(overrides)
    columns = origin.columns
    if origin.prose is None and "text" not in origin.reading:
        columns = {"text": ("text",)} | columns  # an earlier model never read a title unasked
    return {key: names for key, names in columns.items() if key not in told}


def kind_of_file(path: Path) -> str:
    """The suffix of what a file holds, so that `new.tsv.gz` is read as `train.tsv` was."""
    return inner_suffix(path) if path.is_file() else path.suffix.lower()


def _keys_of(overrides: Sequence[str]) -> set[str]:
    return {override_key(override).removeprefix("corpus.") for override in overrides}


def _unnumbered(model: Model) -> dict[str, Any]:
    """The options of training without columns' numbers, which hold only in a file like that one."""
    stored = model.origin.reading.items()
    return {k: value for k, value in stored if not (k in ("text", "labels") and by_number(value))}


def by_number(columns: Sequence[str]) -> bool:
    return "".join(columns).isdecimal()


def is_prose(texts: Sequence[str]) -> bool:
    """Whether most of the texts are running words, and not ids, numbers, links or single words."""
    cells = filled(texts)
    worded = sum(" " in cell or not cell.isascii() for cell in cells)  # some scripts have no spaces
    return 2 * worded > len(cells) and not holds_ids(cells[:HEAD_ROWS])


def warn_if_no_record(*models: Model) -> None:
    """For the commands that leave out the documents that a model has learned."""
    if any(model.learned is None for model in models):
        warn(
            f"{'one' if len(models) > 1 else 'this'} model has no record of what it learned, as an "
            "earlier textcat made it. To have those documents left out, train it again."
        )


@dataclass(frozen=True)
class Pool:
    """Documents in memory. `columns` names their cells, and is empty if they are from no table."""

    records: list[Record]
    columns: tuple[str, ...] = ()
    style: TableStyle | None = None

    @classmethod
    def of(cls, documents: Documents) -> "Pool":
        with documents:
            records = list(documents)
        columns, text = documents.columns, documents.read_from.get("text", ())
        if columns == tuple(str(number + 1) for number in range(len(columns))):
            # The table has no header. Ours will, and `train` must find the text in it.
            named = ("text" if name in text else f"column_{name}" for name in columns)
            columns = tuple(named) if len(text) == 1 else ()
        return cls(records, columns, documents.style)

    @property
    def texts(self) -> list[str]:
        return [record.document.text for record in self.records]

    def place_of(self, column: str) -> int | None:
        """Where that column is, whatever its case and spacing."""
        keys = list(map(name_key, self.columns))
        return keys.index(name_key(column)) if name_key(column) in keys else None

    def write(
        self, out: Path | None, title: str, records: list[Record], added: dict[str, list[Any]]
    ) -> None:
        """A row for each of `records`: its own cells, and then those of the `added` columns."""
        header = with_new_columns(self.columns or ("id", "text"), added)
        with table_writer(out, header, like=self.style, title=title) as write:
            for record, *cells in zip(records, *added.values(), strict=True):
                own = record.cells if self.columns else (record.document.id, record.document.text)
                write([*own, *cells])


def read_everything(options: CorpusOptions) -> Pool:
    """Every document, with any labels: those of `path`, then of any validation or test file."""
    if options.name:
        corpus = load_corpus(options, seed=0)
        return Pool([Record(d) for d in corpus.train + corpus.validation + corpus.test])
    pools, seen = [], set[str]()
    for path in options.document_files:
        if options.labels:
            documents = read(detect(path, options, "optional"))
        else:  # nobody named the labels, so if any is unreadable the file is read without them
            with_labels = try_read(path, options, "optional")
            documents = with_labels or read(detect(path, options, "ignored"))
        pools.append(Pool.of(documents))
        seen |= documents.labels_seen
    check_rename(options.rename or {}, seen, options.source)
    records = [record for pool in pools for record in pool.records]
    labels = labels_if_any([record.document for record in records], options)
    records = [record.relabelled(own) for record, own in zip(records, labels, strict=True)]
    same_columns = all(pool.columns == pools[0].columns for pool in pools)
    return replace(pools[0], records=records) if same_columns else Pool(records)
