"""What a reader has to know about a tool's export."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from textcat_cli.corpus.formats import Purpose
from textcat_cli.corpus.records import Record


@dataclass(frozen=True)
class Export:
    """The defaults describe a plain file. A column that the options name wins over these."""

    tool: str = ""
    # Columns that may hold the text, the labels and the id. Among several, the user is asked.
    text: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    id: tuple[str, ...] = ()
    # Columns that are each a category.
    categories: tuple[str, ...] = ()
    # The tool's own columns, which are neither text nor labels.
    bookkeeping: tuple[str, ...] = ()
    # By column, a function from its lower-case value to why the row must not be learned, if so.
    marks: Mapping[str, Callable[[str], str | None]] = field(default_factory=dict)
    # For a table: how many rows below the header belong to it, and the columns' real names.
    header_rows: int = 0
    columns: tuple[str, ...] = ()
    # By a survey's folded question, the columns of its options. A filled one was chosen.
    questions: Mapping[str, tuple[int, ...]] = field(default_factory=dict)
    # Turns a nested value of JSON into flat objects.
    flatten: Callable[[Any, Purpose], Iterable[Any]] = lambda value, purpose: (value,)
    # Turns the tool's way of writing labels into a name or a list.
    tidy_labels: Callable[[Any], Any] = lambda value: value
    # Makes one record of the several that a document may have.
    settle: Callable[[Iterator[Record]], Iterator[Record]] = lambda records: records


def objects_in(value: Any) -> list[dict[str, Any]]:
    """The objects of a JSON list. Anything else has none."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
