"""A document, and the records that carry it from a file into a corpus."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from textcat_cli.tables.table import TableStyle

Part = Literal["train", "validation", "test"]
PARTS: tuple[Part, ...] = ("train", "validation", "test")
# For `text`, `labels`, `id`, `split` and `group`, the names of the columns that were read.
ColumnNames = dict[str, tuple[str, ...]]
# How many of a file's first documents are looked at to tell how it is laid out.
HEAD_ROWS = 200
PART_NAMES: dict[str, Part] = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "valid", "val", "dev", "development"), "validation"),
    **dict.fromkeys(("test", "testing"), "test"),
}


@dataclass(frozen=True, slots=True)
class Document:
    """`fields` maps a column's name to its cell, for columns that may hold a group or a date.

    Where several columns hold its labels, `steps` has each one's name, or "" if it is empty.
    """

    id: str
    text: str
    labels: tuple[str, ...] = ()
    fields: Mapping[str, str] = field(default_factory=dict, compare=False, repr=False)
    steps: tuple[str, ...] = field(default=(), compare=False, repr=False)

    @property
    def names(self) -> tuple[str, ...]:
        """Its `labels`, but with a name twice if it is in two columns."""
        return tuple(filter(None, self.steps)) or self.labels


class Entry(NamedTuple):
    """What a codebook says of a category."""

    description: str = ""
    examples: tuple[str, ...] = ()


Parts = dict[Part, list[Document]]
Codebook = dict[str, Entry]


@dataclass(frozen=True, slots=True)
class Record:
    """A document with its row, if it is from a table, and the part that a `split` column gives.

    `file` is set where the documents of several files are read together. `set_aside` says why a
    row of a tool's export must not be learned or scored, such as "rejected".
    """

    document: Document
    cells: tuple[str, ...] = ()
    part: Part | None = None
    file: str | None = None
    set_aside: str | None = None

    def relabelled(self, labels: tuple[str, ...]) -> "Record":
        return replace(self, document=replace(self.document, labels=labels))


@dataclass(frozen=True)
class Given:
    """A corpus's documents in the parts that its source gives, before any share is held out.

    `read_from` and `style` describe its first file. `pile` has the unlabelled documents.
    `learn_only` have labels, but are no fair sample of new documents, and so are never held out.
    With `levels`, each document's one label is its path through them.
    """

    parts: Parts
    read_from: ColumnNames = field(default_factory=dict)
    style: TableStyle | None = None
    codebook: Codebook = field(default_factory=dict)
    pile: list[Document] = field(default_factory=list)
    learn_only: list[Document] = field(default_factory=list)
    levels: tuple[str, ...] = ()
