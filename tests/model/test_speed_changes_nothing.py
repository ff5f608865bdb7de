import re
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import psutil
import pytest
import scipy
from numpy.lib import NumpyVersion

import textcat_cli
from textcat_cli.workflows.overlapping import SharedOut, overlapped

STORED = Path(__file__).parents[1] / "formats/release-1.0/models/svm-characters-title.model"


@pytest.fixture
def early_workers(monkeypatch):
    monkeypatch.setattr("textcat_cli.workflows.overlapping.ITEMS_BEFORE_WORKERS", 10)
    monkeypatch.setattr("textcat_cli.work.Work.cores", 2)


def test_predict_writes_the_same_at_any_jobs(tmp_path, monkeypatch, early_workers):
    monkeypatch.setattr("textcat_cli.workflows.predict.BATCH_SIZES", (3, 3))
    model = textcat_cli.load_model(STORED)
    words = re.findall(r"[a-z]{5,}", (STORED.parents[1] / "study/tickets.csv").read_text("utf-8"))[
        :40
    ]
    (tmp_path / "in.csv").write_text("\n".join(["text", *words]))
    for jobs in (1, 3):
        textcat_cli.predict(model, tmp_path / "in.csv", tmp_path / f"{jobs}.csv", jobs=jobs)
    assert (tmp_path / "1.csv").read_text().count("\n") == 41
    assert (tmp_path / "1.csv").read_text() == (tmp_path / "3.csv").read_text()


def test_a_long_job_moves_to_workers_and_their_error_is_raised_here(early_workers):
    own = psutil.Process()
    before = len(own.children())
    with closing(SharedOut(sum, threads=2)) as shared_out:
        assert (shared_out([1] * 10), len(own.children())) == (10, before)
        assert (shared_out([1, 2]), len(own.children())) == (3, before + 1)
        with pytest.raises(TypeError):
            shared_out(["no number"])
        assert shared_out([4]) == 4
    assert len(own.children()) == before


def test_what_was_read_is_answered_before_an_error_in_reading():
    def batches():
        yield from range(5)
        raise textcat_cli.DataError("row 6")

    answers = []
    with pytest.raises(textcat_cli.DataError):
        answers.extend(overlapped(str, batches(), 3, lambda: False))
    assert answers == list("01234")


@pytest.mark.parametrize(("dry", "ahead"), [(True, 0), (False, 3)])
def test_reading_keeps_a_bounded_way_ahead_and_none_when_the_input_is_dry(dry, ahead):
    batches = iter(range(100))
    assert next(overlapped(str, batches, 3, lambda: dry)) == "0"
    assert next(batches) == 1 + ahead


def test_the_shares_of_a_stored_model_are_joined():
    pipelines = textcat_cli.load_model(STORED).members[0].pipelines
    assert [len(one.group.categories) for one in pipelines] == [7, 1]  # the last has a parent


def test_predict_imports_nothing_that_only_training_needs():
    command = [sys.executable, "-X", "importtime", "-m", "textcat_cli", "predict", STORED]
    done = subprocess.run(command, input="a refund", capture_output=True, text=True, check=True)
    imported = {line.rpartition("| ")[2].strip() for line in done.stderr.splitlines()}
    # Python does not list a package that was loaded lazily, only the modules inside it.
    imported |= {name.rpartition(".")[0] for name in imported}
    assert "scipy.sparse" in imported
    assert not imported & {"sklearn", "numba", "joblib", "nltk", "scipy.stats"}
    # Older versions of SciPy import it themselves.
    assert "scipy.linalg" not in imported or NumpyVersion(scipy.__version__) < "1.17.0"


def test_a_corpus_that_is_counted_for_each_fit_gives_the_same_model(study, tmp_path, monkeypatch):
    cells = "{classifier: [svm, mbr], local: [log, bm25], global: [entropy, mi], k: 5}"
    config = study(f"[{cells}, {{classifier: svm, reduction: none, char_ngrams: 2-3}}]")
    with (tmp_path / "train.csv").open("a") as file:
        file.write(f"{'wheat ' * 300},grain\n")  # more than a byte can count
    results = []
    for most in (10**9, 0):
        monkeypatch.setattr("textcat_cli.features.vocabulary.MOST_COUNTED", most)
        model = textcat_cli.train(config, tmp_path / f"{most}.model", jobs=1)
        run = textcat_cli.load_run(tmp_path / f"{most}.model.run")
        scores = [run.scores(cell, "test").tolist() for cell in run.cells]
        results.append([scores, list(model.predictions(["wheat crude said"]))])
    assert results[0] == results[1]
