import io
import sys
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import click

from textcat_cli.cli.common import set_option
from textcat_cli.errors import ConfigError, DataError, some
from textcat_cli.files import STANDARD_INPUT, check_output

if TYPE_CHECKING:
    from textcat_cli.corpus import Documents, Record
    from textcat_cli.model.model import Model
    from textcat_cli.tables.writing import OutputFormat

FORMATS = ("csv", "tsv", "jsonl", "xlsx")


@click.command()
@click.argument("model_file", metavar="MODEL", type=click.Path(path_type=Path))
@click.argument("files", metavar="[FILE]...", nargs=-1, type=click.Path(path_type=Path))
@set_option
@click.option("--out", type=click.Path(path_type=Path), metavar="FILE", help="Write here.")
@click.option(
    "--format",
    "kind",
    type=click.Choice(FORMATS, case_sensitive=False),
    help="Default: by the name of --out; otherwise csv for a table and jsonl for the rest.",
)
@click.option(
    "--min-score", type=float, default=0.0, metavar="X", help="Give no label scored below X."
)
@click.option(
    "--explain", is_flag=True, help="Add each label's strongest terms, and MBR's neighbours."
)
def predict(
    model_file: Path,
    files: tuple[Path, ...],
    overrides: tuple[str, ...],
    out: Path | None,
    kind: "OutputFormat | None",
    min_score: float,
    explain: bool,
) -> None:
    """Label documents, one result for each, in their order.

    A table keeps its columns and gains `predicted` and `score`. With no FILE, each line of
    standard input is a document.

    \b
    Example:
      textcat predict tickets.model data/new-tickets.csv --explain
      echo "My parcel never arrived" | textcat predict tickets.model
    """
    if not 0 <= min_score <= 1:
        raise ConfigError(f"--min-score {min_score:g}: scores run from 0 to 1.")
    check_output(out, model_file, *files or [STANDARD_INPUT])
    from textcat_cli.model.file import load_model
    from textcat_cli.tables.writing import output_format, table_writer, write_objects
    from textcat_cli.workflows.labelling import Labeller

    output_format(out, kind)
    model = load_model(model_file)
    labeller = Labeller(model, min_score, explain)
    inputs = (_opened(model, path, overrides) for path in files or [STANDARD_INPUT])
    opened = chain.from_iterable(inputs)
    first = next(opened)  # keep `opened`: the input closes with it
    kind = output_format(out, kind, default="csv" if first.columns else "jsonl")
    labelled = labeller.label(_records(first, opened, files, same_columns=kind != "jsonl"))

    if kind == "jsonl":
        write_objects(out, labeller.objects(labelled))
        return
    with table_writer(out, labeller.header(first.columns), kind, like=first.style) as write:
        for row in labeller.rows(first.columns, labelled):
            write(row)


def _opened(model: "Model", path: Path, overrides: tuple[str, ...]) -> Iterator["Documents"]:
    """Yields the one input, and closes it when the next is asked for."""
    from textcat_cli.corpus import Documents, open_documents, read_lines
    from textcat_cli.workflows.inputs import options_for

    options = options_for(model, path, overrides)
    if path == STANDARD_INPUT:
        if options.format not in (None, "text", "fasttext"):
            raise ConfigError(
                f"standard input is a document per line. To read {options.format}, give a FILE."
            )
        if isinstance(sys.stdin, io.TextIOWrapper):
            sys.stdin.reconfigure(encoding=options.encoding or "utf-8-sig", errors="strict")
        yield Documents(read_lines(sys.stdin))
    else:
        with open_documents(path, options) as documents:
            yield documents


def _records(
    first: "Documents", rest: Iterator["Documents"], files: tuple[Path, ...], same_columns: bool
) -> Iterator["Record"]:
    if len(files) < 2:
        yield from first
        return
    for documents, path in zip(chain([first], rest), files, strict=True):
        if same_columns and documents.columns != first.columns:
            raise DataError(
                f"{path} has other columns ({some(documents.columns)}) than {files[0]} "
                f"({some(first.columns)}). Label the files one at a time, or use --format jsonl."
            )
        name = click.format_filename(path)
        yield from (replace(record, file=name) for record in documents)
