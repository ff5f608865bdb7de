"""Where a command's input comes from: its arguments, files or standard input."""

import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, chdir, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import click

from textcat_cli.cli.metrics.answer import quoted
from textcat_cli.cli.metrics.selection import condition, selected_rows
from textcat_cli.errors import ConfigError, DataError
from textcat_cli.tables import Table, TableOptions, open_table, open_text
from textcat_cli.tables.lines import stream_lines

STDIN = Path("standard input")


@dataclass(frozen=True)
class Source:
    """The input options of a command line. The `arguments`, if there are any, are the data."""

    arguments: tuple[str, ...] = ()
    files: tuple[Path, ...] = ()
    lines: bool = False
    columns: tuple[str, ...] = ()
    where: tuple[str, ...] = ()
    decimal: str | None = None
    keep_totals: bool = False
    options: TableOptions = field(default_factory=TableOptions)

    @property
    def paths(self) -> list[Path]:
        return [STDIN if path == Path("-") else path for path in self.files] or [STDIN]

    @property
    def path(self) -> Path:
        if len(self.paths) > 1:
            raise ConfigError(f"give one --file, not {len(self.paths)}.")
        return self.paths[0]

    def read_lines(self, path: Path, piece: int | None = None) -> Iterator[str]:
        """With `piece`, a long line comes in pieces of that many characters."""
        saved = _saved_stdin() if path is STDIN else path
        with open_text(saved, self.options.encoding, newline=None) as stream:
            yield from stream_lines(stream, str(path), piece=piece)

    @contextmanager
    def open_table(self, path: Path, names: Iterable[str] = ()) -> Iterator[Table]:
        """The rows that --where selects. `names` are further columns that the command looks for."""
        asked = (*names, *self.columns, *(condition(typed)[0] for typed in self.where))
        expect = [name for name in asked if not name.isdecimal()]
        with ExitStack() as stack:
            # Standard input is opened by its bare name, which is then what messages call it.
            with chdir(_saved_stdin().parent if path is STDIN else "."):
                table = stack.enter_context(open_table(path, self.options, expect=expect))
            yield replace(table, rows=selected_rows(table, self.where))

    def check_heading(self, table: Table, column: int, is_data: Callable[[str], object]) -> None:
        """Refuse to lose a first row of data that was taken for a header."""
        heading = table.columns[column].strip()
        guessed = table.has_header and self.options.header is None
        # Asking for --column 2020 by name settles it; --column 2 may as well be a position.
        named = heading in self.columns and len(heading) > len(str(len(table.columns)))
        if guessed and not named and is_data(heading):
            raise DataError(
                f"{table.path}: the first row may be a header or data, as it has "
                f"{quoted(heading)} in column {column + 1}. Say which with --header or --no-header."
            )


def _saved_stdin() -> Path:
    """Standard input in a file that lasts as long as the command, which may read it twice."""
    context = click.get_current_context()
    if STDIN.name not in context.meta:
        if sys.stdin is None or sys.stdin.isatty():
            raise ConfigError(
                "there is no input. Give it as arguments, with --file, or through a pipe; "
                f"`{context.command_path} --help` has an example."
            )
        folder = context.with_resource(tempfile.TemporaryDirectory())
        with Path(folder, STDIN).open("wb") as copy:
            shutil.copyfileobj(sys.stdin.buffer, copy)
        context.meta[STDIN.name] = folder
    return Path(context.meta[STDIN.name], STDIN)
