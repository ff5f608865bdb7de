import csv
import json
from pathlib import Path

import pytest

import textcat_cli
from textcat_cli.features.vocabulary import Terms

CELLS = """
- {k: [4, 9], classifier: [mbr, neural, svm]}
- {global: mi, reduction: [svd, truncate], k: 5, classifier: [mbr, neural]}
- {global: [idf, rf], reduction: none, classifier: [mbr, logistic, naive_bayes], votes: distance}
- {reduction: none, classifier: [svm, neural], boost: rf, title_weight: 0.5,
   char_ngrams: 3-4, ngrams: 2}
- {global: 'mine:weight', k: 5, stem: english, threshold: per_category, at_least_one: true}
- {classifier: ensemble, members: [svm, {classifier: mbr, global: chi2}], k: 6, threshold: shared}
- {classifier: ensemble, members: [svm, mbr], k: 6, first_weight: 0.2, shortcut: 0.5}
"""


@pytest.mark.filterwarnings("ignore::textcat_cli.TextcatWarning")
@pytest.mark.parametrize("several", [False, True], ids=["one label", "several, with a parent"])
def test_every_kind_of_cell_predicts_what_a_refitted_run_scored(several, study, textcat, rows):
    Path("mine.py").write_text("def weight(counts):\n    return counts.sum(axis=0) ** -0.5\n")
    config = study(CELLS, several, top="refit: true\n" + "parents: {wheat: grain}" * several)
    run = textcat_cli.run(config, "run", jobs=1, report=False)
    assert len(run.cells) == 21
    for number, cell in enumerate(run.cells):
        textcat_cli.train("run", f"{number}.model", cell=cell.id, jobs=1)
    Path("mine.py").unlink()
    Path("train.csv").unlink()

    texts = [row["text"] for row in rows("test.csv")]
    for number, cell in enumerate(run.cells):
        model = textcat_cli.load_model(f"{number}.model")
        table = run.predictions(cell, "test")
        scored = [
            {name for name, on in zip(run.categories, row, strict=True) if on} for row in table
        ]
        assert list(map(set, model.predict(texts))) == scored, cell.id
        assert [set(model.predict([text])[0]) for text in texts[:5]] == scored[:5], cell.id
        assert (
            "crude" in model.explain("said crude barrel rig", ["oil"]).terms["oil"]
            or cell.settings["reduction"] == "truncate"
        ), cell.id
        evaluated = json.loads(textcat("evaluate", f"{number}.model", "test.csv", "--json").stdout)
        assert {name: evaluated[name] for name in cell.summary["test"]} == cell.summary["test"]


def test_a_refit_counts_each_members_terms_once(study, monkeypatch, tmp_path):
    grid = "[{classifier: ensemble, members: [svm, {classifier: svm, ngrams: 2}], reduction: none}]"
    textcat_cli.run(study(grid), tmp_path / "run", jobs=1, report=False)
    fitted, fit = [], Terms.fit
    monkeypatch.setattr(Terms, "fit", lambda *both: fitted.append(both[0].ngrams) or fit(*both))
    monkeypatch.setattr("textcat_cli.workflows.train.learn_confidence", lambda *_: None)
    textcat_cli.train(tmp_path / "run", tmp_path / "m", jobs=1)
    assert fitted == [1, 2]


def test_thirty_documents_are_enough(textcat, stories):
    with Path("few.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *stories(30)])
    printed = textcat("train", "few.csv", "--out", "m", "--jobs", 2).stdout
    assert "baseline" in printed
    assert "learned from 30 documents" in printed
    assert textcat_cli.load_run("m.run").manifest.config["corpus"]["folds"] == 5
    assert textcat_cli.load_model("m").predict(["crude barrel"]) == [["oil"]]
    widened = textcat(
        "train", "m.run/config.yaml", "--out", "m", "--jobs", 1, "--set", "grid.0.C=[0.3,1,3]"
    )
    assert "Running 2 cells" in widened.stderr


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("text,label\n" + "aa bb,one\naa cc,one\n" * 5, "one category"),
        (
            "text,label\n" + "".join(f"{c},{n % 2}\n" for n, c in enumerate("abcdefghijkl")),
            "no usable terms",
        ),
        ("alpha,beta,gamma\naa,bb,cc\n", "alpha"),
    ],
)
def test_documents_that_teach_nothing(textcat, table, message):
    Path("d.csv").write_text(table)
    assert message in textcat("train", "d.csv", "--out", "m", "--jobs", 1, status=1).stderr
    assert not Path("m").exists()


def test_refusals(textcat, study):
    config = study("[{k: 4, classifier: [mbr, 'sklearn.svm:SVC']}]")
    for arguments, message in [
        (["--out", "train.csv"], "also an input"),
        (["--out", "m", "--cell", "log-entropy-svd4-mrb"], "'log-entropy-svd4-mbr'"),
        (["--out", "m", "--cell", "log-entropy-svd4-sklearn.svm:SVC"], "holds no code"),
    ]:
        assert message in textcat("train", config, *arguments, status=2).stderr
    assert not Path("m.run").exists()


def test_a_run_whose_documents_have_changed_gives_no_model(textcat, study):
    textcat("run", study("[{k: 4}]"), "--out", "run", "--no-report", "--jobs", 1)
    Path("train.csv").write_text(Path("train.csv").read_text().replace("yen", "euro"))
    assert "have changed" in textcat("train", "run", "--out", "m", "--jobs", 1, status=1).stderr


def test_a_finished_run_can_only_be_told_where_its_files_are(textcat, study):
    textcat("run", study("[{k: 4}]"), "--out", "run", "--no-report", "--jobs", 1)
    train = ["train", "run", "--out", "m", "--jobs", 1, "--set"]
    assert "config.yaml instead" in textcat(*train, "grid.0.k=5", status=2).stderr
    Path("train.csv").rename("moved.csv")
    assert "Saved m" in textcat(*train, "corpus.path=moved.csv").stdout


def test_training_again_leaves_no_figure_of_the_old_results(textcat, study):
    textcat("train", study("[{k: [4, 5]}]"), "--out", "m", "--jobs", 1)
    textcat("report", "m.run")
    textcat("train", "m.run", "--out", "other", "--jobs", 1)
    assert list(Path("m.run/figures").iterdir())
    textcat("train", study("[{k: 6}]"), "--out", "m", "--jobs", 1)
    assert not list(Path("m.run/figures").iterdir())
