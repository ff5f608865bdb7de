"""A table opened as the options say, with its rows filtered by --where."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, chdir, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from textcat_cli.cli.metrics.answer import quoted
from textcat_cli.cli.metrics.source import STDIN, STDIN_NAME, Source, saved_stdin
from textcat_cli.errors import ConfigError, DataError, some, warn

if TYPE_CHECKING:
    from textcat_cli.tables import Row, Table

TOTALS = ("total", "totals", "total:", "grand total", "sum")


@dataclass(frozen=True)
class Sheet:
    table: "Table"
    source: Source
    # Spreadsheets that separate cells with semicolons mostly write a thousand as 1.000.
    semicolons: bool

    def place(self, line: int | None = None, column: int | None = None) -> str:
        parts = [str(self.table.path)]
        if line is not None:
            parts.append(f"line {line}")
        if column is not None:
            heading = self.table.columns[column].strip() if self.table.has_header else ""
            parts.append(f"column {quoted(heading) if heading else column + 1}")
        return ", ".join(parts)

    def check_heading(self, column: int, is_data: Callable[[str], object]) -> None:
        """Refuse to lose a first row of data that was taken for a header."""
        heading = self.table.columns[column].strip()
        guessed = self.table.has_header and self.source.header is None
        # Asking for --column 2020 by name settles it; --column 2 may as well be a position.
        named = heading in self.source.columns and len(heading) > len(str(len(self.table.columns)))
        if guessed and not named and is_data(heading):
            raise DataError(
                f"{self.table.path}: the first row may be a header or data, as it has "
                f"{quoted(heading)} in column {column + 1}. Say which with --header or --no-header."
            )

    def rows(self) -> Iterator["Row"]:
        wanted: dict[int, list[str]] = {}
        for name, value in map(condition, self.source.where):
            wanted.setdefault(self.table.column(name), []).append(value)
        seen: dict[int, dict[str, None]] = {column: {} for column in wanted}
        split = next((i for i in self.table.find("split") if i not in wanted), None)
        splits = set()
        kept = False
        for row in self.table.rows:
            for column, values in seen.items():
                if len(values) < 1000:
                    values[row.cells[column].strip()] = None
            if not wanted or all(row.cells[i].strip() in values for i, values in wanted.items()):
                kept = True
                if split is not None:
                    splits.add(row.cells[split])
                yield row
        if not kept and any(seen.values()):
            holds = (
                f"Column {quoted(self.table.columns[i])} holds {some(map(quoted, values), 8)}."
                for i, values in seen.items()
            )
            conditions = " and ".join(self.source.where)
            raise DataError(f"{self.table.path}: no row has {conditions}. {' '.join(holds)}")
        if not kept:
            raise DataError(
                f"{self.table.path} has no rows below its header. {self.table.listing()} "
                "If that row is data, add --no-header."
            )
        if {"validation", "test"} <= splits:
            warn(f"{self.table.path} mixes validation and test rows. Try --where split=test.")

    def rows_without_total(self) -> Iterator["Row"]:
        rows = self.rows()
        last = next(rows)
        for row in rows:
            yield last
            last = row
        if (label := last.cells[0].strip()).casefold() in TOTALS and not self.source.where:
            warn(f"{self.place(last.line)}: left out the last row, {label!r}, as a total.")
        else:
            yield last


def condition(typed: str) -> tuple[str, str]:
    name, equals, value = typed.partition("=")
    if not equals or not name.strip():
        raise ConfigError(f"{quoted(typed)} is not COLUMN=VALUE, such as split=test.")
    return name.strip(), value.strip()


@contextmanager
def open_sheet(source: Source, path: Path, names: Iterable[str] = ()) -> Iterator[Sheet]:
    """`names` are columns that the command looks for, besides those in the options."""
    from textcat_cli.tables import TableOptions, open_table, table_format

    options = TableOptions(
        delimiter=source.delimiter,
        quote=source.quote,
        header=source.header,
        encoding=source.encoding,
        sheet=source.sheet,
    )
    asked = (*names, *source.columns, *(condition(typed)[0] for typed in source.where))
    expect = [name for name in asked if not name.isdecimal()]
    with ExitStack() as stack:
        if path == STDIN:
            path = saved_stdin()
            # Opened by its bare name, so that messages say "standard input".
            with chdir(path.parent):
                table = stack.enter_context(open_table(Path(STDIN_NAME), options, expect=expect))
        else:
            table = stack.enter_context(open_table(path, options, expect=expect))
        semicolons = False
        if table_format(path) != "xlsx" and path.is_file():
            with path.open("rb") as stream:
                semicolons = b";" in stream.read(1024)
        yield Sheet(table, source, semicolons)
