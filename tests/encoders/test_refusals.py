"""Each way that an encoder can be unusable gets one message, and other cells are kept."""

import hashlib
import json
import shutil
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

import textcat_cli
from textcat_cli.encoders import sources

COMMIT = "c0ffee".ljust(40, "0")


@pytest.fixture
def run(textcat, study):
    def with_encoder(name, status, more="classifier: svm"):
        config = study(f"[{{classifier: svm, reduction: none}}, {{encoder: '{name}', {more}}}]")
        said = textcat("run", config, "--out", "run", "--jobs", 1, "--no-report", status=status)
        if Path("run/run.json").exists():
            assert "log-entropy-full-svm" in [c.id for c in textcat_cli.load_run("run").cells]
        return said.stderr

    return with_encoder


@pytest.fixture
def copy(tiny, tmp_path):
    sources._exported.cache_clear()
    return shutil.copytree(tiny, tmp_path / "copy")


def edit_config(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_a_missing_extra_names_the_command(run, monkeypatch):
    monkeypatch.setitem(sources.EXTRAS, "onnx", ("not_installed",))
    assert "pip install 'textcat-cli[encoders]'" in run("english", 1)


@pytest.mark.parametrize("name", ["englsh", "./missing", "a/b/c", "frozen_encoder", "texts"])
def test_an_unknown_name(run, name):
    said = run(name, 2)
    assert f"there is no encoder '{name}'" in said and "study.yaml, line" in said


@pytest.mark.parametrize(
    ("name", "more", "says"),
    [
        ("none", "classifier: fine_tuned", "encoder: english"),
        ("os:getcwd", "classifier: fine_tuned", "encoder: english"),
        ("english", "classifier: fine_tuned, reduction: svd", "reduction: none"),
        ("english", "classifier: naive_bayes", "needs terms"),
        ("english", "classifier: fine_tuned, max_tokens: 0", "max_tokens"),
    ],
)
def test_pairs_that_cannot_work(run, extra, name, more, says):
    assert says in run(name, 2, more)


def test_remote_code_is_never_run(run, copy):
    edit_config(copy, auto_map={"AutoModel": "own.Model"})
    (copy / "own.py").write_text("open('ran', 'w')")
    assert "trust_remote_code" in run(copy, 1)
    assert not Path("ran").exists()


def test_a_chat_template(run, copy):
    (copy / "chat_template.jinja").write_text("query: {{ messages[0]['content'] }}")
    assert "chat template" in run(copy, 1)


def test_normalising_before_a_dense_layer(run, tiny):
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer import modules

    layers = [modules.Transformer(str(tiny)), modules.Pooling(48), modules.Normalize()]
    SentenceTransformer(modules=[*layers, modules.Dense(48, 5)]).save("saved")
    assert "Normalize, then Dense" in run("saved", 1)


def test_any_other_step_that_changes_the_vectors(run, copy, monkeypatch):
    from sentence_transformers import SentenceTransformer

    encode = SentenceTransformer.encode
    monkeypatch.setattr(SentenceTransformer, "encode", lambda *a, **k: encode(*a, **k)[:, ::-1])
    assert "changes its vectors" in run(copy, 1)


def test_static_embeddings_are_not_called_damaged(run, copy):
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import StaticEmbedding
    from tokenizers import Tokenizer

    static = StaticEmbedding(Tokenizer.from_file(str(copy / "tokenizer.json")), embedding_dim=4)
    SentenceTransformer(modules=[static]).save("static")
    assert "is made of StaticEmbedding" in run("static", 1)
    edit_config(copy, model_type="model2vec")
    assert "of the type 'model2vec'" in run(copy, 1)


def test_pickled_weights(run, copy):
    (copy / "model.safetensors").rename(copy / "pytorch_model.bin")
    assert "does not load pickled weights" in run(copy, 1)


def test_a_folder_that_is_no_model(run, extra):
    Path("empty").mkdir()
    assert "is no encoder" in run("empty", 1)


def test_weights_that_were_cut_short(run, copy):
    weights = copy / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:9000])
    assert "cut short" in run(copy, 1)


