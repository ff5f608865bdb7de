"""Writing files so that a reader never meets half of one."""

import csv
import os
import re
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from textcat_cli.errors import TextcatError

PARTIAL_SUFFIX = ".textcat-partial"

_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path, which becomes `path` only if the block ends well."""
    partial = path.with_name(f".{uuid.uuid4().hex}{PARTIAL_SUFFIX}")
    try:
        partial.touch()
        yield partial
        with partial.open("rb+") as written:
            os.fsync(written.fileno())
        partial.replace(path)
    except OSError as error:
        if error.filename not in (None, str(partial)):
            raise
        raise TextcatError(
            f"cannot write {path}: {error.strerror or error}. "
            "Check that its folder exists, may be written and has space."
        ) from error
    finally:
        if partial.exists():
            partial.unlink()


@contextmanager
def text_file(path: Path) -> Iterator[IO[str]]:
    """A UTF-8 stream that keeps its line ends, and becomes `path` if the block ends well."""
    with replacing(path) as partial, partial.open("w", encoding="utf-8", newline="") as stream:
        yield stream


def write_text(path: Path, text: str) -> None:
    with text_file(path) as stream:
        stream.write(text)


def inert(value: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    risky = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if risky and not _NUMBER.fullmatch(str(value).strip()) else value


def write_rows(stream: IO[str], rows: Iterable[Sequence[object]], delimiter: str = ",") -> None:
    """Write CSV rows, a header first, to a stream opened with `newline=""`."""
    csv.writer(stream, delimiter=delimiter).writerows([inert(v) for v in row] for row in rows)


def write_csv(path: Path, rows: Iterable[Sequence[object]]) -> None:
    with text_file(path) as stream:
        write_rows(stream, rows)
