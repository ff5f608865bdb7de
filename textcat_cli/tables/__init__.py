"""Streaming readers of tables and of lines of text, from files that may be compressed."""

from textcat_cli.tables.lines import open_text, read_text_lines
from textcat_cli.tables.opening import is_table, open_table, table_format
from textcat_cli.tables.packed import inner_suffix, open_bytes
from textcat_cli.tables.table import (
    Row,
    Table,
    TableFormat,
    TableOptions,
    TableStyle,
    is_spreadsheet_error,
)

__all__ = [
    "Row",
    "Table",
    "TableFormat",
    "TableOptions",
    "TableStyle",
    "inner_suffix",
    "is_spreadsheet_error",
    "is_table",
    "open_bytes",
    "open_table",
    "open_text",
    "read_text_lines",
    "table_format",
]
