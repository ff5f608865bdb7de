"""JSON that holds a whole table, as pandas' `to_json` and R's `toJSON` can write it."""

from collections.abc import Iterable, Sequence
from typing import Any

from textcat_cli.corpus.column_names import ends_in_text, likely_names
from textcat_cli.corpus.exports.export import Export, objects_in
from textcat_cli.corpus.options import CorpusOptions
from textcat_cli.corpus.sampling import Sample
from textcat_cli.errors import some, warn
from textcat_cli.tables.json_table import frame_rows, named
from textcat_cli.tables.table import fold


def recognise(sample: Sample) -> Export | None:
    """With orient="values", each row is a list, and its columns have only their numbers."""
    if not sample.objects or not isinstance(first := sample.objects[0], list):
        return None
    numbers = list(range(1, len(first) + 1))
    return Export("pandas", flatten=lambda row, purpose: [named(numbers, row)])


def rows_in(values: Sequence[Any], options: CorpusOptions) -> Iterable[Any] | None:
    """The table's rows as objects, if a file's first `values` are one object that holds them."""
    if len(values) != 1 or not isinstance(frame := values[0], dict) or not frame:
        return None
    if any(name.partition(".")[0] in frame for name in options.text or () if "." in name):
        return None  # one document, with its text under a nested key
    likely = set(map(fold, likely_names(options)))

    def are_names(keys: Iterable[str]) -> bool:
        return any(fold(key) in likely or ends_in_text(key) for key in keys)

    if (rows := frame_rows(frame, are_names)) is not None:
        return rows
    cells = frame.values()
    # One list of records under a key such as `data`, perhaps with a title or a version beside it.
    lists = [cell for cell in cells if objects_in(cell) and are_names(objects_in(cell)[0])]
    is_document = are_names(key for key, cell in frame.items() if isinstance(cell, str))
    has_labels = "annotations" in frame or "paragraphs" in frame
    if len(lists) != 1 or is_document or has_labels:
        return None
    if unread := [repr(k) for k, cell in frame.items() if objects_in(cell) and cell != lists[0]]:
        warn(f"The JSON's records under {some(unread)} have no text or labels, and are not read.")
    return list(lists[0])
