"""Writing rows to an xlsx file, with text kept as text."""

from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path

from openpyxl import Workbook
from openpyxl.cell import Cell, WriteOnlyCell
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

from textcat_cli.errors import DataError
from textcat_cli.files import replacing

MAX_ROWS = 1_048_576
MAX_CELL_CHARACTERS = 32_767


def write_xlsx(path: Path, rows: Iterable[Sequence[object]]) -> None:
    book = Workbook(write_only=True)
    sheet = book.create_sheet("predictions")

    def cell(value: object, row: int) -> Cell | object:
        if not isinstance(value, str):
            return value
        # XML cannot hold control characters, and this is how a spreadsheet spells them.
        text = ILLEGAL_CHARACTERS_RE.sub(lambda found: f"_x{ord(found[0]):04X}_", value)
        if len(text) > MAX_CELL_CHARACTERS or row > MAX_ROWS:
            raise DataError(
                f"row {row:,} does not fit {path}: a sheet holds {MAX_ROWS:,} rows, and a cell "
                f"{MAX_CELL_CHARACTERS:,} characters. Write csv or jsonl instead."
            )
        typed = WriteOnlyCell(sheet, text)
        typed.data_type = "s"  # or `=1+1` would be a formula
        return typed

    with replacing(path) as partial:
        with closing(sheet):
            for number, row in enumerate(rows, 1):
                sheet.append([cell(value, number) for value in row])
        book.save(partial)
