"""Tables with a column for each category, which holds 0 and 1 or the like."""

from collections.abc import Sequence

from textcat_cli.corpus.labels.scores import tick
from textcat_cli.corpus.sampling import Sample, filled, holds_ids, repeats_values
from textcat_cli.errors import DataError, some, warn
from textcat_cli.tables.table import fold


def category_columns(sample: Sample, others: Sequence[str]) -> tuple[str, ...]:
    """Those of `others` that stand for categories, in a table that has no column of labels.

    They may also be mere flags, such as `is_verified`. So the user is told which were taken, and
    is asked if any other column could hold the labels.
    """
    ticked = _ticked(sample, others)
    if len(ticked) < 2:
        return ()
    rest = (name for name in others if name not in ticked and fold(name) != "split")
    rivals = [n for n in rest if repeats_values(v := sample.values(n)) and not holds_ids(v)]
    if rivals:
        raise DataError(
            f"{sample.path}: the labels may be in {rivals[0]!r}, or the columns "
            f"{some(map(repr, ticked))} may each be a category. Choose with "
            f"`--set 'corpus.labels={rivals[0]}'` or `--set 'corpus.labels=[{some(ticked, 50)}]'`."
        )
    warn(
        f"{sample.path}: each of the columns {some(map(repr, ticked), 10)} is read as a category. "
        "To choose others, list them in `labels`."
    )
    return ticked


def mention_category_columns(sample: Sample, chosen: str, others: Sequence[str]) -> None:
    """A category may happen to have a usual name for the labels, such as `target`."""
    if _ticked(sample, [chosen]) and len(ticked := _ticked(sample, others)) > 1:
        warn(
            f"{sample.path}: the labels are read from {chosen!r} alone. If it is one of several "
            f"columns that are each a category, set `labels: [{some([chosen, *ticked], 50)}]`."
        )


def _ticked(sample: Sample, names: Sequence[str]) -> tuple[str, ...]:
    cells = {name: filled(sample.values(name)) for name in names if name.strip()}
    ticks = {name: sum(tick(cell, name) in (0, 1) for cell in cells[name]) for name in cells}
    # A few stray values must not hide a category. Reading the column will name them.
    ticked = {name for name in cells if ticks[name] >= 0.75 * len(cells[name])}
    # Where "no" is an empty cell, a rare category's column is empty at the top.
    spells_no = any(tick(cell, name) == 0 for name in ticked for cell in cells[name])
    if not any(cells[name] for name in ticked):
        return ()
    return tuple(name for name in cells if name in ticked and (cells[name] or not spells_no))
