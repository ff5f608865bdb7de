"""A table opened as the options say, with its rows filtered by --where."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, chdir, contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from textcat_cli.cli.metrics.answer import quoted
from textcat_cli.cli.metrics.numerals import readings
from textcat_cli.cli.metrics.source import STDIN, STDIN_NAME, Source, saved_stdin
from textcat_cli.cli.metrics.totals import leave_out, likely_label, plain_label
from textcat_cli.errors import ConfigError, DataError, some, warn
from textcat_cli.files import inert

if TYPE_CHECKING:
    from textcat_cli.tables import Row, Table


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

    @cached_property
    def _wanted(self) -> dict[int, dict[str | float, str]]:
        """For each column in --where, what its values mean, and the conditions as typed."""
        wanted: dict[int, dict[str | float, str]] = {}
        for typed in self.source.where:
            name, value = condition(typed)
            wanted.setdefault(self.table.column(name), {})[_meaning(value, self.semicolons)] = typed
        return wanted

    def rows(self) -> Iterator["Row"]:
        split = next((i for i in self.table.find("split") if i not in self._wanted), None)
        splits = set()
        for row in self._matching() if self._wanted else self.table.rows:
            splits.add("" if split is None else row.cells[split])
            yield row
        if not splits:
            raise DataError(
                f"{self.table.path} has no rows below its header. {self.table.listing()} "
                "If that row is data, add --no-header."
            )
        if {"validation", "test"} <= splits:
            warn(f"{self.table.path} mixes validation and test rows. Try --where split=test.")

    def _matching(self) -> Iterator["Row"]:
        wanted, path = self._wanted, self.table.path
        seen: dict[int, dict[str, None]] = {column: {} for column in wanted}
        matched: dict[str, set[str]] = {}
        for row in self.table.rows:
            met = {}
            for column, values in seen.items():
                cell = row.cells[column].strip()
                if len(values) < 1000:
                    values[cell] = None
                if typed := wanted[column].get(_meaning(cell, self.semicolons)):
                    met[typed] = cell
            if len(met) == len(wanted):
                for typed, cell in met.items():
                    matched.setdefault(typed, set()).add(cell)
                yield row
        holds = {
            i: f"Column {quoted(self.table.columns[i])} holds {some(map(quoted, values), 8)}."
            for i, values in seen.items()
            if values
        }
        if holds and not matched:
            conditions = " and ".join(" or ".join(one.values()) for one in wanted.values())
            raise DataError(f"{path}: no row has {conditions}. {' '.join(holds.values())}")
        for column, held in holds.items():
            for typed in wanted[column].values():
                if typed not in matched:
                    warn(f"{path}: --where {typed} adds no row. {held}")
                elif len(spellings := sorted(matched[typed])) > 1:
                    warn(f"{path}: --where {typed} matches {some(map(quoted, spellings))}.")

    def rows_without_totals(self) -> Iterator["Row"]:
        """Less those that are plainly labelled as totals. `suspect` finds the rest."""
        totals, kept = [], False
        for row in self.rows():
            if not self.source.keep_totals and (label := plain_label(self._labels(row))):
                totals.append((row.line, label))
            else:
                kept = True
                yield row
        if not kept:
            raise DataError(
                f"{self.table.path}: every row is labelled as a total. To read them, add "
                "--keep-totals."
            )
        if totals:
            line, label = totals[0]
            leave_out(self.place(line), label, len(totals), "row")

    def suspect(self, row: "Row") -> str | None:
        """The label of a row that may be a total, which is "" for one of nothing but numbers."""
        if not row.cells[0].strip() and all(readings(c) for c in row.cells if c.strip()):
            return ""
        return likely_label(self._labels(row))

    def _labels(self, row: "Row") -> Sequence[str]:
        """A total that --where asks for by name is wanted."""
        if not self._wanted:
            return row.cells
        return [cell for i, cell in enumerate(row.cells) if i not in self._wanted]


def as_written(cell: str) -> str:
    """A cell without the apostrophe that textcat's own CSVs put before a seeming formula."""
    return cell[1:] if cell.startswith("'") and inert(cell[1:]) == cell else cell


@lru_cache(4096)
def _meaning(text: str, doubt_points: bool) -> str | float:
    """What --where compares: the number, if the text surely is one, so that 1 is 1.0."""
    found = readings(text)
    if not doubt_points and "," not in text and "point" in found:
        found.pop("comma", None)
    values = set(found.values())
    # Codes such as 007, and ids too long for a float, stay text.
    if len(values) == 1 and not re.match(r"0\d", text) and abs(value := values.pop()) < 1e15:
        return value
    return as_written(text)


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
