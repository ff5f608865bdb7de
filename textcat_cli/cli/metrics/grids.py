"""Reading a table of numbers: a row per argument, or a file that may have headings."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import TYPE_CHECKING

from textcat_cli.cli.metrics.answer import counted, printable, quoted
from textcat_cli.cli.metrics.numbers import names_a_file
from textcat_cli.cli.metrics.numerals import Numerals, readings, split
from textcat_cli.cli.metrics.sheet import TOTALS, Sheet, open_sheet
from textcat_cli.cli.metrics.source import Source
from textcat_cli.errors import some, warn

if TYPE_CHECKING:
    from textcat_cli.tables import Row

Place = Callable[[int | None, int | None], str]


@dataclass(frozen=True)
class Grid:
    """`place` words a row and a column, each from 0, as the user knows them."""

    rows: list[list[float]]
    place: Place
    headings: Sequence[str] = ()

    @property
    def note(self) -> str:
        named = f": {printable(some(self.headings, 8))}" if self.headings else ""
        return f"({counted(len(self.rows), 'row')} × {counted(len(self.rows[0]), 'column')}{named})"

    @contextmanager
    def placing_faults(self) -> Iterator[None]:
        """Restate the library's rows and columns as arguments, or as lines of the file."""
        from textcat_cli.metrics.checks import TableError

        try:
            yield
        except TableError as error:
            if error.table:
                raise
            raise ValueError(f"{self.place(error.row, error.column)}: {error.problem}") from error


def read_grid(source: Source, names: Sequence[str] = ()) -> Grid:
    """With `names`, a header decides which columns are read and in what order."""
    if source.inline:
        if names_a_file(source.arguments[0]) and not readings(source.arguments[0]):
            raise ValueError(f"to read the file {source.arguments[0]}, put --file before its name")
        return typed_grid(source.arguments, source.decimal, lambda row: f"row {row + 1}")
    with open_sheet(source, source.path, names) as sheet:
        rows = list(sheet.rows_without_total())
        table = sheet.table
        if len(table.columns) == 1 and any(" " in row.cells[0].strip() for row in rows):
            sheet.check_heading(0, lambda heading: any(map(readings, heading.split())))
            lines = [row.cells[0] for row in rows]
            return typed_grid(lines, source.decimal, lambda row: sheet.place(rows[row].line))
        columns = _columns(sheet, rows, names)

    def place(row: int | None, column: int | None) -> str:
        line = None if row is None else rows[row].line
        return sheet.place(line, None if column is None else columns[column])

    cells = [[row.cells[column] for column in columns] for row in rows]
    headings = [table.columns[column].strip() for column in columns] if table.has_header else []
    advice = "Correct it, or choose the columns with --column."
    return Grid(_parsed(cells, source.decimal, place, sheet.semicolons, advice), place, headings)


def typed_grid(lines: Iterable[str], decimal: str | None, name: Callable[[int], str]) -> Grid:
    def place(row: int | None, column: int | None) -> str:
        parts = [] if row is None else [name(row)]
        return ", ".join(parts if column is None else [*parts, f"column {column + 1}"])

    cells = []
    for row, line in enumerate(lines):
        # Where something else separates the cells, a comma between digits may be in a number.
        listed = ";" not in line and len(line.replace(", ", ",").split()) == 1
        try:
            cells.append(split(line, decimal, listed=listed))
        except ValueError as error:
            raise ValueError(f"{name(row)}: {error}") from None
    return Grid(_parsed(cells, decimal, place), place)


def _parsed(
    cells: list[list[str]], decimal: str | None, place: Place, doubt: bool = False, advice: str = ""
) -> list[list[float]]:
    numerals = Numerals(decimal, lambda at: place(*at), doubt)
    for i, row in enumerate(cells):
        for j, cell in enumerate(row):
            if not cell.strip():
                raise ValueError(f"{place(i, j)} is empty. Write 0 where there is no count.")
            numerals.add(cell, (i, j), advice)
    values = iter(numerals.values())
    return [list(islice(values, len(row))) for row in cells]


def _columns(sheet: Sheet, rows: Sequence["Row"], names: Sequence[str]) -> list[int]:
    table, source = sheet.table, sheet.source
    chosen = source.columns or (names if all(map(table.find, names)) else ())
    columns = [table.column(name) for name in chosen] or _numeric_columns(sheet, rows)
    # Above labels, an empty corner marks a header even where the headings are numbers.
    if table.columns[0].strip() or readings(rows[0].cells[0]):
        for column in columns:
            sheet.check_heading(column, readings)
    if names and table.has_header and not chosen:
        raise ValueError(
            f"{table.path} lacks the columns {', '.join(names)}. Name those that stand for "
            f"them, in that order, each with --column. {table.listing()}"
        )
    return columns


def _numeric_columns(sheet: Sheet, rows: Sequence["Row"]) -> list[int]:
    """All but empty columns, the rows' labels and the rows' totals."""
    table = sheet.table
    headings = [name.strip() if table.has_header else "" for name in table.columns]
    columns = [i for i, name in enumerate(headings) if name or any(r.cells[i] for r in rows)]
    if len(columns) < 2:
        return columns
    first = [max(readings(row.cells[columns[0]]).values(), default=None) for row in rows]
    corner = table.has_header and not headings[columns[0]]
    if corner or all(value is None for value in first):
        del columns[0]
    elif table.has_header and len(first) > 1 and _count_up(first):
        warn(
            f"{sheet.place(column=columns[0])} goes up in steps of 1. If it numbers the rows, "
            "choose the other columns with --column."
        )
    if headings[columns[-1]].casefold() in TOTALS and len(columns) > 1:
        warn(f"{table.path}: left out the column {quoted(headings[columns.pop()])}, as a total.")
    return columns


def _count_up(values: Sequence[float | None]) -> bool:
    return all(a is not None and b == a + 1 for a, b in pairwise(values))
