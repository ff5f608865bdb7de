"""Columns of parents and children: a prediction is one path, with a promise at each level."""

import csv
import json
import random
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, strategies as st

import textcat_cli
from textcat_cli.confidence.promise import LevelEvidence, level_promises
from textcat_cli.levels import Tree, path_label, steps_of

pytestmark = pytest.mark.filterwarnings("ignore::textcat_cli.TextcatWarning")

# `Other` has two parents, `login` is named like its parent, and `spam` has no child.
WORDS = {
    ("billing", "refund"): "invoice charge refund",
    ("billing", "fee > 10"): "invoice charge fee",
    ("billing", "Other"): "invoice charge misc",
    ("shipping", "late"): "parcel courier late",
    ("shipping", "lost"): "parcel courier lost",
    ("shipping", "Other"): "parcel courier misc",
    ("login", "login"): "password account locked",
    ("login", "reset"): "password account reset",
    ("spam", ""): "winner lottery prize",
}
PATHS = [[name for name in path if name] for path in WORDS]
FILLER = [f"word{letter}{other}" for letter in "abcdefgh" for other in "abcdefgh"]
FOUR = " ".join(FILLER[:4])  # as many as each ticket has
COLUMNS = "corpus.labels=[category, subcategory]"
QUICK = ["grid=[{classifier: svm, reduction: none}]", "corpus.related=ignore", "corpus.folds=3"]


def tickets(count, seed=0):
    """Three texts in ten lack the word that tells their child."""
    draw = random.Random(seed)
    for number in range(count):
        path, words = list(WORDS.items())[number % len(WORDS)]
        words = words.split()[: 2 if draw.random() < 0.3 else 3] + draw.sample(FILLER, 4)
        yield [" ".join(words), *path]


def write(path, rows, header=("text", "category", "subcategory")):
    with Path(path).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    return path


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("levels")
    source = write(folder / "train.csv", tickets(630))
    textcat_cli.train(source, folder / "m.model", overrides=[COLUMNS, *QUICK], jobs=1)
    write(folder / "new.csv", tickets(450, seed=1))
    return folder / "m.model"


@pytest.fixture(scope="module")
def model(saved):
    return textcat_cli.load_model(saved)


@pytest.fixture
def new(saved):
    return saved.with_name("new.csv")


@pytest.fixture
def train(textcat):
    """Train on the rows, and return the model and the warnings."""

    def run(rows, *overrides, header=("text", "category", "subcategory"), status=0):
        write("train.csv", rows, header)
        options = [word for one in (COLUMNS, *QUICK, *overrides) for word in ("--set", one)]
        done = textcat(
            "train", "train.csv", "--out", "m.model", "--jobs=1", *options, status=status
        )
        return None if status else textcat_cli.load_model("m.model"), " ".join(done.stderr.split())

    return run


def test_a_prediction_is_a_path_in_the_names_of_the_file(model):
    assert model.predict(WORDS.values()) == PATHS


@given(
    words=st.lists(st.sampled_from([*" ".join(WORDS.values()).split(), "unheard"]), max_size=6),
    precision=st.sampled_from([None, 0.8, 0.95]),
    min_score=st.sampled_from([0, 0.5]),
)
def test_every_prediction_is_a_path_or_the_start_of_one(model, words, precision, min_score):
    (found,) = model.predictions([" ".join(words)], min_score, confidence=True, precision=precision)
    assert found.labels in [path[:end] for path in PATHS for end in range(3)]
    assert found.labels in PATHS or precision or min_score
    chance = found.probabilities
    assert chance["login"] == pytest.approx(chance["login > login"] + chance["reset"], abs=1e-5)
    parents = ("billing", "shipping", "login", "spam")
    assert sum(map(chance.get, parents)) == pytest.approx(1, abs=1e-5)


def test_the_parent_alone_is_given_where_only_it_is_sure(model):
    texts = [f"invoice charge refund {FOUR}", f"invoice charge {FOUR}", "Guten Morgen"]
    whole, parent, neither = model.predictions(texts, precision=0.95)
    assert [whole.labels, parent.labels, neither.labels] == [PATHS[0], ["billing"], []]
    assert whole.confidence == whole.probabilities["refund"]
    assert parent.confidence == parent.probabilities["billing"]


