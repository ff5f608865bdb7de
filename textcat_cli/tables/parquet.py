"""Parquet files, streamed by PyArrow."""

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from textcat_cli.errors import DataError, needs_extra
from textcat_cli.tables.json_records import as_cell
from textcat_cli.tables.limits import MAX_CHARACTERS, MAX_UNPACKED_BYTES, too_long
from textcat_cli.tables.streams import empty, naming_damage, open_bytes
from textcat_cli.tables.table import Row, Table

_BATCH_ROWS = 1024


@contextmanager
def open_parquet(path: Path) -> Iterator[Table]:
    try:
        from pyarrow import parquet
    except ImportError as error:
        raise DataError(needs_extra(f"{path}: reading Parquet", "parquet")) from error
    with open_bytes(path, seekable=True) as stream:
        with naming_damage(path, "Parquet file"):
            # With a buffer, PyArrow reads a page at a time, and not a whole column of a row group.
            file = parquet.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
            schema = file.schema_arrow
        if not schema.names:
            raise empty(path)
        rows = _rows(path, file)
        yield Table(path, tuple(schema.names), True, rows, value_names=_class_names(schema))


def _class_names(schema: Any) -> dict[int, tuple[str, ...]]:
    """Hugging Face's datasets store a class as a number, and the names among the metadata."""
    try:
        features = json.loads(schema.metadata[b"huggingface"])["info"]["features"]
        found = {}
        for column, name in enumerate(schema.names):
            feature = features.get(name, {})
            # A list of classes is written as [feature] or as {"feature": feature}.
            feature = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
            if feature.get("_type") == "ClassLabel":
                found[column] = tuple(map(str, feature["names"]))
    except (LookupError, TypeError, ValueError, AttributeError):  # another program's file
        return {}
    return found


def _rows(path: Path, file: Any) -> Iterator[Row]:
    number = 0
    with naming_damage(path, "Parquet file"):
        for index in range(file.num_row_groups):
            group = file.metadata.row_group(index)
            size = max(group.total_byte_size, 1)
            # UTF-8 takes up to four bytes for a character.
            if size > 4 * MAX_CHARACTERS * max(group.num_rows, 1):
                raise too_long(f"{path}, row {number + 1}")
            # A repeated value is stored once, so each unpacked row may be as large as the group.
            batch_rows = min(max(MAX_UNPACKED_BYTES // 2 // size, 4), _BATCH_ROWS)
            for batch in file.iter_batches(batch_rows, [index], use_threads=False):
                for cells in zip(*map(_texts, batch.columns), strict=True):
                    number += 1
                    if sum(map(len, cells)) > MAX_CHARACTERS:
                        raise too_long(f"{path}, row {number}")
                    if len(cells) == 1 or any(map(str.strip, cells)):
                        yield Row(number, cells)


def _texts(column: Any) -> list[str]:
    import pyarrow

    if pyarrow.types.is_floating(column.type):
        # Unlike Python, PyArrow writes 1.0 as 1 and a 32-bit 0.1 as 0.1. NaN is a missing value.
        return ["" if text in (None, "nan") else text for text in column.cast("str").to_pylist()]
    if pyarrow.types.is_temporal(column.type) and not pyarrow.types.is_duration(column.type):
        column = column.cast("str")  # Python's times cannot hold nanoseconds
    if pyarrow.types.is_nested(column.type):
        return [as_cell(_plain(value)) for value in column.to_pylist(maps_as_pydicts="lossy")]
    return ["" if value is None else str(_plain(value)) for value in column.to_pylist()]


def _plain(value: Any) -> Any:
    """A value that JSON can hold."""
    match value:
        case float() if math.isnan(value):
            return None
        case str() | int() | float() | None:
            return value
        case list() | tuple():
            return [_plain(item) for item in value]
        case dict():
            return {str(_plain(key)): _plain(item) for key, item in value.items()}
        case bytes():
            # Some programs store text as bare bytes. Other bytes, such as a picture, are no text.
            try:
                return value.decode()
            except UnicodeDecodeError:
                return f"<{len(value)} bytes>"
        case _:
            return str(value)
