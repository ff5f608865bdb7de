"""Saying whether a document has a category: by a tick, a truth value or a score."""

import re
from collections.abc import Mapping
from typing import Any

from textcat_cli.errors import DataError, warn

# A score of this much or more gives a document the category.
LEAST_SCORE = 0.5

_DECIMAL = re.compile(r"[+-]?\d+(?:[.,]\d*)?(?:e[+-]?\d+)?", re.IGNORECASE)
_TRUTH = {"true": 1.0, "false": 0.0}
# How people and programs tick, or leave unticked, a column that stands for a category.
_TICKS = dict.fromkeys(("yes", "y", "t", "x", "✓", "✔", "checked"), 1.0)
_TICKS |= dict.fromkeys(("no", "n", "f", "", "na", "nan", "unchecked"), 0.0)
# Excel saves TRUE and FALSE to CSV in its own language.
_TICKS |= dict.fromkeys(("wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar"), 1.0)
_TICKS |= dict.fromkeys(("falsch", "faux", "falso", "onwaar"), 0.0)


def scored_labels(scores: Mapping[str, Any], where: str) -> list[str]:
    """The categories whose score is true, a tick, or a number of `LEAST_SCORE` or more."""
    labels = []
    for name, value in scores.items():
        if (score := tick(value, name)) is None:
            raise DataError(
                f"{where}: the category {name!r} holds {shown(value)}. Write 0 or 1, true or "
                "false, or a score between 0 and 1; or choose other `labels`."
            )
        if 0 < score < 1:
            warn(
                "Some labels are scores between 0 and 1. A document is given each category that "
                f"scores {LEAST_SCORE} or more."
            )
        if score >= LEAST_SCORE:
            labels.append(name)
    return labels


def tick(value: Any, category: str) -> float | None:
    """What a value says of a category, from 0 to 1. None if it is no tick or score."""
    if value in ("0", "1"):  # by far the commonest
        return float(value)
    typed = "" if value is None else str(value).strip().casefold()
    if (score := as_score(typed)) is not None:
        return score
    # A survey ticks an option by repeating its name.
    return 1.0 if typed and typed == category.strip().casefold() else _TICKS.get(typed)


def as_score(value: Any) -> float | None:
    """A truth value or a number from 0 to 1, as a number. None for anything else."""
    typed = str(value).strip().casefold()
    if _DECIMAL.fullmatch(typed) and 0 <= (number := float(typed.replace(",", "."))) <= 1:
        return number
    return _TRUTH.get(typed)


def is_number(value: Any) -> bool:
    """Truth values and missing values count as numbers."""
    return value is None or as_score(value) is not None or bool(_DECIMAL.fullmatch(str(value)))


def shown(value: Any) -> str:
    """A value for a message."""
    text = str(value).replace("'", "") if isinstance(value, list | dict) else repr(value)
    return text if len(text) <= 60 else text[:57] + "..."
