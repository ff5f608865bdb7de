"""A model of two levels is served as `predict` writes it, and fits Label Studio's forms."""

import csv
import random

import pytest

import textcat_cli

pytestmark = pytest.mark.filterwarnings("ignore::textcat_cli.TextcatWarning")

# `Other` is a parent and the child of two others, and `login` is named like its parent.
WORDS = {
    ("billing", "refund"): "invoice charge refund",
    ("billing", "Other"): "invoice charge misc",
    ("login", "login"): "password account locked",
    ("login", "reset"): "password account reset",
    ("login", "Other"): "password account misc",
    ("Other", "spam"): "winner lottery prize",
}
FILLER = [f"word{letter}{other}" for letter in "abcdefgh" for other in "abcdefgh"]
# One for each path, then one where only the parent is sure, and one where nothing is.
TEXTS = [" ".join([words, *FILLER[:4]]) for words in (*WORDS.values(), "password account")] + [
    "zzz"
]
PATHS = [*map(list, WORDS), ["login"], []]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """Three texts in ten lack the word that tells their child."""
    folder, draw = tmp_path_factory.mktemp("levels"), random.Random(0)
    rows = [
        (" ".join(words.split()[: 2 + (draw.random() > 0.3)] + draw.sample(FILLER, 4)), *path)
        for path, words in [*WORDS.items()] * 100
    ]
    with (folder / "train.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("text", "category", "subcategory"), *rows])
    overrides = ["corpus.labels=[category, subcategory]", "corpus.related=ignore", "corpus.folds=3"]
    overrides += ["grid=[{classifier: svm, reduction: none}]"]
    textcat_cli.train(folder / "train.csv", folder / "m.model", overrides=overrides, jobs=1)
    return folder / "m.model"


@pytest.fixture(scope="module")
def client(serving, model):
    with serving(model, precision=0.95) as client:
        yield client


def suggested(client, tag, choices, more=""):
    """What is chosen for each of the texts, in a form with this one control."""
    control = f'<{tag} name="c" toName="t" {more}>{choices}</{tag}>'
    config = f'<View><Text name="t" value="$text"/>{control}</View>'
    request = {"tasks": [{"data": {"text": text}} for text in TEXTS], "label_config": config}
    results = client.post("/label-studio/predict", json=request).json()["results"]
    return [[name for one in r["result"] for name in one["value"][tag.lower()]] for r in results]


def choices(*names):
    return "".join(f'<Choice value="{name}"/>' for name in names)


def test_paths_and_lone_parents_are_predicts(client, model, predicted):
    answers = client.predict(texts=TEXTS, top=3, explain=True)
    flags = ["--precision", "0.95", "--top", "3", "--explain"]
    assert answers == predicted(model, [{"text": text} for text in TEXTS], *flags)
    assert [one["labels"] for one in answers] == PATHS


def test_a_taxonomy_gets_each_path(client):
    nested = "".join(
        f'<Choice value="{top}">{choices(*(c for p, c in WORDS if p == top))}</Choice>'
        for top in ("Other", "login", "billing")
    )
    assert suggested(client, "Taxonomy", nested) == [[path] if path else [] for path in PATHS]


def test_a_taxonomy_with_aliases_that_lacks_a_child(client):
    nested = f"""<Choice value="Billing" alias="b"><Choice value="Other" alias="o"/></Choice>
    <Choice value="login">{choices("reset")}</Choice>{choices("Other")}"""
    paths = [["b"], ["b", "o"], ["login"], ["login", "reset"], ["login"], ["Other"], ["login"]]
    assert suggested(client, "Taxonomy", nested) == [[path] for path in paths] + [[]]


@pytest.mark.parametrize("more", ["", 'choice="multiple"'])
@pytest.mark.parametrize("depth", [0, 1])
def test_a_list_of_one_level_gets_that_levels_names(client, depth, more):
    listed = choices(*dict.fromkeys(path[depth] for path in WORDS))
    assert suggested(client, "Choices", listed, more) == [p[depth : depth + 1] for p in PATHS]


def test_a_list_of_both_levels(client):
    listed = choices(*dict.fromkeys(name for path in WORDS for name in path))
    assert suggested(client, "Choices", listed) == [path[-1:] for path in PATHS]
    several = suggested(client, "Choices", listed, 'choice="multiple"')
    assert list(map(sorted, several)) == [sorted(set(path)) for path in PATHS]
