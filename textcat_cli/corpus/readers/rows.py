"""Tables, in any format that `tables` reads: a document per row.

`RowReader` also serves JSON, where the values of an object are its row.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import Any, cast

from textcat_cli.corpus.columns import Columns, find_columns
from textcat_cli.corpus.exports import recognise
from textcat_cli.corpus.exports.export import Export
from textcat_cli.corpus.groups_and_times import may_shape_split
from textcat_cli.corpus.labels import LabelReader, is_number, scored_labels, tick
from textcat_cli.corpus.layout import Documents, FirstRows, Layout, filled, look_ahead
from textcat_cli.corpus.records import PART_NAMES, Document, Part, Record
from textcat_cli.errors import DataError, counted, warn
from textcat_cli.tables import open_table
from textcat_cli.tables.json_records import as_cell
from textcat_cli.tables.table import Row, Table, TableFormat, TableOptions, is_spreadsheet_error

_TOTAL = re.compile(r"((grand )?totals?|sum|summe|gesamt|totale|totaal):?", re.IGNORECASE)
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")


def read_table(layout: Layout, files: ExitStack) -> Documents:
    shared = {"delimiter", "quote", "escape", "header", "encoding", "sheet"}
    given = layout.options.model_dump(include=shared)
    options = TableOptions(cast(TableFormat, layout.format), **given)
    table = files.enter_context(open_table(layout.path, options, expect=layout.likely_names))
    return table_documents(table, layout)


def table_documents(table: Table, layout: Layout, export: Export | None = None) -> Documents:
    """The documents of an open table. Without an `export`, its first rows say which it is."""
    first, rows = look_ahead(table.rows)
    head = FirstRows(layout, table, [row.cells for row in first])
    export = export or (recognise(head) if table.has_header else Export())
    # Exports that were joined end to end have their further header rows again lower down.
    if headers := {row.cells for row in first[: export.header_rows]}:
        rows = (row for row in rows if row.cells not in headers)
        further = counted(export.header_rows, "further header row")
        warn(f"{table.path}: left out {further} of {export.tool}.")
    rows = _without_total(table, rows) if layout.labels == "needed" else rows
    table = replace(table, columns=export.columns or table.columns, rows=rows)
    head = FirstRows(layout, table, [row.cells for row in first if row.cells not in headers])
    columns = find_columns(head, export)
    guessed = table.has_header and layout.options.header is None
    reader, labels = RowReader(head, columns, export), layout.options.labels
    # If the heading of a numbered column is also a label, the first row may be no header.
    by_number = isinstance(labels, str) and labels.strip().isdecimal()
    heading = columns.labels[0].name if guessed and by_number and columns.labels else None
    numbered = layout.options.text and not head.find(*layout.likely_names)
    if guessed and numbered and not export.tool:
        advice = "Set `header: true` if it is one, and `header: false` if it is a document."
        if not heading and len(columns.text[-1].name.split()) > 3:
            raise DataError(f"{table.path}: the first row may be a header. {advice}")
        warn(f"{table.path}: the first row was taken for a header. {advice}")
    records = export.settled(_records(table, reader, heading), layout)
    return Documents(layout, records, table.columns, table.style, columns.names, columns.notices)


def _without_total(table: Table, rows: Iterator[Row]) -> Iterator[Row]:
    """Leave out a last row of numbers and the word "Total"."""
    if (last := next(rows, None)) is None:
        return
    for row in rows:
        yield last
        last = row
    words = [cell for cell in filled(last.cells) if not is_number(cell)]
    if len(words) == 1 < last.filled and _TOTAL.fullmatch(words[0]):
        warn(f"{table.place(last.line)}: left out the row of totals.")
    else:
        yield last


def _records(table: Table, reader: "RowReader", heading: str | None) -> Iterator[Record]:
    source = str(table.path)
    for number, (line, cells) in enumerate(table.rows, 1):
        record = reader.read(cells, number, f"{source}, line {line}", cells)
        if heading in record.document.labels:
            raise DataError(
                f"{source}: {heading!r} in the first row is also a label on line {line}. Set "
                "`header: false` if the first row is a document, and `header: true` if not."
            )
        yield record


class RowReader:
    """Makes a record of each row, given the columns that were found for it."""

    def __init__(self, head: FirstRows, columns: Columns, export: Export) -> None:
        self._columns, self._tidy = columns, export.tidy_labels
        self._marks = {c.place: why for name, why in export.marks.items() for c in head.find(name)}
        self._fields = _field_places(head, columns, export)
        self._names = {column.place: column.name.strip() for column in columns.labels}
        seen = [(c.name, self._tidy(value)) for c in columns.labels for value in c.values]
        self._hold_names = columns.listed and (head.options.levels or _are_names(seen))
        self._are_options = tuple(self._names) in export.questions.values()
        self._two_words = len(set(filled(value for _, value in seen))) <= 2
        declared = head.table.value_names.get(columns.labels[0].place) if columns.labels else None
        self._reader = LabelReader(head.options, [value for _, value in seen], declared)

    def read(
        self, values: Sequence[Any], number: int, where: str, cells: tuple[str, ...] = ()
    ) -> Record:
        """`number` is the id of a document that has none, and `where` is for messages."""
        columns = self._columns
        given_id = _as_text(values[columns.id[0].place], where) if columns.id else ""
        text = "\n".join(filter(None, [_as_lines(values[c.place], where) for c in columns.text]))
        fields = {name: _as_field(values[i]) for name, i in self._fields.items()}
        if not columns.labels:
            return Record(Document(given_id or str(number), text, fields=fields), cells)
        labels = tuple([_as_text(label, where) for label in self._labels(values, where)])
        part = _part(values[columns.split[0].place], where) if columns.split else None
        set_aside = None
        for i, why in self._marks.items():
            set_aside = set_aside or why(str(values[i] or "").strip().casefold())
        document = Document(given_id or str(number), text, labels, fields, self._steps(values))
        return Record(document, cells, part, set_aside=set_aside)

    def _steps(self, values: Sequence[Any]) -> tuple[str, ...]:
        """The name in each column of labels. A row with two in one cell is no path at all."""
        if not self._hold_names or len(self._names) < 2:
            return ()
        cells = [self._reader.read(self._tidy(values[i]), "") for i in self._names]
        several = any(names[1:] for names in cells)
        return tuple("" if several else _as_text("".join(names), "") for names in cells)

    def _labels(self, values: Sequence[Any], where: str) -> Sequence[str]:
        if not self._columns.listed:
            return self._reader.read(self._tidy(values[self._columns.labels[0].place]), where)
        cells = [self._tidy(values[i]) for i in self._names]
        if self._are_options:
            return [name for name, cell in zip(self._names.values(), cells, strict=True) if cell]
        if self._hold_names:
            return self._names_in(cells, where)
        # A failed formula is returned as the label, so that `keep_labelled` leaves its row out.
        errors = [c for c in cells if isinstance(c, str) and len(c) > 3 and is_spreadsheet_error(c)]
        return errors or scored_labels(dict(zip(self._names.values(), cells, strict=True)), where)

    def _names_in(self, cells: Sequence[Any], where: str) -> Sequence[str]:
        """In columns that hold only two words, one that fills several cells is "yes" or "no"."""
        counts = Counter(name for cell in cells for name in self._reader.read(cell, where))
        if self._two_words and (repeated := [name for name in counts if counts[name] > 1]):
            raise DataError(
                f"{where}: {repeated[0]!r} is in several columns of `labels`. If each column "
                "stands for a category, fill them with 0 and 1. Otherwise name only one of them."
            )
        return list(counts)


def _field_places(head: FirstRows, columns: Columns, export: Export) -> dict[str, int]:
    """The layout's `field_columns`. For learning, also any that may hold groups or dates."""
    places: dict[str, int] = {}
    if columns.labels or head.options.keeps_pile:
        taken = {*columns.text, *columns.labels, *columns.split, *head.find(*export.bookkeeping)}
        free = {column.name.strip(): column.place for column in head.columns if column not in taken}
        places = {name: i for name, i in free.items() if may_shape_split(name, head.values(name))}
    for name in head.layout.field_columns:
        with suppress(DataError):  # only some files, or some objects of JSON, may have it
            places[name] = head.table.column(name)
    return places


