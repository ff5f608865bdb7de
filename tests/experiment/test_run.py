import csv
import json
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path

import numpy as np
import pytest

import textcat_cli

GRID = """
- {global: [idf, mi], k: [3, 8], classifier: [mbr, neural]}
- {reduction: none, classifier: svm}
"""
QUIET = ("--no-report", "--jobs", "1")
CELL = ["cell", "local", "global", "reduction", "k", "classifier"]
RATES = ["precision", "recall", "f1", "pr_mean"]


def test_the_four_files(textcat, study, rows):
    printed = textcat("run", study(GRID, several=True), *QUIET).stdout
    scores, summary, best = (rows(f"results/study/{n}.csv") for n in ("scores", "summary", "best"))
    counts = ["support", "tp", "fp", "fn", "tn"]
    assert list(scores[0]) == [*CELL, "split", "category", *counts, *RATES, "break_even"]
    overall = ["micro_precision", "micro_recall", "micro_f1", "macro_f1"]
    overall += ["weighted_pr_mean", "accuracy"]
    assert list(summary[0]) == [*CELL, "split", *overall]
    assert list(best[0]) == ["chosen_on", "category", *CELL, *RATES]
    assert (len(scores), len(summary), len(best)) == (9 * 2 * 4, 9 * 2, 2 * 4)
    assert summary[-1]["k"] == ""

    validation, test = scores[:4], scores[4:8]
    weighted = np.average(
        [float(r["pr_mean"]) for r in test], weights=[int(r["support"]) for r in validation]
    )
    assert float(summary[1]["weighted_pr_mean"]) == pytest.approx(weighted)
    for row in best:
        rivals = [
            r for r in scores if (r["split"], r["category"]) == (row["chosen_on"], row["category"])
        ]
        assert (
            row["cell"] == min(rivals, key=lambda r: (-float(r["f1"]), int(r["k"] or 999)))["cell"]
        )
    winner = max(summary[::2], key=lambda r: (float(r["micro_f1"]), -int(r["k"] or 999)))
    assert f"Winner: {winner['cell']}" in printed
    manifest = json.loads(Path("results/study/run.json").read_text())
    assert (manifest["format"], manifest["failed"], manifest["computed"]) == (4, [], 9)


def test_results_do_not_depend_on_jobs(textcat, study, csv_bytes):
    for jobs in (1, 3):
        textcat("run", study(GRID, several=True), "--no-report", "--jobs", jobs, "--out", jobs)
    assert csv_bytes("1") == csv_bytes("3")


@pytest.mark.filterwarnings("ignore::textcat_cli.TextcatWarning")
def test_changing_test_documents_changes_nothing_that_was_fitted(study, tmp_path):
    config = study(GRID, several=True, top="threshold: per_category")
    before = textcat_cli.run(config, tmp_path / "a", jobs=1, report=False)
    with (tmp_path / "test.csv").open("a", newline="") as file:
        csv.writer(file).writerows(
            [[f"wheat crude novelty {'yen ' * n}", "zinc"] for n in range(40)]
        )
    after = textcat_cli.run(config, tmp_path / "b", jobs=1, report=False)
    for old, new in zip(before.cells, after.cells, strict=True):
        assert np.array_equal(old.stored.thresholds, new.stored.thresholds[:4])
        assert np.array_equal(old.break_even["validation"], new.break_even["validation"][:4])
        for split, documents in before.truth.items():
            kept = after.predictions(new, split)[: len(documents), :4]
            assert np.array_equal(before.predictions(old, split), kept)


def test_terms_are_counted_once_and_each_weighting_fitted_once(textcat, study):
    Path("spy.py").write_text(
        "def weight(counts):\n    print('weighing')\n    return counts.sum(axis=0) ** -0.5\n"
    )
    config = study("[{global: 'spy:weight', min_df: [1, 2], k: [2, 4, 6], classifier: [mbr, svm]}]")
    stages = []
    with redirect_stdout(StringIO()) as printed:
        textcat_cli.run(config, jobs=1, report=False, progress=lambda name, _: stages.append(name))
    assert stages.count("Counting terms") == 1
    assert printed.getvalue().count("weighing") == 2


def test_a_dry_run_lists_the_plan_and_computes_nothing(textcat, study):
    config = study(GRID)
    printed = textcat("run", config, "--dry-run").stdout
    assert "log-mi-svd8-neural" in printed
    assert "9 cells. Counts of the terms: 1. SVDs: 2." in printed
    assert not Path("results").exists()

    # This weight leaves a file when it is called, in whichever process.
    called = Path("called").absolute()
    Path("spy.py").write_text(
        f"def weight(counts):\n    open({str(called)!r}, 'w').close()\n"
        "    return counts.sum(axis=0)\n"
    )
    spying = ("run", config, "--set", "grid=[{global: 'spy:weight', k: 3}]", *QUIET)
    textcat(*spying, "--dry-run")
    assert not called.exists()
    textcat(*spying)
    assert called.exists()

    # Without the documents, not even their terms can have been counted.
    Path("train.csv").write_bytes(b"\0 no table")
    assert textcat("run", config, "--dry-run").stdout == printed


def test_one_label_per_document_gives_exactly_one(study, tmp_path):
    run = textcat_cli.run(study(GRID), tmp_path / "a", jobs=1, report=False)
    assert all((run.predictions(cell, "test").sum(axis=1) == 1).all() for cell in run.cells)
    run = textcat_cli.run(study(GRID, top="categories: 2"), tmp_path / "b", jobs=1, report=False)
    assert len(run.truth["test"]) == 60
    assert not run.predictions(run.winner, "test").any(axis=1).all()


