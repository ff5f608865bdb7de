"""Writing rows to an xlsx file, with text kept as text."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell

from textcat_cli.errors import DataError
from textcat_cli.files import replacing

MAX_ROWS = 1_048_576
MAX_CELL_CHARACTERS = 32_767

# A workbook spells a character that XML cannot hold, or would change, as in `_x000D_`. So an
# underscore that could be taken for the start of such a code must be spelled out as well.
_SPELLED_OUT = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")


@contextmanager
def xlsx_writer(path: Path, title: str) -> Iterator[Callable[[Sequence[object]], None]]:
    """Yield a function that adds a row to a workbook with one sheet, named `title`."""
    book = Workbook(write_only=True)
    sheet = book.create_sheet(title)
    numbers = count(1)

    def too_large(row: int) -> DataError:
        return DataError(
            f"row {row:,} does not fit {path}: a sheet holds {MAX_ROWS:,} rows, and a cell "
            f"{MAX_CELL_CHARACTERS:,} characters. Write csv or jsonl instead."
        )

    def cell(value: object, row: int) -> object:
        if not isinstance(value, str):
            return value
        text = _SPELLED_OUT.sub(lambda found: f"_x{ord(found[0]):04X}_", value)
        if len(text) > MAX_CELL_CHARACTERS:
            raise too_large(row)
        typed = WriteOnlyCell(sheet, text)
        typed.data_type = "s"  # or `=1+1` would be a formula
        return typed

    def write(row: Sequence[object]) -> None:
        number = next(numbers)
        if number > MAX_ROWS:
            raise too_large(number)
        sheet.append([cell(value, number) for value in row])

    with replacing(path) as partial:
        with closing(sheet):
            yield write
        book.save(partial)