def _as_field(value: Any) -> str:
    return "" if value is None or isinstance(value, list | dict) else str(value)


def _are_names(seen: Sequence[tuple[str, Any]]) -> bool:
    """Whether several columns each hold a label, as `tag1` and `tag2` do, and not ticks."""
    cells = [(name, cell) for name, value in seen for cell in filled([value])]
    words = sum(tick(cell, name) is None and not is_number(cell) for name, cell in cells)
    return 2 * words > len(cells)


def _part(value: Any, where: str) -> Part:
    cell = _as_text(value, where)
    if part := PART_NAMES.get(cell.strip().lower()):
        return part
    raise DataError(
        f"{where}: the `split` column holds {cell[:40]!r}. Write train, validation or test."
    )


def _as_lines(value: Any, where: str) -> str:
    """A text may come as a list of pieces, such as a chat's turns."""
    if isinstance(value, list):
        return "\n".join(_as_text(piece, where) for piece in value)
    return _as_text(value, where)


def _as_text(value: Any, where: str) -> str:
    if isinstance(value, str) and value.isascii():
        return value
    if isinstance(value, list) and len(value) == 1:  # R writes a single value as a list of one
        value = value[0]
    if isinstance(value, list | dict):
        raise DataError(
            f"{where}: found {json.dumps(value)[:40]} where one text or number belongs. "
            "Name a path with the `text` or `id` option, as in `data.body` or `turns[0].content`."
        )
    text = as_cell(value)
    if (whole := without_half_characters(text)) != text:
        warn("Halves of characters (lone surrogates) in the JSON were replaced with \ufffd.")
    return whole


def without_half_characters(text: str) -> str:
    """Cutting an emoji in two leaves a lone surrogate, which cannot be written as UTF-8."""
    return _HALF_CHARACTER.sub("\ufffd", text)
