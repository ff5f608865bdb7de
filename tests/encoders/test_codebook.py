"""Training from a codebook: the pile, few labels, and no score without held-out labels."""

import csv
import json
import sys
from pathlib import Path

import pytest

import textcat_cli
from textcat_cli.methods.zero_shot import FewShot
from textcat_cli.texts.passages import copy_key

CODEBOOK = """name,description,examples
grain,harvest wheat maize tonnes,bushel crop|silo acreage
oil,barrel crude refinery pipeline,drilling petrol|rig opec
money,dollar yen bank rates,currency bonds|lending reserve
"""


def write(name, header, rows):
    with Path(name).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])


@pytest.fixture
def train(textcat, tiny, stories):
    """`train` with a codebook, in a folder that has it and pile.csv."""
    Path("book.csv").write_text(CODEBOOK)
    write("pile.csv", ["text"], [[text] for text, _ in stories(90)])

    def run(source, *more, status=0):
        common = ("--codebook", "book.csv", "--encoder", tiny, "--out", "m.model", "--jobs", 1)
        return textcat("train", source, *common, *more, status=status)

    return run


def info():
    return textcat_cli.load_model("m.model").info()


def test_with_no_labels_there_is_a_model_but_no_score_or_promise(train, textcat, stories):
    trained = train("pile.csv")
    assert "0 labelled documents and 90 unlabelled" in trained.stdout
    for shown in (trained, textcat("info", "m.model")):
        assert "label 50 documents drawn at random" in shown.stdout
        assert "micro_f1" not in shown.stdout
    found = info()
    assert found["settings"]["classifier"] == "zero_shot"
    assert (found["validation"], found["baseline"], found["coverage"]) == ({}, None, [])
    refused = textcat("predict", "m.model", "pile.csv", "--precision", 0.8, status=1)
    assert "drawn at random" in refused.stderr
    assert not refused.stdout

    write("truth.csv", ["text", "label"], stories(90))
    scored = json.loads(textcat("evaluate", "m.model", "truth.csv", "--json").stdout)
    assert (scored["documents"], scored["learned"]) == (90, 0)
    assert scored["accuracy"] > 0.6


def test_the_loop_from_nothing(train, textcat, stories, rows):
    truth = dict(stories(90))
    train("pile.csv")
    textcat("suggest", "m.model", "pile.csv", "--count", 60, "--out", "next.csv")
    both = ("--set", "corpus.path=[pile.csv, next.csv]")
    train("pile.csv", *both)
    assert info()["documents"] == 0  # the guesses are no labels

    typed = [
        [row["text"], row["predicted"], truth[row["text"]].title()] for row in rows("next.csv")
    ]
    write("next.csv", ["text", "predicted", "label"], typed)
    train("pile.csv", *both)
    found = info()
    assert (found["documents"], found["settings"]["classifier"]) == (60, "few_shot")
    assert 0 < found["pile"] <= 30
    assert not found["validation"]  # they are enough, but no random sample
    again = textcat_cli.suggest(textcat_cli.load_model("m.model"), "pile.csv")
    assert {one.text for one in again} == truth.keys() - {text for text, *_ in typed}

    write("random.csv", ["text", "label"], stories(51, seed=1))
    train("pile.csv", "--set", "corpus.path=[pile.csv, next.csv, random.csv]")
    assert (info()["documents"], info()["held_out"]) == (111, 51)


def test_predictions_are_not_read_back_as_labels(train, textcat):
    train("pile.csv")
    textcat("predict", "m.model", "pile.csv", "--top", 2, "--out", "guessed.csv")
    train("guessed.csv")
    assert (info()["documents"], info()["pile"]) == (0, 90)


@pytest.mark.parametrize("labelled", [3, 120])
def test_a_category_with_no_labelled_document_is_still_predicted(train, stories, labelled):
    known = [pair for pair in stories(200, seed=1) if pair[1] != "money"][:labelled]
    write("some.csv", ["text", "label"], known + [(text, "") for text, _ in stories(60)])
    train("some.csv")
    model = textcat_cli.load_model("m.model")
    assert model.predict(["dollar yen bank rates currency bonds"]) == [["money"]]
    assert bool(model.origin.validation) == (labelled > 50)
    assert model.origin.documents == labelled


def test_a_test_file_is_scored_but_chooses_nothing_and_is_in_no_pile(train, stories, monkeypatch):
    test, piles, fit = list(stories(30)), [], FewShot.fit

    def spy(self, texts, labels, categories, context):
        piles.extend(context.pile)
        fit(self, texts, labels, categories, context)

    monkeypatch.setattr(FewShot, "fit", spy)
    write("test.csv", ["text", "label"], [(text.upper(), label) for text, label in test])
    shown = train("pile.csv", "--set", "corpus.test=test.csv").stdout
    assert "Chosen: tiny-full-zero_shot" in shown
    assert "test" in shown
    assert (info()["validation"], info()["coverage"]) == ({}, [])
    assert piles
    assert set(map(copy_key, piles)).isdisjoint(copy_key(text) for text, _ in test)


def test_a_changed_codebook_or_pile_is_computed_again(train, stories):
    def computed():
        train("pile.csv", "--set", "corpus.test=test.csv")
        return textcat_cli.load_run("m.model.run").manifest.computed

    write("test.csv", ["text", "label"], stories(30, seed=1))
    assert (computed(), computed()) == (2, 0)
    Path("book.csv").write_text(CODEBOOK.replace("rig opec", "rig"))
    assert computed() == 2
    write("pile.csv", ["text"], [[text] for text, _ in stories(80)])
    assert computed() == 2


def test_fit_takes_a_codebook_and_missing_labels(train, tiny, stories):
    texts, labels = zip(*stories(40), strict=True)
    options = {"codebook": "book.csv", "encoder": str(tiny), "jobs": 1}
    assert textcat_cli.fit(texts, **options).info()["pile"] == 40
    assert textcat_cli.fit(texts, [*labels[:4], *[None] * 36], **options).origin.documents == 4


def test_run_says_that_there_is_nothing_to_score(train, textcat, tiny):
    grid = [{"encoder": str(tiny), "classifier": "zero_shot"}]
    config = {"corpus": {"path": "pile.csv", "codebook": "book.csv"}, "grid": grid}
    Path("own.yaml").write_text(json.dumps(config))
    assert "Label 50 drawn at random" in textcat("run", "own.yaml", status=1).stderr


def test_no_cell_that_cannot_predict_a_category_is_saved_unasked(train, stories):
    write("two.csv", ["text", "label"], [pair for pair in stories(90) if pair[1] != "money"])
    assert "every category" in train("two.csv", "--encoder", "none", status=2).stderr
    assert "--encoder english" in train("pile.csv", "--encoder", "none", status=2).stderr


def test_a_codebook_without_the_extra_says_how_to_install_it(textcat, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    Path("book.csv").write_text(CODEBOOK)
    Path("pile.txt").write_text("one text\nanother text\n")
    failed = textcat("train", "pile.txt", "--codebook", "book.csv", "--out", "m.model", status=1)
    assert "textcat-cli[encoders]" in failed.stderr
