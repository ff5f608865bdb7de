import csv
import json
import shutil
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, strategies as st

import textcat_cli
from textcat_cli.corpus.dataset import label_table
from textcat_cli.encoders.sources import Pretrained, saved_network
from textcat_cli.methods.base import Context
from textcat_cli.methods.fine_tuned import FineTuned
from textcat_cli.splitting import Splitter
from textcat_cli.texts.relatives import Relatives
from textcat_cli.work import Work


def splitter_of(texts):
    return Splitter([()] * len(texts), Relatives.of_copies(texts, [""] * len(texts)))


def checkpoints(run):
    """When each finished fit of a run was saved."""
    return {path: path.stat().st_mtime_ns for path in Path(run, "store/fine-tuned").iterdir()}


@pytest.fixture(scope="module")
def training(extra):
    return import_module("textcat_cli.encoders.training")


@pytest.fixture
def fit(tiny, stories):
    def fitted(count=60, scramble=False, banner="", encoder=tiny, **options):
        texts, labels = zip(*stories(count), strict=True)
        texts = [banner + text for text in texts]
        table = label_table([[label] for label in labels], ["grain", "oil", "money"])
        table = np.random.default_rng(0).permutation(table) if scramble else table
        options = {"epochs": 2, "learning_rate": 0.003} | options
        given = {"work": Work(1)} | {
            name: options.pop(name) for name in ("work", "seed", "first_fit") if name in options
        }
        context = Context(True, splitter_of(texts), encoder=Pretrained.find(str(encoder)), **given)
        method = FineTuned(**options)
        method.fit(texts, table, (), context)
        return method

    return fitted


@pytest.mark.parametrize("several", [False, True])
def test_from_a_config_to_a_model(textcat, study, tiny, several):
    shutil.copytree(tiny, "tiny")
    grid = "[{encoder: tiny, classifier: fine_tuned, epochs: 6, learning_rate: 0.005}]"
    config = study(grid, several, top="refit: true")
    run = textcat_cli.run(config, "m.model.run", jobs=1, report=False)
    assert run.winner.summary["test"]["micro_f1"] > 0.8

    # A new ensemble, and the model, find the fits done.
    saved = checkpoints("m.model.run")
    assert len(saved) == 2  # the first fit and the refit
    members = "[{classifier: svm, reduction: none}, " + grid[1:]
    wider = [f"grid.1={{classifier: ensemble, members: {members}}}"]
    trained = textcat_cli.train(config, "m.model", overrides=wider, cell=run.winner.id, jobs=1)
    assert checkpoints("m.model.run") == saved
    shutil.rmtree("tiny")
    shutil.rmtree("m.model.run")
    model, texts = textcat_cli.load_model("m.model"), ["crude refinery barrel said", ""]
    assert list(model.predictions(texts)) == list(trained.predictions(texts))
    assert model.predict(texts)[0] == ["oil"]
    assert next(iter(model.explain(texts[0]).terms["oil"])) != "said"


def test_it_is_seeded_and_trains_the_encoder_itself(fit, tiny):
    import torch

    state = torch.get_rng_state()
    first, again, other = (fit(seed=seed).files_["network.onnx"] for seed in (0, 0, 1))
    assert first == again != other
    assert first != Pretrained.find(str(tiny)).exported().files["network.onnx"]
    assert torch.equal(state, torch.get_rng_state())


def test_a_refit_is_the_same_with_a_saved_first_fit_a_damaged_one_or_none(fit, tmp_path):
    work = Work(1, folder=tmp_path)
    fit(51, work=work)
    (saved,) = Path(tmp_path, "fine-tuned").iterdir()
    expected = fit(60, first_fit=51).coefficients_
    assert np.array_equal(fit(60, first_fit=51, work=work).coefficients_, expected)
    assert len(list(saved.parent.iterdir())) == 2
    for path in saved.parent.iterdir():
        path.write_bytes(path.read_bytes()[:100])
    assert np.array_equal(fit(60, first_fit=51, work=work).coefficients_, expected)


