"""The formats that a corpus may be in: their names, suffixes and the options that each uses.

The code that reads them is in `readers`, and `reading.py` pairs the two.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from textcat_cli.errors import DataError
from textcat_cli.tables import inner_suffix
from textcat_cli.tables.opening import SUFFIXES

# To predict, labels and a `split` column are not looked for.
Purpose = Literal["train", "evaluate", "predict"]

COLUMN_KEYS = ("text", "labels", "id", "split", "label_separator")
FILE_KEYS = (
    *COLUMN_KEYS,
    *("label_prefix", "delimiter", "quote", "escape", "header", "encoding", "sheet"),
)
# What a model keeps of the options, so that it reads new documents as it read its own.
REMEMBERED_KEYS = frozenset(
    {*FILE_KEYS, "format", "unlabelled", "label_names", "rename", "markup"} - {"split", "id"}
)

# Files that only their own program reads, and how to get the documents out of each.
_FOREIGN = {
    (
        ".pkl",
        ".pickle",
    ): "a pickle, which can run code. Save the table with `to_parquet` or `to_csv`",
    (".rds", ".rda", ".rdata"): "R's own format. Save the table with `write.csv`",
    (".sav", ".dta", ".sas7bdat"): "a statistics package's own format. Export it as CSV",
    (".xrff", ".bsi"): "one of Weka's other formats. Save it as ARFF",
}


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
        Format("json", (*COLUMN_KEYS, "encoding")),
        Format("fasttext", ("label_prefix", "label_separator", "encoding"), (".ft", ".fasttext")),
        Format("text", ("label_prefix", "encoding")),
        Format("arff", (*COLUMN_KEYS, "encoding"), (".arff",)),
        Format("spacy", (), (".spacy",)),
        Format("annif", ("encoding",)),
        _table("csv", "delimiter", "quote", "escape", "encoding"),
        _table("tsv", "delimiter", "quote", "escape", "encoding"),
        _table("xlsx", "sheet"),
        _table("xls", "sheet"),
        _table("ods", "sheet"),
        _table("parquet"),
    )
}


def format_by_suffix(path: Path) -> Format | None:
    suffix = inner_suffix(path)
    for suffixes, advice in _FOREIGN.items():
        if suffix in suffixes:
            raise DataError(f"{path} cannot be read: it is {advice}.")
    return next((f for f in FORMATS.values() if suffix in f.suffixes), None)