def test_an_unknown_category_is_refused_before_any_work(textcat, study):
    message = textcat(
        "run", study(GRID, top="categories:\n- oil\n- grian"), *QUIET, status=2
    ).stderr
    assert "study.yaml, line 8" in message
    assert "'grain'" in message
    assert not Path("results").exists()


def test_a_capped_k_warns_once(textcat, study):
    result = textcat("run", study("[{global: [idf, none], k: [90, 100]}]"), *QUIET)
    assert result.stderr.count("capped") == 1


def test_categories_missing_from_a_part_warn_and_score_zero(textcat, study, rows):
    config = study("[{k: 5}]")
    Path("test.csv").write_text("text,label\nbarrel crude,oil\n,=1+1\n")
    warnings = textcat("run", config, *QUIET).stderr
    assert "no training documents" in warnings
    assert "no test documents" in warnings
    last = rows("results/study/scores.csv")[-1]
    assert (last["category"], last["support"], last["f1"]) == ("'=1+1", "1", "0.0")


def test_folds_score_every_document_once(study, tmp_path):
    run = textcat_cli.run(
        study("[{k: 5}]", corpus="folds: 4"), tmp_path / "a", jobs=1, report=False
    )
    assert run.winner.tally["validation"].support.sum() == 150
    assert 0.7 < run.winner.summary["validation"]["accuracy"] < 1


def test_refit_changes_the_test_scores_only(study, tmp_path):
    plain, refitted = (
        textcat_cli.run(
            study("[{k: 4}]", True, top=f"refit: {refit}"), tmp_path / "a", jobs=1, report=False
        ).winner
        for refit in (False, True)
    )
    assert plain.summary["validation"] == refitted.summary["validation"]
    assert plain.summary["test"] != refitted.summary["test"]


def test_seeds_keep_the_split_and_the_mean_chooses(study, tmp_path):
    config = study("[{k: [2, 8], classifier: neural, epochs: 1, seed: [1, 2, 3]}]")
    run = textcat_cli.run(config, tmp_path / "a", jobs=1, report=False)
    assert [len(cells) for cells in run.ranking] == [3, 3]
    assert run.winner.id == "log-entropy-svd8-neural-epochs=1-seed=1"
    assert run.manifest.columns[5:] == ["seed"]


def test_without_a_validation_part(textcat, study, rows):
    textcat("run", study("[{k: [3, 5]}]", corpus="validation: 0"), *QUIET)
    assert {row["chosen_on"] for row in rows("results/study/best.csv")} == {"test"}
    tuned = study("[{threshold: shared}]", several=True, corpus="validation: 0")
    assert "tuned on validation" in textcat("run", tuned, *QUIET, status=2).stderr


def test_a_child_is_assigned_only_within_its_parent(study, tmp_path):
    grid = "[{reduction: none, classifier: svm, threshold: 0.05, hierarchy: [false, true]}, {k: 5}]"
    config = study(grid, several=True, top="parents: {wheat: oil}")
    run = textcat_cli.run(config, tmp_path / "a", jobs=1, report=False)
    child, parent = run.categories.index("wheat"), run.categories.index("oil")
    tables = [run.predictions(cell, "test") for cell in run.cells]
    assert [(t[:, child] & ~t[:, parent]).any() for t in tables] == [True, False, False]
    assert tables[1][:, child].any()


def test_real_reuters(needs_reuters, tmp_path):
    config = {"corpus": {"name": "reuters"}, "categories": 10, "grid": [{"global": "idf", "k": 50}]}
    run = textcat_cli.run(config, tmp_path / "a", jobs=1, report=False)
    assert run.manifest.corpus.counts["train"][:3] == [2305, 1242, 345]
    assert run.winner.summary["validation"]["micro_f1"] > 0.85


@pytest.mark.parametrize("top", ["categories: [oil, gain]", "parents: {oil: gain}"])
def test_a_dry_run_refuses_an_unknown_category(textcat, study, top):
    message = textcat("run", study("[{k: 4}]", top=top), "--dry-run", status=2).stderr
    assert "line 3" in message
    assert "Did you mean 'grain'?" in message


def test_a_key_of_a_block_at_the_top_is_shown_its_place(textcat, study):
    refused = textcat("run", study("[{k: 4}]"), "--set", "classifier=svm", status=2)
    assert "grid.0.classifier" in refused.stderr


def test_workers_limit_every_matrix_library_to_one_thread(textcat, study, monkeypatch):
    """Apple's Accelerate obeys only its variable, and only if that is set as a process starts."""
    monkeypatch.setenv("VECLIB_MAXIMUM_THREADS", "8")
    Path("threads.py").write_text(
        "import os\ndef weight(counts):\n"
        "    assert os.environ['VECLIB_MAXIMUM_THREADS'] == '1'\n"
        "    return counts.sum(axis=0)\n"
    )
    textcat("run", study("[{global: 'threads:weight', k: 3}]"), "--no-report", "--jobs", 2)


def test_a_hierarchy_names_categories_in_any_spelling(stories):
    texts, cells = zip(*stories(90, several=True), strict=True)
    labels = [cell.split("|") for cell in cells]
    clean, typed = (
        textcat_cli.fit(texts, labels, {"parents": parents, "grid": {"k": 5}}, jobs=1)
        for parents in ({"wheat": "grain"}, {"Wheat": "GRAIN"})
    )
    assert typed.rule.parents == clean.rule.parents != ()
    assert typed.predict(texts) == clean.predict(texts)