def test_missing_weights_are_not_made_up(run, copy):
    edit_config(copy, num_hidden_layers=2)
    assert "lacks weights" in run(copy, 1)


def test_a_missing_tokenizer_is_not_made_up(run, copy):
    (copy / "tokenizer.json").unlink()
    assert "tokenizer" in run(copy, 1)


@pytest.mark.parametrize("classifier", ["svm", "fine_tuned"])
def test_running_out_of_memory(run, copy, monkeypatch, classifier):
    import torch

    from textcat_cli.encoders.runtime.trainable import Trainable

    monkeypatch.setattr(Trainable, "forward", lambda *_: torch.empty(2**60, dtype=torch.uint8))
    assert "ran out of memory" in run(copy, 1, f"classifier: {classifier}")


@pytest.mark.parametrize("classifier", ["svm", "fine_tuned"])
def test_an_encoder_that_cannot_be_exported(run, copy, monkeypatch, classifier):
    from transformers import BertModel

    forward = BertModel.forward

    def by_its_input(model, input_ids, **more):
        return forward(model, input_ids.flip(1) if input_ids.sum() < 0 else input_ids, **more)

    monkeypatch.setattr(BertModel, "forward", by_its_input)
    said = run(copy, 1, f"classifier: {classifier}")
    assert "cannot be run as ONNX" in said and "Fine-tuning on" not in said


class Hub(BaseHTTPRequestHandler):
    """As much of the Hugging Face hub as a download asks for. The model's name picks a fault."""

    def do_GET(self):
        path, files = self.path.partition("?")[0], self.server.files
        if "/unknown/" in path:
            self.answer(404, b"", {"X-Error-Code": "RepoNotFound"})
        elif "/revision/" in path:
            self.answer(200, json.dumps({"id": "a/b", "sha": COMMIT}).encode())
        elif "/tree/" in path:
            listed = [{"type": "file", "path": n, "size": len(files[n]), "oid": n} for n in files]
            self.answer(200, json.dumps(listed).encode())
        elif "/gated/" in path:
            self.answer(401, b"", {"X-Error-Code": "GatedRepo"})
        else:
            content = files[path.rpartition("/")[2]]
            headers = {"X-Repo-Commit": COMMIT, "ETag": hashlib.sha256(content).hexdigest()}
            cut = "/cut/" in path and path.endswith("safetensors") and self.command == "GET"
            self.answer(200, content[:100] if cut else content, headers)

    do_HEAD = do_GET

    def answer(self, status, body, headers=None):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tiny, tmp_path, monkeypatch):
    from huggingface_hub import snapshot_download

    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.files = {path.name: path.read_bytes() for path in tiny.iterdir()}
    server.files |= {"pytorch_model.bin": b"pickle", "own.py": b"code"}
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    ours = {"endpoint": f"http://127.0.0.1:{server.server_port}", "cache_dir": tmp_path / "hub"}
    monkeypatch.setattr(
        "huggingface_hub.snapshot_download", partial(snapshot_download, token=False, **ours)
    )
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    yield server
    server.shutdown()
    server.server_close()


def test_a_hub_model_is_pinned_and_then_works_offline(run, hub):
    run("someone/tiny", 0)
    assert textcat_cli.load_run("run").manifest.versions["someone/tiny"] == COMMIT
    assert not [*Path("hub").rglob("*.bin"), *Path("hub").rglob("*.py")]
    hub.shutdown()
    hub.server_close()
    run("someone/tiny", 0, "classifier: logistic")
    assert "Check the network" in run("someone/other", 1)


@pytest.mark.parametrize(
    ("name", "status", "says"),
    [("unknown", 2, "Check the spelling"), ("gated", 1, "is gated"), ("cut", 1, "try again")],
)
def test_what_the_hub_refuses(run, hub, name, status, says):
    assert says in run(f"someone/{name}", status)
