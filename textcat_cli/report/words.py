"""Numbers and names as the report writes them. Scores are in points: 0.897 is 89.7."""

from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

from textcat_cli.metrics.scoring import ScoreName

MEANINGS: dict[ScoreName, str] = {
    "micro_precision": "the share of assigned labels that are right",
    "micro_recall": "the share of true labels that are assigned",
    "micro_f1": "F1 over all labels together",
    "macro_f1": "the mean of the categories' F1",
    "weighted_pr_mean": "(precision + recall) / 2, with categories weighted by their size",
    "accuracy": "the share of documents with every label right",
}


def points(score: float) -> str:
    return f"{100 * score:.1f}"


def change(ours: float, theirs: float) -> str:
    """The difference of two scores as they are shown, so that a row of a table adds up."""
    difference = float(points(ours)) - float(points(theirs))
    return f"{difference:+.1f}" if difference else "0.0"


def weighting(settings: Mapping[str, Any]) -> str:
    return f"{settings['local']}-{settings['global']}"


def members(cell: str, settings: Mapping[str, Any]) -> str:
    """A sentence on an ensemble, whose id does not say what is in it."""
    return f"{cell} averages {settings['members']}."


def setting_value(key: str, value: object) -> str:
    """A value as a config spells it. A stop list goes by its file's name, as in a cell's id."""
    if isinstance(value, float):
        return f"{value:g}"
    if isinstance(value, bool):
        return str(value).lower()
    return PurePath(str(value)).name if key == "stop_words" else str(value)
