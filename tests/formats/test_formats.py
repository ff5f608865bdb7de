"""What earlier releases stored still opens. The samples beside this file are never regenerated."""

import json
import shutil
from importlib.util import find_spec
from pathlib import Path

import pytest

from textcat_cli import count, drift, load_model, load_run
from textcat_cli.encoders.sources import LIBRARIES
from textcat_cli.migrations import CURRENT_FORMAT

HERE = Path(__file__).parent


@pytest.mark.parametrize("version", range(1, CURRENT_FORMAT["model"] + 1))
def test_a_stored_model_predicts_what_it_did(version):
    model, expected = stored(f"model-{version}")
    for prediction, then in zip(model.predictions(expected), expected.values(), strict=True):
        assert prediction.labels == then["labels"]
        assert prediction.scores == pytest.approx(then["scores"], abs=1e-5)
    assert model.explain("crude barrel").neighbours


def stored(name):
    return load_model(HERE / f"{name}.model"), json.loads((HERE / f"{name}.json").read_text())


@pytest.mark.parametrize("name", ["model-2", "model-2-one-label", "model-3", "model-4", "model-5"])
def test_a_stored_model_is_as_sure_as_it_was(name):
    model, expected = stored(name)
    for text, then in expected.items():
        (now,) = model.predictions([text], confidence=True)
        assert now.scores == pytest.approx(then["scores"], abs=1e-4)
        assert now.confidence == pytest.approx(then["confidence"], abs=1e-4)
        assert model.predict([text], precision=0.5) == [then["sure"]]


@pytest.mark.skipif(not all(map(find_spec, LIBRARIES)), reason="it needs the extra `encoders`")
def test_stored_encoders_score_as_they_did():
    """One frozen and one fine-tuned. They compute in bfloat16 where the processor has it."""
    model, expected = stored("model-2-encoders")
    for now, then in zip(model.predictions(expected), expected.values(), strict=True):
        assert now.scores == pytest.approx(then["scores"], abs=0.03)


@pytest.mark.parametrize("version", range(1, CURRENT_FORMAT["run"] + 1))
def test_a_stored_run_opens_whole(version, textcat, rows):
    shutil.copytree(HERE / f"run-{version}", "run")
    run = load_run("run")
    for row in rows("run/summary.csv"):
        summary = run.cell(row["cell"]).summary[row["split"]]
        assert summary == pytest.approx({name: float(row[name]) for name in summary})
    textcat("report", "run")
    assert run.winner.id in Path("run/report.html").read_text(encoding="utf-8")


def test_what_format_3_knows_of_relatives_is_kept(textcat):
    quoting = "You wrote: official drilling fell > talks silo silo market tonnes price silo"
    lines = ["text,label,customer", f"{quoting},grain,", "crude rig,oil,c1", "yen,money,"]
    Path("new.csv").write_text("\n".join(lines))
    found = json.loads(textcat("evaluate", HERE / "model-3.model", "new.csv", "--json").stdout)
    assert found["related"] == 2
    assert load_model(HERE / "model-3.model").info()["baseline"] == pytest.approx(1 / 3)
    assert len(set(load_run(HERE / "run-3").groups["validation"])) == 30


def test_a_stored_model_counts_and_watches_as_it_did(stories, tmp_path):
    texts = [" ".join(text.split()) for text, label in stories(300, seed=7) if label != "oil"]
    (file := tmp_path / "new.txt").write_text("\n".join(texts))
    model = load_model(HERE / "model-5.model")
    shares = count(model, file).shares
    assert [shares[name].share for name in ("grain", "oil")] == pytest.approx([0.5, 0], abs=0.06)
    assert not drift(model, file).drifted
    file.write_text("\n".join([*texts, *(f"said the week {'a' * n} talks" for n in range(80))]))
    assert drift(model, file).drifted


def test_a_stored_model_of_two_levels_withholds_what_it_did():
    model, expected = stored("model-6")
    assert model.predict(expected, precision=0.95) == [then["sure"] for then in expected.values()]
    assert {len(then["sure"]) for then in expected.values()} == {0, 1, 2}
    assert [level["level"] for level in model.info()["levels"]] == ["sector", "topic"]


def test_a_newer_run_is_refused_by_name(textcat):
    Path("run").mkdir()
    Path("run/run.json").write_text('{"format": 99}')
    assert "format 99" in textcat("report", "run", status=1).stderr
