"""The score against a number: against k or an option, and against the amount of training data."""

import math
from collections.abc import Callable, Hashable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from textcat_cli.arrays import Floats
from textcat_cli.config.settings import CELL_SETTINGS, ENSEMBLE_SETTINGS
from textcat_cli.experiment.results import grouped
from textcat_cli.report.charts import COLOURS, NARROW, WIDE, axis_range, series, short
from textcat_cli.report.elements import Chart, Column, Elements, Section, Table
from textcat_cli.report.ranking import SAMPLE_KEYS, Entry, Ranking
from textcat_cli.report.words import setting_value

MOST_CATEGORIES = 11  # and a panel for all of them together
FEWEST_CURVES = 4
_SAMPLE_AXES = {
    "train_size": "share of the training documents",
    "shots": "training documents in each category",
}


class Curve:
    """Entries that differ only in `key`. They are given the best first."""

    def __init__(self, key: str, entries: Sequence[Entry]) -> None:
        self.key, self.best = key, entries[0]
        # On a learning curve, None stands for all the training documents.
        self.at = {entry.number(key): entry for entry in entries}
        self.places = sorted(place for place in self.at if place is not None)

    def along(self, value: Callable[[Entry], float | Floats]) -> Floats:
        """`value` of the entry at each of `places`, in points."""
        return np.array([100 * value(self.at[place]) for place in self.places])

    def label(self, drawn: Sequence["Curve"]) -> str:
        """The weighting, reduction and classifier, and whatever else tells it from the others."""
        settings = self.best.settings
        named = ("local", "global", "encoder", "reduction", "classifier", "seed")
        keys = [key for key in settings if key not in named]
        if "members" in settings:  # its id starts with `ensemble` and a digest of the members
            name = "-".join(self.best.id.split("-")[:2])
            keys = [*SAMPLE_KEYS, *CELL_SETTINGS, *ENSEMBLE_SETTINGS]
        elif self.best.reads_texts:
            name = self.best.classifier
        else:
            reduction = "full" if settings["reduction"] == "none" else settings["reduction"]
            name = f"{self.best.weighting}-{reduction}-{self.best.classifier}"
        for key in keys:
            value, others = settings.get(key), (curve.best.settings.get(key) for curve in drawn)
            differs = value is not None and any(other not in (value, None) for other in others)
            if differs and key != self.key:
                name += f", {key}={setting_value(key, value)}"
        return name if "members" in settings else short(name, 60)


def _curves(entries: Sequence[Entry], key: str) -> list[Curve]:
    """Every curve along `key` that has two points or more, the one with the best entry first."""

    def rest(entry: Entry) -> str:
        settings = entry.settings.items()
        return repr(sorted((k, v) for k, v in settings if k not in (key, "seed") and v is not None))

    curves = [Curve(key, group) for group in grouped(entries, rest).values()]
    return [curve for curve in curves if len(curve.at) > 1]


def _leading(curves: list[Curve], *kinds: Callable[[Entry], Hashable]) -> list[Curve]:
    """The best curve of each kind, by each of `kinds` in turn. If those are few, the next best."""
    leaders: dict[Hashable, Curve] = {}
    for kind in kinds:
        for curve in curves:
            leaders.setdefault(kind(curve.best), curve)
    distinct = list(dict.fromkeys(leaders.values()))[: len(COLOURS)]
    spare = [curve for curve in curves if curve not in distinct]
    return distinct + spare[: max(0, FEWEST_CURVES - len(distinct))]


def section(ranking: Ranking) -> Section:
    """Each category's score against k, or against another number where k does not vary."""
    for key in ranking.varied:
        numbered = [entry for entry in ranking.entries if entry.number(key) is not None]
        if key not in SAMPLE_KEYS and (found := _curves(numbered, key)):
            return Section("curves", f"Score against {key}", [_panels(ranking, key, found)])
    said = "No two settings differ only in k or in another number, so there are no curves."
    return Section("curves", "Score against k", [said])


