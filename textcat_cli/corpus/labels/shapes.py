"""Reading a document's labels from a name, a list, an indicator list or a map of scores."""

import json
import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

from textcat_cli.corpus.labels.cells import parse_cell
from textcat_cli.corpus.labels.naming import name_numbers
from textcat_cli.corpus.labels.scores import as_score, is_number, scored_labels, shown
from textcat_cli.corpus.options import CorpusOptions
from textcat_cli.errors import DataError, warn

_MOST_KNOWN = 4096
# Keys under which an object in a list gives a category's name, and its score.
_NAME_KEYS = ("uri", "label_name", "label", "name")
_SCORE_KEYS = ("score", "value")
# A list whose items have no quotes, as Java, Spark and PostgreSQL write one.
_BARE_LIST = re.compile(r"\s*[\[{]([^\[\]{}]*)[\]}]\s*")

_RANGE = re.compile(r"\s*[\[(](-?\d+(?:\.\d+)?), ?(-?\d+(?:\.\d+)?)[\])]\s*")


class LabelReader:
    """Reads the labels of one file. `sample` is what its first documents hold for labels.

    The sample settles what one value cannot: whether `[0, 1]` is a list at all or the name of an
    interval, and whether it has a place for each category or lists the numbers of two.
    `numbered` says that the file itself declares its numbers to be categories.
    """

    def __init__(
        self, options: CorpusOptions, sample: Sequence[Any], *, numbered: bool = False
    ) -> None:
        self._separator = options.label_separator
        self._names = options.label_names
        cells = [value for value in sample if isinstance(value, str) and value.strip()]
        self._numbers_are_lists = 2 * sum(parse_cell(c) is not None for c in cells) >= len(cells)
        self._numbers_are_lists &= not any(map(_is_half_open_interval, cells))
        if self._numbers_are_lists and not (self._separator or self._names) and _are_ranges(cells):
            self._numbers_are_lists = False
            warn(
                f"Labels such as {cells[0]!r} are read as the names of ranges. If each lists the "
                "numbers of two categories, set `label_separator: ','`."
            )
        self._bare_lists = bool(self._separator) and all(map(_BARE_LIST.fullmatch, cells))
        self._bare_lists &= any((self._separator or "") in cell for cell in cells)
        self._known: dict[str, tuple[str, ...]] = {}
        lists = [value for value in map(self._parsed, sample) if value and isinstance(value, list)]
        self._by_place = False if numbered else _are_indicator_lists(lists) if lists else None

    def read(self, value: Any, where: str) -> tuple[str, ...]:
        """The labels in a value of JSON or a table's cell, each once. `where` is for messages."""
        if not isinstance(value, str):
            return self._read(value, where)
        if value not in self._known:  # the same few cells come again and again
            if len(self._known) == _MOST_KNOWN:
                self._known.clear()
            self._known[value] = self._read(value, where)
        return self._known[value]

    def _read(self, value: Any, where: str) -> tuple[str, ...]:
        value = self._parsed(value)
        if isinstance(value, list) and value and self._is_indicator_list(value):
            return tuple(self._from_places(value, where))
        labels = split_labels(_names_in(value, where), self._separator)
        if self._names:
            return tuple(dict.fromkeys(name_numbers(labels, self._names, where)))
        return labels

    def _parsed(self, value: Any) -> Any:
        """A list or a map, if the value is text that spells one out."""
        if not isinstance(value, str):
            return value
        if (parsed := parse_cell(value)) is not None:
            numeric = parsed and isinstance(parsed, list) and not re.search("['\"]", value)
            if self._numbers_are_lists or not numeric:
                return parsed
        if self._bare_lists and (bare := _BARE_LIST.fullmatch(value)):
            value = bare[1]
        if self._separator:
            return [piece.strip() for piece in value.split(self._separator) if piece.strip()]
        return value

    def _is_indicator_list(self, values: list[Any]) -> bool:
        if self._by_place is None:
            self._by_place = _are_indicator_lists([values])
        return self._by_place and all(map(is_number, values))

    def _from_places(self, values: list[Any], where: str) -> list[str]:
        if self._names is None:
            raise DataError(
                f"{where}: the labels {shown(values)} look like an indicator list, with a place "
                "for each category. Name the places in order, as in "
                "`--set 'corpus.label_names=[billing, shipping]'`."
            )
        if len(values) != len(self._names):
            raise DataError(
                f"{where}: the indicator list {shown(values)} has {len(values)} places, and "
                f"`label_names` has {len(self._names)} names. Give one name for each place."
            )
        return scored_labels(dict(zip(self._names, values, strict=True)), where)


