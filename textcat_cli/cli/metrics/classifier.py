"""Commands that score a yes-or-no classifier."""

from typing import Any

import click

from textcat_cli.cli.metrics.answer import Answer, figure, table
from textcat_cli.cli.metrics.command import command
from textcat_cli.cli.metrics.grids import open_grid
from textcat_cli.cli.metrics.labels import read_confusion
from textcat_cli.cli.metrics.source import Source
from textcat_cli.errors import counted

_HELP = """Each argument is a document's TRUTH,PREDICTED; or --truth and --predicted name columns of
a file. Labels are true/false, yes/no or 1/0, unless --positive names one."""

_LABEL_OPTIONS = (
    click.option("--truth", metavar="COLUMN", help="The column of true labels."),
    click.option("--predicted", metavar="COLUMN", help="The column of predicted labels."),
    click.option("--positive", metavar="LABEL", help="The positive label; all others are not."),
    click.option(
        "--label-separator",
        "separator",
        metavar="MARK",
        help="What separates a document's labels, such as '|'; none if each cell is one label.",
    ),
)
_average = click.option(
    "--average",
    type=click.Choice(["macro"]),
    help="Average precision and recall over both classes.",
)
_beta = click.option(
    "--beta", type=click.FloatRange(0), default=1.0, help="The weight of recall (default 1)."
)


def _scorer(name: str, summary: str, *options: Any, keys: str = "") -> None:
    """Make a command that prints the figures called `keys`, by default the one called `name`."""

    def score(
        source: Source, average: str | None = None, beta: float = 1, **labels: str | None
    ) -> Answer:
        from textcat_cli.metrics.classification import Confusion

        confusion = Confusion(*read_confusion(source, **labels))
        accuracy, precision, recall, f = confusion.scores(average, beta)
        figures = confusion._asdict() | {
            "accuracy": accuracy,
            "precision": precision,
            "recall": recall,
            "f1": f,
            "f": f,
            "sensitivity": confusion.sensitivity,
            "specificity": confusion.specificity,
        }
        positives = confusion.tp + confusion.fn
        note = f"({counted(sum(confusion), 'document')}, {positives:,} truly positive)"
        return Answer.of({key: figures[key] for key in (keys or name).split()}, note)

    for option in reversed((*_LABEL_OPTIONS, *options)):
        option(score)
    example = "yes,yes yes,no no,no no,yes yes,yes" + " --beta 2" * (_beta in options)
    command("PAIR", example, name=name, text=f"{summary}\n\n{_HELP}")(score)


_scorer(
    "test", "Accuracy, precision, recall and F1.", _average, keys="accuracy precision recall f1"
)
_scorer("confusion-matrix", "True and false positives and negatives.", keys="tp tn fp fn")
_scorer("accuracy", "The share of predictions that are right.", _average)
_scorer("precision", "The share of positive predictions that are right.", _average)
_scorer("recall", "The share of positive documents that are found.", _average)
_scorer("f1", "The harmonic mean of precision and recall.", _average)
_scorer("f", "F1 with a weight, beta, on recall.", _average, _beta)
_scorer("sensitivity", "The true positive rate, which is recall.")
_scorer("specificity", "The share of negative documents that are rejected.")


@command("ROW", "5,9,1,5 8,7,3,2")
def roc(source: Source) -> Answer:
    """The ROC curve of several tests, and its area.

    Each row is a test's TP,TN,FP,FN. In a file with a header, such as a run's scores.csv, the
    columns tp, tn, fp and fn are found by name.
    """
    from textcat_cli import metrics

    with open_grid(source, ("tp", "tn", "fp", "fn")) as grid:
        points = metrics.roc(grid.rows)
    area = metrics.auc(points)
    lines = [*table(("fpr", "tpr"), points), "", f"auc  {figure(area)}"]
    return Answer({"roc": points, **grid.answer({"auc": area}).data}, lines)


@command("ROW", "0,0 0.1,0.5 0.3,0.8 1,1")
def auc(source: Source) -> Answer:
    """The area under a curve, by the trapezoid rule.

    Each row is a point FPR,TPR, and no ends are added. In a file with a header, the columns fpr
    and tpr are found by name.
    """
    from textcat_cli import metrics

    with open_grid(source, ("fpr", "tpr")) as grid:
        return grid.answer({"auc": metrics.auc(grid.rows)})
