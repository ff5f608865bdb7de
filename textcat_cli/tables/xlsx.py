"""The sheets of an Excel workbook, by openpyxl."""

import re
import tempfile
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, closing
from functools import cached_property, partial
from pathlib import Path
from typing import IO, Any

import openpyxl

from textcat_cli.tables.limits import check_unpacked_size
from textcat_cli.tables.sheet import MAX_ROWS, Sheet, shown
from textcat_cli.tables.table import UNCOMPUTED, Row

# What XML cannot hold is escaped, and so is the underscore of what only looks like an escape.
_ESCAPE = re.compile(r"_x(00[01][0-9A-F]|FFF[EF]|005F)_")
# Strict Open XML keeps its cells as usual, but under other XML namespaces.
_STRICT_NAMESPACE = re.compile(rb'="http://purl\.oclc\.org/ooxml/(\w+)/')
_USUAL_NAMESPACE = rb'="http://schemas.openxmlformats.org/\1/2006/'
_RECALCULATE = re.compile(rb'fullCalcOnLoad="(1|true)"')


def read_sheets(path: Path, stream: IO[bytes], files: ExitStack) -> list[Sheet]:
    with zipfile.ZipFile(stream) as archive:
        check_unpacked_size(path, sum(member.file_size for member in archive.infolist()))
        parts = (name for name in archive.namelist() if name.endswith("workbook.xml"))
        settings = b"".join(map(archive.read, parts))
        if _STRICT_NAMESPACE.search(settings):
            stream = files.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            with zipfile.ZipFile(stream, "w") as copy:
                for name in archive.namelist():
                    copy.writestr(name, _STRICT_NAMESPACE.sub(_USUAL_NAMESPACE, archive.read(name)))
    book = _Workbook(stream, files, bool(_RECALCULATE.search(settings)))
    return [
        Sheet(sheet.title, sheet.sheet_state == "visible", partial(book.rows, sheet.title))
        for sheet in book.formulas.worksheets
    ]


class _Workbook:
    """openpyxl gives formulas or their saved results, never both, so this opens the file twice.

    With results alone, a formula that was never computed would look like an empty cell or a 0.
    """

    def __init__(self, stream: IO[bytes], files: ExitStack, asks_to_recalculate: bool) -> None:
        self._stream, self._files, self._asks_to_recalculate = stream, files, asks_to_recalculate
        self.formulas = self._load(data_only=False)

    @cached_property
    def _results(self) -> Any:
        return self._load(data_only=True)

    def _load(self, *, data_only: bool) -> Any:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles and extensions, which hold no text
            book = openpyxl.load_workbook(
                self._stream, read_only=True, data_only=data_only, keep_links=False
            )
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some programs store a wrong size, which would cut rows off
        return self._files.enter_context(closing(book))

    def rows(self, title: str) -> Iterator[Row]:
        never_computed = None
        for number, cells, formulas in self._cells(title):
            texts = [_text(cell) for cell in cells]
            if formulas and never_computed is None:
                never_computed = self._has_placeholders(title)
            for i in formulas:
                if never_computed or (cells[i].value is None and cells[i].data_type == "n"):
                    texts[i] = UNCOMPUTED
            yield Row(number, tuple(texts))

    def _has_placeholders(self, title: str) -> bool:
        """XlsxWriter stores 0 as the result of every formula, and asks Excel to recalculate."""
        results = (cells[i].value for _, cells, formulas in self._cells(title) for i in formulas)
        return self._asks_to_recalculate and all(result in (0, None) for result in results)

    def _cells(self, title: str) -> Iterator[tuple[int, Any, list[int]]]:
        """Each row's number, its cells with results for formulas, and where the formulas are."""
        results = None
        for number, cells in enumerate(self.formulas[title].iter_rows(), 1):
            if number > MAX_ROWS:
                raise ValueError(f"over {MAX_ROWS:,} rows")
            if formulas := [i for i, cell in enumerate(cells) if cell.data_type == "f"]:
                results = results or enumerate(self._results[title].iter_rows(), 1)
                yield number, next(saved for n, saved in results if n == number), formulas
            else:
                yield number, cells, []


def _text(cell: Any) -> str:
    if isinstance(cell.value, str):
        return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), cell.value)
    return shown(cell.value, cell.number_format)
