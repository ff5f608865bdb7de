"""A model holds its encoder as ONNX, and needs no torch."""

import json
import pickle
import shutil
import subprocess
import sys
import threading
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import textcat_cli
from textcat_cli.encoders import sources
from textcat_cli.encoders.sources import Pretrained

TEXTS = ["wheat harvest crop said", "crude refinery barrel", "", "bank rate " * 40]
WITHOUT_TORCH = """
import sys
class Absent:
    def find_spec(self, name, *_):
        if name in ("torch", "transformers", "sentence_transformers", "onnxscript", "safetensors"):
            raise ModuleNotFoundError(name)
sys.meta_path.insert(0, Absent())
from textcat_cli.encoders import sources
sources.EXTRAS["encoders"] = ("not_installed",)
from textcat_cli.cli.main import main
main()
"""


def without_torch(*words, stdin=""):
    command = [sys.executable, "-c", WITHOUT_TORCH, *map(str, words)]
    return subprocess.run(command, input=stdin, text=True, capture_output=True, check=False)


@pytest.fixture(scope="module")
def network(tiny):
    return Pretrained.find(str(tiny)).exported()


@pytest.fixture(scope="module")
def unrounded(tiny):
    from textcat_cli.encoders.export import export

    return export(Pretrained.find(str(tiny)).trainable(), "tiny", rounded=False)


@pytest.fixture
def published(tiny, unrounded, tmp_path):
    """A folder with ONNX in place of torch's weights."""
    folder = shutil.copytree(tiny, tmp_path / "published")
    (folder / "model.safetensors").unlink()
    (folder / "onnx").mkdir()
    (folder / "onnx/model.onnx").write_bytes(unrounded.files["network.onnx"])
    return folder


def write_pooling(folder, pooling, more_modules=()):
    kinds = ["Transformer", "Pooling", *more_modules]
    modules = [{"type": f"sentence_transformers.models.{k}", "path": f"1_{k}"} for k in kinds]
    (folder / "modules.json").write_text(json.dumps(modules))
    (folder / "1_Pooling").mkdir()
    (folder / "1_Pooling/config.json").write_text(json.dumps(pooling))


def test_each_kind_of_encoder_predicts_and_explains_without_torch(textcat, study, tiny):
    members = "[kernel, {classifier: fine_tuned, epochs: 1}, few_shot]"
    config = study(f"[{{classifier: ensemble, encoder: '{tiny}', members: {members}}}]")
    textcat("train", config, "--out", "m.model", "--jobs", 1)
    command, stdin = ("predict", "m.model", "--explain", "--confidence"), "\n".join(TEXTS[:2])
    alone = without_torch(*command, stdin=stdin)
    assert alone.stdout == textcat(*command, stdin=stdin).stdout, alone.stderr
    assert json.loads(alone.stdout.splitlines()[1])["terms"]["oil"]
    with zipfile.ZipFile("m.model") as archive:
        assert not any(b"site-packages" in archive.read(name) for name in archive.namelist())


@pytest.mark.parametrize("cell", ["classifier: kernel", "classifier: fine_tuned, epochs: 1"])
def test_the_saved_model_gives_the_scores_that_the_run_reported(study, rows, tiny, tmp_path, cell):
    config = study(f"[{{encoder: '{tiny}', {cell}}}]", top="refit: true")
    textcat_cli.train(config, tmp_path / "m.model", jobs=1)
    run = textcat_cli.load_run(tmp_path / "m.model.run")
    texts = [row["text"] for row in rows(tmp_path / "test.csv")]
    saved = textcat_cli.load_model(tmp_path / "m.model").assess(texts).scores
    # A run stores its log odds in half precision.
    assert saved == pytest.approx(run.scores(run.winner, "test"), rel=2e-3)


def test_it_is_in_int8_and_near_the_original(network, unrounded):
    assert b"MatMulInteger" in network.files["network.onnx"]
    assert b"MatMulInteger" not in unrounded.files["network.onnx"]
    assert network.encode(TEXTS) == pytest.approx(unrounded.encode(TEXTS), abs=0.02)


def test_an_encoder_that_int8_would_harm_stays_in_float32(tiny):
    import torch

    from textcat_cli.encoders.export import export

    original = Pretrained.find(str(tiny)).trainable()
    with torch.no_grad():  # one huge weight leaves no steps for the other words
        original.body.get_input_embeddings().weight[4, 0] = 1e4
    assert export(original, "tiny").encode(TEXTS) == pytest.approx(original.encode(TEXTS), abs=0.02)


@settings(max_examples=20)
@given(st.lists(st.sampled_from(TEXTS) | st.text(), min_size=1), st.integers(1, 3))
def test_a_vector_is_the_same_in_any_batch(network, texts, threads):
    alone = np.concatenate([network.encode([text]) for text in texts])
    assert np.array_equal(network.encode(texts, threads), alone)


def test_it_survives_a_pickle(network):
    assert np.array_equal(pickle.loads(pickle.dumps(network)).encode(TEXTS), network.encode(TEXTS))


def test_it_is_exported_once(tiny, monkeypatch):
    sources._exported.cache_clear()
    first = Pretrained.find(str(tiny)).exported()
    sources._exported.cache_clear()
    monkeypatch.setattr(Pretrained, "trainable", lambda _: pytest.fail("it was loaded again"))
    assert Pretrained.find(str(tiny)).exported().files == first.files


