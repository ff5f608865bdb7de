"""Anyone's predictions, from a table: finding each document's row, and reading its answer."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import cycle
from pathlib import Path

from textcat_cli.corpus.corrections import became, cell_key
from textcat_cli.corpus.labels import parse_cell, renamed
from textcat_cli.corpus.layout import Documents, filled
from textcat_cli.corpus.records import Document
from textcat_cli.errors import DataError, counted, some, warn
from textcat_cli.levels import Tree
from textcat_cli.tables import open_table
from textcat_cli.tables.table import TableOptions
from textcat_cli.texts.markup import without_markup


class PredictionTable:
    """Answers for the `scored` ones of `source`'s `documents`. The others need no row."""

    def __init__(
        self,
        path: Path,
        source: Documents,
        documents: list[Document],
        scored: list[Document],
        known: Sequence[str],
        tree: Tree | None,
    ) -> None:
        self._tree = tree
        self.categories = [*known, *sorted({x for d in scored for x in d.labels} - {*known})]
        self._options, self._names = source.layout.options, {x: x for x in self.categories}
        self._by_key = {cell_key(name): name for name in self.categories}
        cells = _cells_for(documents, path, source)
        if missing := [d.id for d in scored if Document(d.id, d.text) not in cells]:
            raise DataError(
                f"{path} has no row for {len(missing):,} of the {len(scored):,} documents to score "
                f"(ids in {source.layout.path}: {some(missing)}). Give each a row, with an empty "
                "`predicted` where there is no answer."
            )
        labels = {cell: self._labels_in(cell) for cell in set(cells.values())}
        self._answers = {d: labels[cells[Document(d.id, d.text)]] for d in scored}
        given = [(d.labels, self._answers[d]) for d in scored]
        self.exclusive = all(len(true) == 1 and not own[1:] for true, own in given)
        wrong = [repr(x[:40]) for _, own in given for x in own if x not in self._names]
        if wrong := wrong + ["(empty)" for true, own in given if true and not own]:
            warn(
                f"{path}: {counted(len(wrong), 'answer is', 'answers are')} empty or no category, "
                f"and counted as wrong: {some(dict.fromkeys(wrong), 3)}"
            )

    def answers(self, batch: Sequence[Document]) -> list[tuple[Sequence[str], float | None]]:
        return [(self._answers[document], None) for document in batch]

    def _labels_in(self, cell: str) -> tuple[str, ...]:
        """The first reading of a cell that gives only categories, or else the plainest."""
        listed, separator = parse_cell(cell), self._options.label_separator or "|"
        plain = listed if isinstance(listed, list) else cell.split(separator)
        readings = map(self._spelled, [[cell], plain, *map(cell.split, "|;,\n")])
        return next((one for one in readings if self._names.keys() >= {*one}), self._spelled(plain))

    def _spelled(self, pieces: Iterable[object]) -> tuple[str, ...]:
        """An answer may also be as the labelled file has it, before `label_names` or `rename`."""
        named = {str(number): name for number, name in enumerate(self._options.label_names or ())}
        old, labels = named | (self._options.rename or {}), []
        for piece in filled(pieces):
            for name in [piece] if cell_key(piece) in self._by_key else renamed([piece], old):
                labels.append(self._names.get(name) or self._by_key.get(cell_key(name), name))
        return tuple(dict.fromkeys(self._tree.categories_of(labels) if self._tree else labels))


def _cells_for(documents: list[Document], path: Path, source: Documents) -> dict[Document, str]:
    """The answer for each document that has a row, by the document without its labels."""
    rows, has_ids, has_texts = _read_rows(path, source)
    # Documents with no ids of their own are numbered. Texts are then the safer thing to go by.
    numbered = "id" not in source.read_from and all(d.id.isdecimal() for d in documents)
    by_id, data, found = has_ids and not (numbered and has_texts), source.layout.path, {}
    texts = {_text_key(row.text) for row in rows}

    def key_of(one: Document) -> str:
        """The table may have a text without its subject, which is the first line."""
        text = one.text if by_id or _text_key(one.text) in texts else one.text.split("\n", 1)[-1]
        return cell_key(one.id) if by_id else _text_key(text)

    wanted, offered = _grouped(documents, key_of), _grouped(rows, key_of)
    others = [same[0].id for key, same in offered.items() if key not in wanted]
    if by_id and numbered and others and (len(rows) > int(documents[-1].id) or "0" in others):
        raise DataError(
            f"{path} has ids that are no row numbers of {data}: {some(others)}. Name that file's "
            "ids with `--set corpus.id=COLUMN`, or give the predictions a `text` column."
        )
    for key, same in wanted.items():
        own = offered.get(key, [])
        # Predictions for a larger pile may hold further copies of a text, with the same answer.
        if len(own) > len(same) and (by_id or not others or len({row.labels for row in own}) > 1):
            name = f"id {own[0].id}" if by_id else f"text {own[0].text[:40]!r}"
            raise DataError(f"{path} repeats the {name}. Keep one row for each document of {data}.")
        # One row may answer for all the copies of a text.
        for one, row in zip(same, own if by_id else cycle(own), strict=False):
            same_text = not (by_id and row.text) or _text_key(row.text) == _text_key(one.text)
            if not (same_text or became(one.text, row.text)):
                raise DataError(
                    f"{path}: the id {row.id} has the text {row.text[:40]!r}, but in {data} it has "
                    f"{one.text[:40]!r}. If the ids are another file's, remove their column."
                )
            found[Document(one.id, one.text)] = row.labels[0]
    return found


def _read_rows(path: Path, source: Documents) -> tuple[list[Document], bool, bool]:
    """The rows, each with its answer's cell for a label, and whether they have ids and texts."""
    names, markup = ("predicted", *source.layout.likely_names), source.layout.options.markup
    # With `quote` set, a quoted text whose lines look like rows is not refused as a stray quote.
    with open_table(path, TableOptions(quote='"'), expect=names) as table:

        def columns(*choices: Sequence[str]) -> list[int]:
            present = (names for names in choices if names and all(map(table.find, names)))
            return [table.column(name) for name in next(present, ())]

        # `predict` numbers its column if its input has one, and in JSON Lines it writes `labels`.
        second = ["predicted_2"] if "predicted" in source.columns else []
        answer, rows = columns(second, ["predicted"], ["labels", "scores"]), []
        ids, texts = (columns(source.read_from.get(key, ()), [key]) for key in ("id", "text"))
        if not (answer and (ids or texts)):
            raise DataError(
                f"{path} is neither a model nor a table of predictions, which needs the column "
                f"`predicted`, and `id` or `text` to match by. {table.listing()}"
            )
        for number, (_, cells) in enumerate(table.rows, 1):
            text = without_markup("\n".join(filled(cells[i] for i in texts)), markup)
            rows.append(Document((ids and cells[ids[0]]) or str(number), text, (cells[answer[0]],)))
    return rows, bool(ids), bool(texts)


def _grouped(rows: list[Document], key: Callable[[Document], str]) -> dict[str, list[Document]]:
    """Those with one key, in an order that does not depend on their file's."""
    groups = defaultdict(list)
    for one in sorted(rows, key=lambda d: (d.text.strip().lstrip("'"), len(d.id), d.id)):
        groups[key(one)].append(one)
    return groups


def _text_key(text: str) -> str:
    """In a CSV file, a cell that looks like a formula is written with an apostrophe before it."""
    return cell_key(text).replace("'", "")