def split_labels(cells: Iterable[str], separator: str | None) -> tuple[str, ...]:
    """Labels as typed, each once. Spaces around a separator belong to the separator."""
    if separator:
        cells = (piece.strip() for cell in cells for piece in cell.split(separator))
    return tuple(dict.fromkeys(cell for cell in cells if cell.strip()))


def _names_in(value: Any, where: str) -> list[str]:
    if isinstance(value, dict):
        is_one = "score" in value and any(key in value for key in _NAME_KEYS)
        is_one |= any(isinstance(value.get(key), list) for key in ("choices", "taxonomy"))
        return _from_object(value, where) if is_one else scored_labels(value, where)
    names = []
    for item in value if isinstance(value, list) else [value]:
        names += _from_object(item, where) if isinstance(item, dict) else [_name(item, where)]
    return names


def _from_object(value: dict[str, Any], where: str) -> list[str]:
    if "start" in value or "start_offset" in value:
        raise _no_label(value, where)
    # Label Studio's choices, its paths through a tree of categories, and its stars.
    if isinstance(value.get("choices"), list):
        return [_name(choice, where) for choice in value["choices"]]
    if isinstance(value.get("taxonomy"), list):
        paths = (path if isinstance(path, list) else [path] for path in value["taxonomy"])
        return ["/".join(_name(step, where) for step in path) for path in paths]
    if value.keys() == {"rating"}:
        return [_name(value["rating"], where)]
    key = next((key for key in _NAME_KEYS if value.get(key) is not None), None)
    if key is None:
        raise _no_label(value, where)
    score = next((value[key] for key in _SCORE_KEYS if key in value), True)
    return scored_labels({_name(value[key], where): score}, where)


def _are_indicator_lists(lists: Sequence[list[Any]]) -> bool:
    """A list of categories' numbers has no repeat or fraction, and is not always `[0, 1]`."""
    scored = [list(map(as_score, values)) for values in lists if len(values) > 1]
    scored = [scores for scores in scored if None not in scores]
    telling = [s for s in scored if len(s) > 2 or set(s) != {0, 1}]
    return len(scored) == len(lists) or 2 * len(telling) > len(lists)


def _is_half_open_interval(cell: str) -> bool:
    return cell.strip()[0] + cell.strip()[-1] in ("(]", "[)")


def _are_ranges(cells: Sequence[str]) -> bool:
    """Whether these are all pairs such as `[18, 25]` and `[26, 35]`, no two of which overlap."""
    pairs = [_RANGE.fullmatch(cell) for cell in cells]
    ranges = sorted({(float(pair[1]), float(pair[2])) for pair in pairs if pair})
    apart = all(low < high <= start < end for (low, high), (start, end) in pairwise(ranges))
    return all(pairs) and len(ranges) > 1 and apart


def _name(value: Any, where: str) -> str:
    if isinstance(value, list | dict):
        raise _no_label(value, where)
    if isinstance(value, str):
        return str(value)
    return "" if value is None else json.dumps(value)


def _no_label(value: Any, where: str) -> DataError:
    return DataError(
        f"{where}: found {shown(value)} where a category's name belongs. Labels must be for "
        "whole documents, not for spans of text. Choose other keys with the `labels` option."
    )
