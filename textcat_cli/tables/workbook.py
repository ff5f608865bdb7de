"""Spreadsheets in any format: choosing the sheet, and making a table of it."""

import importlib
import zipfile
import zlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

from textcat_cli.errors import DataError, some, suggest, warn
from textcat_cli.tables import layout
from textcat_cli.tables.limits import MAX_CHARACTERS, too_long
from textcat_cli.tables.packed import open_bytes
from textcat_cli.tables.sheet import Sheet
from textcat_cli.tables.table import UNCOMPUTED, Row, Table, TableOptions, TableStyle, fold

# The libraries have no one error for a damaged file: they let these through.
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    ArithmeticError,
    AssertionError,
    AttributeError,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    SyntaxError,
    TypeError,
    ValueError,
)


@contextmanager
def open_workbook(path: Path, options: TableOptions, names: Collection[str]) -> Iterator[Table]:
    kind = options.format or "xlsx"
    reader = importlib.import_module(f"textcat_cli.tables.{kind}")
    with ExitStack() as files:
        stream = files.enter_context(open_bytes(path, seekable=True))
        with _naming_damage(path, kind):
            sheets = reader.read_sheets(path, stream, files)
            sheet = _choose_sheet(path, sheets, options.sheet, names)
        rows = _checked_rows(path, kind, sheet)
        sample = list(islice(rows, layout.SAMPLE_ROWS))
        titles = layout.count_titles(sample, options.header, names)
        table = layout.build_table(
            path, chain(sample, rows), sample, titles, options.header, names, pad=True
        )
        yield replace(table, style=TableStyle(kind))


@contextmanager
def _naming_damage(path: Path, kind: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise DataError(
            f"{path} is damaged, has a password or is no {kind} workbook ({error}). "
            "Save it again as .xlsx or CSV, or set the `format` option."
        ) from error


def _choose_sheet(
    path: Path, sheets: Sequence[Sheet], wanted: str | None, names: Collection[str]
) -> Sheet:
    """The sheet that was asked for, or else the visible one with the most expected names."""
    by_title = {sheet.title: sheet for sheet in sheets}
    if wanted is not None:
        by_key = {str(number): sheet for number, sheet in enumerate(sheets, 1)}
        by_key |= {fold(sheet.title): sheet for sheet in sheets} | by_title
        if (found := by_key.get(wanted, by_key.get(fold(wanted)))) is None:
            raise DataError(f"{path} has no sheet {wanted!r}. {suggest(wanted, by_title)}")
        return found
    matches = {}
    for sheet in sheets:
        filled = (row for row in sheet.rows() if row.filled)
        if sheet.visible and (top := list(islice(filled, layout.MAX_TITLE_ROWS + 1))):
            matches[sheet.title] = max(layout.named_cells(row, names) for row in top)
    if not matches:
        raise DataError(f"{path} is empty. If its data is in a hidden sheet, set `sheet`.")
    chosen = max(matches, key=matches.__getitem__)
    if others := [repr(title) for title in matches if title != chosen]:
        warn(f"{path}: read the sheet {chosen!r}, not {some(others)}. Set `sheet` to choose.")
    return by_title[chosen]


def _checked_rows(path: Path, kind: str, sheet: Sheet) -> Iterator[Row]:
    warned = False
    with _naming_damage(path, kind):
        for row in sheet.rows():
            if sum(map(len, row.cells)) > MAX_CHARACTERS:
                raise too_long(f"{path}, row {row.line}")
            if UNCOMPUTED in row.cells and not warned:
                warned = True
                warn(
                    f"{path}, row {row.line}, column {row.cells.index(UNCOMPUTED) + 1}: a formula "
                    f"that was never computed. Such cells read as {UNCOMPUTED} until the workbook "
                    "is recalculated and saved in a spreadsheet program."
                )
            if row.filled:
                yield row
