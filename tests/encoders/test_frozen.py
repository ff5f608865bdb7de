"""Frozen encoders, from a config to a model file."""

import csv
import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import textcat_cli
from textcat_cli.config.load import Additions, load_source
from textcat_cli.encoders.frozen import FrozenEncoder
from textcat_cli.encoders.sources import RECOMMENDED, Pretrained
from textcat_cli.work import Work


def vectors(folder, texts):
    return FrozenEncoder(Pretrained.find(str(folder))).prepare(texts, Work(1)).rows


@pytest.mark.parametrize("pooling", ["mean", "cls", "lasttoken"])
def test_vectors_agree_with_sentence_transformers(tiny, tmp_path, pooling):
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer import modules

    layers = [modules.Transformer(str(tiny)), modules.Pooling(48, pooling), modules.Dense(48, 5)]
    theirs = SentenceTransformer(modules=layers, prompts={"classification": "query: "})
    theirs.save(str(tmp_path / "saved"))
    texts = ["wheat", "crude price rose week", "", "unknown ü"]
    expected = theirs.encode(texts, prompt_name="classification", normalize_embeddings=True)
    # The tolerance allows for int8.
    assert vectors(tmp_path / "saved", texts) == pytest.approx(expected, abs=0.02)


def test_a_model_that_shortens_its_vectors(tiny, tmp_path):
    from sentence_transformers import SentenceTransformer

    theirs = SentenceTransformer(str(tiny), truncate_dim=7)
    theirs.save(str(tmp_path / "saved"))
    expected = theirs.encode(["wheat crop"], normalize_embeddings=True)
    assert vectors(tmp_path / "saved", ["wheat crop"]) == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("kind", ["NomicBert", "EuroBert", "Gte"])
def test_architectures_that_are_built_in_but_still_name_their_code(tiny, tmp_path, kind):
    import transformers
    from sentence_transformers import SentenceTransformer

    folder = shutil.copytree(tiny, tmp_path / kind)
    sizes = json.loads((tiny / "config.json").read_text())
    kept = ("vocab_size", "hidden_size", "num_hidden_layers", "num_attention_heads")
    config = getattr(transformers, f"{kind}Config")(
        **{key: sizes[key] for key in kept},
        **dict.fromkeys(("pad_token_id", "bos_token_id", "eos_token_id", "mask_token_id"), 0),
        intermediate_size=32,
        auto_map={"AutoModel": "own.Model", "AutoConfig": "own.Config"},
    )
    getattr(transformers, f"{kind}Model")(config).save_pretrained(folder)
    (folder / "own.py").write_text("raise SystemExit('its own code was run')")
    texts = ["wheat crop", "crude price rose week"]
    expected = SentenceTransformer(str(folder)).encode(texts, normalize_embeddings=True)
    assert vectors(folder, texts) == pytest.approx(expected, abs=0.02)


def test_e5_models_get_the_prefix_of_their_card(tiny, tmp_path):
    named = shutil.copytree(tiny, tmp_path / "e5-small-v2")
    assert vectors(named, ["wheat"]) == pytest.approx(vectors(tiny, ["query: wheat"]))
    assert vectors(named, ["wheat"]) != pytest.approx(vectors(tiny, ["wheat"]), abs=0.01)


def test_a_long_text_is_the_mean_of_its_chunks(tiny):
    first, second = "wheat crop " * 12, "crude rig " * 12
    whole, *halves = vectors(tiny, [first + second, first, second])
    assert whole == pytest.approx(sum(halves) / np.linalg.norm(sum(halves)), abs=1e-3)


def test_every_classifier_with_svd_and_in_an_ensemble(textcat, study, tiny, rows, monkeypatch):
    shutil.copytree(tiny, "tiny")
    config = study(
        "[{encoder: tiny, classifier: [mbr, neural, svm, logistic, kernel],"
        "  reduction: [none, svd], k: 20},"
        " {classifier: ensemble, reduction: none,"
        "  members: [svm, {classifier: svm, encoder: tiny}]}]"
    )
    textcat("run", config, "--out", "first", "--jobs", 1, "--no-report")
    summary = [row for row in rows("first/summary.csv") if row["split"] == "test"]
    assert len(summary) == 11
    assert min(float(row["accuracy"]) for row in summary) > 0.5
    assert {(row["local"], row["global"]) for row in summary if row["classifier"] == "mbr"} == {
        ("", "")
    }
    assert len(textcat_cli.load_run("first").manifest.versions["tiny"]) == 40

    # Elsewhere, from the resolved config: the same results, and nothing is encoded.
    exported = type(Pretrained.find("tiny").exported())
    monkeypatch.setattr(exported, "encode", lambda *_, **__: pytest.fail("a text was encoded"))
    textcat("run", "first/config.yaml", "--out", "second", "--jobs", 1, "--no-report")
    assert rows("second/summary.csv") == rows("first/summary.csv")


def test_the_model_file_needs_neither_the_encoder_nor_the_cache(textcat, study, tiny):
    shutil.copytree(tiny, "tiny")
    trained = textcat_cli.train(study("[{encoder: tiny, classifier: kernel}]"), "m.model", jobs=1)
    texts = ["wheat harvest crop said", "crude refinery barrel", ""]
    expected = list(trained.predictions(texts))
    shutil.rmtree("tiny")
    shutil.rmtree("vectors")
    model = textcat_cli.load_model("m.model")
    assert list(model.predictions(texts)) == expected
    assert [p.labels for p in expected[:2]] == [["grain"], ["oil"]]
    assert not Path("vectors").exists()
    assert next(iter(model.explain(texts[0]).terms["grain"])) in ("wheat", "harvest", "crop")


