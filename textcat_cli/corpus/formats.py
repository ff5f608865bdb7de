"""The registry of formats: each module in `readers` lists its own in `FORMATS`."""

from __future__ import annotations

import importlib
import pkgutil
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from textcat_cli.corpus import readers
from textcat_cli.corpus.records import Documents

if TYPE_CHECKING:
    from textcat_cli.corpus.options import CorpusOptions

# To predict, labels and a `split` column are not looked for.
Purpose = Literal["train", "evaluate", "predict"]

COLUMN_KEYS = ("text", "labels", "id", "split", "label_separator")
FILE_KEYS = (*COLUMN_KEYS, "delimiter", "quote", "header", "encoding", "sheet")


@dataclass(frozen=True)
class Format:
    """`keys` are those of `FILE_KEYS` that it uses.

    `recognises` gets the first filled lines of a file whose suffix is no format's.
    """

    name: str
    open: Callable[[Path, CorpusOptions, Purpose], AbstractContextManager[Documents]]
    keys: tuple[str, ...]
    suffixes: tuple[str, ...] = ()
    recognises: Callable[[Sequence[str], CorpusOptions], bool] | None = None


@cache
def formats() -> dict[str, Format]:
    names = sorted(module.name for module in pkgutil.iter_modules(readers.__path__))
    modules = [importlib.import_module(f"{readers.__name__}.{name}") for name in names]
    return {entry.name: entry for module in modules for entry in module.FORMATS}


def format_by_suffix(path: Path) -> Format | None:
    return next((f for f in formats().values() if path.suffix.lower() in f.suffixes), None)
