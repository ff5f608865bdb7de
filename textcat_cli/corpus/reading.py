"""Streaming the documents of one file or folder, in whichever format it is."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, cast

from textcat_cli.corpus.columns import is_header
from textcat_cli.corpus.formats import FORMATS, Format, Purpose, format_by_suffix
from textcat_cli.corpus.options import CorpusOptions
from textcat_cli.corpus.preparing import keep_labelled, prepare
from textcat_cli.corpus.readers.folder import open_folder
from textcat_cli.corpus.readers.jsonl import looks_like_json, open_jsonl
from textcat_cli.corpus.readers.lines import line_records, looks_like_fasttext, open_lines
from textcat_cli.corpus.readers.table import looks_like_table, open_rows
from textcat_cli.corpus.records import Document, Documents, Record
from textcat_cli.errors import DataError, counted, warn
from textcat_cli.tables import TableFormat, read_text_lines, table_format
from textcat_cli.tables.lines import stream_lines

_TELLING_LINES = 5
# Every other format is a table.
_READERS = {"folder": open_folder, "jsonl": open_jsonl, "fasttext": open_lines, "text": open_lines}


@contextmanager
def open_as(
    kind: Format, path: Path, options: CorpusOptions, purpose: Purpose
) -> Iterator[Documents]:
    """Open a file or folder in this format, with `markup`, `label_names` and `rename` applied."""
    reader = _READERS.get(kind.name) or partial(open_rows, cast(TableFormat, kind.name))
    with reader(path, options, purpose) as documents:
        records = prepare(str(path), documents, options, documents.labels_seen)
        yield replace(documents, records=records)


def open_documents(path: Path, options: CorpusOptions) -> AbstractContextManager[Documents]:
    """Open documents that need no labels: one record for each, in the order of the input."""
    return open_as(choose_format(path, options, "predict"), path, options, "predict")


def read_lines(stream: IO[str]) -> Iterator[Record]:
    """A record for each line of standard input, empty ones included."""
    records = line_records(stream_lines(stream, "standard input"))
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
        return by_suffix
    table_format(path)  # refuses, by name, the archives and spreadsheets that nothing reads
    if not path.is_file():
        # Looking into a pipe would use up its first lines.
        raise DataError(f"{path} is a stream: say what it holds with the `format` option.")
    with closing(read_text_lines(path, options.encoding)) as lines:
        head = list(islice((line for line in lines if line.strip()), _TELLING_LINES))
    if looks_like_json(head):
        return FORMATS["jsonl"]
    if looks_like_fasttext(head):
        return FORMATS["fasttext"]
    return FORMATS["csv" if purpose != "predict" or looks_like_table(head, options) else "text"]
