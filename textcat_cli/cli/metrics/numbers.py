"""Reading a list of numbers: typed out, or a column of a table."""

from array import array
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path

from textcat_cli.cli.common import printable
from textcat_cli.cli.metrics.numerals import Numerals, readings, split
from textcat_cli.cli.metrics.sheet import open_sheet
from textcat_cli.cli.metrics.source import Source, name_of
from textcat_cli.cli.metrics.totals import without_totals
from textcat_cli.errors import ConfigError, counted, warn


@dataclass(frozen=True)
class Numbers:
    values: list[float]
    label: str = ""

    @property
    def note(self) -> str:
        """What was read, so that a wrong column or a wrong count shows."""
        origin = f" of {printable(self.label)}" if self.label else ""
        return f"({counted(len(self.values), 'value')}{origin})"


def read_numbers(source: Source) -> Numbers:
    from textcat_cli.tables import table_format

    if source.inline:
        numbers = typed_numbers(source, enumerate(source.arguments, 1))
    elif source.columns or source.where or source.header or table_format(source.path):
        numbers = _column(source)
    else:
        numbers = _plain(source)
    if not numbers.values:
        origin = "the arguments" if source.inline else name_of(source.path)
        raise ValueError(f"there are no numbers in {origin}")
    return numbers


def typed_numbers(source: Source, lines: Iterable[tuple[int, str]]) -> Numbers:
    """The numbers in numbered arguments, or in numbered lines of the source's file."""
    unit = "argument" if source.inline else f"{name_of(source.path)}, line"
    numerals = Numerals(source.decimal, lambda number: f"{unit} {number}")
    filled = ((number, line) for number, line in lines if line.strip())
    head = list(islice(filled, 2))
    # Nobody wants statistics of the one number 100,200,300.
    listed = len(head) == 1 and len(head[0][1].split()) == 1 and head[0][1].count(",") > 1
    for number, line in chain(head, filled):
        try:
            pieces = split(line, source.decimal, listed=listed)
        except ValueError as error:
            raise ValueError(f"{unit} {number}: {error}") from None
        advice = _advice(source, line) if number == head[0][0] else ""
        for piece in pieces:
            numerals.add(piece, number, advice)
    return Numbers(numerals.values())


def _advice(source: Source, first: str) -> str:
    if not source.inline:
        return "If this is a table, choose a column with --column."
    return "To read a file, put --file before its name." if names_a_file(first) else ""


def names_a_file(argument: str) -> bool:
    try:
        return Path(argument).is_file()
    except OSError:  # too long to be a name
        return False


def _plain(source: Source) -> Numbers:
    from textcat_cli.tables.lines import stream_lines

    with source.opened(source.path) as stream:
        return typed_numbers(source, enumerate(stream_lines(stream, name_of(source.path)), 1))


def _column(source: Source) -> Numbers:
    if len(source.columns) > 1:
        raise ConfigError(f"give one --column, not {len(source.columns)}.")
    if source.decimal == "comma" and not (source.columns or source.delimiter):
        source = replace(source, delimiter=";")
    with open_sheet(source, source.path) as sheet:
        table = sheet.table
        if not source.columns and len(table.columns) > 1:
            commas = "" if table.has_header else " For decimal commas, add --decimal comma."
            raise ConfigError(
                f"{table.path} has several columns: choose one with --column. "
                f"{table.listing()}{commas}"
            )
        column = table.column(source.columns[0]) if source.columns else 0
        sheet.check_heading(column, readings)
        numerals = Numerals(source.decimal, lambda n: sheet.place(n, column), sheet.semicolons)
        empty, lines = [], array("q")
        suspects: dict[int, str] = {}
        # Without a second column there are no labels, and nothing tells a total from a value.
        labelled = len(table.columns) > 1 and not source.keep_totals
        for row in sheet.rows_without_totals():
            if not row.cells[column].strip():
                empty.append(row.line)
                continue
            if labelled and (label := sheet.suspect(row)) is not None:
                suspects[len(lines)] = label
            numerals.add(row.cells[column], row.line)
            lines.append(row.line)
        values = numerals.values()
        if not values:
            raise ValueError(f"{sheet.place(column=column)}: every cell is empty")
        if labelled:
            kept = without_totals(
                list(zip(values)), suspects, lambda i: sheet.place(lines[i]), "row"
            )
            values = [values[i] for i in kept]
        if empty:
            warn(
                f"{sheet.place(column=column)}: left out {counted(len(empty), 'empty cell')}, "
                f"the first on line {empty[0]}."
            )
        return Numbers(values, table.columns[column].strip() if table.has_header else "")