@pytest.mark.parametrize("jobs", [1, 2])
def test_predict_keeps_to_its_jobs(textcat, study, tiny, network, monkeypatch, jobs):
    textcat_cli.train(study(f"[{{encoder: '{tiny}', classifier: kernel}}]"), "m.model", jobs=1)
    threads, run = [], type(network)._states

    def counting(*given):
        threads.append(threading.active_count())
        return run(*given)

    monkeypatch.setattr(type(network), "_states", counting)
    textcat("predict", "m.model", "test.csv", "--jobs", jobs)
    assert max(threads) - min(threads) == jobs


def test_onnx_runtime_reports_nothing(extra, monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    code = """if True:
        import os, sys
        def seen(event, given):
            if event == "import" and given[0] == "onnxruntime":
                print(os.environ.get("ORT_DISABLE_TELEMETRY"), flush=True)
                os._exit(0)
        sys.addaudithook(seen)
        import textcat_cli.encoders.export"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "1"


@pytest.mark.parametrize("nested", [False, True])
@pytest.mark.parametrize("fault", ["custom operator", "other files"])
def test_a_graph_may_name_no_code_and_no_file(network, fault, nested):
    import onnx
    from onnx import helper

    model = onnx.load_from_string(network.files["network.onnx"])
    tensor = helper.make_tensor("t", onnx.TensorProto.FLOAT, [1], b"1234", raw=True)
    node = helper.make_node("Run", [], ["out"], domain="org.example")
    if fault == "other files":
        onnx.external_data_helper.set_external_data(tensor, "train.csv")
        node = helper.make_node("Constant", [], ["out"], value=tensor)
    if nested:
        node = helper.make_node("If", [], [], then_branch=helper.make_graph([node], "g", [], []))
    model.graph.node.append(node)
    with pytest.raises(ValueError, match=fault):
        sources.saved_network(network.files | {"network.onnx": model.SerializeToString()})


def test_a_damaged_graph(textcat, study, tiny, network):
    textcat_cli.train(study(f"[{{encoder: '{tiny}', classifier: svm}}]"), "m.model", jobs=1)
    with zipfile.ZipFile("m.model") as good, zipfile.ZipFile("bad.model", "w") as bad:
        for name in good.namelist():
            bad.writestr(name, good.read(name).replace(b"MatMulInteger", b"MatMulUnknown"))
    assert "is damaged" in textcat("predict", "bad.model", stdin="a", status=1).stderr


def test_a_publishers_onnx_trains_without_torch_but_cannot_be_fine_tuned(textcat, study, published):
    config = study(f"[{{encoder: '{published}', classifier: [kernel, fine_tuned]}}]")
    assert "[encoders]" in without_torch("train", config, "--out", "m.model", "--jobs", 1).stderr
    assert textcat_cli.load_model("m.model").predict(TEXTS[:2]) == [["grain"], ["oil"]]


def test_an_encoder_without_onnx_names_the_extra(tiny, monkeypatch):
    sources._exported.cache_clear()
    monkeypatch.setitem(sources.EXTRAS, "encoders", ("not_installed",))
    with pytest.raises(textcat_cli.TextcatError, match=r"exporting it to ONNX.*\[encoders\]"):
        Pretrained.find(str(tiny)).exported()


@pytest.mark.parametrize(
    ("stored", "pooling"),
    [
        (None, "mean"),
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, "cls"),
        ({"pooling_mode": "lasttoken", "include_prompt": True}, "lasttoken"),
    ],
)
def test_a_publishers_onnx_agrees_with_sentence_transformers(tiny, published, stored, pooling):
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer import modules

    if stored:
        write_pooling(published, stored)
    prompts = {"prompts": {"Classification": "query: "}}
    Path(published, "config_sentence_transformers.json").write_text(json.dumps(prompts))
    layers = [modules.Transformer(str(tiny)), modules.Pooling(48, pooling)]
    theirs = SentenceTransformer(modules=layers)
    expected = theirs.encode(TEXTS[:3], prompt="query: ", normalize_embeddings=True)
    ours = Pretrained.find(str(published)).exported().encode(TEXTS)
    assert ours[:3] == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize(
    ("pooling", "more", "says"),
    [({"pooling_mode_max_tokens": True}, [], "uses 'max_tokens'"), ({}, ["Dense"], "outside")],
)
def test_a_publishers_onnx_with_other_steps_is_refused(published, pooling, more, says):
    write_pooling(published, pooling, more)
    with pytest.raises(textcat_cli.TextcatError, match=says):
        Pretrained.find(str(published)).exported()


def test_an_older_install_of_the_extra_is_told_to_renew_it(tiny, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxscript", None)
    with pytest.raises(textcat_cli.TextcatError, match=r"\[encoders\]"):
        Pretrained.find(str(tiny)).trainable()


def test_our_export_and_the_publishers_are_told_apart(published, monkeypatch):
    with_torch = Pretrained.find(str(published)).identity()
    monkeypatch.setitem(sources.EXTRAS, "encoders", ("not_installed",))
    assert Pretrained.find(str(published)).identity() != with_torch