def test_evaluate_scores_each_level_as_predict_labels_it(model, new, rows):
    documents = rows(new)
    texts, found = (
        [row["text"] for row in documents],
        textcat_cli.evaluate(model, new, precision=0.95),
    )
    truth = [[name for name in (row["category"], row["subcategory"]) if name] for row in documents]
    every, sure = model.predict(texts), model.predict(texts, precision=0.95)
    for end, level in enumerate(found.details["levels"], 1):
        right = [ours[:end] == true[:end] for ours, true in zip(every, truth, strict=True)]
        kept = [one for one, ours in zip(right, sure, strict=True) if len(ours) >= end]
        assert level["accuracy"] == pytest.approx(np.mean(right))
        assert level["coverage"] == pytest.approx(len(kept) / len(texts))
        assert level["precision_given"] == pytest.approx(np.mean(kept))
    parents, children = found.details["levels"]
    assert (parents["baseline"], children["baseline"]) == pytest.approx((3 / 9, 1 / 9))
    assert children["accuracy"] == found.scores["accuracy"] < 0.9
    assert 0.95 <= children["precision_given"] == found.scores["precision_given"] < 1
    assert parents["coverage"] > 0.95 > 0.75 > children["coverage"] > 0.5


def test_a_child_is_promised_on_the_documents_that_keep_their_parent():
    """Of 200 documents, the 100 with an unsure parent have the surest children, and are wrong."""
    probabilities = np.repeat([[0.99, 0.6], [0.7, 0.7]], 100, axis=0)
    right = np.repeat([[True, True], [False, False]], 100, axis=0)
    evidence = LevelEvidence(probabilities, right | True, right, probabilities, np.arange(200))
    assert [(one.coverage, one.observed) for one in level_promises(evidence, 0.9)] == [(0.5, 1)] * 2


def test_parents_are_given_where_no_child_can_be_promised(train, textcat):
    guesswork = [[" ".join(t.split()[:2] + t.split()[-4:]), *path] for t, *path in tickets(270)]
    model, _ = train(guesswork)
    assert [level["coverage"][1]["coverage"] for level in model.info()["levels"]] == [1, 0]
    done = textcat("predict", "m.model", "--precision", 0.9, stdin=guesswork[0][0])
    assert json.loads(done.stdout)["labels"] == ["billing"]
    assert "cannot be promised for 'subcategory'" in done.stderr
    textcat("predict", "m.model", "--precision", 0.999, stdin="invoice", status=1)


def test_info_shows_each_level(saved, model, textcat):
    parents, children = model.info()["levels"]
    assert parents["categories"] == ["billing", "login", "shipping", "spam"]
    assert children["accuracy"] == model.info()["validation"]["accuracy"] < parents["accuracy"]
    printed = " ".join(textcat("info", saved).stdout.split())
    assert f"subcategory {children['accuracy']:.4f} 0.1111" in printed
    assert f"subcategory 0.95 {children['coverage'][2]['coverage']:.4f}" in printed


def test_top_ranks_children_and_explain_covers_the_path(saved, textcat, rows):
    write("in.csv", [["parcel courier misc"], ["password account locked"]], ["text"])
    textcat("predict", saved, "in.csv", "--top", 99, "--explain", "--confidence", "--out", "o.csv")
    other, login = rows("o.csv")
    assert (other["predicted"], other["top_1"]) == ("shipping|Other", "shipping > Other")
    assert "top_9" in other
    assert "top_10" not in other
    assert login["predicted"] == "login|login"
    assert "login > login: locked" in login["terms"]


def test_a_table_of_its_own_predictions_scores_as_the_model_does(saved, new, textcat):
    textcat("predict", saved, new, "--out", "theirs.csv")
    found = textcat_cli.evaluate("theirs.csv", new, against=saved)
    assert found.scores["difference"] == 0
    assert found.details["levels"] == textcat_cli.evaluate(saved, new).details["levels"]


def test_a_file_to_score_may_have_new_and_misfiled_children(model, tmp_path):
    rows = [["invoice charge refund", *path] for path in (PATHS[0], ["Billing ", "tax"], PATHS[3])]
    rows.append(["parcel courier late", "billing", "late"])
    found = textcat_cli.evaluate(model, write(tmp_path / "odd.csv", rows))
    assert [level["accuracy"] for level in found.details["levels"]] == [2 / 4, 1 / 4]


@pytest.mark.parametrize("labelled", [True, False])
def test_count_gives_a_parent_the_sum_of_its_children(model, tmp_path, labelled):
    rows = [row if labelled else [row[0], "", ""] for row in tickets(450, 2) if row[1] != "spam"]
    header = ("text", "category", "subcategory") if labelled else ("text", "a", "b")
    shares = textcat_cli.count(model, write(tmp_path / "count.csv", rows, header)).shares
    assert shares.keys() == set(model.categories)
    login, children = shares["login"], (shares["login > login"], shares["reset"])
    assert login.share == pytest.approx(sum(child.share for child in children))
    assert login.low < 2 / 8 < login.high < login.low + 0.15
    assert shares["spam"].share < 0.01


