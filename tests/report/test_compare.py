import json

import pytest

GOOD, BAD = "log-idf-svd12-logistic", "log-idf-svd1-mbr"


def test_the_difference_is_the_first_test_score_minus_the_second(textcat, plain_run):
    answer = json.loads(textcat("compare", plain_run.folder, BAD, GOOD, "--json").stdout)
    bad, good = (plain_run.cell(name).summary["test"]["micro_f1"] for name in (BAD, GOOD))
    low, high = answer["interval"]
    assert answer["difference"] == pytest.approx(bad - good)
    assert low < answer["difference"] < high < 0
    assert answer["p"] < 0.01
    said = textcat("compare", plain_run.folder, BAD, GOOD).stdout
    assert f"{GOOD} is better" in said
    assert "10,000 resamples" in said


def test_a_cell_against_itself(textcat, plain_run):
    answer = json.loads(textcat("compare", plain_run.folder, GOOD, GOOD, "--json").stdout)
    assert (answer["difference"], answer["interval"], answer["p"]) == (0, [0, 0], 1)


def test_it_goes_by_the_runs_score_and_weights(textcat, make_run):
    labels = ["apple"] * 5 + ["fig"] * 2 + ["lime"]
    run = make_run([{"k": [2, 8]}], labels, 133, select_by="weighted_pr_mean")
    one, other = run.cells
    answer = json.loads(textcat("compare", run.folder, one.id, other.id, "--json").stdout)
    expected = one.summary["test"]["weighted_pr_mean"] - other.summary["test"]["weighted_pr_mean"]
    assert answer["difference"] == pytest.approx(expected, abs=1e-12)


def test_with_no_test_part_it_uses_validation_and_says_so(textcat, make_run):
    run = make_run([{"k": [2, 8]}], corpus={"test": 0})
    result = textcat("compare", run.folder, *(cell.id for cell in run.cells), "--json")
    assert json.loads(result.stdout)["split"] == "validation"
    assert "no test part" in result.stderr


def test_a_mistyped_cell_gets_a_suggestion(textcat, plain_run):
    result = textcat("compare", plain_run.folder, GOOD, "log-idf-svd1-mrb", status=2)
    assert f"Did you mean '{BAD}'" in result.stderr


@pytest.mark.parametrize("words", [["compare", ".", "a", "b"], ["report", "."]])
def test_a_folder_that_is_no_run(textcat, words):
    assert "not a finished run" in textcat(*words, status=1).stderr
