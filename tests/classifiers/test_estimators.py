import numpy as np
import pytest
from scipy import optimize, sparse, special
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import ComplementNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer
from sklearn.svm import LinearSVC

from textcat_cli.classifiers import MBR, SVM, KernelRidge, Logistic, NaiveBayes, NeuralNet
from textcat_cli.classifiers.kernels.net_steps import LearningNet
from textcat_cli.features import SVD, TermCounter, Weighting

ESTIMATORS = [MBR, NeuralNet, SVM, KernelRidge, Logistic, NaiveBayes]
RANDOM = np.random.default_rng(0)
VECTORS = sparse.random_array((120, 15), density=0.3, rng=0, format="csr")
CLASSES = (VECTORS @ RANDOM.normal(size=(15, 3))).argmax(axis=1)


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_each_works_in_a_users_pipeline(kind, stories):
    texts, labels = zip(*stories(90), strict=True)
    reduction = Normalizer() if kind().needs_terms else SVD(8)
    pipeline = clone(make_pipeline(TermCounter(), Weighting(), reduction, kind()))
    pipeline.fit(texts[:60], labels[:60])
    assert pipeline.score(texts[60:], labels[60:]) > 0.75
    assert pipeline.predict_proba(["", "unheard"]).sum(axis=1) == pytest.approx([1, 1])


def test_grid_search_and_per_category_weights_compose(stories):
    texts, labels = zip(*stories(90), strict=True)
    each = OneVsRestClassifier(make_pipeline(Weighting("log", "mi"), SVD(4), MBR(5)))
    search = GridSearchCV(make_pipeline(TermCounter(), each), {"termcounter__min_df": [1, 2]}, cv=3)
    assert search.fit(texts, labels).best_score_ > 0.6  # chance is a third


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_categories_with_no_documents_or_all_of_them(kind):
    labels = np.column_stack([CLASSES == 0, np.zeros(120), np.ones(120)]).astype(int)
    assert kind().fit(VECTORS, labels).predict(VECTORS).sum(axis=0)[1:].tolist() == [0, 120]


@pytest.mark.parametrize("balanced", [False, True])
def test_svm_scores_are_scikit_learns(balanced):
    inside, weight = CLASSES == 0, "balanced" if balanced else None
    margins = LinearSVC(class_weight=weight).fit(VECTORS, inside).decision_function(VECTORS)
    ours = (
        SVM(balanced=balanced)
        .fit(VECTORS, np.column_stack([inside, ~inside]))
        .predict_proba(VECTORS)
    )
    assert ours[:, 0] == pytest.approx(special.expit(2 * margins), abs=0.02)


@pytest.mark.filterwarnings("error::FutureWarning")
@pytest.mark.parametrize("balanced", [False, True])
@pytest.mark.parametrize("C", [0.5, 10])
def test_logistic_scores_minimise_the_penalised_log_loss(C, balanced):
    inside, table = CLASSES == 0, VECTORS.toarray().astype(float)
    weights = 0.5 / np.where(inside, inside.mean(), 1 - inside.mean()) if balanced else 1

    def loss(w):
        margins = np.where(inside, 1, -1) * (table @ w[1:] + w[0])
        return w[1:] @ w[1:] / 2 + C * np.sum(weights * np.logaddexp(0, -margins))

    best = optimize.minimize(loss, np.zeros(table.shape[1] + 1)).x
    ours = (
        Logistic(C=C, balanced=balanced)
        .fit(VECTORS, np.column_stack([inside, ~inside]))
        .predict_proba(VECTORS)
    )
    assert ours[:, 0] == pytest.approx(special.expit(table @ best[1:] + best[0]), abs=0.01)


def test_a_boost_is_an_svm_on_terms_multiplied_by_rf():
    inside, table = CLASSES == 0, VECTORS.toarray()
    a, b = (table[inside] > 0).sum(axis=0), (table[~inside] > 0).sum(axis=0)
    boosted = table * np.log2(2 + a / np.maximum(1, b))
    expected = SVM().fit(boosted, np.column_stack([inside, ~inside])).predict_proba(boosted)
    ours = SVM(boost="rf").fit(VECTORS, np.column_stack([inside, ~inside])).predict_proba(VECTORS)
    assert ours[:, 0] == pytest.approx(expected[:, 0], abs=1e-4)


def test_naive_bayes_is_the_complement_one():
    expected = ComplementNB(alpha=0.1).fit(VECTORS, CLASSES).predict_proba(VECTORS)
    assert NaiveBayes().fit(VECTORS, CLASSES).predict_proba(VECTORS) == pytest.approx(
        expected, abs=1e-5
    )


@pytest.mark.parametrize("exclusive", [False, True])
@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_the_nets_gradient_is_its_losss_slope(exclusive, form):
    net, labels, inputs = NeuralNet("18x3", epochs=1), np.eye(3)[CLASSES], VECTORS.toarray()
    net.learn(inputs.astype(np.float32), labels > 0, exclusive)
    start = net.parameters_.astype(float) + np.random.default_rng(1).normal(
        0, 0.1, len(net.parameters_)
    )

    def loss(parameters):
        net.parameters_ = parameters
        scores = net.scores(inputs)
        return -np.log(np.where(labels, scores, 1 if exclusive else 1 - scores)).sum()

    training = LearningNet(net._layers(start), len(labels), exclusive)
    one_batch = np.arange(len(labels))[None], np.zeros(1)
    training.descend(form(inputs.astype(np.float32)), labels.astype(np.float32), *one_batch)
    gradient = np.concatenate([layer.ravel() for layer in training.gradients])
    steps = np.eye(len(start)) * 1e-6
    assert gradient == pytest.approx(
        [(loss(start + s) - loss(start - s)) / 2e-6 for s in steps], abs=1e-4
    )


def test_the_net_learns_what_no_line_can_and_follows_its_seed():
    points = np.random.default_rng(2).normal(size=(600, 2))
    classes = points.prod(axis=1) > 0
    first, again, other = (NeuralNet(seed=seed).fit(points, classes) for seed in (0, 0, 1))
    assert first.score(points, classes) > 0.95
    assert np.array_equal(first.parameters_, again.parameters_)
    assert not np.array_equal(first.parameters_, other.parameters_)
