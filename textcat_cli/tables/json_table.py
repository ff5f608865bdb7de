"""JSON records as a table, with a column for each key."""

import json
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any

from textcat_cli.errors import DataError
from textcat_cli.tables.json_records import read_records
from textcat_cli.tables.table import Row, Table


@contextmanager
def open_json_table(path: Path, encoding: str | None) -> Iterator[Table]:
    """The file is read twice, since the last record may bring a new key."""
    keys = {key: None for _, value in _records(path, encoding) for key in _fields(value)}
    if not keys:
        raise DataError(f"{path} is empty. Check that it is the right file, and was saved.")
    with closing(_records(path, encoding)) as records:
        rows = (Row(n, tuple(_text(_fields(one).get(key)) for key in keys)) for n, one in records)
        yield Table(path, tuple(keys), True, rows)


def frame_rows(frame: Any, are_names: Callable[[Iterable[str]], bool]) -> Iterable[Any] | None:
    """The rows, if this one object holds a whole table, as pandas and R can write it.

    `are_names` says whether some keys are those of columns, and not those of the rows' index.
    """
    match frame:
        case {"columns": list(names), "data": list(rows)}:  # orient="split" or "tight"
            return (named(names, row) for row in rows)
        case {"schema": dict(), "data": list(rows)}:  # orient="table"
            return rows
    if not isinstance(frame, dict) or not (cells := list(frame.values())):
        return None
    if all(isinstance(cell, list) and len(cell) == len(cells[0]) for cell in cells):
        if len(cells) > 1 or not any(isinstance(item, dict) for item in cells[0]):
            return (dict(zip(frame, row, strict=True)) for row in zip(*cells, strict=True))
    elif all(isinstance(cell, dict) and cell.keys() == cells[0].keys() for cell in cells):
        if are_names(frame) or all(key.isdecimal() for key in cells[0]):  # orient="columns"
            return ({name: frame[name][key] for name in frame} for key in cells[0])
        return None if "data" in frame else cells  # orient="index"
    return None


def named(names: list[Any], row: Any) -> Any:
    """A list of values as an object. Anything that does not fit the names is left as it is."""
    fits = isinstance(row, list) and len(row) == len(names)
    return dict(zip(map(str, names), row, strict=True)) if fits else row


def _records(path: Path, encoding: str | None) -> Generator[tuple[int, Any], None, None]:
    with closing(read_records(path, encoding)) as records:
        first = list(islice(records, 2))
        only = first[0][1] if len(first) == 1 else None
        rows = frame_rows(only, lambda keys: not all(map(str.isdecimal, keys)))
        yield from chain(first, records) if rows is None else enumerate(rows, 1)


def _fields(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {"value": value}


def _text(value: Any) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
