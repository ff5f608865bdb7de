"""The sheets of an OpenDocument spreadsheet, by odfdo."""

import datetime
import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import IO, Any

import odfdo

from textcat_cli.tables.limits import MAX_HELD_BYTES, check_unpacked_size
from textcat_cli.tables.sheet import MAX_COLUMNS, MAX_ROWS, Sheet, shown
from textcat_cli.tables.table import UNCOMPUTED, Row, is_spreadsheet_error

_PARTS = ("mimetype", "content.xml", "styles.xml")
_DIGITS = re.compile(r"-?\d+(\.\d+)?")


def read_sheets(path: Path, stream: IO[bytes], files: ExitStack) -> list[Sheet]:
    # odfdo refuses a file that is compressed 200-fold, as a sheet of like rows may be. So it is
    # given the parts that it needs, unpacked.
    unpacked = io.BytesIO()
    with zipfile.ZipFile(stream) as archive, zipfile.ZipFile(unpacked, "w") as copy:
        parts = [part for part in archive.infolist() if part.filename in _PARTS]
        check_unpacked_size(path, sum(part.file_size for part in parts), MAX_HELD_BYTES)
        for part in parts:
            copy.writestr(part.filename, archive.read(part))
    document: Any = odfdo.Document(unpacked)
    # A run of spaces is stored as its length, and so can be far larger than the file.
    spaces = document.body.xpath("descendant::text:s/@text:c")
    check_unpacked_size(path, sum(abs(int(length)) for length in spaces), MAX_HELD_BYTES)
    return [
        Sheet(table.name, document.get_table_displayed(number), partial(_rows, path, table))
        for number, table in enumerate(document.body.tables)
    ]


def _rows(path: Path, table: Any) -> Iterator[Row]:
    """Equal rows or cells side by side are stored once, with a count. So are the empty ones."""
    number, size = 1, 0
    for row in table.get_elements("descendant::table:table-row"):
        repeats = row.repeated or 1
        if cells := _cells(row):
            if number + repeats - 1 > MAX_ROWS:
                raise ValueError(f"over {MAX_ROWS:,} rows")
            size += repeats * (len(cells) + sum(map(len, cells)))
            check_unpacked_size(path, size, MAX_HELD_BYTES)
            yield from (Row(number + offset, cells) for offset in range(repeats))
        number += repeats


def _cells(row: Any) -> tuple[str, ...]:
    cells: list[str] = []
    column = 0
    for cell in row.children:
        repeats = cell.repeated or 1
        # What a merged cell covers is not shown, though the file may still hold it.
        if cell.tag == "table:table-cell" and (text := _value(cell)):
            if column + repeats > MAX_COLUMNS:
                raise ValueError(f"over {MAX_COLUMNS:,} columns")
            cells += [""] * (column - len(cells)) + [text] * repeats
        column += repeats
    return tuple(cells)


def _value(cell: Any) -> str:
    paragraphs = [_text(child) for child in cell.children if child.tag in ("text:p", "text:h")]
    text, stored = "\n".join(paragraphs), cell.attributes
    kind = stored.get("office:value-type")
    if is_spreadsheet_error(text) or text in ("TRUE", "FALSE"):
        return text
    if "error" in (kind, stored.get("calcext:value-type")):
        return "#ERROR!"  # its name is in the user's language, such as #NV
    match kind:
        case None if "table:formula" in stored and not paragraphs:
            return UNCOMPUTED
        case "float" | "currency" | "percentage":
            # The text may be rounded, or have a decimal comma. If not, it keeps the zeros of 007.
            value = float(stored["office:value"])
            exact = _DIGITS.fullmatch(text) and float(text) == value
            return text if exact else shown(value, "0%" if kind == "percentage" else "")
        case "boolean":
            return shown(stored["office:boolean-value"].lower() in ("true", "1"))
        case "date":
            return shown(datetime.datetime.fromisoformat(stored["office:date-value"]))
        case _:
            return text or stored.get("office:string-value", "")


def _text(element: Any) -> str:
    """odfdo's own `inner_text` would write a link as Markdown."""
    inner = (_text(child) + (child.tail or "") for child in element.children)
    return str(element.text) + "".join(inner)
