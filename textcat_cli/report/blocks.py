"""What a report is made of. The HTML, Markdown, CSV and LaTeX all show these records."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

from matplotlib.figure import Figure

# Each chart and table is also saved as a file of its name.
ChartName = Literal[
    "heat-map",
    "curves",
    "classifiers-matched",
    "classifiers-by-category",
    "precision-recall",
    "learning-train-size",
    "learning-shots",
    "representations",
    "reliability",
    "precision-coverage",
    "repeats",
    "critical-difference",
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
    "confusions",
    "mistakes",
    "top-terms",
    "learning-train-size",
    "learning-shots",
    "representations",
    "coverage",
    "repeats",
    "corpora",
    "ranks",
    "ranks-by-value",
    "headlines",
    "weightings",
    "table-1",
    "table-2",
    "table-3",
    "table-4",
]


@dataclass(frozen=True)
class Column:
    """Adjacent columns with the same `group` share a heading above their own titles."""

    title: str
    kind: Literal["text", "code", "number"] = "number"
    group: str = ""

    @property
    def full_title(self) -> str:
        return f"{self.group}: {self.title}" if self.group else self.title


def column_groups(columns: Sequence[Column]) -> list[tuple[str, int]]:
    """Each stretch of columns with one group: the group, and how many columns it spans."""
    return [(group, len(list(same))) for group, same in groupby(c.group for c in columns)]


@dataclass(frozen=True)
class Table:
    """A page folds away the rows after the first `shown`. `total` marks a last row of totals."""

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


@dataclass(frozen=True)
class Caution:
    """A paragraph that stands out, because the reader should act on it."""

    text: str


@dataclass(frozen=True)
class Links:
    """Other pages, as a title for each relative path. Only the HTML shows them."""

    title: str
    pages: dict[str, str]


# A string is a paragraph of plain text.
Block = str | Table | Chart | Headline | Listing | Caution | Links


@dataclass(frozen=True)
class Section:
    anchor: str
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Document:
    """`methods` is a paragraph for a paper, which is also written to a file of its own."""

    title: str
    introduction: str
    sections: Sequence[Section]
    methods: str

    @property
    def charts(self) -> list[Chart]:
        return [b for section in self.sections for b in section.blocks if isinstance(b, Chart)]

    @property
    def tables(self) -> list[Table]:
        return [b for section in self.sections for b in section.blocks if isinstance(b, Table)]
