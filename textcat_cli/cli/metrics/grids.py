"""Reading a table of numbers: a row per argument, or a file that may have headings."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from typing import TYPE_CHECKING

from textcat_cli.cli.common import printable
from textcat_cli.cli.metrics.answer import Answer
from textcat_cli.cli.metrics.numbers import names_a_file
from textcat_cli.cli.metrics.numerals import Numerals, readings, split
from textcat_cli.cli.metrics.sheet import Sheet, open_sheet
from textcat_cli.cli.metrics.source import Source
from textcat_cli.cli.metrics.totals import leave_out, likely_label, plain_label, without_totals
from textcat_cli.errors import counted, some, warn

if TYPE_CHECKING:
    from textcat_cli.tables import Row

Place = Callable[[int | None, int | None], str]


@dataclass(frozen=True)
class Grid:
    """`place` words a row and a column, each from 0, as the user knows them.

    `headings` are those of a file's columns, or their numbers where it has no header.
    """

    rows: list[list[float]]
    place: Place
    headings: Sequence[str] = ()

    @property
    def origin(self) -> dict[str, Sequence[str]]:
        """For the JSON, so that a program can see a column that was read by mistake."""
        return {"columns": self.headings} if self.headings else {}

    def answer(self, figures: Mapping[str, float], *notes: str) -> Answer:
        named = f": {printable(some(self.headings, 8))}" if self.headings else ""
        size = f"({counted(len(self.rows), 'row')} × {counted(len(self.rows[0]), 'column')}{named})"
        return replace(Answer.of(figures, *notes, size), data={**figures, **self.origin})

    def part(self, rows: Sequence[int], columns: Sequence[int]) -> "Grid":
        def place(row: int | None, column: int | None) -> str:
            return self.place(
                None if row is None else rows[row], None if column is None else columns[column]
            )

        cells = [[self.rows[i][j] for j in columns] for i in rows]
        return Grid(cells, place, [self.headings[j] for j in columns if self.headings])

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
    """A table of counts; or with `names`, of the columns that a header has under them."""
    if source.inline:
        if names_a_file(source.arguments[0]) and not readings(source.arguments[0]):
            raise ValueError(f"to read the file {source.arguments[0]}, put --file before its name")
        grid = typed_grid(source.arguments, source.decimal, lambda row: f"row {row + 1}")
        return _without_totals(grid, source, {}, {}, counts=not names)
    with open_sheet(source, source.path, names) as sheet:
        rows = list(sheet.rows_without_totals())
        table = sheet.table
        if len(table.columns) == 1 and any(" " in row.cells[0].strip() for row in rows):
            sheet.check_heading(0, lambda heading: any(map(readings, heading.split())))
            lines = [row.cells[0] for row in rows]
            grid = typed_grid(lines, source.decimal, lambda row: sheet.place(rows[row].line))
            return _without_totals(grid, source, {}, {}, counts=not names)
        columns = _columns(sheet, rows, names)

    def place(row: int | None, column: int | None) -> str:
        line = None if row is None else rows[row].line
        return sheet.place(line, None if column is None else columns[column])

    cells = [[row.cells[column] for column in columns] for row in rows]
    headings = [table.columns[column].strip() for column in columns]
    advice = "Correct it, or choose the columns with --column."
    grid = Grid(_parsed(cells, source.decimal, place, sheet.semicolons, advice), place, headings)
    suspects = {i: s for i, row in enumerate(rows) if (s := sheet.suspect(row)) is not None}
    guessed = table.has_header and not (source.columns or names)
    headed = {j: h for j, h in enumerate(headings) if guessed and (not h or likely_label([h]))}
    grid = _without_totals(grid, source, suspects, headed, counts=not names)
    # Labels would spoil rows that all add up to the same, as votes do.
    even = len(grid.rows) > 1 and len(set(map(sum, grid.rows))) == 1
    first = not any(name.strip() for name in table.columns[: columns[0]])
    if guessed and first and len(grid.headings) > 1 and not even:
        warn(
            f"{place(None, 0)} is read as counts. If it labels the rows, choose the other "
            "columns with --column; if not, choose them all."
        )
    return grid


def _without_totals(
    grid: Grid, source: Source, rows: dict[int, str], columns: dict[int, str], *, counts: bool
) -> Grid:
    """`rows` and `columns` are the suspects. A ragged table is left for the library to refuse."""
    if source.keep_totals or len(set(map(len, grid.rows))) > 1:
        return grid
    down = without_totals(grid.rows, rows, lambda i: grid.place(i, None), "row", check_last=counts)
    turned = list(zip(*grid.rows, strict=True))
    across = without_totals(
        turned, columns, lambda j: grid.place(None, j), "column", check_last=counts
    )
    return grid.part(down, across)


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
    """All but empty columns, the rows' labels and what is plainly headed as their totals."""
    table = sheet.table
    headings = [name.strip() if table.has_header else "" for name in table.columns]
    columns = [i for i, name in enumerate(headings) if name or any(r.cells[i] for r in rows)]
    if len(columns) < 2:
        return columns
    first = [row.cells[columns[0]] for row in rows]
    corner = table.has_header and not headings[columns[0]]
    if corner or not any(map(readings, first)) or likely_label(first):
        del columns[0]
    totals = [i for i in columns if plain_label([headings[i]])]
    if sheet.source.keep_totals or len(totals) in (0, len(columns)):
        return columns
    leave_out(sheet.place(), headings[totals[0]], len(totals), "column")
    return [i for i in columns if i not in totals]
