"""A table of settings as coloured squares, marking the winner and its close rivals."""

import math
from dataclasses import dataclass

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator

from textcat_cli.report.dimensions import WEIGHTING
from textcat_cli.report.drawing import INK, NARROW, RED, WIDE, legend, short
from textcat_cli.report.ranking import Entry, Ranking
from textcat_cli.report.words import points

MOST_COLUMNS = 24  # with more, a square has no room for its number


@dataclass(frozen=True)
class Squares:
    """`entries` has the entry chosen for each (row, column) that the grid fills."""

    ranking: Ranking
    down: str
    across: str
    rows: list[str]
    columns: list[str]
    entries: dict[tuple[int, int], Entry]

    @property
    def size(self) -> tuple[float, float]:
        width = NARROW if len(self.columns) <= 6 else WIDE
        return width, 1.5 + 0.3 * max(len(self.rows), 2)

    def draw(self, figure: Figure) -> None:
        axes, split = figure.subplots(), self.ranking.split
        scores = np.full((len(self.rows), len(self.columns)), np.nan)
        for place, entry in self.entries.items():
            scores[place] = 100 * entry.score[split]
        # A few hopeless settings would otherwise leave all the good ones the same colour.
        floor = np.nanquantile(scores, 0.2 if len(self.entries) >= 20 else 0)
        scale = Normalize(min(floor, np.nanmax(scores) - 1), max(np.nanmax(scores), 1))
        edges = (np.arange(size + 1) - 0.5 for size in scores.shape[::-1])
        gap = 0.6 if len(self.columns) <= MOST_COLUMNS else 0
        mesh = axes.pcolormesh(
            *edges, scores, norm=scale, cmap=colormaps["YlGnBu"], ec="white", lw=gap
        )
        figure.colorbar(
            mesh,
            label=f"{self.ranking.run.select_by} on {split}" if len(self.rows) > 5 else "",
            extend="min" if np.nanmin(scores) < floor else "neither",
            ticks=MaxNLocator("auto", steps=[1, 2, 5, 10]),
            aspect=8 + len(self.rows),
            pad=0.015,
        ).outline.set_visible(False)
        for (row, column), entry in self.entries.items():
            self._mark(axes, row, column, entry, dark=scale(scores[row, column]) > 0.55)
        self._label(axes)
        self._legend(figure, axes)

    def _mark(self, axes: Axes, row: int, column: int, entry: Entry, dark: bool) -> None:
        colour, numbered = "white" if dark else INK, len(self.columns) <= MOST_COLUMNS
        marker = {"cannot be told apart": "o", "better": "^"}.get(entry.verdict)
        if numbered:
            axes.text(
                column,
                row - 0.06,
                points(entry.score[self.ranking.split]),
                size=7.5 if len(self.columns) > 12 else 9,
                color=colour,
                ha="center",
                va="center",
                in_layout=False,
            )
        if marker:
            size = 2.2 if marker == "o" else 4
            axes.plot(column, row + 0.28 * numbered, marker, color=colour, ms=size, mew=0)
        if entry.verdict == "winner":
            corner = (column - 0.5, row - 0.5)
            axes.add_patch(Rectangle(corner, 1, 1, fill=False, ec=RED, lw=2, clip_on=False))

    def _label(self, axes: Axes) -> None:
        step = math.ceil(len(self.columns) / MOST_COLUMNS)
        labels = [short(label, 16) for label in self.columns[::step]]
        crowded = len(labels) * max(map(len, labels)) > 90
        axes.set_xticks(range(0, len(self.columns), step), labels, rotation=90 * crowded)
        axes.set_yticks(range(len(self.rows)), [short(label, 36) for label in self.rows])
        axes.set(xlabel=self.across, ylabel="" if self.down == WEIGHTING else self.down)
        axes.set(xlim=(-0.5, len(self.columns) - 0.5), ylim=(len(self.rows) - 0.5, -0.5))
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)

    def _legend(self, figure: Figure, axes: Axes) -> None:
        verdicts = {entry.verdict for entry in self.entries.values()}
        for verdict, label, marker, size in (
            ("winner", "the winner", "s", 9),
            ("cannot be told apart", "cannot be told from it", "o", 3),
            ("better", "better on test", "^", 4),
        ):
            if verdict in verdicts:
                key = Line2D([], [], ls="", marker=marker, ms=size, color=INK, label=label)
                if verdict == "winner":
                    key.set(mfc="none", mec=RED, mew=2)
                axes.add_line(key).set_in_layout(False)
        if "winner" in verdicts:
            legend(figure, axes)
