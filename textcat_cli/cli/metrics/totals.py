"""Telling a table's totals from its data, by their labels and by their sums."""

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import pairwise

from textcat_cli.cli.metrics.answer import quoted
from textcat_cli.errors import counted, warn

_PLAIN = re.compile(r"\s*((grand|sub|row|column)[ _-]?)?totals?:?\s*", re.IGNORECASE)
_LIKELY = re.compile(
    r"\s*((\S+\s+){0,3}(sub)?totals?\b.{0,30}|(all|sum|overall)\b(\s+\S+)?:?|average|mean"
    r"|gesamt\w*|insgesamt|summe|somme|suma|totaal|totale|итого|всего|合計|合计|总计)\s*",
    re.IGNORECASE,
)


def plain_label(cells: Iterable[str]) -> str | None:
    """The cell that says, with no need of a check, that its row or column is a total."""
    return next(filter(_PLAIN.fullmatch, cells), None)


def likely_label(cells: Iterable[str]) -> str | None:
    """The cell, such as All or North total, that may as well be the name of something."""
    return next(filter(_LIKELY.fullmatch, cells), None)


def leave_out(place: str, label: str, count: int, unit: str) -> None:
    """Warn of `count` totals, of which the first has this place and label."""
    named = _named(place, label, unit)
    more = f", and {counted(count - 1, f'more {unit}')} like it" if count > 1 else ""
    warn(f"{place}: left out {named} as a total{more}. If it is data, add --keep-totals.")


def _named(place: str, label: str, unit: str) -> str:
    name = quoted(label.strip())
    return f"this {unit}" if not label or place.endswith(name) else f"the {unit} {name}"


def without_totals(
    lines: Sequence[Sequence[float]],
    labels: Mapping[int, str],
    place: Callable[[int], str],
    unit: str,
    *,
    check_last: bool = True,
) -> list[int]:
    """Which rows, or columns, are data: all but the suspects that are the sum of others.

    `labels` has the suspects in order, by index: a likely label, or "" where one is missing.
    """
    others = [line for i, line in enumerate(lines) if i not in labels]
    whole = _sums(others) if labels else []
    edges = [-1, *labels, len(lines)]
    blocks = [lines[start + 1 : stop] for start, stop in pairwise(edges)] if labels else []
    totals = set()
    for (i, label), (before, after) in zip(labels.items(), pairwise(blocks), strict=True):
        # A subtotal may stand below its block or above it. With no label, a copy proves nothing.
        least = 1 if label else 2
        sums = [_sums(block) for block in (before, after) if len(block) >= least]
        if any(_equal(lines[i], one) for one in [*sums, whole if len(others) >= least else []]):
            totals.add(i)
    if totals:
        leave_out(place(min(totals)), labels[min(totals)], len(totals), unit)
    kept = [i for i in range(len(lines)) if i not in totals]
    advice = "It is read as data: remove it if it is a total, or else add --keep-totals."
    doubted = next((i for i, label in labels.items() if label and i not in totals), None)
    if doubted is not None:
        named = _named(place(doubted), labels[doubted], unit)
        warn(f"{place(doubted)}: {named} is named like a total. {advice}")
    elif check_last and _ends_in_sum([lines[i] for i in kept]):
        warn(f"{place(kept[-1])}: the last {unit} is the sum of the others. {advice}")
    return kept


def _ends_in_sum(lines: Sequence[Sequence[float]]) -> bool:
    # Three single numbers, such as 10, 20, 30, too often add up by chance.
    enough = len(lines) > 3 or (len(lines) == 3 and len(lines[0]) > 1)
    return enough and any(lines[-1]) and _equal(lines[-1], _sums(lines[:-1]))


def _sums(lines: Sequence[Sequence[float]]) -> list[float]:
    return [sum(line[j] for line in lines) for j in range(min(map(len, lines), default=0))]


def _equal(line: Sequence[float], sums: Sequence[float]) -> bool:
    return len(line) == len(sums) and all(map(math.isclose, line, sums))
