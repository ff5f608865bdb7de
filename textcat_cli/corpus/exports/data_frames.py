"""JSON that holds a whole table, as pandas' `to_json` and R's `toJSON` can write it."""

from collections.abc import Iterable, Sequence
from typing import Any

from textcat_cli.corpus.column_names import ends_in_text, likely_names
from textcat_cli.corpus.exports.export import Export, objects_in
from textcat_cli.corpus.options import CorpusOptions
from textcat_cli.corpus.sampling import Sample
from textcat_cli.tables.table import fold


def recognise(sample: Sample) -> Export | None:
    """With orient="values", each row is a list, and its columns have only their numbers."""
    if not sample.objects or not isinstance(first := sample.objects[0], list):
        return None
    numbers = list(range(1, len(first) + 1))
    return Export("pandas", flatten=lambda row, purpose: [_named(numbers, row)])


def rows_in(values: Sequence[Any], options: CorpusOptions) -> Iterable[Any] | None:
    """The table's rows as objects, if a file's first `values` are one object that holds them."""
    if len(values) != 1 or not isinstance(frame := values[0], dict) or not frame:
        return None
    match frame:
        case {"columns": list(names), "data": list(rows)}:  # orient="split" or "tight"
            return (_named(names, row) for row in rows)
        case {"schema": dict(), "data": list(rows)}:  # orient="table"
            return rows
    if any(name.partition(".")[0] in frame for name in options.text or () if "." in name):
        return None  # one document, with its text under a nested key
    likely = set(map(fold, likely_names(options)))

    def are_names(keys: Iterable[str]) -> bool:
        return any(fold(key) in likely or ends_in_text(key) for key in keys)

    cells = list(frame.values())
    if all(isinstance(cell, list) and len(cell) == len(cells[0]) for cell in cells):
        if len(cells) > 1 or not objects_in(cells[0]):  # a list for each column
            return (dict(zip(frame, row, strict=True)) for row in zip(*cells, strict=True))
    elif all(isinstance(cell, dict) and cell.keys() == cells[0].keys() for cell in cells):
        # An index is numbers or ids, and so its keys are no likely names of columns.
        if are_names(frame) or all(key.isdecimal() for key in cells[0]):  # orient="columns"
            return ({name: frame[name][key] for name in frame} for key in cells[0])
        return None if "data" in frame else cells  # orient="index"
    # One list of records under a key such as `data`, perhaps with a title or a version beside it.
    lists = [cell for cell in cells if objects_in(cell) and are_names(objects_in(cell)[0])]
    is_document = are_names(key for key, cell in frame.items() if isinstance(cell, str))
    has_labels = "annotations" in frame or "paragraphs" in frame
    return lists[0] if len(lists) == 1 and not is_document and not has_labels else None


def _named(names: list[Any], row: Any) -> Any:
    fits = isinstance(row, list) and len(row) == len(names)
    return dict(zip(map(str, names), row, strict=True)) if fits else row
