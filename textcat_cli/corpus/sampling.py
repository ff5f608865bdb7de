"""A file's first rows, and what their values show about a column."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

from textcat_cli.corpus.column_names import usual_columns
from textcat_cli.corpus.options import CorpusOptions
from textcat_cli.corpus.records import SAMPLE_SIZE
from textcat_cli.tables.table import fold

_Item = TypeVar("_Item")

_SAMPLE_CHARACTERS = 1_000_000
_FEWEST_ROWS = 10
# A truth value, a number or date, or one word with a digit in it such as `T-1001`.
_ID = re.compile(r"(?=\D*\d)(?:[\d\s.,:/+%-]+|[\w#:./-]+)|true|false", re.ASCII | re.IGNORECASE)
_LONGEST_ID = 100


@dataclass(frozen=True)
class Sample:
    """`rows` have a value for each of `columns`. From JSON, `objects` are its values as read."""

    path: Path
    options: CorpusOptions
    columns: tuple[str, ...]
    rows: Sequence[Sequence[Any]]
    objects: Sequence[Any] = ()

    def has(self, *names: str) -> bool:
        return all(fold(name) in self._places for name in names)

    @property
    def has_usual_labels(self) -> bool:
        """Whether a column has a name such as `label` or `topic`, as in a plain file."""
        return bool(usual_columns(self.columns, "labels"))

    def values(self, name: str) -> list[Any]:
        """The values under this name, whatever its case and spacing. Empty if there is none."""
        place = self._places.get(fold(name))
        return [] if place is None else [row[place] for row in self.rows]

    @cached_property
    def _places(self) -> dict[str, int]:
        return {fold(name): i for i, name in reversed(list(enumerate(self.columns)))}


def look_ahead(items: Iterator[_Item]) -> tuple[list[_Item], Iterator[_Item]]:
    """The first items, fewer if they are long, and an iterator that still has them all."""
    first, size = [], 0
    for item in items:
        first.append(item)
        size += len(str(item))
        if len(first) == SAMPLE_SIZE or (size > _SAMPLE_CHARACTERS and len(first) >= _FEWEST_ROWS):
            break
    return first, chain(first, items)


def filled(values: Iterable[Any]) -> list[str]:
    """The values that are not empty, as text."""
    typed = (str(value).strip() for value in values if value is not None)
    return [text for text in typed if text]


def holds_ids(values: Iterable[Any]) -> bool:
    """Whether nearly all of a column is numbers or ids."""
    cells = filled(values)
    ids = sum(len(cell) <= _LONGEST_ID and bool(_ID.fullmatch(cell)) for cell in cells)
    return bool(cells) and ids >= 0.9 * len(cells)


def repeats_values(values: Iterable[Any]) -> bool:
    """Whether a column has few different values, as a column of labels does."""
    cells = filled(values)
    return bool(cells) and 2 * len(set(cells)) <= len(cells)


def text_length(values: Sequence[Any]) -> float:
    """The mean length of a column's texts. It is 0 for ids, labels, links, lists and maps."""
    cells = [
        cell for cell in filled(v for v in values if isinstance(v, str)) if cell[0] not in "[{"
    ]
    # Some scripts have no spaces.
    worded = any(" " in cell or not cell.isascii() for cell in cells)
    if not worded or holds_ids(cells) or repeats_values(cells):
        return 0
    return sum(map(len, cells)) / len(values)
