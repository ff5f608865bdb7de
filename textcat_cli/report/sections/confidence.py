"""Whether the winner knows when it is unsure: its reliability, and precision against coverage."""

import numpy as np
from matplotlib.axes import Axes

from textcat_cli.confidence.familiarity import Familiarity
from textcat_cli.confidence.held_out import FEWEST_GROUPS, Reliability, calibrate
from textcat_cli.confidence.promise import Evidence, Promise
from textcat_cli.experiment.results import Run
from textcat_cli.methods.decision import DecisionRule
from textcat_cli.model.model import COMMON_PRECISIONS
from textcat_cli.report.charts import COLOURS, GREY, NARROW, axis_range
from textcat_cli.report.elements import Chart, Column, Elements, Table
from textcat_cli.report.words import NO_SCORES, points


def of_winner(run: Run) -> Elements:
    if not run.winner or "validation" not in run.truth:
        return
    scores, groups = run.scores(run.winner, "validation"), run.groups["validation"]
    if scores is None:
        yield f"Reliability and coverage are left out. {NO_SCORES}"
        return
    if len(np.unique(groups)) < FEWEST_GROUPS:
        yield "The validation documents are too few to tell."
        return
    truth, assigned = run.truth["validation"], run.predictions(run.winner, "validation")
    rule = DecisionRule(run.winner.stored.thresholds, (), run.manifest.corpus.exclusive, False)
    familiarity = Familiarity.unmeasured(len(truth))  # it needs the texts, and a run keeps none
    _, held_out = calibrate(scores, truth, assigned, rule, familiarity, groups)
    yield (
        "A model turns the winner's scores into a confidence: the chance that a label is "
        "right. Here each validation document gets its confidence from a calibration that was "
        "fitted on the others. A saved model also counts each text's unknown words, so "
        "“textcat info” may give slightly different figures."
    )
    if run.manifest.corpus.levels:
        yield "These figures are for whole paths. “textcat info” has each level's promise."
    yield _reliability(held_out.reliability)
    if len(held_out.evidence.given):
        promises = [held_out.evidence.promise(precision) for precision in COMMON_PRECISIONS]
        yield _coverage(held_out.evidence, promises)
        yield _table(promises)


def _reliability(reliability: Reliability) -> Chart:
    confidence, right, sizes = reliability.points()

    def draw(axes: Axes) -> None:
        axes.plot((0, 100), (0, 100), color=GREY, lw=0.8)
        areas = 10 + 300 * sizes / sizes.max()
        axes.scatter(100 * confidence, 100 * right, areas, color=COLOURS[0], alpha=0.7, lw=0)
        axes.set(xlim=(-5, 105), ylim=(-5, 105))
        axes.set(xlabel="confidence, %", ylabel="best labels that are right, %")
        axes.grid()

    note = (
        "A dot is the documents of about one confidence, and is larger for more of them. On the "
        "line, confidence is the true chance; below it, too high. The mean gap, or calibration "
        f"error, is {points(reliability.calibration_error)} points."
    )
    return Chart("reliability", "Reliability", note, (4.8, 4.2), draw)


def _coverage(evidence: Evidence, promises: list[Promise | None]) -> Chart:
    coverage = 100 * evidence.covered / evidence.documents
    precision = 100 * evidence.right / evidence.given
    promised = 100 * np.array([(p.coverage, p.precision) for p in promises if p])

    def draw(axes: Axes) -> None:
        axes.plot(coverage, precision, ".-", color=COLOURS[0], ms=2, label="on validation")
        lowest = precision.min()
        if len(promised):
            axes.plot(*promised.T, "s", color=COLOURS[1], ms=5, label="can be promised")
            lowest = min(lowest, promised[:, 1].min())
        axes.set(xlim=(0, 102), ylim=axis_range(lowest, precision.max()))
        axes.set_xlabel("coverage: documents given a label, %")
        axes.set_ylabel("precision: labels that are right, %")
        axes.grid()

    note = (
        "From right to left, more of the least confident labels are withheld. A promise lies below "
        "the curve, since it allows for the luck of the sample."
    )
    return Chart("precision-coverage", "Precision against coverage", note, (NARROW, 3.8), draw)


def _table(promises: list[Promise | None]) -> Table:
    """`promises` has one for each of `COMMON_PRECISIONS`, or None where it cannot be made."""
    group = "On validation"
    columns = [
        Column("--precision", COMMON_PRECISIONS),
        Column("Coverage", [points(p.coverage) if p else "none" for p in promises], group=group),
        Column("Precision", [points(p.observed) if p else "" for p in promises], group=group),
    ]
    note = "Each precision holds with 95% confidence, on documents like these."
    if not all(promises):
        note += " “none” means that these documents are too few, or the labels too often wrong."
    return Table("coverage", "What “textcat predict --precision” would keep", columns, note)
