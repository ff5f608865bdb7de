"""From files of documents, or standard input, to a table or JSON Lines of their labels."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from io import BufferedIOBase
from itertools import chain
from pathlib import Path
from typing import IO, cast

from textcat_cli.corpus import Documents, open_documents, read_lines
from textcat_cli.errors import ConfigError, DataError, some
from textcat_cli.files import STANDARD_INPUT, check_output
from textcat_cli.model.model import Model
from textcat_cli.tables.arriving import ArrivingLines
from textcat_cli.tables.writing import OutputFormat, output_format, table_writer, write_objects
from textcat_cli.workflows.inputs import options_for
from textcat_cli.workflows.labelling import Labelled, Labeller


@dataclass(frozen=True)
class _Input:
    """`run_dry` says that the next document may be long in coming."""

    documents: Documents
    run_dry: Callable[[], bool] = lambda: False


def predict(
    model: Model,
    files: str | Path | Sequence[str | Path],
    out: str | Path | None = None,
    *,
    overrides: Sequence[str] = (),
    format: OutputFormat | None = None,
    min_score: float = 0,
    explain: bool = False,
    confidence: bool = False,
    precision: float | None = None,
    top: int | None = None,
    jobs: int | None = None,
) -> None:
    """Label the documents of `files` and write them to `out`, as `textcat predict` does.

    The file `-` is standard input, and an `out` of None is standard output.
    """
    paths = [Path(file) for file in ([files] if isinstance(files, str | Path) else files)]
    target = None if out is None else Path(out)
    if not paths:
        raise ConfigError("there is no file to label. Give at least one.")
    check_output(target, *paths)
    output_format(target, format)
    labeller = Labeller(model, min_score, explain, confidence, precision, top, jobs)

    with ExitStack() as first_file:
        first = first_file.enter_context(_opened(model, paths[0], overrides))
        columns = first.documents.columns
        kind = output_format(target, format, default="csv" if columns else "jsonl")

        def from_file(path: Path, source: _Input) -> Iterator[Labelled]:
            if kind != "jsonl" and source.documents.columns != columns:
                raise DataError(
                    f"{path} has other columns ({some(source.documents.columns)}) than {paths[0]} "
                    f"({some(columns)}). Label the files one at a time, or use --format jsonl."
                )
            records = iter(source.documents)
            if len(paths) > 1:
                name = os.fsencode(path).decode(errors="replace")
                records = (replace(record, file=name) for record in records)
            return labeller.label(records, source.run_dry)

        def from_all_files() -> Iterator[Labelled]:
            yield from from_file(paths[0], first)
            first_file.close()
            for path in paths[1:]:
                with _opened(model, path, overrides) as source:
                    yield from from_file(path, source)

        if kind == "jsonl":
            write_objects(target, chain.from_iterable(map(labeller.objects, from_all_files())))
        else:
            header, style = labeller.header(columns), first.documents.style
            with table_writer(target, header, kind, like=style) as write:
                for batch in from_all_files():
                    for row in labeller.rows(batch, columns):
                        write(row)
    labeller.warn_of_guesses()


@contextmanager
def _opened(model: Model, path: Path, overrides: Sequence[str]) -> Iterator[_Input]:
    options = options_for(model, path, overrides)
    if path != STANDARD_INPUT:
        with open_documents(path, options) as documents:
            yield _Input(documents)
        return
    if options.format not in (None, "text", "fasttext"):
        raise ConfigError(
            f"standard input is a document per line. To read {options.format}, give a FILE."
        )
    source = cast(BufferedIOBase, sys.stdin.buffer)
    lines = ArrivingLines(source, options.encoding, before_waiting=sys.stdout.flush)
    yield _Input(Documents(read_lines(cast(IO[str], lines), options)), lines.run_dry)
