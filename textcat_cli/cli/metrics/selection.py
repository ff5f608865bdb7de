"""The rows of a table that --where selects."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache

from textcat_cli.cli.metrics.answer import quoted
from textcat_cli.cli.metrics.numerals import readings
from textcat_cli.errors import ConfigError, DataError, some, warn
from textcat_cli.files import inert
from textcat_cli.tables import Row, Table


def condition(typed: str) -> tuple[str, str]:
    """The column and the value in COLUMN=VALUE or COLUMN!=VALUE."""
    name, equals, value = typed.partition("=")
    if not equals or not name.strip():
        raise ConfigError(f"{quoted(typed)} is not COLUMN=VALUE, such as split=test.")
    return name.removesuffix("!").strip(), value.strip()


def selected_rows(table: Table, where: Sequence[str]) -> Iterator[Row]:
    """Conditions on different columns must all hold; those on one column are alternatives."""
    semicolons = table.style.delimiter == ";"
    wanted: dict[int, dict[str | float, str]] = defaultdict(dict)
    unwanted: dict[tuple[int, str | float], str] = {}
    for typed in where:
        name, value = condition(typed)
        column, meaning = table.column(name), _meaning(value, semicolons)
        if typed.partition("=")[0].endswith("!"):
            unwanted[column, meaning] = typed
        else:
            wanted[column][meaning] = typed
    unused = set(unwanted)
    split = table.find("split")
    # For messages: some values of each column, and the cells of selected rows.
    examples: dict[int, dict[str, None]] = defaultdict(dict)
    selected: set[tuple[str, ...]] = set()
    for row in table.rows:
        for column in wanted:
            if len(examples[column]) < 1000:
                examples[column][row.cells[column]] = None
        if met := {(i, v) for i, v in unwanted if _meaning(row.cells[i], semicolons) == v}:
            unused -= met
        elif all(_meaning(row.cells[i], semicolons) in wanted[i] for i in wanted):
            selected.add(tuple(row.cells[i].strip() for i in (*wanted, *split)))
            yield row
    if not selected and not where:
        raise DataError(
            f"{table.path} has no rows below its header. {table.listing()} "
            "If that row is data, add --no-header."
        )
    holds = {
        i: f"Column {quoted(table.columns[i])} holds {some(map(quoted, examples[i]), 8)}."
        for i in wanted
    }
    if not selected:
        raise DataError(f"{table.path}: no row has {some(where)}. {' '.join(holds.values())}")
    for place, (column, meanings) in enumerate(wanted.items()):
        for meaning, typed in meanings.items():
            cells = {one[place] for one in selected if _meaning(one[place], semicolons) == meaning}
            if not cells:
                warn(f"{table.path}: --where {typed} adds no row. {holds[column]}")
            elif len(cells) > 1:
                warn(f"{table.path}: --where {typed} matches {some(map(quoted, sorted(cells)))}.")
    for key in sorted(unused, key=unwanted.__getitem__):
        warn(f"{table.path}: --where {unwanted[key]} leaves out no row. Check its spelling.")
    if split and split[0] not in wanted and {"validation", "test"} <= {one[-1] for one in selected}:
        warn(f"{table.path} mixes validation and test rows. Try --where split=test.")


def as_written(cell: str) -> str:
    """A cell without the apostrophe that textcat's own CSVs put before a seeming formula."""
    return cell[1:] if cell.startswith("'") and inert(cell[1:]) == cell else cell


@lru_cache(4096)
def _meaning(text: str, semicolons: bool) -> str | float:
    """What --where compares: the number, if the text surely is one, so that 1 is 1.0."""
    text, values = text.strip(), set(readings(text, semicolons).values())
    # Codes such as 007, and ids too long for a float, stay text.
    if len(values) == 1 and not re.match(r"0\d", text) and abs(value := values.pop()) < 1e15:
        return value
    return as_written(text)