def _panels(ranking: Ranking, key: str, found: list[Curve]) -> Chart:
    run, split = ranking.run, ranking.split
    drawn = _leading(found, lambda e: (e.classifier, e.settings["reduction"]))
    drawn.sort(key=found.index)
    names = run.categories[:MOST_CATEGORIES]
    columns = min(4, len(names) + 1)
    rows = math.ceil((len(names) + 1) / columns)

    def draw(first: Axes, *others: Axes) -> None:
        overall = [curve.along(lambda entry: entry.score[split]) for curve in drawn]
        _draw_panel(first, f"All: {run.select_by}", drawn, overall)
        rates = [curve.along(lambda e: e.rate(run.category_score, split)) for curve in drawn]
        for i, name in enumerate(names):
            _draw_panel(others[i], short(name, 20), drawn, [table[:, i] for table in rates])
        for unused in others[len(names) :]:
            unused.remove()
        first.figure.supxlabel(key, size=10)
        first.figure.supylabel(f"{run.category_score} on {split}", size=10)

    note = "Each panel has its own scale."
    if len(drawn) < len(found):
        note += (
            f" Of {len(found):,} possible curves, these {len(drawn)} are the {ranking.chosen}, "
            "taking one for each classifier and reduction before any second."
        )
    note += ranking.commonest(len(names)) + ranking.seeds
    title, size = f"Each category's {run.category_score} against {key}", (WIDE, 0.8 + 1.9 * rows)
    in_legend = 4 if max(len(curve.label(drawn)) for curve in drawn) < 26 else 2
    return Chart("curves", title, note, size, draw, (rows, columns), legend_columns=in_legend)


def _draw_panel(axes: Axes, title: str, curves: list[Curve], scores: list[Floats]) -> None:
    for index, (curve, values) in enumerate(zip(curves, scores, strict=True)):
        (line,) = axes.plot(curve.places, values, label=curve.label(curves), **series(index))
        line.set(lw=1.2, ms=2.5 if len(values) > 8 else 4, zorder=9 - index)
    places = sorted({place for curve in curves for place in curve.places})
    gaps = np.diff(places)
    if places[0] > 0 and places[-1] > 20 * places[0] and gaps.max() > 8 * gaps.min():
        axes.set_xscale("log")
        axes.minorticks_off()
    if len(places) <= 5 or axes.get_xscale() == "log":
        ticks = places[:: math.ceil(len(places) / 5)]
        axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    axes.set_ylim(axis_range(min(map(min, scores)), max(map(max, scores))))
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=True))
    axes.set_title(title, size=9)
    axes.tick_params(labelsize=8)
    axes.grid(axis="y")


def learning_curves(ranking: Ranking) -> Elements:
    for key in SAMPLE_KEYS:
        if found := _curves(ranking.entries, key):
            yield from _learning(ranking, key, found)


def _learning(ranking: Ranking, key: str, found: list[Curve]) -> Elements:
    drawn = _leading(found, lambda e: e.representation, lambda e: (e.representation, e.classifier))
    split, labels = ranking.split, [curve.label(drawn) for curve in drawn]
    sizes = sorted({size for curve in drawn for size in curve.places})

    def draw(axes: Axes) -> None:
        for index, curve in enumerate(drawn):
            means, colour = curve.along(lambda entry: entry.score[split]), COLOURS[index]
            spread = curve.along(lambda entry: entry.spread.get(split, 0))
            axes.plot(curve.places, means, label=labels[index], **series(index))
            axes.fill_between(curve.places, means - spread, means + spread, fc=colour, alpha=0.18)
            if None in curve.at:
                axes.axhline(100 * curve.at[None].score[split], color=colour, ls="--", lw=1)
        if sizes[-1] >= 8 * sizes[0]:
            axes.set_xscale("log")
            axes.minorticks_off()
        if len(sizes) <= 10:
            axes.set_xticks(sizes, [f"{size:g}" for size in sizes])
        axes.set(xlabel=f"{key}: {_SAMPLE_AXES[key]}", ylabel=ranking.scored)
        axes.grid()

    note = "A curve that still climbs at its right end would gain from more labels. "
    if any(entry.spread for curve in drawn for entry in curve.at.values()):
        note += "A band is one standard deviation over the seeds, either side of their mean."
    else:
        note += "Each point is one sample; list several values of seed to see their spread."
    titles: dict[float | None, str] = {size: f"{size:g}" for size in sizes}
    if any(None in curve.at for curve in drawn):
        titles[None] = "all"
        note += " A dashed line is the score with all the training documents."
    if len(drawn) < len(found):
        note += f" Of {len(found):,} possible curves, these are the {ranking.chosen} of each kind."
    name, title = "learning-" + key.replace("_", "-"), f"{ranking.run.select_by} against {key}"
    in_legend = 2 if max(map(len, labels)) < 40 else 1
    yield Chart(name, title, note, (NARROW, 3.8), draw, legend_columns=in_legend)

    columns = [Column("Setting", labels, "code")]
    for size, title in titles.items():
        scores = [curve.at[size].shown(split) if size in curve.at else "" for curve in drawn]
        columns.append(Column(title, scores, group=key))
    ensembles = [said for c in drawn for said in c.best.members(c.label(drawn))]
    yield Table(name, f"{ranking.scored}, by {key}", columns, " ".join(ensembles))
