"""Example 1, worked by the code that runs the experiments: Table 1 and Figures 1 to 3."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from textcat_cli.arrays import Floats, Sparse
from textcat_cli.features import SVD, TermCounter, Weighting
from textcat_cli.report.blocks import Block, Chart, Column, Table
from textcat_cli.report.drawing import COLOURS, FAINT, GREY, NARROW, WIDE, legend, series
from textcat_cli.report.paper import printed

NAMES = {"fin": "financial", "riv": "river", "par": "parade"}


@dataclass(frozen=True)
class Example:
    """Fitted on all nine documents. `terms` are in the order in which they first occur."""

    counts: Sparse
    columns: dict[str, int]
    terms: list[str]
    categories: list[str]

    @classmethod
    def counted(cls) -> Self:
        categories, texts = map(list, zip(*printed.EXAMPLE, strict=True))
        counter = TermCounter(stop_words=None, min_df=1)
        counts = counter.fit_transform(texts)
        terms = list(dict.fromkeys(" ".join(texts).split()))
        return cls(counts, counter.vocabulary_, terms, categories)

    def weights(self, name: str) -> Floats:
        """A global weight of each term. A per-category one is for the financial documents."""
        fitted = Weighting("none", name).fit(self.counts, np.array(self.categories) == "fin")
        return fitted.weights_[[self.columns[term] for term in self.terms]]

    def truncated(self, k: int) -> dict[str, list[int]]:
        """The `k` terms of the highest entropy weight, with their counts in each document."""
        kept = np.asarray(Weighting("none", "entropy", keep=k).fit(self.counts).kept_)
        table = self.counts.toarray().astype(int)
        return {
            t: table[:, self.columns[t]].tolist() for t in self.terms if self.columns[t] in kept
        }

    def plane(self) -> Floats:
        """The documents' unweighted counts in two dimensions, at length 1."""
        return SVD(2).fit(self.counts).transform(self.counts)


def blocks() -> list[Block]:
    example = Example.counted()
    return [
        "The paper explains its method on nine documents with twelve index terms, in the "
        "categories financial, river and parade. The figures are drawn from its description.",
        _global_weights(example),
        _mutual_information(example),
        _truncation(example),
        _plane(example),
    ]


def _bars(axes: Axes, example: Example, name: str, colour: str) -> None:
    bars = axes.bar(example.terms, example.weights(name), color=colour, width=0.7)
    axes.bar_label(bars, fmt="%.2f", size=7.5, padding=2)
    axes.tick_params(axis="x", length=0)
    axes.margins(x=0.02, y=0.12)


def _global_weights(example: Example) -> Chart:
    def draw(figure: Figure) -> None:
        panels = figure.subplots(2, 2).flat
        for axes, name in zip(panels, printed.GLOBAL_WEIGHTS[1:], strict=True):
            _bars(axes, example, name, COLOURS[0])
            axes.set_title(name)
            axes.set_xticks(
                example.terms, example.terms, rotation=40, ha="right", rotation_mode="anchor"
            )

    note = "“bank”, which is spread over many documents, weighs little under each."
    return Chart("figure-1", "Figure 1. The four global weights", note, (WIDE, 4.8), draw)


def _mutual_information(example: Example) -> Chart:
    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        _bars(axes, example, "mi", COLOURS[1])
        axes.set_ylabel("mi")

    note = (
        "Pointwise mutual information, scaled so that the largest is 1: terms that only financial "
        "documents hold get 1, and terms that they never hold get 0."
    )
    title = "Figure 2. Mutual information with the financial category"
    return Chart("figure-2", title, note, (NARROW, 2.6), draw)


def _truncation(example: Example) -> Table:
    theirs, ours = printed.TABLE_1, example.truncated(len(printed.TABLE_1))
    documents = range(len(printed.EXAMPLE))
    columns = [Column("Term", "text")]
    for group in ("Paper, by document", "Ours, by document"):
        columns += [Column(str(document + 1), group=group) for document in documents]
    rows = []
    for term in theirs | ours:
        left, right = (side.get(term, [0 for _ in documents]) for side in (theirs, ours))
        differing = sum(a != b for a, b in zip(left, right, strict=True))
        rows.append([term, *map(str, [*left, *right, differing])])
    note = "Terms of equal weight are kept in alphabetical order."
    title = f"Table 1. Counts of the {len(theirs)} terms that truncation by entropy keeps"
    return Table("table-1", title, [*columns, Column("Differences")], rows, note)


def _plane(example: Example) -> Chart:
    places = example.plane()
    labels = _label_places(places)

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        turn = np.linspace(-np.pi / 2, np.pi / 2, 91)
        axes.plot(np.cos(turn), np.sin(turn), color=FAINT, lw=2)
        for other in (1, 7):
            axes.plot(*places[[0, other]].T, color=GREY, lw=0.8, ls="--")
        for index, (category, name) in enumerate(NAMES.items()):
            inside = np.array(example.categories) == category
            axes.plot(*places[inside].T, ls="", ms=6, mfc="none", label=name, **series(index))
            for row in np.flatnonzero(inside):
                leader = {"color": COLOURS[index], "arrowstyle": "-", "lw": 0.6, "shrinkB": 4}
                axes.annotate(
                    str(row + 1),
                    places[row],
                    labels[row],
                    arrowprops=leader,
                    color=COLOURS[index],
                    weight="bold",
                    ha="center",
                    va="center",
                )
        axes.set(xlim=(-0.1, 1.4), ylim=(-1.1, 1.35), aspect="equal")
        axes.set(xlabel="first dimension", ylabel="second dimension", xticks=(0, 0.5, 1))
        legend(figure, axes)

    near, far = (np.linalg.norm(places[0] - places[other]) for other in (1, 7))
    note = (
        f"Unweighted counts, k = 2. Document 1 lies {near:.3f} from document 2, with which it "
        f"shares no term, and {far:.3f} from document 8, with which it shares two."
    )
    title = "Figure 3. The documents in two dimensions of the SVD"
    return Chart("figure-3", title, note, (4.8, 6.0), draw)


def _label_places(places: Floats) -> Floats:
    """Just outside the circle, and pushed apart along it where documents are close."""
    angles = np.arctan2(places[:, 1], places[:, 0])
    order = np.argsort(angles)
    steps = 0.09 * np.arange(len(order))
    spare = angles[order] - steps
    forward, backward = np.maximum.accumulate(spare), np.minimum.accumulate(spare[::-1])[::-1]
    angles[order] = (forward + backward) / 2 + steps
    return np.column_stack([1.25 * np.cos(angles), 1.25 * np.sin(angles)])
