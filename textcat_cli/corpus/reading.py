"""Streaming the documents of one file or folder, in whichever format it is."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, cast

from textcat_cli.corpus.column_names import is_header
from textcat_cli.corpus.exports import annif
from textcat_cli.corpus.formats import FORMATS, Format, Purpose, format_by_suffix
from textcat_cli.corpus.options import CorpusOptions
from textcat_cli.corpus.preparing import keep_labelled, prepare
from textcat_cli.corpus.readers.annif import open_annif
from textcat_cli.corpus.readers.arff import looks_like_arff, open_arff
from textcat_cli.corpus.readers.doc_bin import open_doc_bin
from textcat_cli.corpus.readers.folder import open_folder
from textcat_cli.corpus.readers.json_objects import looks_like_json, open_json
from textcat_cli.corpus.readers.lines import (
    line_records,
    looks_like_fasttext,
    open_lines,
    refuse_other_prefix,
)
from textcat_cli.corpus.readers.table import looks_like_table, open_rows
from textcat_cli.corpus.records import Document, Documents, Record
from textcat_cli.errors import DataError, counted, warn
from textcat_cli.tables import TableFormat, read_text_lines, table_format
from textcat_cli.tables.lines import stream_lines

_TELLING_LINES = 5
# Every other format is a table.
_READERS = {
    "folder": open_folder,
    "jsonl": open_json,
    "json": open_json,
    "fasttext": open_lines,
    "text": open_lines,
    "arff": open_arff,
    "annif": open_annif,
    "spacy": open_doc_bin,
}


@contextmanager
def open_as(
    kind: Format, path: Path, options: CorpusOptions, purpose: Purpose
) -> Iterator[Documents]:
    """Open a file or folder in this format, with `markup` and `rename` applied."""
    reader = _READERS.get(kind.name) or partial(open_rows, cast(TableFormat, kind.name))
    with reader(path, options, purpose) as documents:
        records = prepare(documents, options, documents.labels_seen)
        yield replace(documents, records=records)


def open_documents(path: Path, options: CorpusOptions) -> AbstractContextManager[Documents]:
    """Open documents that need no labels: one record for each, in the order of the input."""
    return open_as(choose_format(path, options, "predict"), path, options, "predict")


def read_lines(stream: IO[str], options: CorpusOptions | None = None) -> Iterator[Record]:
    """A record for each line of standard input, empty ones included."""
    lines = stream_lines(stream, "standard input")
    records = line_records(lines, options.label_prefix if options else None)
    if options:
        records = prepare(records, options, set())
    for first in islice(records, 1):
        if is_header(first.document.text):
            warn(
                "standard input starts like a table, but each of its lines is one document. "
                "To label a table, give its file."
            )
        yield first
    yield from records


def read_labelled(
    path: Path, options: CorpusOptions, labels_seen: set[str] | None = None
) -> Iterator[Document]:
    """The labelled documents of a file or folder; with a `split` column, its test rows alone.

    At the end, `labels_seen` gains the labels as they were before `rename`.
    """
    with open_as(choose_format(path, options, "evaluate"), path, options, "evaluate") as documents:
        for record in keep_labelled(path, _test_rows(path, documents), options):
            yield record.document
    if labels_seen is not None:
        labels_seen |= documents.labels_seen


def _test_rows(path: Path, records: Iterable[Record]) -> Iterator[Record]:
    others = 0
    for record in records:
        if record.part in (None, "test"):
            yield record
        else:
            others += 1
    if others:
        warn(
            f"{path}: left out {counted(others, 'row')} that the `split` column does not mark as "
            "test. To score them too, add `--set corpus.split=null`."
        )


def choose_format(path: Path, options: CorpusOptions, purpose: Purpose) -> Format:
    if not path.exists():
        raise DataError(f"{path} does not exist. Check the path.")
    if path.is_dir():
        return FORMATS["folder"]
    if options.format:
        return FORMATS[options.format]
    if by_suffix := format_by_suffix(path):
        # Annif's TSV has no header, and so the options for a table would say how to read it.
        described = options.text or options.labels or options.header is not None
        may_be_annif = by_suffix.name == "tsv" and path.is_file() and not described
        is_annif = may_be_annif and annif.looks_like_tsv(_first_lines(path, options))
        return FORMATS["annif"] if is_annif else by_suffix
    table_format(path)  # refuses, by name, the archives and spreadsheets that nothing reads
    if not path.is_file():
        # Looking into a pipe would use up its first lines.
        raise DataError(f"{path} is a stream: say what it holds with the `format` option.")
    head = _first_lines(path, options)
    if looks_like_json(head):
        return FORMATS["jsonl"]
    if looks_like_arff(head):
        return FORMATS["arff"]
    if looks_like_fasttext(head, options.label_prefix):
        return FORMATS["fasttext"]
    if looks_like_table(head, options):
        return FORMATS["csv"]
    if purpose == "predict":
        return FORMATS["text"]
    if not options.labels:
        refuse_other_prefix(path, head, options)
    return FORMATS["csv"]


def _first_lines(path: Path, options: CorpusOptions) -> list[str]:
    with closing(read_text_lines(path, options.encoding)) as lines:
        return list(islice((line for line in lines if line.strip()), _TELLING_LINES))
