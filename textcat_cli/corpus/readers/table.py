"""CSV, TSV and xlsx: a document per row."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from textcat_cli.corpus.columns import (
    Columns,
    find_columns,
    is_header,
    likely_names,
    parse_part,
    split_labels,
)
from textcat_cli.corpus.formats import Purpose
from textcat_cli.corpus.options import CorpusOptions
from textcat_cli.corpus.records import Document, Documents, Record
from textcat_cli.errors import DataError, warn
from textcat_cli.tables import Table, TableFormat, TableOptions, open_table


@contextmanager
def open_rows(
    kind: TableFormat, path: Path, options: CorpusOptions, purpose: Purpose
) -> Iterator[Documents]:
    described = TableOptions(
        kind, options.delimiter, options.quote, options.header, options.encoding, options.sheet
    )
    names = likely_names(options)
    with open_table(path, described, expect=names) as table:
        columns = find_columns(table, options, purpose)
        guessed = table.has_header and options.header is None
        if guessed and not any(table.find(name) for name in names):
            warn(
                f"{path}: the first row was taken for a header. Set `header: true` if it is one, "
                "and `header: false` if it is a document."
            )
        yield Documents(
            _records(table, columns, options), table.columns, columns.names(table), table.style
        )


def _records(table: Table, columns: Columns, options: CorpusOptions) -> Iterator[Record]:
    heading = None
    by_number = options.labels and options.labels.strip().isdecimal()
    if by_number and options.header is None and table.has_header and columns.labels is not None:
        heading = table.columns[columns.labels]
    for number, (line, cells) in enumerate(table.rows, 1):
        labels: tuple[str, ...] = ()
        if columns.labels is not None:
            labels = split_labels([cells[columns.labels]], options.label_separator)
        if heading in labels:
            raise DataError(
                f"{table.path}: {heading!r} in the first row is also a label on line {line}. Set "
                "`header: false` if the first row is a document, and `header: true` if not."
            )
        given_id = "" if columns.id is None else cells[columns.id]
        text = "\n".join(cells[i] for i in columns.text)
        document = Document(given_id or str(number), text, labels)
        if columns.split is None:
            yield Record(document, cells)
        else:
            part = parse_part(cells[columns.split], f"{table.path}, line {line}")
            yield Record(document, cells, part)


def looks_like_table(lines: Sequence[str], options: CorpusOptions) -> bool:
    """A header of two likely names, or the separator that the options lead one to expect."""
    names = likely_names(options)
    if any(is_header(line, names) for line in lines):
        return True
    expected = options.delimiter or ("\t" if options.text else None)
    return bool(expected and lines and all(expected in line for line in lines))
