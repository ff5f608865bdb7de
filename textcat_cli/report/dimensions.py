"""The settings that a grid varies, as things to lay out along a chart's axis."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from textcat_cli.report.ranking import Entry, Ranking
from textcat_cli.report.words import setting_value, weighting

WEIGHTING = "weighting"
# The keys that make a cell learn from a sample of the training documents.
SAMPLE_KEYS = ("train_size", "shots")
# These make up the weighting, or have a section of their own, or are averaged over.
_NO_DIMENSION = ("local", "global", "encoder", "reduction", "classifier", "members", "seed")


@dataclass(frozen=True)
class Dimension:
    """A key of the grid, or `WEIGHTING`, which is the weights or encoder, and truncation."""

    name: str

    def label(self, entry: Entry) -> str:
        settings = entry.settings
        if self.name == WEIGHTING:
            truncated = ", truncated" if settings["reduction"] == "truncate" else ""
            return weighting(settings) + truncated
        if self.name == "k" and settings["k"] is None:
            return "all" if settings["reduction"] == "none" else "mixed"
        value = settings.get(self.name)
        return "n/a" if value is None else setting_value(self.name, value)

    def number(self, entry: Entry) -> float | None:
        value: Any = entry.settings.get(self.name)
        return float(value) if type(value) in (int, float) else None

    def labels(self, entries: Sequence[Entry]) -> list[str]:
        """Numbers in rising order, then the other values in the order of `entries`."""
        numbers = {self.label(entry): self.number(entry) for entry in entries}
        return sorted(numbers, key=lambda label: (numbers[label] is None, numbers[label] or 0))


def varied(ranking: Ranking) -> list[Dimension]:
    """The dimensions with several values: weighting and k first, then those with the most."""
    others = [key for key in ranking.run.manifest.columns if key not in (*_NO_DIMENSION, "k")]
    sizes = {key: len(Dimension(key).labels(ranking.entries)) for key in (WEIGHTING, "k", *others)}
    ordered = [WEIGHTING, "k", *sorted(others, key=lambda key: -sizes[key])]
    return [Dimension(key) for key in ordered if sizes[key] > 1]
