"""Reading texts: arguments, files, folders, lines, or the cells of a column."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from textcat_cli.cli.metrics.answer import quoted
from textcat_cli.cli.metrics.numbers import names_a_file
from textcat_cli.cli.metrics.sheet import open_sheet
from textcat_cli.cli.metrics.source import STDIN, Source, name_of
from textcat_cli.errors import ConfigError, DataError, warn

PIECE = 1 << 16


class Text(NamedTuple):
    """A text in pieces, which can be gone through once. A file is read only as they are."""

    name: str
    pieces: Iterable[str]

    def read(self) -> str:
        return "".join(self.pieces)


def read_texts(source: Source, *, several: bool = False) -> Iterator[Text]:
    """With `several`, the command compares texts, so standard input has one on each line."""
    if source.inline:
        if file := next(filter(names_a_file, source.arguments), None):
            warn(f"{quoted(file)} is taken as text. To read that file, put --file first.")
        for number, argument in enumerate(source.arguments, 1):
            yield Text(f"argument {number}", [argument])
        return
    paths = [file for path in source.paths for file in _files(path)]
    for path in paths:
        prefix = f"{name_of(path)}, " if len(paths) > 1 else ""
        if source.columns:
            yield from _cells(source, path, prefix)
            continue
        _check_plain(source, path)
        if source.lines or (several and paths == [STDIN]):
            yield from _lines(source, path, prefix)
        else:
            yield Text(name_of(path), _pieces(source, path))


def _files(path: Path) -> list[Path]:
    if path == STDIN or not path.is_dir():
        return [path]
    found = [
        file
        for file in sorted(path.rglob("*"))
        if file.is_file() and not any(p.startswith(".") for p in file.relative_to(path).parts)
    ]
    if not found:
        raise DataError(f"the folder {path} holds no files.")
    return found


def _check_plain(source: Source, path: Path) -> None:
    from textcat_cli.tables import table_format

    kind = table_format(path)
    if source.where or kind == "xlsx":
        raise ConfigError(f"{name_of(path)}: choose the column of texts with --column.")
    if kind:
        warn(f"{path} is read as plain text. To read a column of it, add --column.")


def _cells(source: Source, path: Path, prefix: str) -> Iterator[Text]:
    with open_sheet(source, path) as sheet:
        columns = [sheet.table.column(name) for name in source.columns]
        if all(map(str.isdecimal, source.columns)):
            for column in columns:
                sheet.check_heading(column, lambda heading: len(heading.split()) > 2)
        for row in sheet.rows():
            yield Text(f"{prefix}line {row.line}", ["\n".join(row.cells[i] for i in columns)])


def _lines(source: Source, path: Path, prefix: str) -> Iterator[Text]:
    from textcat_cli.tables.lines import stream_lines

    with source.opened(path) as stream:
        for number, line in enumerate(stream_lines(stream, name_of(path)), 1):
            if line.strip():
                yield Text(f"{prefix}line {number}", [line.removesuffix("\n")])


def _pieces(source: Source, path: Path) -> Iterator[str]:
    """Not by lines, as some corpora are a single one. The last line's end is no part of a text."""
    advice = "Save it as UTF-8, or set --encoding, such as cp1252 or utf-16."
    line, ends = 1, ""
    with source.opened(path) as stream:
        try:
            while piece := stream.readline(PIECE):
                if "\0" in piece:
                    raise DataError(f"{name_of(path)}, line {line}: holds a NUL. {advice}")
                yield ends + piece.removeprefix("\ufeff").removesuffix("\n")
                ends = "\n" * piece.endswith("\n")
                line += len(ends)
        except UnicodeDecodeError as error:
            # Python decodes a block ahead of the line that it hands out.
            line += error.object[: error.start].count(b"\n")
            raise DataError(
                f"{name_of(path)}, line {line}: the byte 0x{error.object[error.start]:02X} is not "
                f"{error.encoding} text. {advice}"
            ) from error
