from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, strategies as st
from hypothesis.extra.numpy import arrays

import textcat_cli
from textcat_cli.experiment.store import Store, pack_scores, scores_to_keep, unpack_scores
from textcat_cli.methods.base import METHODS, Method

tables = arrays(float, st.tuples(st.integers(1, 6), st.integers(1, 12)), elements=st.floats(0, 1))


@given(tables, st.integers(1, 12))
def test_the_best_scores_come_back_and_the_rest_keep_their_sum(scores, best):
    back = unpack_scores(*pack_scores(scores, best), scores.shape[1])
    assert np.sort(back)[:, -best:] == pytest.approx(np.sort(scores)[:, -best:], abs=1e-3)
    assert back.sum(axis=1) == pytest.approx(scores.sum(axis=1), abs=1e-2)


def test_a_run_of_700_categories_and_600_cells_keeps_a_few_scores_of_each_document():
    scores = np.random.default_rng(0).random((5000, 700))
    packed = pack_scores(scores, scores_to_keep(600, 5000))
    assert 600 * sum(part.nbytes for part in packed) < 150e6  # all of them would be 17 GB
    assert (unpack_scores(*packed, 700).max(axis=1) > 0.9).all()


def test_a_run_keeps_the_scores_and_ids_behind_its_labels(textcat, study):
    textcat_cli.run(study("[{k: 3, classifier: [mbr, svm]}]"), "run", jobs=1, report=False)
    run = textcat_cli.load_run("run")
    assert {split: len(set(ids)) for split, ids in run.ids.items()} == {
        split: len(truth) for split, truth in run.truth.items()
    }
    for cell in run.cells:
        for split in run.truth:
            scores = run.scores(cell, split)
            assert (scores[run.predictions(cell, split)] == scores.max(axis=1)).all()
        assert cell.cost.size > 0 and cell.cost.documents_per_second > 0


class Costly(Method):
    """Like fine-tuning, it is fitted in the main process. It leaves a file when it is."""

    def __init__(self):
        pass

    def fit(self, texts, labels, categories, context):
        Path("fitted").touch()
        self.names = [category.name for category in categories]

    def scores(self, texts):
        return np.array([[len(name + text) % 7 / 7 for name in self.names] for text in texts])


def test_a_costly_fit_is_not_repeated_for_a_new_ensemble(textcat, study, monkeypatch):
    monkeypatch.setitem(METHODS, "costly", Costly)
    ensemble = "[{classifier: ensemble, members: [costly, {classifier: mbr, k: 3}]}]"
    expected = textcat_cli.run(study(ensemble), "anew", jobs=1, report=False).cells[0]
    textcat_cli.run(study("[{classifier: costly}]"), "run", jobs=1, report=False)

    Path("fitted").unlink()
    run = textcat_cli.run(study(ensemble), "run", jobs=1, report=False)
    assert not Path("fitted").exists()
    assert run.cells[0].summary == expected.summary


def test_storing_a_cell_does_not_list_the_other_cells(tmp_path, monkeypatch):
    store = Store(tmp_path)
    monkeypatch.setattr(Path, "glob", lambda *_: pytest.fail("a grid would take quadratic time"))
    store.save("key", values=np.arange(3))
    assert store.load("key", lambda file: file["values"].tolist()) == [0, 1, 2]
