"""Tables, in any format that `tables` reads: a document per row."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from textcat_cli.corpus.column_names import is_header, likely_names
from textcat_cli.corpus.columns import Columns, find_columns
from textcat_cli.corpus.exports import recognise
from textcat_cli.corpus.exports.export import Export
from textcat_cli.corpus.formats import Purpose
from textcat_cli.corpus.options import CorpusOptions
from textcat_cli.corpus.readers.rows import RowReader
from textcat_cli.corpus.records import Documents, Record
from textcat_cli.corpus.sampling import Sample, look_ahead
from textcat_cli.errors import DataError, counted, warn
from textcat_cli.tables import Table, TableFormat, TableOptions, open_table


@contextmanager
def open_rows(
    kind: TableFormat, path: Path, options: CorpusOptions, purpose: Purpose
) -> Iterator[Documents]:
    described = TableOptions(
        kind,
        options.delimiter,
        options.quote,
        options.header,
        options.encoding,
        options.sheet,
        options.escape,
    )
    with open_table(path, described, expect=likely_names(options)) as table:
        yield table_documents(table, options, purpose)


def table_documents(
    table: Table, options: CorpusOptions, purpose: Purpose, export: Export | None = None
) -> Documents:
    """The documents of an open table. Without an `export`, its first rows say which it is."""
    first, rows = look_ahead(table.rows)
    sample = Sample(table.path, options, table.columns, [row.cells for row in first])
    export = export or (recognise(sample) if table.has_header else Export())
    skip, names = export.header_rows, export.columns or table.columns
    if skip:
        # Exports that were joined end to end have these rows again further down.
        headers = set(map(tuple, sample.rows[:skip]))
        rows = (row for row in rows if row.cells not in headers)
        body = [cells for cells in sample.rows if tuple(cells) not in headers]
        sample = replace(sample, rows=body)
        warn(f"{table.path}: left out {counted(skip, 'further header row')} of {export.tool}.")
    table, sample = replace(table, columns=names, rows=rows), replace(sample, columns=names)
    columns = find_columns(table, sample, export, purpose)
    guessed = table.has_header and options.header is None and not export.tool
    if guessed and not any(table.find(name) for name in likely_names(options)):
        warn(
            f"{table.path}: the first row was taken for a header. Set `header: true` if it is "
            "one, and `header: false` if it is a document."
        )
    records = _records(table, columns, RowReader(table, columns, sample, export), options)
    settled = records if purpose == "predict" else export.settle(records)
    return Documents(settled, table.columns, columns.names(table), table.style)


def _records(
    table: Table, columns: Columns, reader: RowReader, options: CorpusOptions
) -> Iterator[Record]:
    heading = None
    by_number = isinstance(options.labels, str) and options.labels.strip().isdecimal()
    unsure = by_number and options.header is None and table.has_header
    if unsure and isinstance(columns.labels, int):
        heading = table.columns[columns.labels]
    source = str(table.path)
    for number, (line, cells) in enumerate(table.rows, 1):
        record = reader.read(cells, number, f"{source}, line {line}", cells)
        if heading in record.document.labels:
            raise DataError(
                f"{table.path}: {heading!r} in the first row is also a label on line {line}. Set "
                "`header: false` if the first row is a document, and `header: true` if not."
            )
        yield record


def looks_like_table(lines: Sequence[str], options: CorpusOptions) -> bool:
    """A header of two likely names, or the separator that the options lead one to expect."""
    names = likely_names(options)
    if any(is_header(line, names) for line in lines):
        return True
    expected = options.delimiter or ("\t" if options.text else None)
    return bool(expected and lines and all(expected in line for line in lines))
