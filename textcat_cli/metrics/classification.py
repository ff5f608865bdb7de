"""Scores of a yes-or-no classifier on labelled documents."""

import reprlib
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from textcat_cli.metrics import checks
from textcat_cli.metrics.scoring import ratio

MACRO = "macro"

Match = Callable[[Any], object]
Documents = Iterable[tuple[Any, object]]


class Confusion(NamedTuple):
    """A confusion matrix, and the scores that follow from it. A score of 0 / 0 is 0."""

    tp: int
    tn: int
    fp: int
    fn: int

    def scores(
        self, average: str | None = None, beta: float = 1
    ) -> tuple[float, float, float, float]:
        """Accuracy, precision, recall and F = (1 + β²) P R / (β² P + R)."""
        if average not in (None, MACRO):
            raise ValueError(f"average is {average!r}, but must be None or {MACRO!r}")
        if not 0 <= checks.number(beta, "beta") <= 1e100:
            raise ValueError(f"beta is {beta}, but must be from 0 to 1e100")
        if not sum(self):
            raise ValueError("there are no documents to score")
        tp, tn, fp, fn = self
        p, r = ratio(tp, tp + fp), ratio(tp, tp + fn)
        if average == MACRO:
            p, r = (p + ratio(tn, tn + fn)) / 2, (r + ratio(tn, tn + fp)) / 2
        f = ratio((1 + beta**2) * p * r, beta**2 * p + r)
        return (tp + tn) / sum(self), float(p), float(r), float(f)

    @property
    def sensitivity(self) -> float:
        return self.scores()[2]

    @property
    def specificity(self) -> float:
        """The sensitivity with the two classes swapped."""
        return Confusion(self.tn, self.tp, self.fn, self.fp).sensitivity


def _never(document: object) -> bool:
    return False


def _confusion(match: Match, documents: Documents) -> Confusion:
    seen: Counter[tuple[bool, bool]] = Counter()
    for place, (document, truth) in enumerate(documents, 1):
        # Labels such as "no" and -1 are true to Python, and would all count as positive.
        if truth not in (False, True):
            raise ValueError(
                f"the label of document {place} is {reprlib.repr(truth)}, not True or False"
            )
        seen[bool(match(document)), bool(truth)] += 1
    return Confusion(seen[True, True], seen[False, False], seen[True, False], seen[False, True])


def confusion_matrix(
    match: Match = _never,
    documents: Documents = ((None, False),),
    *,
    classify: Match | None = None,
) -> tuple[int, int, int, int]:
    """(TP, TN, FP, FN) of `match`, also spelled `classify`, on (document, label) pairs."""
    return (*_confusion(classify or match, documents),)


def test(
    match: Match = _never,
    documents: Documents = (),
    average: str | None = None,
    *,
    classify: Match | None = None,
) -> tuple[float, float, float, float]:
    """(accuracy, precision, recall, F1).

    With MACRO, precision and recall are means over both classes, and F1 is their harmonic mean.
    """
    return _confusion(classify or match, documents).scores(average)


# pytest would otherwise collect it from every test module that imports it.
test.__test__ = False  # type: ignore[attr-defined]


def accuracy(
    match: Match = _never,
    documents: Documents = (),
    average: str | None = None,
    *,
    classify: Match | None = None,
) -> float:
    """(TP + TN) / (TP + TN + FP + FN)."""
    return test(classify or match, documents, average)[0]


def precision(
    match: Match = _never,
    documents: Documents = (),
    average: str | None = None,
    *,
    classify: Match | None = None,
) -> float:
    """TP / (TP + FP)."""
    return test(classify or match, documents, average)[1]


def recall(
    match: Match = _never,
    documents: Documents = (),
    average: str | None = None,
    *,
    classify: Match | None = None,
) -> float:
    """TP / (TP + FN)."""
    return test(classify or match, documents, average)[2]


def F1(
    match: Match = _never,
    documents: Documents = (),
    average: str | None = None,
    *,
    classify: Match | None = None,
) -> float:
    """The harmonic mean of precision and recall."""
    return test(classify or match, documents, average)[3]


def F(
    match: Match = _never,
    documents: Documents = (),
    beta: float = 1,
    average: str | None = None,
    *,
    classify: Match | None = None,
) -> float:
    """The F-score in which recall matters `beta` times as much as precision."""
    return _confusion(classify or match, documents).scores(average, beta)[3]


def sensitivity(
    match: Match = _never, documents: Documents = (), *, classify: Match | None = None
) -> float:
    """TP / (TP + FN): the share of positive documents that were found."""
    return _confusion(classify or match, documents).sensitivity


def specificity(
    match: Match = _never, documents: Documents = (), *, classify: Match | None = None
) -> float:
    """TN / (TN + FP): the share of negative documents that were rejected."""
    return _confusion(classify or match, documents).specificity
