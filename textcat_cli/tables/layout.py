"""Where a table begins, below any title, and whether its first row is a header."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

from textcat_cli.errors import DataError, counted, some, warn
from textcat_cli.tables.table import Row, Table, fold

SAMPLE_ROWS = 200
MAX_TITLE_ROWS = 20

_NUMBER = re.compile(r"[+\-−]?(\d[\d.,'\s]*|[.,]\d+)(e[+-]?\d+)?%?|[+-]?(nan|inf)", re.IGNORECASE)


def is_numeric(row: Row) -> bool:
    return all(_NUMBER.fullmatch(cell.strip()) for cell in row.cells if cell.strip())


def usual_width(widths: Iterable[int]) -> int:
    counts = Counter(widths)
    return max(counts, key=lambda width: (counts[width], width), default=0)


def named_cells(row: Row, names: Collection[str]) -> int:
    return sum(1 for cell in row.cells if fold(cell) in names)


def count_titles(sample: Sequence[Row], header: bool | None, names: Collection[str]) -> int:
    """How many of these filled rows stand above the table. `names` are folded column names."""
    if header is False or not sample:
        return 0
    top = sample[: MAX_TITLE_ROWS + 1]
    width = usual_width(row.reach for row in sample)
    best = max(range(len(top)), key=lambda i: _likeness(top, i, width, names))
    if named_cells(top[best], names):
        return best
    start = next((i for i, row in enumerate(top) if row.reach >= width), 0)
    set_apart = start > 0 and top[start].line > top[start - 1].line + 1
    return start if set_apart or all(row.filled == 1 for row in top[:start]) else 0


def _likeness(top: Sequence[Row], i: int, width: int, names: Collection[str]) -> tuple[int, ...]:
    """How much row `i` looks like the header."""
    row, named = top[i], named_cells(top[i], names)
    rivals = [above for above in top[:i] if above.filled >= row.filled]
    if not (named and rivals):
        return named, named > 0 and row.reach == width
    # A value such as `question` is a name too, so it takes more to outrank an equally full row.
    unrivalled = not any(named_cells(above, names) for above in rivals)
    if row.filled == 1:
        set_apart = row.line > top[i - 1].line + 1
        wins = i <= 2 and all(above.filled == 1 for above in rivals) and (unrivalled or set_apart)
    else:
        terse = all(len(cell.split()) <= 3 for cell in row.cells)
        wins = named == row.filled or (named > 1 and unrivalled and terse)
    return (named, row.reach == width, row.filled == 1) if wins else (-1,)


def build_table(
    path: Path,
    rows: Iterator[Row],
    sample: Sequence[Row],
    titles: int,
    header: bool | None,
    *,
    pad: bool,
) -> Table:
    """Make a table of `rows`, whose first filled ones `sample` has shown.

    With `pad`, a row may stop short, as in a sheet, which stores no empty cells.
    """
    filled = (row for row in rows if row.filled)
    above = [row for _, row in zip(range(titles), filled, strict=False)]
    first = next(filled, None)
    if first is None:
        raise DataError(f"{path} is empty. Check that it is the right file, and was saved.")
    if above:
        shown = some((repr(" ".join(row.cells).strip()[:40]) for row in above), 3)
        warn(f"{path}: the table starts on line {first.line}; left out as a title: {shown}.")
    width = max(first.reach, *(row.reach for row in sample[titles:]), 0)
    if not pad:
        width = min(width, len(first.cells))
    if header is None:
        # An empty corner marks a header even where the names are numbers, such as years.
        corner = not first.cells[0].strip() and any(r.cells[0].strip() for r in sample[titles:])
        header = corner or not is_numeric(first)
    cells = first.cells[:width] + ("",) * (width - len(first.cells))
    columns = cells if header else tuple(str(n) for n in range(1, width + 1))
    body = rows if header else chain([first], rows)
    heading = columns if header and width > 1 and not is_numeric(first) else None
    lengths = None if pad else _row_lengths(first, sample[titles + 1 :])
    if header and not pad and width > first.reach:
        warn(
            f"{path}: some rows fill column {width}, which has no heading. Name it, or put "
            "quotes around a cell that holds the separator."
        )
    return Table(path, columns, header, _even_rows(path, body, lengths, width, heading))


def _row_lengths(first: Row, below: Sequence[Row]) -> range:
    """Empty cells may trail in every row. In some rows only, they betray an unquoted separator."""
    shortest = min((len(row.cells) for row in below), default=0)
    return range(first.reach, max(len(first.cells), shortest) + 1)


def _even_rows(
    path: Path,
    rows: Iterable[Row],
    lengths: range | None,
    width: int,
    heading: tuple[str, ...] | None,
) -> Iterator[Row]:
    for row in rows:
        cells = row.cells
        # In a table of one column, "" is how an empty cell differs from an empty line.
        if not any(map(str.strip, cells)) and not (width == 1 and cells == ("",)):
            continue
        if len(cells) != width:
            if row.reach > width or (lengths is not None and len(cells) not in lengths):
                raise _ragged(path, row, width, in_sheet=lengths is None)
            cells = cells[:width] + ("",) * (width - len(cells))
        if cells == heading:
            warn(f"{path}: rows that repeat the header were left out.")
        else:
            yield Row(row.line, cells)


def _ragged(path: Path, row: Row, width: int, *, in_sheet: bool) -> DataError:
    if in_sheet:
        return DataError(
            f"{path}, row {row.line}: column {row.reach} is filled, but the table has {width} "
            "columns. Give that column a heading, or clear it."
        )
    found = counted(len(row.cells), "cell")
    return DataError(
        f"{path}, line {row.line}: {found} where the table has {width}. Put quotes around a cell "
        "that holds the separator or a line break, remove any title or note, or set the "
        "`delimiter` or `quote` option."
    )
