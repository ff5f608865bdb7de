"""`textcat count`: from a file to each category's share, in all and by the values of a column."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from textcat_cli.config.corpus_keys import reading_options
from textcat_cli.corpus.layout import Documents, Labels
from textcat_cli.corpus.options import NONE
from textcat_cli.corpus.records import Record
from textcat_cli.errors import DataError
from textcat_cli.files import check_output, made_from
from textcat_cli.model.model import Model, batches
from textcat_cli.tables.table import name_key
from textcat_cli.tables.writer import output_format, table_writer
from textcat_cli.texts.spellings import typed_form
from textcat_cli.work import Progress, quiet
from textcat_cli.workflows.breakdown import Breakdown
from textcat_cli.workflows.inputs import open_new
from textcat_cli.workflows.tallies import Counts, Tallies

COLUMNS = ("category", "share", "low", "high", "documents", "basis")
_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")


def count(
    model: Model,
    file: str | Path,
    out: str | Path | None = None,
    *,
    overrides: Sequence[str] = (),
    by: str | None = None,
    weight: str | None = None,
    plot: str | Path | None = None,
    progress: Progress = quiet,
) -> Counts:
    """Estimate each category's share of the documents of `file`, as `textcat count` does.

    `by` and `weight` name columns. `out` is for a table, and `plot` for a picture.
    """
    path, table, picture = Path(file), Path(out) if out else None, Path(plot) if plot else None
    output_format(table)
    check_output(table, path)
    if picture:
        from textcat_cli.report.shares import check_plot, save_plot  # matplotlib is slow to load

        check_plot(picture, path, table)
    tallies = Tallies(model, Breakdown(by, path))
    # The labels' column may be missing here. If it is there, the model still knows it by name.
    reading = {key: value for key, value in model.origin.reading.items() if key != "labels"}
    reader = replace(model, origin=model.origin.model_copy(update={"reading": reading}))
    told = reading_options({}, path, overrides)
    labels: Labels = "ignored" if told.labels == NONE else "familiar"
    with open_new(reader, path, overrides, labels, [*filter(None, (by, weight))]) as documents:
        for batch in batches(tallies.records(documents), lambda r: len(r.document.text)):
            progress("Counting", None)
            tallies.add(batch, np.array([_weight(one, weight, documents) for one in batch]))
    counts = tallies.finish(path)
    with made_from(model.privacy, path):
        if table:
            header = [by if by and name_key(by) not in COLUMNS else "group", *COLUMNS][not by :]
            with table_writer(table, header, like=documents.style, title="shares") as write:
                for row in counts.rows():
                    write([round(x, 6) if isinstance(x, float) else x for x in row[not by :]])
        if picture:
            save_plot(picture, [row[:5] for row in counts.rows()], by)
    return counts


def _weight(record: Record, column: str | None, documents: Documents) -> float:
    if not column:
        return 1.0
    cell = typed_form(record.document.fields.get(column, "")).strip()
    try:
        weight = float(cell.replace(",", "."))
    except ValueError:
        weight = math.nan
    if _THOUSANDS.fullmatch(cell) and not (documents.style and documents.style.delimiter == ";"):
        fault = "whose comma may mark decimals or thousands. Write it with a point, or with neither"
    elif weight < 0:
        fault = "which is negative. A weight says how many people a row stands for"
    elif weight and not 1e-20 <= weight <= 1e20:
        fault = "which is no number from 1e-20 to 1e20. Give each row one, or 0 to leave it out"
    else:
        return weight
    raise DataError(
        f"{documents.layout.path}: document {record.document.id} has the weight {cell[:40]!r} in "
        f"{column!r}, {fault}."
    )
