"""Where a command's input comes from: its arguments, files or standard input."""

import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import click

from textcat_cli.errors import ConfigError, DataError, TextcatError

STDIN = Path("-")
STDIN_NAME = "standard input"


@dataclass(frozen=True)
class Source:
    """The input options of a command line."""

    arguments: tuple[str, ...] = ()
    files: tuple[Path, ...] = ()
    lines: bool = False
    columns: tuple[str, ...] = ()
    where: tuple[str, ...] = ()
    decimal: str | None = None
    keep_totals: bool = False
    header: bool | None = None
    delimiter: str | None = None
    quote: str | None = None
    encoding: str | None = None
    sheet: str | None = None

    @property
    def inline(self) -> bool:
        """Whether the arguments are the data."""
        return bool(self.arguments)

    @property
    def paths(self) -> tuple[Path, ...]:
        return self.files or (STDIN,)

    @property
    def path(self) -> Path:
        if len(self.paths) > 1:
            raise ConfigError(f"give one --file, not {len(self.paths)}.")
        return self.paths[0]

    def fault(self, message: str) -> TextcatError:
        """Bad arguments are bad usage; a bad file is not."""
        return ConfigError(message) if self.inline else DataError(message)

    @contextmanager
    def opened(self, path: Path) -> Iterator[IO[str]]:
        from textcat_cli.tables.lines import unreadable

        try:
            stream = (saved_stdin() if path == STDIN else path).open(
                encoding=self.encoding or "utf-8"
            )
        except LookupError as error:
            raise ConfigError(f"{self.encoding!r} is no known encoding. Try cp1252.") from error
        except OSError as error:
            raise unreadable(path, error) from error
        with stream:
            yield stream


def name_of(path: Path) -> str:
    return STDIN_NAME if path == STDIN else str(path)


def saved_stdin() -> Path:
    """Standard input in a file that lasts as long as the command, to be read like any other."""
    context = click.get_current_context()
    if STDIN_NAME not in context.meta:
        if sys.stdin is None or sys.stdin.isatty():
            raise ConfigError(
                "there is no input. Give it as arguments, with --file, or through a pipe; "
                f"`{context.command_path} --help` has an example."
            )
        path = Path(context.with_resource(tempfile.TemporaryDirectory()), STDIN_NAME)
        with path.open("wb") as copy:
            shutil.copyfileobj(sys.stdin.buffer, copy)
        context.meta[STDIN_NAME] = path
        context.call_on_close(lambda: context.meta.pop(STDIN_NAME))
    saved: Path = context.meta[STDIN_NAME]
    return saved
