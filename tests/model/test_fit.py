"""`fit` on documents in memory gives what `train` gives on their file."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import textcat_cli
from textcat_cli import ConfigError, DataError

NEW = ["wheat harvest", "crude yen", ""]


def results(model):
    return model.origin.cell, model.origin.validation, list(model.predictions(NEW, confidence=True))


@pytest.mark.parametrize(("count", "several"), [(60, False), (60, True), (1000, False)])
def test_the_same_model_as_train(textcat, stories, count, several):
    frame = pd.DataFrame(stories(count, several=several), columns=["story", "topic"])
    frame.to_csv("in.csv", index=False)
    keys = ["corpus.text=story", "corpus.labels=topic", "corpus.label_separator=|"]
    trained = textcat_cli.train("in.csv", "trained", overrides=keys, jobs=1)

    before = set(Path().iterdir())
    fitted = textcat_cli.fit(frame["story"], frame["topic"].str.split("|"), jobs=1)
    assert set(Path().iterdir()) == before
    assert results(fitted) == results(trained)

    fitted.save("models/fitted")
    assert results(textcat_cli.load_model("models/fitted")) == results(trained)
    scores = [textcat("predict", name, "in.csv").stdout for name in ("models/fitted", "trained")]
    assert scores[0] == scores[1]


def test_a_config_with_a_grid_or_without(textcat, stories):
    texts, labels = map(np.array, zip(*stories(60), strict=True))
    own = textcat_cli.fit(texts, labels, {"grid": [{"k": [2, 3]}]}, run_folder="run", jobs=1)
    assert own.origin.cell == textcat_cli.load_run("run").winner.id
    assert own.origin.settings["classifier"] == "mbr"
    assert textcat_cli.write_report("run").is_file()

    keys = {"corpus": {"rename": {"oil": "money"}, "folds": 2}}
    changed = textcat_cli.fit(iter(texts), iter(labels), keys, overrides=["grid.0.C=2"], jobs=1)
    assert textcat_cli.fit(texts, labels, overrides=["corpus.test=0.5"]).origin.documents == 30
    assert (changed.categories, changed.origin.settings["C"]) == (("money", "grain"), 2)


@pytest.mark.parametrize("missing", [None, np.nan, pd.NA])
def test_missing_values_are_named(missing):
    whole, holed = pd.Series(["a", "b", "c"]), pd.Series(["a", "b", missing], dtype=object)
    with pytest.raises(DataError, match=r"text is missing.* 1 row, first at position 2.*dropna"):
        textcat_cli.fit(holed, whole)
    with pytest.raises(DataError, match=r"label is missing.*position 2.*corpus.unlabelled"):
        textcat_cli.fit(whole, holed)


def test_other_bad_input_is_named():
    with pytest.raises(DataError, match="2 texts and 1 labels"):
        textcat_cli.fit(["a", "b"], ["x"])
    with pytest.raises(ConfigError, match=r"corpus\.path is for a file"):
        textcat_cli.fit(["a"], ["x"], {"corpus": {"path": "in.csv"}})
    with pytest.raises(ConfigError, match="is no config"):
        textcat_cli.fit(["a"], ["x"], "english")
    with pytest.raises(DataError, match="no documents"):
        textcat_cli.fit([], [])
