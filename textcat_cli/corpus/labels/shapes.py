"""Reading a document's labels from a name, a list, an indicator list or a map of scores."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from textcat_cli.corpus.labels.cells import parse_cell
from textcat_cli.corpus.options import CorpusOptions
from textcat_cli.errors import DataError, warn

# A score of this much or more gives a document the category.
LEAST_SCORE = 0.5

_DECIMAL = re.compile(r"[+-]?\d+(?:[.,]\d*)?(?:e[+-]?\d+)?", re.IGNORECASE)
_TRUTH = {"true": 1.0, "false": 0.0}
# How people and programs tick, or leave unticked, a column that stands for a category.
_TICKS = dict.fromkeys(("yes", "y", "t", "x"), 1.0)
_TICKS |= dict.fromkeys(("no", "n", "f", "", "na", "nan"), 0.0)
# Keys under which an object in a list gives a category's name, and its score.
_NAME_KEYS = ("uri", "label_name", "label", "name")
_SCORE_KEYS = ("score", "value")


class LabelReader:
    """Reads the labels of one file. `sample` is what its first documents hold for labels.

    The sample settles what one value cannot: whether `[0, 1]` is a list at all or the name of an
    interval, and whether it has a place for each category or lists the numbers of two.
    """

    def __init__(self, options: CorpusOptions, sample: Sequence[Any]) -> None:
        self._separator = options.label_separator
        self._names = options.label_names
        cells = [value for value in sample if isinstance(value, str) and value.strip()]
        self._numbers_are_lists = 2 * sum(parse_cell(c) is not None for c in cells) >= len(cells)
        self._numbers_are_lists &= not any(map(_is_half_open_interval, cells))
        lists = [value for value in map(self._parsed, sample) if value and isinstance(value, list)]
        self._by_place = _are_indicator_lists(lists) if lists else None

    def read(self, value: Any, where: str) -> tuple[str, ...]:
        """The labels in a value of JSON or a table's cell, each once. `where` is for messages."""
        value = self._parsed(value)
        if isinstance(value, dict):
            labels = self._from_map(value, where)
        elif isinstance(value, list):
            labels = self._from_list(value, where)
        else:
            labels = [_name(value, where)]
        return split_labels(labels, self._separator)

    def _parsed(self, value: Any) -> Any:
        if not isinstance(value, str) or (parsed := parse_cell(value)) is None:
            return value
        numeric = parsed and isinstance(parsed, list) and not re.search("['\"]", value)
        return value if numeric and not self._numbers_are_lists else parsed

    def _from_map(self, value: dict[str, Any], where: str) -> list[str]:
        if isinstance(value.get("choices"), list):  # Label Studio's
            return [_name(choice, where) for choice in value["choices"]]
        if "score" in value and any(key in value for key in _NAME_KEYS):
            return self._from_object(value, where)
        return scored_labels(value, where)

    def _from_list(self, values: list[Any], where: str) -> list[str]:
        if values and self._by_place is None:
            self._by_place = _are_indicator_lists([values])
        if values and self._by_place and all(_is_number(value) for value in values):
            return self._from_places(values, where)
        labels = []
        for value in values:
            is_object = isinstance(value, dict)
            labels += self._from_object(value, where) if is_object else [_name(value, where)]
        return labels

    def _from_places(self, values: list[Any], where: str) -> list[str]:
        if self._names is None:
            raise DataError(
                f"{where}: the labels {_shown(values)} look like an indicator list, with a place "
                "for each category. Name the places in order, as in "
                "`--set 'corpus.label_names=[billing, shipping]'`."
            )
        if len(values) != len(self._names):
            raise DataError(
                f"{where}: the indicator list {_shown(values)} has {len(values)} places, and "
                f"`label_names` has {len(self._names)} names. Give one name for each place."
            )
        return scored_labels(dict(zip(self._names, values, strict=True)), where)

    def _from_object(self, value: dict[str, Any], where: str) -> list[str]:
        if isinstance(value.get("taxonomy"), list):  # Label Studio's paths through a tree
            return [taxonomy_label(path, where) for path in value["taxonomy"]]
        key = next((key for key in _NAME_KEYS if value.get(key) is not None), None)
        if key is None or any(mark in value for mark in ("start", "start_offset")):
            raise _no_label(value, where)
        score = next((value[key] for key in _SCORE_KEYS if key in value), True)
        return scored_labels({_name(value[key], where): score}, where)


def scored_labels(scores: Mapping[str, Any], where: str) -> list[str]:
    """The categories whose score is true, a tick, or a number of `LEAST_SCORE` or more."""
    labels = []
    for name, value in scores.items():
        typed = "" if value is None else str(value).strip().casefold()
        # A survey ticks an option by repeating its name.
        score = as_score(typed)
        if score is None:
            score = 1.0 if typed == name.strip().casefold() else _TICKS.get(typed)
        if score is None:
            raise DataError(
                f"{where}: the category {name!r} holds {_shown(value)}. Write 0 or 1, true or "
                "false, or a score between 0 and 1; or choose other `labels`."
            )
        if 0 < score < 1:
            warn(
                f"Some labels are scores between 0 and 1. A document is given each category that "
                f"scores {LEAST_SCORE} or more."
            )
        if score >= LEAST_SCORE:
            labels.append(name)
    return labels


def as_score(value: Any) -> float | None:
    """A truth value or a number from 0 to 1, as a number. None for anything else."""
    typed = str(value).strip().casefold()
    if _DECIMAL.fullmatch(typed) and 0 <= (number := float(typed.replace(",", "."))) <= 1:
        return number
    return _TRUTH.get(typed)


def split_labels(cells: Iterable[str], separator: str | None) -> tuple[str, ...]:
    """Labels as typed, each once. Spaces around a separator belong to the separator."""
    if separator:
        cells = (piece.strip() for cell in cells for piece in cell.split(separator))
    return tuple(dict.fromkeys(cell for cell in cells if cell.strip()))


def taxonomy_label(path: Any, where: str) -> str:
    """One label for a path through a tree of categories, such as `billing/refund`."""
    return "/".join(_name(step, where) for step in (path if isinstance(path, list) else [path]))


def _are_indicator_lists(lists: Sequence[list[Any]]) -> bool:
    """A list of categories' numbers has no repeat or fraction, and is not always `[0, 1]`."""
    scored = [list(map(as_score, values)) for values in lists if len(values) > 1]
    scored = [scores for scores in scored if None not in scores]
    telling = [s for s in scored if len(s) > 2 or set(s) != {0, 1}]
    return len(scored) == len(lists) or 2 * len(telling) > len(lists)


def _is_half_open_interval(cell: str) -> bool:
    return cell.strip()[0] + cell.strip()[-1] in ("(]", "[)")


def _is_number(value: Any) -> bool:
    return value is None or as_score(value) is not None or bool(_DECIMAL.fullmatch(str(value)))


def _name(value: Any, where: str) -> str:
    if isinstance(value, list | dict):
        raise _no_label(value, where)
    if isinstance(value, str):
        return str(value)
    return "" if value is None else json.dumps(value)


def _no_label(value: Any, where: str) -> DataError:
    return DataError(
        f"{where}: found {_shown(value)} where a category's name belongs. Labels must be for "
        "whole documents, not for spans of text. Choose other keys with the `labels` option."
    )


def _shown(value: Any) -> str:
    text = str(value).replace("'", "") if isinstance(value, list | dict) else repr(value)
    return text if len(text) <= 60 else text[:57] + "..."
