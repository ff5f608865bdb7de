"""An ensemble's `first_weight` and `shortcut`."""

import numpy as np
import pytest

import textcat_cli
from textcat_cli.methods.decision import Mixture

ENSEMBLE = "classifier: ensemble, reduction: none, members: [svm, logistic]"
SURE, UNSURE = "wheat harvest crop bushel maize", "wheat crude dollar"


def test_a_worked_example():
    first = np.array([[0.9, 0.1, 0.3], [0.6, 0.1, 0.3]])
    other = np.array([[0.0, 1.0, 0.0], [0.2, 0.9, 0.3]])
    mean = Mixture(first_weight=1 / 3, shortcut=0.4).mean([first, other])
    assert mean == pytest.approx(np.array([[0.9, 0.1, 0.3], [0.3, 0.7, 0.3]]))
    assert np.array_equal(Mixture().mean([other, first]), (first + other) / 2)


def test_a_model_asks_its_other_members_only_where_the_first_is_unsure(study, tmp_path):
    textcat_cli.train(study(f"[{{{ENSEMBLE}, shortcut: 0.4}}]"), tmp_path / "m.model", jobs=1)
    model, asked = textcat_cli.load_model(tmp_path / "m.model"), []
    first, second = model.members

    class Watched:
        def scores(self, texts, categories):
            asked.extend(texts)
            return second.scores(texts, categories)

    vars(model)["members"] = first, Watched()
    scores = model.assess([SURE, UNSURE]).scores
    assert asked == [UNSURE]
    assert np.array_equal(scores[0], first.scores([SURE], 3)[0][0])
    assert np.array_equal(scores, [model.assess([text]).scores[0] for text in (SURE, UNSURE)])
    assert "wheat" in model.explain(SURE).terms["grain"]  # `Watched` cannot explain


@pytest.mark.parametrize("several", [False, True])
def test_each_is_a_cell_of_its_own_and_several_labels_take_no_shortcut(study, tmp_path, several):
    config = study(f"[{{{ENSEMBLE}, first_weight: [1, 3], shortcut: [1, 0.1]}}]", several)
    run = textcat_cli.run(config, tmp_path / "run", jobs=1, report=False)
    assert [cell.id.split("-")[2:] for cell in run.cells] == [
        [],
        ["shortcut=0.1"],
        ["first_weight=3"],
        ["first_weight=3", "shortcut=0.1"],
    ]
    assert len({run.scores(cell, "test").tobytes() for cell in run.cells}) == (2 if several else 4)


@pytest.mark.parametrize(
    ("block", "says"),
    [
        ("classifier: svm, shortcut: 0.4", "shortcut is for ensemble"),
        (f"{ENSEMBLE}, first_weight: 0", "first_weight"),
        ("classifier: ensemble, members: [svm, {classifier: mbr, shortcut: 0.4}]", "shortcut"),
    ],
)
def test_a_misplaced_key(textcat, study, block, says):
    assert says in textcat("run", study(f"[{{{block}}}]"), status=2).stderr


def test_a_text_with_no_known_term_is_a_guess_if_the_terms_answer_it(study, tmp_path):
    textcat_cli.train(study(f"[{{{ENSEMBLE}, shortcut: 0}}]"), tmp_path / "m.model", jobs=1)
    model = textcat_cli.load_model(tmp_path / "m.model")
    vars(model)["members"] = model.members[0], None  # nothing else is asked
    assert model.assess(["unheard", SURE]).unknown.tolist() == [True, False]
