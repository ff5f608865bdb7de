"""Figures 4 and 5, and Table 3 as a picture."""

from functools import partial

from matplotlib.figure import Figure

from textcat_cli.report.blocks import Chart, ChartName
from textcat_cli.report.drawing import NARROW, dot_plot, dots, legend, series, within_scale
from textcat_cli.report.paper import printed
from textcat_cli.report.paper.reproduction import Choice, Reproduction
from textcat_cli.report.paper.tables import TOTAL

FIGURES: dict[str, ChartName] = {"earn": "figure-4", "corn": "figure-5"}
_WEIGHTS = {"entropy": "log-entropy", "mi": "mutual information"}
_SAID = {
    "earn": "The paper finds that neither k nor the weighting matters much here.",
    "corn": "The paper finds log-entropy rising until k is 100, and mutual information sooner.",
}


def against_paper(ours: Reproduction, on_test: Choice, honest: Choice | None) -> Chart:
    results = {
        "the paper, chosen on test": ours.theirs(printed.TABLE_3),
        "ours, chosen on test": on_test.result,
    } | ({"ours, chosen on validation": honest.result} if honest else {})

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        dot_plot(axes, [*ours.categories, TOTAL], [result.column for result in results.values()])
        for index, (label, result) in enumerate(results.items()):
            dots(axes, result.column, label, index)
        axes.get_yticklabels()[-1].set_fontweight("bold")
        axes.set_xlabel("(precision + recall) / 2 on test")
        legend(figure, axes)

    note = "Each category at its best local-global weighting and k, with SVD + MBR."
    size = (NARROW, 1.4 + 0.27 * len(ours.categories))
    return Chart("paper-against-ours", "Table 3 at a glance", note, size, draw)


def against_k(ours: Reproduction) -> list[Chart]:
    """Those of Figures 4 and 5 that the run allows, on one scale as in the paper."""
    results = {label: found for name, label in _WEIGHTS.items() if (found := ours.against_k(name))}
    columns = {name: ours.categories.index(name) for name in FIGURES if name in ours.categories}
    scores = {
        (name, label): [100 * result.by_category[column] for result in found.values()]
        for name, column in columns.items()
        for label, found in results.items()
    }
    if not scores:
        return []
    limits = within_scale(min(map(min, scores.values())), 100)

    def draw(name: str, figure: Figure) -> None:
        axes = figure.subplots()
        for index, (label, found) in enumerate(results.items()):
            axes.plot(list(found), scores[name, label], label=label, **series(index))
        axes.set(ylim=limits, xlabel="k", ylabel="(precision + recall) / 2 on test")
        axes.grid(axis="y")
        legend(figure, axes)

    return [
        Chart(
            FIGURES[name],
            f"{FIGURES[name].replace('-', ' ').capitalize()}. The category {name} against k",
            f"SVD + MBR. {_SAID[name]}",
            (NARROW, 3.2),
            partial(draw, name),
        )
        for name in columns
    ]
