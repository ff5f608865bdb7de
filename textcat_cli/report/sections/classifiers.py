"""Classifier against classifier."""

from itertools import combinations
from statistics import fmean

from matplotlib.figure import Figure

from textcat_cli.report.blocks import Block, Chart, Column, Section, Table
from textcat_cli.report.drawing import (
    COLOURS,
    GREY,
    NARROW,
    dot_plot,
    dots,
    legend,
    short,
    within_scale,
)
from textcat_cli.report.ranking import Entry, Ranking, grouped
from textcat_cli.report.words import members

MOST_CATEGORIES = 15
FEWEST_PAIRS = 3


def section(ranking: Ranking) -> Section:
    groups = grouped(ranking.entries, lambda entry: str(entry.settings["classifier"]))
    blocks: list[Block] = [f"The only classifier in these results is {next(iter(groups))}."]
    if len(groups) > 1:
        blocks = [_table(ranking, groups), *_matched(ranking, groups)]
        blocks.append(_by_category(ranking, groups))
    return Section("classifiers", "Classifiers", blocks)


def _table(ranking: Ranking, groups: dict[str, list[Entry]]) -> Table:
    run = ranking.run
    columns = [
        Column("Classifier", "text"),
        Column("Settings"),
        Column(ranking.chosen.capitalize(), "code"),
        *(Column(part.capitalize(), group=run.select_by) for part in run.truth),
        *[Column("Against the winner", "text")] * bool(run.winner),
    ]
    rows = [
        [name, str(len(rest) + 1), best.id, *map(best.shown, run.truth)]
        + [best.verdict] * bool(run.winner)
        for name, (best, *rest) in groups.items()
    ]
    uneven = len({len(entries) for entries in groups.values()}) > 1
    notes = ["A classifier with more settings had more chances to do well."] * uneven
    notes += [members(e.id, e.settings) for e, *_ in groups.values() if "members" in e.settings]
    return Table("classifiers", "One setting for each classifier", columns, rows, " ".join(notes))


def _matched(ranking: Ranking, groups: dict[str, list[Entry]]) -> list[Chart]:
    """The two best classifiers that ran on enough of the same vectors."""
    for (first, ours), (second, theirs) in combinations(groups.items(), 2):
        if len(pairs := _pairs(ours, theirs)) >= FEWEST_PAIRS:
            return [_scatter(ranking, first, second, pairs)]
    return []


def _pairs(ours: list[Entry], theirs: list[Entry]) -> list[tuple[Entry, Entry]]:
    """Entries that agree in every setting that the two classifiers have in common."""
    shared = sorted(ours[0].settings.keys() & theirs[0].settings.keys() - {"classifier", "seed"})
    left, right = (
        grouped(side, lambda entry: repr([entry.settings.get(key) for key in shared]))
        for side in (ours, theirs)
    )
    return [(left[key][0], right[key][0]) for key in left if key in right]


def _scatter(ranking: Ranking, first: str, second: str, pairs: list[tuple[Entry, Entry]]) -> Chart:
    split, score = ranking.split, ranking.run.select_by
    up, along = ([100 * pair[side].score[split] for pair in pairs] for side in (0, 1))
    leads = [a - b for a, b in zip(up, along, strict=True)]

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        limits = within_scale(min(up + along), max(up + along))
        axes.plot(limits, limits, color=GREY, lw=0.8)
        crowded = len(pairs) > 30
        look = {"ms": 4, "alpha": 0.5} if crowded else {"ms": 7, "alpha": 0.8}
        axes.plot(along, up, "o", color=COLOURS[0], mew=0, **look)  # type: ignore[arg-type]
        for name, x, y, side in ((first, 0.03, 0.95, "left"), (second, 0.97, 0.03, "right")):
            said = f"{short(name)} is ahead"
            axes.text(x, y, said, ha=side, color=GREY, style="italic", transform=axes.transAxes)
        axes.set(xlim=limits, ylim=limits)
        axes.set_xlabel(f"{short(second, 20)}: {score} on {split}")
        axes.set_ylabel(f"{short(first, 20)}: {score} on {split}")
        axes.grid()

    note = (
        f"A dot is one weighting, reduction and k. Of {len(pairs):,}, {first} is ahead in "
        f"{sum(lead > 0 for lead in leads):,} and behind in {sum(lead < 0 for lead in leads):,}; "
        f"the mean difference is {fmean(leads):+.1f} points."
    )
    title = f"{first} against {second} on the same vectors"
    return Chart("classifiers-matched", title, note + ranking.seeds, (4.8, 4.4), draw)


def _by_category(ranking: Ranking, groups: dict[str, list[Entry]]) -> Chart:
    run, split = ranking.run, ranking.split
    names = run.categories[:MOST_CATEGORIES]
    scores = {
        name: entries[0].rate(run.category_score, split)[: len(names)]
        for name, entries in list(groups.items())[: len(COLOURS)]
    }

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        dot_plot(axes, names, list(scores.values()))
        for index, (name, values) in enumerate(scores.items()):
            dots(axes, values, short(name), index)
        axes.set_xlabel(f"{run.category_score} on {split}")
        legend(figure, axes, 4 if max(map(len, scores)) < 16 else 2)

    note = "Each classifier has the setting in the table above." + ranking.commonest(len(names))
    size = (NARROW, 1.1 + 0.27 * len(names))
    title = "The classifiers in each category"
    return Chart("classifiers-by-category", title, note + ranking.seeds, size, draw)