def test_drift_suggest_and_report_take_such_a_model(saved, model, new):
    found = textcat_cli.drift(model, new)
    expected = {one.level: one.coverage for one in found.expected if one.precision == 0.95}
    scored = textcat_cli.evaluate(model, new, precision=0.95).details["levels"]
    assert not found.drifted
    assert expected == {level["level"]: level["coverage"] for level in scored}
    for one in textcat_cli.suggest(model, new, count=5):
        assert one.predicted in PATHS
        assert len(one.text.split()) == 6  # it lacks the word that tells its child
    page = textcat_cli.write_report(saved.with_name("m.model.run")).read_text(encoding="utf-8")
    assert "These figures are for whole paths" in page


def test_an_audit_corrects_a_path(train, textcat, rows):
    documents = [row for row in tickets(400) if len(row[0].split()) == 7]
    wrong = next(row for row in documents if row[2] == "login")
    wrong[1:] = "shipping", "late"
    write("train.csv", documents)
    textcat("audit", "train.csv", "--set", COLUMNS, "--count", 1, "--jobs", 1, "--out", "found.csv")
    (suspect,) = rows("found.csv")
    assert (suspect["label"], suspect["suggested"]) == ("shipping|late", "login|login")
    write("fix.csv", [[suspect["id"], wrong[0], suspect["suggested"]]], ("id", "text", "label"))
    train(documents, "corpus.corrections=fix.csv")
    corpus = textcat_cli.load_run("m.model.run").manifest.corpus
    counts = dict(zip(corpus.categories, corpus.counts["train"], strict=True))
    assert counts["login > login"] == 1 + sum(row[2] == "login" for row in documents)


def test_the_columns_may_come_in_any_order_and_spelling(train):
    documents = list(tickets(180))
    documents[0][1:], documents[3][2] = ("BILLING ", "Refund."), "delayed"
    model, _ = train(
        documents, "corpus.labels=[subcategory, category]", "corpus.rename={delayed: late}"
    )
    assert model.predict(WORDS.values()) == PATHS
    assert len(model.categories) == 12


def test_a_few_misfiled_rows_are_named_and_left_out(train):
    documents = list(tickets(180))
    documents[0][1], documents[5][1] = "shipping", ""
    model, said = train(documents)
    assert "left out 2 rows with a child under an unusual parent" in said
    assert "(first ids: 1, 6)" in said
    assert (model.info()["documents"], len(model.categories)) == (178, 12)
    model, said = train(documents, "corpus.levels=true")
    assert "shipping > refund" in model.categories


def test_many_misfiled_rows_are_named_as_the_cause(train):
    documents = list(tickets(180))
    for row in documents[:36]:
        row[1] = "spam" if row[1] != "spam" else row[1]
    model, said = train(documents)
    assert "look like levels, but there are 24 rows" in said
    assert "levels" not in model.info()


def test_a_parent_with_no_child_is_an_answer_of_its_own(train):
    vague = [[f"invoice general question {word}", "billing", ""] for word in FILLER[:12]]
    model, said = train([*tickets(180), *vague])
    assert "12 rows with a parent but none of its children" in said
    assert model.predict(["invoice general question", WORDS["billing", "refund"]]) == [
        ["billing"],
        ["billing", "refund"],
    ]


@pytest.mark.parametrize("second", ["crossed", "skewed", "tags"])
def test_columns_that_are_no_hierarchy_are_separate_labels(train, second):
    draw, parents = random.Random(0), ["billing", "shipping", "login", "spam"]
    choices = {"crossed": ["high", "low"], "skewed": ["high", *["low"] * 30], "tags": parents}
    model, said = train(
        [[text, top, draw.choice(choices[second])] for text, top, _ in tickets(270)]
    )
    assert "levels" not in model.info()
    assert "level" not in said
    assert set(model.categories) == {*parents, *choices[second]}


def test_three_levels(train):
    teams = {"billing": "office", "login": "office", "shipping": "depot", "spam": "depot"}
    model, _ = train(
        [[*row, teams[row[1]]] for row in tickets(360)],
        "corpus.labels=[category, subcategory, team]",
        header=("text", "category", "subcategory", "team"),
    )
    assert [level["level"] for level in model.info()["levels"]] == [
        "team",
        "category",
        "subcategory",
    ]
    assert model.predict(WORDS.values()) == [[teams[path[0]], *path] for path in PATHS]
    assert model.predict([f"parcel courier {FOUR}"], precision=0.9) == [["depot", "shipping"]]


