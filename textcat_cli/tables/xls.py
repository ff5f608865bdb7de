"""The sheets of an Excel 97-2003 workbook, by xlrd."""

import io
import struct
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from graphlib import TopologicalSorter
from pathlib import Path
from typing import IO, Any

import xlrd

from textcat_cli.tables.limits import MAX_HELD_BYTES, check_unpacked_size
from textcat_cli.tables.sheet import Sheet, shown
from textcat_cli.tables.table import Row


def read_sheets(path: Path, stream: IO[bytes], files: ExitStack) -> list[Sheet]:
    content = stream.read(MAX_HELD_BYTES + 1)
    check_unpacked_size(path, len(content), MAX_HELD_BYTES)
    try:
        if content.startswith(xlrd.compdoc.SIGNATURE):
            _refuse_loops(xlrd.compdoc.CompDoc(content, io.StringIO()))
        # xlrd would print its notes to standard output, among the results.
        book = xlrd.open_workbook(
            file_contents=content, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
        )
    except (xlrd.XLRDError, xlrd.compdoc.CompDocError, struct.error) as error:
        raise ValueError(error) from error
    return [Sheet(s.name, not s.visibility, partial(_rows, s)) for s in book.sheets()]


def _refuse_loops(file: Any) -> None:
    """A small workbook is a chain of blocks, which xlrd follows for ever if damage closes it."""
    books = (part for part in file.dirlist if part.name.lower() in ("workbook", "book"))
    if any(part.tot_size < file.min_size_std_stream for part in books):
        TopologicalSorter({block: [after] for block, after in enumerate(file.SSAT)}).prepare()


def _rows(sheet: Any) -> Iterator[Row]:
    for number, cells in enumerate(sheet.get_rows(), 1):
        yield Row(number, tuple(_text(cell, sheet.book) for cell in cells))


def _text(cell: Any, book: Any) -> str:
    match cell.ctype:
        case xlrd.XL_CELL_ERROR:
            return str(xlrd.error_text_from_code.get(cell.value, "#ERROR!"))
        case xlrd.XL_CELL_BOOLEAN:
            return shown(bool(cell.value))
        case xlrd.XL_CELL_DATE:
            moment = xlrd.xldate_as_datetime(cell.value, book.datemode)
            return shown(moment.time() if 0 <= cell.value < 1 else moment)
        case xlrd.XL_CELL_NUMBER:
            number_format = book.format_map[book.xf_list[cell.xf_index].format_key]
            return shown(cell.value, number_format.format_str)
        case _:
            return str(cell.value)
