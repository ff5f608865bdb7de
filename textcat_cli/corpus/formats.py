"""The formats that a corpus may be in: their names, suffixes and the options that each uses.

The code that reads them is in `readers`, and `reading.py` pairs the two.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from textcat_cli.tables import inner_suffix
from textcat_cli.tables.opening import SUFFIXES

# To predict, labels and a `split` column are not looked for.
Purpose = Literal["train", "evaluate", "predict"]

COLUMN_KEYS = ("text", "labels", "id", "split", "label_separator")
FILE_KEYS = (*COLUMN_KEYS, "delimiter", "quote", "header", "encoding", "sheet")


@dataclass(frozen=True)
class Format:
    """`keys` are those of `FILE_KEYS` that it uses."""

    name: str
    keys: tuple[str, ...]
    suffixes: tuple[str, ...] = ()


def _table(name: str, *keys: str) -> Format:
    suffixes = tuple(suffix for suffix, meant in SUFFIXES.items() if meant == name)
    return Format(name, (*COLUMN_KEYS, "header", *keys), suffixes)


FORMATS = {
    entry.name: entry
    for entry in (
        Format("folder", ("encoding",)),
        Format("jsonl", (*COLUMN_KEYS, "encoding"), (".jsonl", ".ndjson", ".json")),
        Format("fasttext", ("encoding",), (".ft", ".fasttext")),
        Format("text", ("encoding",)),
        _table("csv", "delimiter", "quote", "encoding"),
        _table("tsv", "delimiter", "quote", "encoding"),
        _table("xlsx", "sheet"),
        _table("xls", "sheet"),
        _table("ods", "sheet"),
        _table("parquet"),
    )
}


def format_by_suffix(path: Path) -> Format | None:
    suffix = inner_suffix(path)
    return next((f for f in FORMATS.values() if suffix in f.suffixes), None)
