"""Reading texts: arguments, files, folders, lines, or the cells of a column."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from textcat_cli.cli.metrics.source import STDIN, Source
from textcat_cli.errors import ConfigError, DataError, warn
from textcat_cli.tables import is_table, table_format

PIECE = 1 << 16


class Text(NamedTuple):
    """A text in pieces, which can be gone through once. A file is read only as they are."""

    name: str
    pieces: Iterable[str]

    def read(self) -> str:
        return "".join(self.pieces)


def read_texts(source: Source, *, several: bool = False) -> Iterator[Text]:
    """With `several`, the command compares texts, so standard input has one on each line."""
    for number, argument in enumerate(source.arguments, 1):
        yield Text(f"argument {number}", [argument])
    paths = [] if source.arguments else [file for path in source.paths for file in _files(path)]
    for path in paths:
        prefix = f"{path}, " if len(paths) > 1 else ""
        if source.columns:
            yield from _cells(source, path, prefix)
            continue
        if source.where or table_format(path) not in (None, "csv", "tsv"):
            raise ConfigError(f"{path}: choose the column of texts with --column.")
        if is_table(path):
            warn(f"{path} is read as plain text. To read a column of it, add --column.")
        if source.lines or (several and paths == [STDIN]):
            for number, line in enumerate(source.read_lines(path), 1):
                if line.strip():
                    yield Text(f"{prefix}line {number}", [line.removesuffix("\n")])
        else:
            yield Text(str(path), _without_last_line_end(source.read_lines(path, PIECE)))


def _files(path: Path) -> list[Path]:
    if path is STDIN or not path.is_dir():
        return [path]
    found = [
        file
        for file in sorted(path.rglob("*"))
        if file.is_file() and not any(p.startswith(".") for p in file.relative_to(path).parts)
    ]
    if not found:
        raise DataError(f"the folder {path} holds no files.")
    return found


def _cells(source: Source, path: Path, prefix: str) -> Iterator[Text]:
    with source.open_table(path) as table:
        columns = [table.column(name) for name in source.columns]
        if all(map(str.isdecimal, source.columns)):
            for column in columns:
                source.check_heading(table, column, lambda heading: len(heading.split()) > 2)
        for row in table.rows:
            yield Text(f"{prefix}line {row.line}", ["\n".join(row.cells[i] for i in columns)])


def _without_last_line_end(pieces: Iterable[str]) -> Iterator[str]:
    held = ""
    for piece in pieces:
        yield held + piece.removesuffix("\n")
        held = "\n" if piece.endswith("\n") else ""
