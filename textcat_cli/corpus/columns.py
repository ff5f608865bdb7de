"""Which columns hold the text, the labels, the id and the split, and the document in a row."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from textcat_cli.corpus.formats import Purpose
from textcat_cli.corpus.options import CorpusOptions
from textcat_cli.corpus.records import PART_NAMES, ColumnNames, Part
from textcat_cli.errors import DataError, warn
from textcat_cli.tables import Table
from textcat_cli.tables.table import fold

# A later group of names counts only where no column has a name from an earlier one.
_TITLES = ("title", "subject", "headline")
_USUAL = {
    "text": (
        ("text", "texts", "body", "content", "message", "document", "sentence", "utterance"),
        ("description", "review", "comment", "tweet", "abstract", "question", "query", "feedback"),
        ("answer", "response", "ticket", "article", "summary"),
        _TITLES,
    ),
    "labels": (
        ("label", "labels", "category", "categories", "class", "classes"),
        ("tag", "tags", "topic", "topics", "intent", "target", "sentiment"),
    ),
    "id": (("id",), ("doc_id", "document_id", "ticket_id", "uid", "uuid")),
}
_ALL_USUAL = tuple(name for groups in _USUAL.values() for group in groups for name in group)


@dataclass(frozen=True)
class Columns:
    text: tuple[int, ...]
    labels: int | None
    id: int | None
    split: int | None

    def names(self, table: Table) -> ColumnNames:
        single = {key: (i,) for key, i in vars(self).items() if isinstance(i, int)}
        found = {"text": self.text, **single}
        return {key: tuple(table.columns[i] for i in places) for key, places in found.items()}


def likely_names(options: CorpusOptions) -> list[str]:
    given = [*(options.text or ()), options.labels, options.id, options.split]
    given += [name for names in options.preferred.values() for name in names]
    return [*_ALL_USUAL, *(name for name in given if name and not name.strip().isdecimal())]


def is_header(line: str, names: Iterable[str] = _ALL_USUAL) -> bool:
    """Whether a line of text holds two of these column names, between any usual separators."""
    folded = set(map(fold, names))
    return sum(fold(cell.strip('" \r\n')) in folded for cell in re.split("[\t,;|]", line)) > 1


def with_preferred(table: Table, options: CorpusOptions) -> CorpusOptions:
    """The options, naming each column of training that this table has too."""
    present = {
        key: names if key == "text" else names[0]
        for key, names in options.preferred.items()
        if all(name.strip() and len(table.find(name)) == 1 for name in names)
    }
    return options.model_copy(update=present)


def find_columns(table: Table, options: CorpusOptions, purpose: Purpose) -> Columns:
    options = with_preferred(table, options)
    text = [table.column(name) for name in options.text or ()]
    mention_likelier_text(table, options, text)
    labels = split = None
    if purpose != "predict" and options.labels:
        labels = table.column(options.labels)
    if purpose != "predict" and options.split:
        split = table.column(options.split)
    identifier = _find_id(table, options)
    if not text:
        taken = [labels, split, identifier]
        only = len(table.columns) == 1 and not table.has_header
        text = [0 if only else _usual_column(table, "text", taken)]
        if purpose == "train":
            _mention_title(table, text[0], taken)
    if purpose != "predict" and labels is None:
        labels = _usual_column(table, "labels", [*text, split, identifier])
    if labels in text:
        raise DataError(
            f"{table.path}: `text` and `labels` name the same column. {table.listing()}"
        )
    return Columns(tuple(text), labels, identifier, split)


def usual_columns(table: Table, key: str, taken: Sequence[int | None] = ()) -> list[int]:
    for group in _USUAL[key]:
        if found := sorted(i for name in group for i in table.find(name) if i not in taken):
            return found
    return []


def _usual_column(table: Table, key: str, taken: Sequence[int | None]) -> int:
    found = usual_columns(table, key, taken)
    if len(found) == 1:
        return found[0]
    names = " or ".join(repr(table.columns[i]) for i in found)
    fault = f"the {key} may be in {names}" if found else f"found no column for the {key}"
    headless = "" if found or not table.has_header else " (and `corpus.header=false` if need be)"
    raise DataError(
        f"{table.path}: {fault}. {table.listing()} "
        f"Give its name or number with `--set corpus.{key}=COLUMN`{headless}."
    )


def _find_id(table: Table, options: CorpusOptions) -> int | None:
    if options.id:
        return table.column(options.id)
    found = usual_columns(table, "id")
    return found[0] if len(found) == 1 else None


def mention_likelier_text(table: Table, options: CorpusOptions, text: Sequence[int]) -> None:
    """A number that was right for the file that a model was trained on may be wrong here."""
    by_number = options.text and not any(table.find(name) for name in options.text)
    if by_number and text and (named := table.find("text")) and named[0] not in text:
        warn(
            f"{table.path}: `text` is set to the column {table.columns[text[0]]!r}, not the one "
            "named 'text'. If that is wrong, add `--set corpus.text=text`."
        )


def _mention_title(table: Table, text: int, taken: Sequence[int | None]) -> None:
    titles = [i for name in _TITLES for i in table.find(name) if i != text and i not in taken]
    if titles:
        title, body = table.columns[titles[0]].strip(), table.columns[text].strip()
        warn(
            f"{table.path}: the text is the column {body!r} alone. "
            f"To read {title!r} too, set `text: [{title}, {body}]`."
        )


def split_labels(cells: Iterable[str], separator: str | None) -> tuple[str, ...]:
    """Labels as typed, each once. Spaces around a separator belong to the separator."""
    if separator:
        cells = (piece.strip() for cell in cells for piece in cell.split(separator))
    return tuple(dict.fromkeys(cell for cell in cells if cell.strip()))


def parse_part(cell: str, where: str) -> Part:
    if part := PART_NAMES.get(cell.strip().lower()):
        return part
    raise DataError(
        f"{where}: the `split` column holds {cell[:40]!r}. Write train, validation or test."
    )
