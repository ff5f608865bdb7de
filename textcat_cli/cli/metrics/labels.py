"""Reading true and predicted labels into a confusion matrix."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, product

from textcat_cli.cli.metrics.answer import quoted
from textcat_cli.cli.metrics.selection import as_written
from textcat_cli.cli.metrics.source import Source
from textcat_cli.errors import ConfigError, counted, some, suggest, warn
from textcat_cli.tables import Table, is_spreadsheet_error

TRUTH_NAMES = ("truth", "gold", "label", "actual")
PREDICTED_NAMES = ("predicted", "prediction", "guess")

_YES = {"true", "yes", "1", "1.0"}
_BOOLEANS = _YES | {"false", "no", "0", "0.0"}

# The number of documents with each pair of a true and a predicted label.
Pairs = Counter[tuple[str, str]]


def read_confusion(
    source: Source,
    truth: str | None,
    predicted: str | None,
    positive: str | None,
    separator: str | None,
) -> tuple[int, int, int, int]:
    """(TP, TN, FP, FN)."""
    if source.arguments and (truth or predicted):
        raise ConfigError("--truth and --predicted name columns of a --file, not arguments.")
    if separator is not None and (positive is None or not separator):
        raise ConfigError("--label-separator needs a mark, such as '|', and --positive.")
    pairs = _typed(source, positive) or _filed(source, truth, predicted, positive)
    yes = _YES
    if positive is not None:
        positive = as_written(positive.strip())
        yes = {positive.casefold()}
        if separator is None:
            _refuse_pieces(pairs, positive)
        _check_positive(pairs, positive, separator)
    seen: Counter[tuple[bool, bool]] = Counter()
    for (true, guess), count in pairs.items():
        seen[_holds(true, yes, separator), _holds(guess, yes, separator)] += count
    return seen[True, True], seen[False, False], seen[False, True], seen[True, False]


def _typed(source: Source, positive: str | None) -> Pairs:
    rows = [(number, typed.split(",")) for number, typed in enumerate(source.arguments, 1)]
    for number, labels in rows:
        if len(labels) != 2:
            raise ValueError(
                f"argument {number}: {quoted(','.join(labels))} is not a pair such as yes,no"
            )
    return _count(rows, lambda number, _: f"argument {number}", positive)


def _filed(source: Source, truth: str | None, predicted: str | None, positive: str | None) -> Pairs:
    names = ([truth] if truth else TRUTH_NAMES, [predicted] if predicted else PREDICTED_NAMES)
    with source.open_table(source.path, [*names[0], *names[1]]) as table:
        columns = _column(table, "--truth", names[0]), _column(table, "--predicted", names[1])
        if columns[0] == columns[1]:
            raise ConfigError("--truth and --predicted are the same column. Name two.")
        rows = ((row.line, [row.cells[column] for column in columns]) for row in table.rows)
        pairs = _count(rows, lambda line, side: table.place(line, columns[side]), positive)
    known = {label.casefold() for pair in pairs for label in pair if label} | _BOOLEANS
    for column, name in zip(columns, (truth, predicted), strict=True):
        if name and name.isdecimal():
            source.check_heading(table, column, lambda heading: heading.casefold() in known)
    return pairs


def _column(table: Table, option: str, names: Sequence[str]) -> int:
    """`names` are the one that was given, or else the usual ones."""
    found = names if len(names) == 1 else [name for name in names if table.find(name)]
    if len(found) != 1:
        raise ConfigError(f"{table.path}: name a column with {option}. {table.listing()}")
    return table.column(found[0])


def _count(
    rows: Iterable[tuple[int, list[str]]], place: Callable[[int, int], str], positive: str | None
) -> Pairs:
    pairs: Pairs = Counter()
    for number, (true, guess) in rows:
        pair = as_written(true.strip()), as_written(guess.strip())
        for side, label in enumerate(() if pair in pairs else pair):
            # `textcat predict` leaves a label empty when it is unsure, which is not positive.
            if not label and (side == 0 or positive is None):
                raise ValueError(f"{place(number, side)}: a label is empty. Fill it in.")
            if is_spreadsheet_error(label):
                raise ValueError(f"{place(number, side)}: {label} is a failed formula, no label.")
            if positive is None and label.casefold() not in _BOOLEANS:
                raise ValueError(
                    f"{place(number, side)}: {quoted(label)} is not true/false, yes/no or 1/0. "
                    "For other labels, name the positive one with --positive."
                )
        pairs[pair] += 1
    return pairs


def _labels(cell: str, separator: str | None) -> list[str]:
    return [cell] if separator in (None, "none") else [s.strip() for s in cell.split(separator)]


def _holds(cell: str, wanted: set[str], separator: str | None) -> bool:
    return any(label.casefold() in wanted for label in _labels(cell, separator))


def _refuse_pieces(pairs: Pairs, positive: str) -> None:
    for cell, mark in product(chain.from_iterable(pairs), "|,;"):
        if mark in cell and _holds(cell, {positive.casefold()}, mark):
            raise ValueError(
                f"{quoted(cell)} may be several labels, with {quoted(positive)} among them. If "
                f"so, add --label-separator '{mark}'; if it is one, --label-separator none."
            )


def _check_positive(pairs: Pairs, positive: str, separator: str | None) -> None:
    sides = [{label for pair in pairs for label in _labels(pair[i], separator)} for i in (0, 1)]
    labels = sorted((sides[0] | sides[1]) - {""})
    spellings = [label for label in labels if label.casefold() == positive.casefold()]
    if not spellings:
        hint = suggest(positive, [repr(label)[1:-1] for label in labels])
        raise ValueError(f"no label is {quoted(positive)}. {hint}")
    if len(spellings) > 1:
        warn(f"counted {some(map(quoted, spellings))} as one label.")
    for side, name in zip(sides, ("true", "predicted"), strict=True):
        if side.isdisjoint(spellings):
            warn(f"no {name} label is {quoted(positive)}. Check that both use the same labels.")
    if empty := sum(count for (_, guess), count in pairs.items() if not guess):
        warn(f"counted {counted(empty, 'empty prediction')} as negative.")
