"""Excel workbooks: choosing the sheet, and each cell as the text that it shows."""

import datetime
import re
import warnings
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from decimal import Decimal
from itertools import chain, islice
from pathlib import Path
from typing import Any

import openpyxl

from textcat_cli.errors import DataError, some, suggest, warn
from textcat_cli.tables import layout
from textcat_cli.tables.limits import MAX_CHARACTERS, check_unpacked_size, too_long
from textcat_cli.tables.packed import open_bytes
from textcat_cli.tables.table import Row, Table, TableOptions, TableStyle, fold

_MAX_ROWS = 1_048_576  # Excel's own limit
_ESCAPED_CONTROL = re.compile(r"_x(00[01][0-9A-F])_")
_PLAIN_FORMAT = re.compile(r"(0+)(?:\.(0+))?(%?)")
# openpyxl has no error of its own for a damaged file: it lets these through.
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    ArithmeticError,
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
    with ExitStack() as files:
        book = _load(path, files, data_only=False)
        sheet = _choose_sheet(path, book, options.sheet, names)
        rows = (row for row in _read_rows(path, sheet, files) if row.filled)
        sample = list(islice(rows, layout.SAMPLE_ROWS))
        titles = layout.count_titles(sample, options.header, names)
        table = layout.build_table(
            path, chain(sample, rows), sample, titles, options.header, names, pad=True
        )
        yield replace(table, style=TableStyle("xlsx"))


def _load(path: Path, files: ExitStack, *, data_only: bool) -> Any:
    stream = files.enter_context(open_bytes(path, seekable=True))
    with _naming_damage(path), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about styles and extensions, which hold no text
        with zipfile.ZipFile(stream) as archive:
            check_unpacked_size(path, sum(member.file_size for member in archive.infolist()))
        book = openpyxl.load_workbook(stream, read_only=True, data_only=data_only, keep_links=False)
    return files.enter_context(closing(book))


@contextmanager
def _naming_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise DataError(
            f"{path} is damaged, has a password or is no xlsx workbook ({error}). "
            "Save it again as .xlsx or CSV, or set the `format` option."
        ) from error


def _cells(path: Path, sheet: Any) -> Iterator[tuple[int, Any]]:
    sheet.reset_dimensions()  # some programs store a wrong size, which would cut rows off
    with _naming_damage(path):
        for number, cells in enumerate(sheet.iter_rows(), 1):
            if number > _MAX_ROWS:
                raise ValueError(f"over {_MAX_ROWS:,} rows")
            yield number, cells


def _choose_sheet(path: Path, book: Any, wanted: str | None, names: Collection[str]) -> Any:
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    if wanted is not None:
        by_key = {str(n): sheet for n, sheet in enumerate(sheets.values(), 1)}
        by_key |= {fold(title): sheet for title, sheet in sheets.items()} | sheets
        if (sheet := by_key.get(wanted, by_key.get(fold(wanted)))) is None:
            raise DataError(f"{path} has no sheet {wanted!r}. {suggest(wanted, sheets)}")
        return sheet
    matches = {}
    for title, sheet in sheets.items():
        rows = (Row(n, tuple(map(_shown, cells))) for n, cells in _cells(path, sheet))
        top = list(islice((row for row in rows if row.filled), layout.MAX_TITLE_ROWS + 1))
        if top and sheet.sheet_state == "visible":
            matches[title] = max(layout.named_cells(row, names) for row in top)
    if not matches:
        raise DataError(f"{path} is empty. If its data is in a hidden sheet, set `sheet`.")
    chosen = max(matches, key=matches.__getitem__)
    if others := [repr(title) for title in matches if title != chosen]:
        warn(f"{path}: read the sheet {chosen!r}, not {some(others)}. Set `sheet` to choose.")
    return sheets[chosen]


def _read_rows(path: Path, sheet: Any, files: ExitStack) -> Iterator[Row]:
    # openpyxl gives formulas or their saved results, never both. Results alone would make a
    # formula that was never computed look empty, so they are a second reading, begun at need.
    results = None
    for number, cells in _cells(path, sheet):
        shown = list(cells)
        if formulas := [i for i, cell in enumerate(cells) if cell.data_type == "f"]:
            results = results or _cells(path, _load(path, files, data_only=True)[sheet.title])
            shown = next(saved for n, saved in results if n == number)
        for i in formulas:
            if shown[i].value is None and shown[i].data_type == "n":
                raise DataError(
                    f"{path}, cell {cells[i].coordinate}: a formula with no saved result. Open "
                    "and save the workbook in a spreadsheet program, or store the cell as text."
                )
        with _naming_damage(path):
            texts = tuple(map(_shown, shown))
        if sum(map(len, texts)) > MAX_CHARACTERS:
            raise too_long(f"{path}, row {number}")
        yield Row(number, texts)


def _shown(cell: Any) -> str:
    match cell.value:
        case None:
            return ""
        case str(text):
            return _ESCAPED_CONTROL.sub(lambda found: chr(int(found[1], 16)), text)
        case bool(truth):
            return "TRUE" if truth else "FALSE"
        case int() | float():
            return _shown_number(cell.value, cell.number_format)
        case datetime.datetime() as moment:
            return str(moment).removesuffix(" 00:00:00")
        case other:
            return str(other)


def _shown_number(value: float, number_format: str) -> str:
    """With the zeros and percent sign of its format, but never rounded to fewer digits."""
    general = str(value) if isinstance(value, int) else f"{value:.15g}"
    plain = _PLAIN_FORMAT.fullmatch(number_format or "")
    if plain is None:
        return general
    digits, decimals, percent = plain.groups("")
    number = abs(Decimal(general) * (100 if percent else 1))
    whole, _, fraction = f"{number:f}".partition(".")
    fraction = fraction.rstrip("0").ljust(len(decimals), "0")
    return f"{'-' * (value < 0)}{whole.zfill(len(digits))}{'.' * bool(fraction)}{fraction}{percent}"
