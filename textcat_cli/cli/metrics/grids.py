"""Reading a table of numbers: a row per argument, or a file that may have headings."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain, islice

from textcat_cli.cli.common import printable
from textcat_cli.cli.metrics.answer import Answer
from textcat_cli.cli.metrics.numbers import TOTAL, TOTAL_ADVICE, ends_in_sum
from textcat_cli.cli.metrics.numerals import parse, readings, split
from textcat_cli.cli.metrics.source import Source
from textcat_cli.errors import counted, some, warn
from textcat_cli.tables import Row, Table

Place = Callable[[int | None, int | None], str]


@dataclass(frozen=True)
class Grid:
    """`place(row, column)` turns zero-based indices into a location for messages.

    `headings` are those of a file's columns, or their numbers where it has no header.
    """

    rows: list[list[float]]
    place: Place
    headings: Sequence[str] = ()

    def answer(self, figures: Mapping[str, float], *notes: str) -> Answer:
        """The figures, and the columns that were read, so that a wrong one shows."""
        named = f": {printable(some(self.headings, 8))}" if self.headings else ""
        size = f"({counted(len(self.rows), 'row')} × {counted(len(self.rows[0]), 'column')}{named})"
        origin = {"columns": self.headings} if self.headings else {}
        return replace(Answer.of(figures, *notes, size), data={**figures, **origin})


@contextmanager
def open_grid(source: Source, names: Sequence[str] = ()) -> Iterator[Grid]:
    """A table of counts; or with `names`, of the columns that a header has under them.

    Where the library finds a fault in a cell, the message gives its argument or its line.
    """
    from textcat_cli.metrics.checks import TableError

    total = None
    if source.arguments:
        grid = typed_grid(source.arguments, source.decimal, lambda row: f"row {row + 1}")
    else:
        with source.open_table(source.path, names) as table:
            rows = list(table.rows)
        grid = _of_table(source, table, rows, names)
        labels = chain(grid.headings, *(row.cells for row in rows))
        total = next(filter(TOTAL.fullmatch, labels), None)
    if not source.keep_totals:
        _ask_about_totals(grid, total, are_counts=not names)
    try:
        yield grid
    except TableError as error:
        if error.table:
            raise
        raise ValueError(f"{grid.place(error.row, error.column)}: {error.problem}") from error


def _ask_about_totals(grid: Grid, label: str | None, are_counts: bool) -> None:
    """`label` is a heading or a row's label such as "Total". Nothing is ever left out."""
    by_column = list(zip(*grid.rows, strict=False))
    # Three single numbers, such as 10, 20, 30, add up by chance too often.
    are_counts &= len(grid.rows) * len(by_column) > 3
    if are_counts and ends_in_sum(grid.rows):
        summed = f"{grid.place(len(grid.rows) - 1, None)}: the last row is the sum of the others"
    elif are_counts and ends_in_sum(by_column):
        summed = f"{grid.place(None, len(by_column) - 1)}: the last column is the sum of the others"
    else:
        summed = ""
    if summed and label:
        raise ValueError(f"{summed}, and the table has {label!r}. {TOTAL_ADVICE}")
    if summed or label:
        warn(f"{summed or f'the table has {label!r}'}. It is counted. {TOTAL_ADVICE}")


def typed_grid(lines: Sequence[str], decimal: str | None, name: Callable[[int], str]) -> Grid:
    def place(row: int | None, column: int | None) -> str:
        parts = [] if row is None else [name(row)]
        return ", ".join(parts if column is None else [*parts, f"column {column + 1}"])

    cells = []
    for row, line in enumerate(lines):
        # Where something else separates the cells, a comma between digits may be in a number.
        listed = ";" not in line and len(line.replace(", ", ",").split()) == 1
        cells.append(split(line, decimal, name(row), listed=listed))
    return Grid(_parsed(cells, decimal, place), place)


def _of_table(source: Source, table: Table, rows: Sequence[Row], names: Sequence[str]) -> Grid:
    if len(table.columns) == 1 and any(" " in row.cells[0].strip() for row in rows):
        source.check_heading(table, 0, lambda heading: any(map(readings, heading.split())))
        lines = [row.cells[0] for row in rows]
        return typed_grid(lines, source.decimal, lambda row: table.place(rows[row].line))
    chosen = source.columns or (names if all(map(table.find, names)) else ())
    columns = [table.column(name) for name in chosen] or _without_labels(table, rows)
    # Above labels, an empty corner marks a header even where the headings are numbers.
    if table.columns[0].strip() or readings(rows[0].cells[0]):
        for column in columns:
            source.check_heading(table, column, readings)
    if names and table.has_header and not chosen:
        raise ValueError(
            f"{table.path} lacks the columns {', '.join(names)}. Name those that stand for "
            f"them, in that order, each with --column. {table.listing()}"
        )

    def place(row: int | None, column: int | None) -> str:
        line = None if row is None else rows[row].line
        return table.place(line, None if column is None else columns[column])

    cells = [[row.cells[column] for column in columns] for row in rows]
    try:
        values = _parsed(cells, source.decimal, place, table.style.delimiter == ";")
    except ValueError as error:
        advice = "Choose columns with --column; leave out totals with --where 'COLUMN!=LABEL'."
        raise ValueError(f"{error} {advice}") from error
    # Labels would spoil rows that all add up to the same, as votes do.
    even = len(values) > 1 and len(set(map(sum, values))) == 1
    leftmost = not "".join(table.columns[: columns[0]]).strip()
    if table.has_header and not chosen and leftmost and len(columns) > 1 and not even:
        warn(
            f"{place(None, 0)} is read as counts. If it labels the rows, choose the other "
            "columns with --column; if not, choose them all."
        )
    return Grid(values, place, [table.columns[column].strip() for column in columns])


def _without_labels(table: Table, rows: Sequence[Row]) -> list[int]:
    """The columns that are in use, less a first one that labels the rows."""
    headings = [name.strip() if table.has_header else "" for name in table.columns]
    columns = [i for i, name in enumerate(headings) if name or any(r.cells[i] for r in rows)]
    corner = table.has_header and not headings[columns[0]]
    labels = corner or not any(readings(row.cells[columns[0]]) for row in rows)
    return columns[1:] if labels and len(columns) > 1 else columns


def _parsed(
    cells: list[list[str]], decimal: str | None, place: Place, semicolons: bool = False
) -> list[list[float]]:
    at = [(i, j) for i, row in enumerate(cells) for j in range(len(row))]
    if empty := next(((i, j) for i, j in at if not cells[i][j].strip()), None):
        raise ValueError(f"{place(*empty)} is empty. Write 0 where there is no count.")
    values = iter(parse(list(chain(*cells)), decimal, lambda n: place(*at[n]), semicolons))
    return [list(islice(values, len(row))) for row in cells]
