"""`across.json` and `repeats.json`, in format 1, beside the runs that they list."""

import shutil
from pathlib import Path

import pytest

from textcat_cli import DataError, load_across, run

HERE = Path(__file__).parent


@pytest.fixture
def folder(tmp_path, stories):
    for name, count in (("train", 8), ("test", 6)):
        lines = [f"__label__{label} {' '.join(text.split())}\n" for text, label in stories(count)]
        (tmp_path / f"{name}.txt").write_text("".join(lines))
    corpus = {"path": tmp_path / "train.txt", "test": tmp_path / "test.txt", "folds": 2}
    config = {"corpora": {"a": corpus | {"repeats": 2}}, "grid": {"k": 2, "min_df": 1}}
    run(config, tmp_path / "out", jobs=1, report=False)
    shutil.copy(HERE / "across-1.json", tmp_path / "out/across.json")
    shutil.copy(HERE / "repeats-1.json", tmp_path / "out/a/repeats.json")
    return tmp_path / "out"


@pytest.mark.filterwarnings("ignore::textcat_cli.TextcatWarning")
def test_format_1_opens_and_a_newer_one_is_refused(folder):
    across = load_across(folder)
    assert (across.name, across.failed) == ("study", {"b": "it has no test documents."})
    assert len(across.repeats["a"].samples(across.cells[0].id)) == 4
    for record in (folder / "a/repeats.json", folder / "across.json"):
        record.write_text('{"format": 2}')
        with pytest.raises(DataError, match=rf"{record.name} .* newer textcat"):
            load_across(folder)
