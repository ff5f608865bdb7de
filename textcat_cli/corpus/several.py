"""Reading the files of `corpus.path`, which may be several, as one corpus."""

import warnings
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

from textcat_cli.corpus.columns import with_columns
from textcat_cli.corpus.formats import FILE_KEYS, Format
from textcat_cli.corpus.options import CorpusOptions
from textcat_cli.corpus.preparing import keep_labelled
from textcat_cli.corpus.reading import choose_format, open_as
from textcat_cli.corpus.records import ColumnNames, Record
from textcat_cli.errors import DataError, counted, some, warn
from textcat_cli.tables.table import fold

# The options that describe how one file is laid out, and so may not fit the next.
_LAYOUT_KEYS = (
    *("text", "labels", "id", "split"),
    *("format", "delimiter", "quote", "escape", "header", "sheet"),
)


@dataclass(frozen=True)
class Labelled:
    """Labelled documents. `read_from` and `columns` are those of the first file.

    `labels_seen` has the labels as they were before `rename`, if that is set.
    """

    records: list[Record]
    read_from: ColumnNames
    columns: tuple[str, ...]
    labels_seen: set[str]


def read_files(options: CorpusOptions) -> Labelled:
    """The labelled documents of every file in `options.paths`, in their order."""
    path, *others = options.paths
    _warn_of_unused_keys(path, choose_format(path, options, "train"), options)
    first = _read_file(path, options)
    files = {path: first} | {other: _read_further(other, options, first) for other in others}
    records = _joined(files) if others else first.records
    ids = Counter(record.document.id for record in records)
    if repeated := [name for name, count in ids.items() if count > 1]:
        warn(
            f"{options.source}: some ids stand for several documents, all of them kept: "
            f"{some(repeated)}."
        )
    seen = {label for file in files.values() for label in file.labels_seen}
    return replace(first, records=records, labels_seen=seen)


def _read_file(path: Path, options: CorpusOptions) -> Labelled:
    with open_as(choose_format(path, options, "train"), path, options, "train") as documents:
        records = list(keep_labelled(path, documents, options))
    if "split" not in documents.read_from and "split" in map(fold, documents.columns):
        warn(f"{path}: its `split` column is not used. To follow it, set `split: split`.")
    return Labelled(records, documents.read_from, documents.columns, documents.labels_seen)


def _read_further(path: Path, options: CorpusOptions, first: Labelled) -> Labelled:
    """Read a file as the first was read or, if it is laid out otherwise, by its own header."""
    named = {} if options.header is False else first.read_from
    # A column's number is known to be right only in the first file, so its name is used here.
    given = {k: v for k, v in named.items() if getattr(options, k) and k != "id" and all(v)}
    alike = with_columns(options, given).preferring(named)
    headed = {k: v for k, v in first.read_from.items() if k in named or k == "text"}
    own = options.model_copy(update=dict.fromkeys(_LAYOUT_KEYS)).preferring(headed)
    # Any file can be read as if it had no header, so there the header is tried first.
    tries = (own, alike) if options.header is False else (alike, own)
    chosen = next((one for one in tries if _fits(path, one)), alike)
    further = _read_file(path, chosen)
    if chosen is own and (options.text or options.labels) and further.read_from:
        text, labels = (some(map(repr, further.read_from[key])) for key in ("text", "labels"))
        warn(f"{path} differs from the first file: its text is in {text}, its labels in {labels}.")
    if further.columns != first.columns:
        _warn_of_shared_options(path, options, further)
    return further


def _fits(path: Path, options: CorpusOptions) -> bool:
    if not path.is_file():  # a pipe can be read only once
        return False
    try:
        with warnings.catch_warnings(action="ignore"):  # reading the file will give them
            kind = choose_format(path, options, "train")
            with open_as(kind, path, options, "train") as documents:
                next(documents.records, None)
    except DataError:
        return False
    return True


def _warn_of_shared_options(path: Path, options: CorpusOptions, file: Labelled) -> None:
    """A file with other columns has another origin, where these options may not hold."""
    if options.encoding and not options.encoding.lower().startswith("utf"):
        warn(
            f"{path} is read as {options.encoding}, like the first file. If it is in another "
            "encoding, its accents come out garbled: save all the files as UTF-8."
        )
    if negatives := sum(not record.document.labels for record in file.records):
        warn(
            f"{path}: `unlabelled: negative` keeps {counted(negatives, 'row')} with no label as "
            "examples of no category. Delete any that nobody has labelled yet."
        )


def _joined(files: dict[Path, Labelled]) -> list[Record]:
    """If two files share an id, as they do a row's number, every id gains its file's name."""
    ids = [{record.document.id for record in file.records} for file in files.values()]
    shared = len(set().union(*ids)) < sum(map(len, ids))
    same_names = len({path.name for path in files}) < len(files)
    joined = []
    for path, file in files.items():
        prefix = f"{path if same_names else path.name}:" if shared else ""
        for record in file.records:
            document = replace(record.document, id=prefix + record.document.id)
            joined.append(replace(record, document=document, file=str(path)))
    return joined


def _warn_of_unused_keys(path: Path, kind: Format, options: CorpusOptions) -> None:
    unused = [f"`{k}`" for k in FILE_KEYS if k not in kind.keys and getattr(options, k)]
    if unused and len(options.paths) == 1:
        warn(f"{path} is read as {kind.name}, which has no use for {some(unused)}.")
