import json

import numpy as np
import pytest
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

import textcat_cli
from textcat_cli.classifiers import SVM
from textcat_cli.classifiers.kernels.descent import solve

RANDOM = np.random.default_rng(0)
X = normalize(sparse.random_array((400, 150), density=0.1, format="csr", rng=RANDOM))
# Twenty categories, from a tenth of the documents to a half: two batches.
LEANINGS = X @ RANDOM.normal(size=(150, 20))
Y = np.quantile(LEANINGS, np.linspace(0.5, 0.9, 20), axis=0).diagonal() < LEANINGS


@pytest.fixture(params=[10**9, 100], ids=["whole sweeps", "skipping settled documents"])
def any_size(request, monkeypatch):
    monkeypatch.setattr("textcat_cli.classifiers.kernels.descent.MANY_DOCUMENTS", request.param)


@pytest.mark.parametrize("C", [0.001, 1, 30])
def test_it_converges_to_the_solution_of_liblinear(C, any_size):
    found = solve(X, Y[:, ::7], np.full((2, 3), C), None, tolerance=1e-5, seed=0)
    for lane, inside in enumerate(Y[:, ::7].T):
        theirs = LinearSVC(C=C, dual=False, tol=1e-12).fit(X, inside)
        assert found.coefficients[:, lane] == pytest.approx(theirs.coef_[0], abs=2e-3)
        assert found.intercepts[lane] == pytest.approx(theirs.intercept_[0], abs=2e-3)


@pytest.mark.parametrize(
    "options", [{}, {"C": 0.01}, {"balanced": True}, {"balanced": True, "boost": "rf", "C": 0.3}]
)
def test_the_two_solvers_score_alike(options, any_size):
    batched, plain = (SVM(**options, solver=s).fit(X, Y) for s in ("batched", "liblinear"))
    difference = np.abs(batched.predict_proba(X) - plain.predict_proba(X))
    assert difference.mean() < 0.005
    assert difference.max() < 0.05


def test_a_category_does_not_depend_on_those_beside_it(any_size):
    together = SVM(balanced=True, solver="batched").fit(X, Y)
    apart = SVM(balanced=True, solver="batched").fit(X, Y[:, [17, 3]])
    assert np.array_equal(apart.coefficients_, together.coefficients_[:, [17, 3]])
    assert np.array_equal(apart.intercepts_, together.intercepts_[[17, 3]])


def test_dense_vectors_give_what_sparse_ones_do():
    ours, dense = (SVM(solver="batched").fit(x, Y) for x in (X, X.toarray()))
    assert np.array_equal(ours.coefficients_, dense.coefficients_)


@pytest.mark.parametrize("boost", ["none", "rf"])
def test_categories_with_every_document_or_none_need_no_solving(boost):
    y = np.tile([True, False], (400, 1))
    assert np.array_equal(SVM(boost=boost, solver="batched").fit(X, y).predict(X), y)


def test_a_solver_that_stops_short_says_so():
    contradictory = np.ones((40, 1)), np.arange(40) % 2
    with pytest.warns(textcat_cli.TextcatWarning, match="short of converging"):
        SVM(C=1e6, solver="batched").fit(*contradictory)


def test_the_default_grid_gives_one_model_at_any_jobs(tmp_path):
    words = [f"w{number}" for number in range(150)]
    with (tmp_path / "d.jsonl").open("w") as file:
        for row, inside in zip(X.toarray(), Y, strict=True):
            text, labels = " ".join(np.compress(row, words)), np.flatnonzero(inside).tolist()
            print(
                json.dumps({"text": text, "labels": [f"c{n}" for n in labels] or "c0"}), file=file
            )
    scores = []
    for jobs in (1, 2):
        model = textcat_cli.train(tmp_path / "d.jsonl", tmp_path / f"{jobs}.model", jobs=jobs)
        assert model.origin.settings["solver"] == "batched"
        assert "solver" not in model.origin.cell
        assert len(model.members[0].pipelines) == 1
        scores += [
            list(m.predictions(words))
            for m in (model, textcat_cli.load_model(tmp_path / "1.model"))
        ]
    assert scores[0] == scores[1] == scores[2]
