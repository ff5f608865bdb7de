"""Reading a list of numbers: typed out, or a column of a table."""

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice

from textcat_cli.cli.common import printable
from textcat_cli.cli.metrics.answer import quoted
from textcat_cli.cli.metrics.numerals import parse, readings, split
from textcat_cli.cli.metrics.source import Source
from textcat_cli.errors import ConfigError, counted, warn
from textcat_cli.tables import is_table

TOTAL = re.compile(
    r"\s*((\S+\s+){0,3}(grand.?|sub.?)?totals?\b.{0,30}|(all|sum|overall)\b(\s+\S+)?:?|average|mean"
    r"|gesamt\w*|insgesamt|summe|somme|suma|totaal|totale|итого|всего|合計|合计|总计)\s*",
    re.IGNORECASE,
)
TOTAL_ADVICE = (
    "If it is data, add --keep-totals. Leave out a row of totals with --where 'COLUMN!=LABEL', "
    "and a column by choosing the others with --column."
)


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
    if source.arguments:
        return typed_numbers(source, enumerate(source.arguments, 1), "argument")
    path = source.path
    if source.columns or source.where or source.options.header or is_table(path):
        return _column(source)
    return typed_numbers(source, enumerate(source.read_lines(path), 1), f"{path}, line")


def typed_numbers(source: Source, lines: Iterable[tuple[int, str]], unit: str) -> Numbers:
    """The numbers in numbered lines or arguments, which messages call a `unit`."""
    filled = ((number, line) for number, line in lines if line.strip())
    head = list(islice(filled, 2))
    if head and not source.arguments and re.match(r"\W*(?!nan|inf)[^\W\d]{2}", head[0][1]):
        raise ValueError(f"{unit} {head[0][0]} holds words. For a table, choose a --column")
    # Nobody wants statistics of the one number 100,200,300.
    listed = len(head) == 1 and len(head[0][1].split()) == 1 and head[0][1].count(",") > 1
    cells, places = [], []
    for number, line in chain(head, filled):
        pieces = split(line, source.decimal, f"{unit} {number}", listed=listed)
        cells += pieces
        places += [number] * len(pieces)
    if not cells:
        raise ValueError("there are no numbers in the input")
    return Numbers(parse(cells, source.decimal, lambda i: f"{unit} {places[i]}"))


def _column(source: Source) -> Numbers:
    if len(source.columns) > 1:
        raise ConfigError(f"give one --column, not {len(source.columns)}.")
    if source.decimal == "comma" and not (source.columns or source.options.delimiter):
        source = replace(source, options=replace(source.options, delimiter=";"))
    with source.open_table(source.path) as table:
        if not source.columns and len(table.columns) > 1:
            commas = "" if table.has_header else " For decimal commas, add --decimal comma."
            raise ConfigError(
                f"{table.path} has several columns: choose one with --column. "
                f"{table.listing()}{commas}"
            )
        column = table.column(source.columns[0]) if source.columns else 0
        source.check_heading(table, column, readings)
        cells: list[str] = []
        lines, empty = [], []
        labels: dict[int, str] = {}
        for line, row in table.rows:
            if not row[column].strip():
                empty.append(line)
                continue
            label = next(filter(TOTAL.fullmatch, row), "").strip()
            if label and not any(one.endswith(f"={label}") for one in source.where):
                labels[len(cells)] = label
            cells.append(row[column])
            lines.append(line)
    where = table.place(column=column)
    if not cells:
        raise ValueError(f"{where}: every cell is empty")
    semicolons = table.style.delimiter == ";"
    values = parse(cells, source.decimal, lambda i: table.place(lines[i], column), semicolons)
    if not source.keep_totals:
        _ask_about_totals(values, labels, lambda i: table.place(lines[i]), len(table.columns))
    if empty:
        warn(
            f"{where}: left out {counted(len(empty), 'empty cell')}, the first on line {empty[0]}."
        )
    return Numbers(values, table.columns[column].strip() if table.has_header else "")


def _ask_about_totals(
    values: Sequence[float], labels: Mapping[int, str], place: Callable[[int], str], width: int
) -> None:
    """`labels` has, by index, those such as "Total". Nothing is ever left out."""
    others = [value for i, value in enumerate(values) if i not in labels]
    whole = sum(others) if len(others) > 1 else math.nan
    for i, label in labels.items():
        if whole and math.isclose(values[i], whole):
            raise ValueError(
                f"{place(i)}: the row {quoted(label)} is the sum of the others. {TOTAL_ADVICE}"
            )
    counted_too = f"is counted like any other. {TOTAL_ADVICE}"
    if labels:
        warn(f"{place(min(labels))}: the row {quoted(labels[min(labels)])} {counted_too}")
    # A bare list of three numbers, such as 10, 20, 30, adds up by chance too often.
    elif (width > 1 or len(values) > 3) and ends_in_sum(list(zip(values))):
        warn(f"{place(len(values) - 1)}: the last row is the sum of the others, but {counted_too}")


def ends_in_sum(rows: Sequence[Sequence[float]]) -> bool:
    sums = map(sum, zip(*rows[:-1], strict=False))
    return len(rows) > 2 and any(rows[-1]) and all(map(math.isclose, rows[-1], sums))
