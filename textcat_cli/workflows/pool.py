"""A pool of documents that may have no labels, and its rows in a table for a person to label."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from textcat_cli.corpus import CorpusOptions, Record, open_documents
from textcat_cli.errors import warn
from textcat_cli.tables import TableStyle
from textcat_cli.tables.table import fold
from textcat_cli.tables.writing import table_writer, with_new_columns

# A document with the cells that a command adds to its row.
Row = tuple[Record, Sequence[object]]


@dataclass(frozen=True)
class Pool:
    """`columns` names the cells of each record. It is empty if they are not a table's rows."""

    records: list[Record]
    columns: tuple[str, ...] = ()
    style: TableStyle | None = None

    @classmethod
    def read(cls, path: Path, options: CorpusOptions) -> "Pool":
        with open_documents(path, options) as documents:
            records = list(documents)
        columns, text = documents.columns, documents.read_from.get("text", ())
        if columns == tuple(str(number + 1) for number in range(len(columns))):
            # The table has no header. Ours will, and `train` must find the text in it.
            named = ("text" if name in text else f"column_{name}" for name in columns)
            columns = tuple(named) if len(text) == 1 else ()
        return cls(records, columns, documents.style)

    @property
    def texts(self) -> list[str]:
        return [record.document.text for record in self.records]

    def has_column(self, name: str) -> bool:
        return fold(name) in map(fold, self.columns)

    def columns_to_fill(self, names: Sequence[str], records: Iterable[Record]) -> list[str]:
        """The empty columns to add for labels. The pool's own will do if it is empty here."""
        rows, added = [record.cells for record in records], []
        for name in names:
            own = [place for place, column in enumerate(self.columns) if fold(column) == fold(name)]
            if not own:
                added.append(name)
            elif any(cells[own[0]].strip() for cells in rows):
                added.append(f"new_{name}")
                warn(
                    f"the column {name!r} is not empty, so the one to fill in is {added[-1]!r}. "
                    f"`train` reads {name!r}: move your labels there before you train."
                )
        return added

    def write(
        self,
        out: Path | None,
        title: str,
        ours: Sequence[str],
        empty: Sequence[str],
        rows: list[Row],
    ) -> None:
        """A table of the documents' own columns, then `ours`, then the `empty` ones."""
        header = with_new_columns(self.columns or ("id", "text"), [*ours, *empty])
        with table_writer(out, header, like=self.style, title=title) as write:
            for record, cells in rows:
                own = record.cells if self.columns else (record.document.id, record.document.text)
                write([*own, *cells, *[""] * len(empty)])
