import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from scipy.special import logit
from sklearn import kernel_ridge

from textcat_cli.classifiers import KernelRidge, kernel

DRAW = np.random.default_rng(0)
KNOWN, NEW = (DRAW.normal(size=(count, 6)).astype(np.float32) for count in (90, 20))
LABELS = (KNOWN[:, :3] > 0).astype(int)
SPREAD = cdist(KNOWN, KNOWN, "sqeuclidean").mean()


def theirs(rows):
    peer = kernel_ridge.KernelRidge(alpha=0.3, kernel="rbf", gamma=2 / SPREAD)
    return peer.fit(KNOWN[rows], LABELS[rows]).predict(NEW)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_it_agrees_with_scikit_learn(form, monkeypatch):
    monkeypatch.setattr(kernel, "BLOCK_VALUES", 700)
    scores = KernelRidge(2, 0.3).fit(form(KNOWN), LABELS).predict_proba(form(NEW))
    assert logit(scores) == pytest.approx(4 * theirs(slice(None)) - 2, abs=1e-3)


def test_a_large_corpus_is_the_mean_of_full_parts_that_cover_it(monkeypatch):
    monkeypatch.setattr(kernel, "MOST_DOCUMENTS", 40)
    fitted = KernelRidge(2, 0.3).fit(KNOWN, LABELS)
    parts = fitted._parts(90)
    assert [len(part) for part in parts] == [40] * 3 and len(set(np.concatenate(parts))) == 90
    expected = np.mean([theirs(part) for part in parts], axis=0)
    assert logit(fitted.predict_proba(NEW)) == pytest.approx(4 * expected - 2, abs=1e-3)


def test_slopes_are_those_of_the_log_odds():
    fitted, point = KernelRidge().fit(KNOWN, LABELS), NEW[:1].astype(float)
    rise = logit(fitted.scores(point + 1e-5 * np.eye(6))) - logit(fitted.scores(point))
    assert fitted.slopes(point, 1) == pytest.approx(rise[:, 1] / 1e-5, abs=1e-3)


def test_documents_that_are_all_the_same():
    same = np.tile(KNOWN[:1], (90, 1))
    shares = (logit(KernelRidge().fit(same, LABELS).predict_proba(same[:1])) + 2) / 4
    assert shares[0] == pytest.approx(LABELS.mean(axis=0), abs=0.01)