@pytest.mark.parametrize("architecture", ["pipeline", "AutoModel", "os"])
def test_an_earlier_model_file_cannot_name_code_to_run(textcat, extra, architecture):
    stored = Path(__file__).parents[1] / "formats/model-2-encoders.model"
    with zipfile.ZipFile(stored) as good, zipfile.ZipFile("bad.model", "w") as bad:
        for name in good.namelist():
            bad.writestr(name, good.read(name).replace(b"BertModel", architecture.encode()))
    assert "no architecture" in textcat("predict", "bad.model", stdin="a", status=1).stderr


def test_train_adds_the_encoders_cells_to_the_default_grid(textcat, study, tiny):
    study("[]")
    textcat("train", "train.csv", "--encoder", tiny, "--out", "m.model", "--jobs", 1)
    cells = {cell.id for cell in textcat_cli.load_run("m.model.run").cells}
    plain = {cell.id for cell in load_source("train.csv").cells}
    assert plain < cells
    assert {name.split("-")[0] for name in cells - plain} == {"tiny", "ensemble"}
    refused = textcat("train", "m.model.run", "--fine-tune", "--out", "n.model", status=2)
    assert "finished run" in refused.stderr


def test_the_added_ensembles_need_no_fits_of_their_own(study, extra, tmp_path):
    study("[]")
    cells = load_source(tmp_path / "train.csv", added=Additions(fine_tune=True)).cells
    alone = {cell.recipes[0] for cell in cells if len(cell.recipes) == 1}
    assert {recipe for cell in cells for recipe in cell.recipes} == alone
    assert sum(recipe.classifier == "fine_tuned" for recipe in alone) == 1


@pytest.mark.parametrize(("encoder", "leads"), [("english", {1, 0.5}), ("multilingual", {1})])
def test_only_english_is_skipped_where_the_terms_are_sure(study, extra, tmp_path, encoder, leads):
    study("[]")
    cells = load_source(tmp_path / "train.csv", added=Additions(encoder=encoder)).cells
    assert {cell.mixture.shortcut for cell in cells} == leads


def test_the_shipped_config(textcat, extra):
    textcat("init")
    assert "english-full-kernel" in textcat("run", "configs/encoders.yaml", "--dry-run").stdout


def test_a_function_as_the_encoder(textcat, study, rows):
    Path("own.py").write_text(
        "def letters(texts):\n"
        "    return [[text.count(letter) for letter in 'abcdefghilmnoprstuwy'] for text in texts]\n"
    )
    config = study("[{encoder: 'own:letters', classifier: logistic}]")
    textcat("run", config, "--out", "run", "--jobs", 1, "--no-report")
    assert float(rows("run/summary.csv")[-1]["accuracy"]) > 0.5
    assert "holds no code" in textcat("train", config, "--out", "m.model", status=2).stderr


@pytest.mark.parametrize(
    ("result", "says"),
    [
        ("[[1.0]]", "the shape (1, 1)"),
        ("[1.0 for _ in texts]", "the shape"),
        ("[[float('nan')] for _ in texts]", "NaN"),
        ("1 / 0", "ZeroDivisionError"),
    ],
)
def test_a_bad_function_fails_only_its_own_cells(textcat, study, result, says):
    Path("own.py").write_text(f"def bad(texts):\n    return {result}\n")
    config = study("[{encoder: [none, 'own:bad'], classifier: svm, reduction: none}]")
    assert (
        says in textcat("run", config, "--out", "run", "--jobs", 1, "--no-report", status=1).stderr
    )
    assert len(textcat_cli.load_run("run").cells) == 1


def test_nothing_imports_torch_until_a_text_must_be_encoded():
    code = "import sys, textcat_cli.api; print({'torch', 'huggingface_hub'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_the_real_english_encoder(textcat, extra):
    try:
        Pretrained.find("english").files("model.safetensors")
    except textcat_cli.TextcatError as error:
        pytest.skip(f"the real encoder was not tried: {error}")
    pets = ["dog", "cat", "hamster", "rabbit", "parrot", "horse"]
    vehicles = ["car", "bus", "lorry", "train", "tram", "van"]
    with Path("words.csv").open("w", newline="") as file:
        labelled = [(f"my {w}", "pet") for w in pets] + [(f"my {w}", "vehicle") for w in vehicles]
        csv.writer(file).writerows([("text", "label"), *labelled])
    textcat("train", "words.csv", "--encoder", "english", "--out", "m.model", "--jobs", 1)
    assert textcat_cli.load_model("m.model").predict(["a puppy", "a taxi"]) == [
        ["pet"],
        ["vehicle"],
    ]
    versions = json.loads(Path("m.model.run/run.json").read_text())["versions"]
    assert versions["english"] == "@".join(RECOMMENDED["english"])


def test_a_kernel_model_holds_no_documents_own_vector(textcat, study, tiny, stories):
    config = study(f"[{{encoder: '{tiny}', classifier: kernel}}]")
    textcat("train", config, "--out", "m", "--jobs", 1)
    with zipfile.ZipFile("m") as archive:
        arrays = [np.load(archive.open(n)) for n in archive.namelist() if n.endswith(".npy")]
    (kept,) = (array for array in arrays if array.shape[1:] == (48,))
    own = vectors(tiny, [text for text, _ in stories(300)])
    assert cdist(kept, own).min() > 0.03
