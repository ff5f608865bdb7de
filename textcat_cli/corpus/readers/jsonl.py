"""JSON Lines: a document per object."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from typing import Any

from textcat_cli.corpus.columns import (
    Columns,
    find_columns,
    mention_likelier_text,
    parse_part,
    split_labels,
    usual_columns,
    with_preferred,
)
from textcat_cli.corpus.formats import Purpose
from textcat_cli.corpus.options import CorpusOptions
from textcat_cli.corpus.records import ColumnNames, Document, Documents, Record
from textcat_cli.errors import DataError, warn
from textcat_cli.tables import Table, read_text_lines
from textcat_cli.tables.table import fold

MAX_DEPTH = 100

_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]++|\\.)*+"?|([\[\]{}])')
_STEP = {"[": 1, "{": 1, "]": -1, "}": -1, "": 0}
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")
_SHAPE = 'JSON Lines has one whole object on each line, such as {"text": "...", "label": "..."}.'


@contextmanager
def open_jsonl(path: Path, options: CorpusOptions, purpose: Purpose) -> Iterator[Documents]:
    with closing(read_text_lines(path, options.encoding)) as lines:
        read_from: ColumnNames = {}
        yield Documents(_records(path, lines, options, purpose, read_from), read_from=read_from)


def _records(
    path: Path,
    lines: Iterable[str],
    options: CorpusOptions,
    purpose: Purpose,
    read_from: ColumnNames,
) -> Iterator[Record]:
    @lru_cache(maxsize=256)
    def columns_of(keys: tuple[str, ...]) -> Columns:
        table = _as_table(path, keys)
        labels = with_preferred(table, options).labels
        named = table.find(labels) if labels else usual_columns(table, "labels")
        if not named and purpose != "predict":
            # An object with no key for its labels is unlabelled, as if that key were null. A
            # missing text is reported first, so that the message lists only real keys.
            find_columns(table, options, "predict")
            table = _as_table(path, (*keys, options.labels or "labels"))
        columns = find_columns(table, options, purpose)
        for key, names in columns.names(table).items():
            if key != "labels" or named:
                _check_same(path, key, names, read_from.setdefault(key, names))
        return columns

    first_keys, saw_labels = None, False
    filled = ((n, line) for n, line in enumerate(lines, 1) if line.strip())
    for number, (line_number, line) in enumerate(filled, 1):
        where = f"{path}, line {line_number}"
        fields = _parse(line, where)
        if first_keys is None:
            first_keys = tuple(fields)
            options = _numbers_to_names(_as_table(path, first_keys), options)
        try:
            columns = columns_of(tuple(fields))
        except DataError as error:
            raise DataError(str(error).replace(str(path), where, 1)) from error
        saw_labels |= columns.labels != len(fields)
        yield _record([*fields.values(), None], columns, options, number, where)
    if first_keys and not saw_labels:
        # No object had the key: this raises the message that lists those they do have.
        find_columns(_as_table(path, first_keys), options, purpose)


def _check_same(path: Path, key: str, names: Sequence[str], earlier: Sequence[str]) -> None:
    """An object that lacks a key must not have another of its keys read in that one's place."""
    if key != "id" and list(map(fold, names)) != list(map(fold, earlier)):
        raise DataError(
            f"{path}: the {key} would be read from {names[0]!r} here, and from {earlier[0]!r} "
            f"above. Choose one with `--set corpus.{key}=KEY`."
        )


def _as_table(path: Path, keys: tuple[str, ...]) -> Table:
    return Table(path, keys, has_header=True, rows=iter(()))


def _numbers_to_names(first: Table, options: CorpusOptions) -> CorpusOptions:
    """A number counts the keys of the first object: later ones may have another order."""
    keys = {str(n): key for n, key in enumerate(first.columns, 1) if not first.find(str(n))}
    names = {k: keys.get(v, v) for k in ("labels", "id", "split") if (v := getattr(options, k))}
    text = options.text and tuple(keys.get(name, name) for name in options.text)
    mention_likelier_text(first, options, [i for name in text or () for i in first.find(name)])
    return options.model_copy(update={**names, "text": text})


def _record(
    values: Sequence[Any], columns: Columns, options: CorpusOptions, number: int, where: str
) -> Record:
    def cell(column: int | None) -> str:
        return "" if column is None else _as_text(values[column], where)

    value = None if columns.labels is None else values[columns.labels]
    listed = [_as_text(label, where) for label in (value if isinstance(value, list) else [value])]
    document = Document(
        cell(columns.id) or str(number),
        "\n".join(map(cell, columns.text)),
        split_labels(listed, options.label_separator),
    )
    if columns.split is None:
        return Record(document)
    return Record(document, part=parse_part(cell(columns.split), where))


def _parse(line: str, where: str) -> dict[str, Any]:
    if line.lstrip().startswith("["):
        raise DataError(f"{where}: this is a JSON array. {_SHAPE}")
    if line.count("[") + line.count("{") > MAX_DEPTH:
        depths = accumulate(_STEP[found[1] or ""] for found in _STRING_OR_BRACKET.finditer(line))
        if any(depth > MAX_DEPTH for depth in depths):
            raise DataError(f"{where}: JSON may be nested at most {MAX_DEPTH} deep. {_SHAPE}")
    try:
        fields = _DECODER.decode(line)
    except json.JSONDecodeError as error:
        raise DataError(f"{where}, column {error.pos + 1}: {error.msg}. {_SHAPE}") from error
    except KeyError as error:
        raise DataError(f"{where}: the key {error} is there twice. Keep one.") from error
    if not isinstance(fields, dict):
        raise DataError(f"{where}: this is no object. {_SHAPE}")
    return fields


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = {}
    for key, value in pairs:
        if key in fields:
            raise KeyError(key)
        fields[key] = value
    return fields


# Numbers keep their typed text, so that the labels 1.10 and 1.1 stay two. Python programs write
# NaN for a missing value.
_DECODER = json.JSONDecoder(
    object_pairs_hook=_without_repeats,
    parse_int=str,
    parse_float=str,
    parse_constant=lambda typed: None if typed == "NaN" else typed,
    strict=False,
)


def _as_text(value: Any, where: str) -> str:
    if isinstance(value, list | dict):
        raise DataError(
            f"{where}: found {json.dumps(value)[:40]} where one text or number belongs. "
            "Flatten it, or choose other keys with the `text`, `labels` and `id` options."
        )
    if not isinstance(value, str):
        return "" if value is None else json.dumps(value)
    text, halves = _HALF_CHARACTER.subn("\ufffd", value)
    if halves:  # what cutting an emoji in two leaves; no file could hold it
        warn("Halves of characters (lone surrogates) in the JSON were replaced with \ufffd.")
    return text


def looks_like_json(lines: Sequence[str]) -> bool:
    return bool(lines and re.match(r'\s*\{\s*"', lines[0]))
