"""What a report is made of. The page, the CSV files and the Markdown all show these records."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from matplotlib.figure import Figure

# Files of these names are the report's own, and only these are ever replaced or removed.
ChartName = Literal[
    "heat-map",
    "curves",
    "classifiers-matched",
    "classifiers-by-category",
    "precision-recall",
    "paper-against-ours",
    "figure-1",
    "figure-2",
    "figure-3",
    "figure-4",
    "figure-5",
]
TableName = Literal[
    "winner",
    "ranking",
    "failed",
    "classifiers",
    "categories",
    "headlines",
    "weightings",
    "table-1",
    "table-2",
    "table-3",
    "table-4",
]


@dataclass(frozen=True)
class Column:
    """Neighbours with the same `group` share a heading above their own."""

    title: str
    kind: Literal["text", "code", "number"] = "number"
    group: str = ""

    @property
    def full_title(self) -> str:
        return f"{self.group}: {self.title}" if self.group else self.title


@dataclass(frozen=True)
class Table:
    """Rows after the first `shown` are folded away. With `total`, the last row sums the rest up."""

    name: TableName
    title: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[str]]
    note: str = ""
    shown: int = 25
    total: bool = False


@dataclass(frozen=True)
class Chart:
    """`size` is in inches. `draw` fills an empty figure, once for each format that is wanted."""

    name: ChartName
    title: str
    note: str
    size: tuple[float, float]
    draw: Callable[[Figure], None]


@dataclass(frozen=True)
class Headline:
    label: str
    cell: str
    score: str
    detail: str


@dataclass(frozen=True)
class Listing:
    """Text to copy, such as a command."""

    title: str
    text: str
    folded: bool = False


# A string is a paragraph of plain text.
Block = str | Table | Chart | Headline | Listing


@dataclass(frozen=True)
class Section:
    anchor: str
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Document:
    title: str
    introduction: str
    sections: Sequence[Section]

    @property
    def charts(self) -> list[Chart]:
        return [b for section in self.sections for b in section.blocks if isinstance(b, Chart)]

    @property
    def tables(self) -> list[Table]:
        return [b for section in self.sections for b in section.blocks if isinstance(b, Table)]