@pytest.mark.parametrize(("parents", "first_fits"), [("{}", 1), ("{wheat: grain}", 2)])
def test_a_refit_never_repeats_the_first_fit(study, stories, tiny, tmp_path, parents, first_fits):
    """Not for a category that only validation documents have, and not for a parent's children."""
    later = [*stories(60, 2, True), *[("a query : a query", "late")] * 40]
    with (tmp_path / "dev.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *later])
    keys = "classifier: fine_tuned, epochs: 2, learning_rate: 0.005"
    grid = f"[{{encoder: '{tiny}', {keys}}}]"
    config = study(grid, True, "validation: dev.csv", f"refit: true\nparents: {parents}")
    with pytest.warns(textcat_cli.TextcatWarning):
        model = textcat_cli.train(config, tmp_path / "m.model", jobs=1)
    assert len(checkpoints(tmp_path / "m.model.run")) == 2 * first_fits  # each has its refit
    assert "late" in model.predict(["a query : a query"])[0]


def test_a_wider_head_keeps_the_odds_of_the_categories_that_it_takes_over(extra):
    import torch

    from textcat_cli.encoders.runtime.trainable import Reading
    from textcat_cli.encoders.training import Head

    draw = torch.Generator().manual_seed(0)
    vectors, states = torch.randn(1, 4, generator=draw), torch.randn(1, 5, 4, generator=draw)
    reading = Reading(vectors, states, torch.ones(1, 5, dtype=torch.bool))
    narrow, wide = Head(reading, np.ones(2), False), Head(reading, np.ones(3), False)
    for weight in narrow.parameters():
        torch.nn.init.normal_(weight, generator=draw)
    wide.take_over(narrow, np.array([True, False, True]))
    first, last = narrow(reading)[0].tolist()
    assert wide(reading)[0].tolist() == pytest.approx([first, 0, last], abs=1e-4)


def test_held_out_documents_stop_it_when_there_is_nothing_to_learn(fit, monkeypatch):
    monkeypatch.setattr("textcat_cli.encoders.training.HELD_OUT_SHARE", 0.4)
    shares = []
    fit(150, scramble=True, epochs=50, work=Work(1, lambda _, share: shares.append(share or 0)))
    assert 0 < max(shares) < 0.5


def test_it_learns_from_few_labels(fit, stories):
    texts, labels = zip(*stories(60, seed=1), strict=True)
    best = fit(24, epochs=20, first_fit=12).scores(texts).argmax(axis=1)
    assert np.mean(np.array(["grain", "oil", "money"])[best] == labels) > 0.7


@pytest.mark.parametrize(
    ("file", "extra"), [("network.onnx", "onnx"), ("weights.safetensors", "encoders")]
)
def test_scoring_without_the_extra_names_it_before_any_import_fails(monkeypatch, file, extra):
    for module in ("torch", "tokenizers", "textcat_cli.encoders.runtime.network"):
        monkeypatch.setitem(sys.modules, module, None)
    reopened = FineTuned()
    reopened.files_ = {file: b""}
    with pytest.raises(textcat_cli.TextcatError, match=rf"pip install '.\[{extra}\]'"):
        reopened.scores(["wheat"])


def test_every_chunk_of_a_text_counts(fit):
    fitted, chunks = fit(max_tokens=8), ["a query " * 3, "query a " * 3, "wheat crop " * 3]
    whole, other = fitted.scores(["".join(chunks), "".join(chunks[:2]) + "crude rig " * 3])
    assert whole[0] > other[0] and whole[1] < other[1]
    assert fitted.scores(["".join(chunks[::-1])])[0] == pytest.approx(whole, abs=0.01)


def test_it_learns_from_what_stands_behind_a_banner(fit, stories):
    banner = "a query " * 10  # longer than a chunk
    texts, labels = zip(*list(stories(90))[60:], strict=True)
    scores = fit(epochs=8, max_tokens=12, banner=banner).scores([banner + text for text in texts])
    right = np.array(["grain", "oil", "money"])[scores.argmax(axis=1)] == labels
    assert right.mean() > 0.6  # the banner alone would give a third


def test_a_long_document_shows_other_chunks_in_each_epoch(training):
    examples = training.Examples([[[place] * 128 for place in range(9)]], np.ones((1, 1), bool))
    draw = np.random.default_rng(0)
    shown = [{chunk[0] for chunk in examples.epoch(draw)[0].documents[0]} for _ in range(12)]
    assert {len(chunks) for chunks in shown} == {4} and set.union(*shown) == set(range(9))


def test_chunks_are_pooled_by_their_mean_odds(extra):
    import torch

    from textcat_cli.encoders.training import pooled_odds

    odds = torch.tensor([[1.0, 4.0], [9.0, 2.0], [3.0, 5.0]]).log()
    assert pooled_odds(odds, [[[0], [0]], [[0]]]).exp().numpy() == pytest.approx(
        np.array([[5, 3], [3, 5]])
    )


def test_a_model_of_an_earlier_release_still_reads_only_the_beginning(fit):
    fitted, reopened = fit(max_tokens=8), FineTuned(max_tokens=8)
    kept = set(FineTuned.learned) - {"whole_"}
    vars(reopened).update({name: getattr(fitted, name) for name in kept})
    with pytest.warns(textcat_cli.TextcatWarning, match="only the first 8 tokens"):
        scores = reopened.scores(["wheat " * 6 + "crude " * 20])
    assert scores == pytest.approx(fitted.scores(["wheat " * 6]), abs=1e-6)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_an_earlier_model_of_a_half_precision_encoder_is_not_rounded(extra, dtype):
    stored = textcat_cli.load_model(Path(__file__).parents[1] / "formats/model-2-encoders.model")
    (tuned,) = stored.members[-1].fits.values()
    description = json.loads(tuned.files_["network.json"])
    description["config"]["dtype"] = dtype
    half = saved_network(tuned.files_ | {"network.json": json.dumps(description).encode()})
    assert np.array_equal(half.encode(["wheat"]), saved_network(tuned.files_).encode(["wheat"]))


def test_it_keeps_to_its_cores(fit):
    import torch

    threads = []
    fit(work=Work(3, lambda _, share: threads.append(share and torch.get_num_threads())))
    assert set(filter(None, threads)) == {3}


@given(st.lists(st.integers(0, 300), min_size=1, max_size=200))
def test_an_epoch_shows_each_document_once(training, lengths):
    batches = training.shuffled_batches(np.array(lengths), np.random.default_rng(0))
    assert sorted(np.concatenate(batches)) == list(range(len(lengths)))


def test_the_learning_rate_rises_and_falls(training):
    shares = [training.rate_share(step, 20) for step in (0, 1, 2, 19)]
    assert shares == pytest.approx([0.5, 1, 18 / 19, 1 / 19])


def test_attention_on_a_worked_example(extra):
    import torch

    from textcat_cli.encoders.runtime.network import saved_head
    from textcat_cli.encoders.runtime.trainable import Reading
    from textcat_cli.encoders.training import token_evidence

    # Normalised, the two real tokens are (1, -1) and (-1, 1). The third is padding.
    states, mask = torch.tensor([[[5.0, 1], [0, 8], [9, 0]]]), torch.tensor([[True, True, False]])
    # The first category prefers the first token by 3 to 1, and the second has no preference.
    attention = torch.tensor([[np.log(3) / 2, 0], [0, 0], [2, 0], [1, 0]], dtype=torch.float32)
    evidence = token_evidence(Reading(None, states, mask), attention)
    assert evidence[0].tolist() == pytest.approx([0.75 * 2 - 0.25 * 2, 0], abs=1e-4)
    saved = saved_head(np.zeros((1, 2)), np.zeros(2), attention.numpy())
    assert saved(np.zeros(1), states[0, :2].numpy()) == pytest.approx([1, 0], abs=1e-4)


def test_attention_is_learned_and_a_text_scores_the_same_beside_a_longer_one(fit):
    classifier, texts = fit(), ["wheat barrel", "bank said crude wheat oil rate " * 3]
    together = classifier.scores(texts)
    assert np.array_equal(classifier.scores(texts[:1])[0], together[0])
    classifier.attention_ = None
    assert np.abs(classifier.scores(texts) - together).max() > 1e-3


@pytest.mark.parametrize("exclusive", [False, True])
def test_balanced_raises_a_rare_category(training, tiny, stories, exclusive):
    texts = [text for text, _ in stories(70)]
    table = np.eye(2, dtype=bool)[[0] * 63 + [1] * 7]
    assert training.balancing_weights(table) == pytest.approx([1, 8**0.5])
    means = []
    for balanced in (False, True):
        context = Context(
            exclusive, splitter_of(texts), Work(1), encoder=Pretrained.find(str(tiny))
        )
        classifier = FineTuned(epochs=1, balanced=balanced)
        classifier.fit(texts, table, (), context)
        means.append(classifier.scores(texts)[:, 1].mean())
    assert means[1] > 1.5 * means[0]
