"""The JSON records of runs and studies: `run.json`, `across.json` and `repeats.json`."""

import json
import shutil
from pathlib import Path

import pytest

from textcat_cli import DataError, load_across, run

HERE = Path(__file__).parent
# A stored sample of each record in today's format. Other keys need a new format and a new sample.
SAMPLES = {
    "a/run.json": "run-4/run.json",
    "a/repeats.json": "repeats-1.json",
    "across.json": "across-1.json",
}

pytestmark = pytest.mark.filterwarnings("ignore::textcat_cli.TextcatWarning")


@pytest.fixture
def folder(tmp_path, stories):
    """A study of one corpus, with two draws of its split, and a cell that fails."""
    for name, count in (("train", 8), ("test", 6)):
        lines = [f"__label__{label} {' '.join(text.split())}\n" for text, label in stories(count)]
        (tmp_path / f"{name}.txt").write_text("".join(lines))
    corpus = {"path": tmp_path / "train.txt", "test": tmp_path / "test.txt", "folds": 2}
    grid = {"k": 2, "min_df": 1, "classifier": ["mbr", "sklearn.naive_bayes:MultinomialNB"]}
    config = {"corpora": {"a": corpus | {"repeats": 2}}, "grid": grid}
    run(config, tmp_path / "out", jobs=1, report=False)
    return tmp_path / "out"


def test_each_record_is_written_with_the_keys_of_its_format(folder):
    for name, sample in SAMPLES.items():
        now, then = (json.loads(path.read_bytes()) for path in (folder / name, HERE / sample))
        assert (now["format"], list(now)) == (then["format"], list(then))
        if name == "a/run.json":
            assert list(now["corpus"]) == list(then["corpus"])
            assert list(now["cells"][0]) == list(then["cells"][0])
            assert list(now["failed"][0]) == ["cell", "reason"]


def test_stored_study_records_open(folder):
    shutil.copy(HERE / "across-1.json", folder / "across.json")
    shutil.copy(HERE / "repeats-1.json", folder / "a/repeats.json")
    across = load_across(folder)
    assert (across.name, across.failed) == ("study", {"b": "it has no test documents."})
    assert len(across.repeats["a"].samples(across.cells[0].id)) == 4


def test_a_newer_or_damaged_record_is_refused_by_name(folder):
    for path in (folder / name for name in SAMPLES):
        whole = json.loads(path.read_bytes())
        path.write_text(json.dumps({"format": whole["format"] + 1}))
        with pytest.raises(DataError, match=rf"{path.name} .* newer textcat"):
            load_across(folder)
        for damaged in ([], {}, {"format": 1}, whole | {"format": 0}, whole | {"format": "1"}):
            path.write_text(json.dumps(damaged))
            with pytest.raises(DataError, match=f"{path.name} is damaged"):
                load_across(folder)
        path.write_text(json.dumps(whole))