def test_lists_are_paths_on_request():
    texts, paths = zip(*((text, path) for text, *path in tickets(180)), strict=True)
    model = textcat_cli.fit(texts, paths, overrides=[*QUICK, "corpus.levels=true"], jobs=1)
    assert model.predict(["parcel courier misc", "lottery prize"]) == [PATHS[5], ["spam"]]


@pytest.mark.parametrize("override", ["corpus.levels=false", "parents={refund: billing}"])
def test_separate_labels_can_be_asked_for(train, override):
    model, _ = train(tickets(180), override)
    assert "levels" not in model.info()
    assert "Other" in model.categories


@pytest.mark.parametrize("override", ["categories=3", "corpus.unlabelled=negative"])
def test_what_does_not_go_with_levels_is_refused(train, override):
    _, said = train([*tickets(180), ["hello", "", ""]], override, status=2)
    assert "--set corpus.levels=false" in said


def test_an_earlier_run_keeps_its_separate_labels(train, textcat):
    model, _ = train(tickets(180), "corpus.levels=false")
    record = json.loads(Path("m.model.run/run.json").read_text())
    del record["config"]["corpus"]["levels"], record["corpus"]["levels"]
    Path("m.model.run/run.json").write_text(json.dumps(record | {"format": 3}))
    again = textcat_cli.train("m.model.run", "again.model", jobs=1)
    assert again.categories == model.categories


def test_a_tree_pools_its_paths():
    tree = Tree(["top", "sub"], ["a > x", "b > x", "a > y", "a"])
    assert tree.categories == ("a", "b", "a > x", "b > x", "y")
    assert tree.pooled(np.array([4.0, 3, 2, 1]), np.add).tolist() == [7, 3, 4, 3, 2]
    assert tree.categories_of(["X", "b"]) == ("b", "b > x")
    assert tree.categories_of(["y"]) == ("a", "y")


@given(st.lists(st.text("a> ", min_size=1).map(str.strip).filter(bool), min_size=1, max_size=3))
def test_any_names_make_a_label_that_gives_them_back(steps):
    assert steps_of(path_label(steps)) == tuple(steps)


def without_children(rows, every):
    return [[*row[:2], row[2] * bool(number % every)] for number, row in enumerate(rows)]


def test_siblings_that_are_hard_to_tell_apart_leave_their_parents_interval_narrow(train):
    model, _ = train(without_children(tickets(630), 20))
    billing = textcat_cli.count(
        model, write("pile.csv", [r[:1] for r in tickets(450, 1)], ["text"])
    )
    share = billing.shares["billing"]
    assert 0.25 < share.low < 1 / 3 < share.high < 0.42


def test_evaluate_leaves_out_rows_that_lack_their_child(saved, textcat):
    rows = without_children(tickets(450, seed=1), 7)
    whole = [row for row in rows if row[2] or row[1] == "spam"]
    both = [textcat("evaluate", saved, write("e.csv", one), "--json") for one in (rows, whole)]
    assert both[0].stdout == both[1].stdout
    assert f"left out {len(rows) - len(whole)} rows" in both[0].stderr
    write("e.csv", [["invoice fee", "billing", ""]])
    assert "Fill in the children" in textcat("evaluate", saved, "e.csv", status=1).stderr


def test_a_child_with_no_parent_gets_its_only_one(train):
    write("test.csv", [[text, "", child] for text, _, child in tickets(90, seed=1) if child])
    _, said = train(tickets(270), "corpus.test=test.csv")
    assert "the test documents: left out 30 rows" in said  # `Other` twice, and `login`
    assert len(textcat_cli.load_run("m.model.run").truth["test"]) == 50


def test_a_correction_must_say_which_parent_it_means(train):
    rows = list(tickets(270))
    write("fixes.csv", [[1, rows[0][0], "Other"]], ("id", "text", "label"))
    assert "several parents" in train(rows, "corpus.corrections=fixes.csv", status=1)[1]


def test_levels_may_be_numbers(train):
    rows = [[row[0], n % 9 // 3, 10 + n % 9] for n, row in enumerate(tickets(270))]
    assert train(rows, "corpus.levels=true")[0].predict([rows[4][0]])[0][0] == "1"
