"""A text with nothing to go by still gets a label and real scores, from every classifier."""

import math

import pytest

import textcat_cli

BLANKS = ["", "the of and", "zzzz qqqq"]


@pytest.mark.parametrize(
    "cell",
    [
        "classifier: mbr, k: 5",
        "classifier: svm, k: 5",
        "classifier: logistic, reduction: none",
        "classifier: naive_bayes, reduction: none",
        "classifier: neural, k: 5",
    ],
)
def test_empty_stop_and_unseen_words(study, tmp_path, cell):
    model = textcat_cli.train(study(f"[{{{cell}}}]"), tmp_path / "m", jobs=1)
    predictions = list(model.predictions(BLANKS))
    assert all(math.isfinite(score) for one in predictions for score in one.scores.values())
    assert len(predictions[0].labels) == 1
    assert predictions[0].labels == predictions[1].labels == predictions[2].labels
