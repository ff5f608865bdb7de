"""The one streaming reader of CSV, TSV and xlsx tables, and of lines of text."""

from textcat_cli.tables.lines import read_text_lines
from textcat_cli.tables.opening import open_table, table_format
from textcat_cli.tables.table import Row, Table, TableFormat, TableOptions

__all__ = [
    "Row",
    "Table",
    "TableFormat",
    "TableOptions",
    "open_table",
    "read_text_lines",
    "table_format",
]
