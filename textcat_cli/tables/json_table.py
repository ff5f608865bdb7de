"""JSON records as a table, with a column for each key."""

import json
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from textcat_cli.errors import DataError
from textcat_cli.tables.json_records import read_records
from textcat_cli.tables.table import Row, Table


@contextmanager
def open_json_table(path: Path, encoding: str | None) -> Iterator[Table]:
    """The file is read twice, since the last record may bring a new key."""
    keys = {key: None for _, value in read_records(path, encoding) for key in _fields(value)}
    if not keys:
        raise DataError(f"{path} is empty. Check that it is the right file, and was saved.")
    with closing(read_records(path, encoding)) as records:
        rows = (Row(n, tuple(_text(_fields(one).get(key)) for key in keys)) for n, one in records)
        yield Table(path, tuple(keys), True, rows)


def _fields(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {"value": value}


def _text(value: Any) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
