"""Two levels of categories, as paths and as separate labels. Prints tables.

SAMPLES is a folder with banking77/, goemotions/ and newsgroups/. Test documents are only scored.
"""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

import textcat_cli
from benchmarks.confidence import read
from textcat_cli.confidence.familiarity import learn_words
from textcat_cli.confidence.held_out import NoPromiseError, calibrate
from textcat_cli.confidence.promise import level_promises, thresholds
from textcat_cli.model.predictions import Assessment, PathAssessment

Rows = list[tuple[str, list[str]]]

PRECISIONS = (0.9, 0.95)
DRAWS, DRAWN_DOCUMENTS = 200, 2000
# Model-labelled: an intent is under the first parent that has a piece of its name.
BANKING_PARENTS = {
    "top-up": ("top_up", "topping", "cheque"),
    "cash": ("cash", "atm", "swallowed"),
    "transfers": ("transfer", "beneficiary", "receiving"),
    "payments": ("payment", "efund", "charge_on", "twice"),
    "currencies": ("exchange", "currenc"),
    "cards": ("card", "pin", "contactless", "apple"),
    "account": ("",),
}
# The sentiment groups of Demszky et al. Every other emotion is positive.
SENTIMENTS = {
    "negative": "anger annoyance disappointment disapproval disgust embarrassment fear grief "
    "nervousness remorse sadness",
    "ambiguous": "confusion curiosity realization surprise",
    "neutral": "neutral",
}


def corpus(samples: Path, name: str) -> tuple[Rows, Rows]:
    def rows(file: str, path_of: Callable[[str], list[str]]) -> Rows:
        documents = read(samples / name / file)
        return [(d.text, path_of(d.labels[0])) for d in documents if len(d.labels) == 1]

    def intent(label: str) -> list[str]:
        found = (p for p, pieces in BANKING_PARENTS.items() if any(x in label for x in pieces))
        return [next(found), label]

    def emotion(number: str) -> list[str]:
        label = (samples / name / "labels.txt").read_text().split()[int(number)]
        parent = next((p for p, own in SENTIMENTS.items() if label in own.split()), "positive")
        return [f"{parent} sentiment", label]

    def newsgroup(label: str) -> list[str]:
        return [label.split(".", maxsplit=1)[0], label]

    files, path_of = {
        "banking77": (("train.csv", "test.csv"), intent),
        "goemotions": (("train.tsv", "test.tsv"), emotion),
        "newsgroups": (("earlier.csv.gz", "later.csv.gz"), newsgroup),
    }[name]
    return rows(files[0], path_of), rows(files[1], path_of)


def fit(rows: Rows, *overrides: str, run_folder: str | None = None) -> textcat_cli.Model:
    texts, paths = zip(*rows, strict=True)
    return textcat_cli.fit(texts, paths, overrides=overrides, run_folder=run_folder, jobs=1)


def on_test(training: Rows, test: Rows, levels: bool) -> None:
    """As separate labels, a level is right if its one true label is all that is given there."""
    model, texts = fit(training, f"corpus.levels={levels}"), [text for text, _ in test]
    valid = {frozenset(path) for _, path in training}
    names = [{path[level] for _, path in training} for level in (0, 1)]
    for precision in (None, *PRECISIONS):
        try:
            answers = list(map(set, model.predict(texts, precision=precision)))
        except NoPromiseError:
            print(f"levels={levels} {precision}: no promise")
            continue
        cells = [] if precision else [f"valid {np.mean([one in valid for one in answers]):.3f}"]
        for level, own in enumerate(names):
            given = np.array([len(one & own) for one in answers])
            right = np.array([p[level] in one for one, (_, p) in zip(answers, test, strict=True)])
            if not precision:
                cells.append(f"accuracy {np.mean(right & (given == 1)):.3f}")
            elif given.any():
                cells.append(f"{right.sum() / given.sum():.3f} on {np.mean(given > 0):.3f}")
        print(f"levels={levels} {precision}:", " | ".join(cells))


def risk(training: Rows) -> None:
    """Cross-validated scores stand for all documents. Each draw calibrates, and makes promises."""
    with tempfile.TemporaryDirectory() as folder:
        overrides = "corpus.levels=true", "corpus.folds=5", "grid.0.C=1", "grid.0.balanced=false"
        model = fit(training, *overrides, run_folder=folder)
        run = textcat_cli.load_run(folder)
        scores, truth = run.scores(run.cells[0], "validation"), run.truth["validation"]
    assert model.tree
    assert scores is not None
    tree, rule, assigned = model.tree, model.rule, model.rule.assign(scores)
    rows = np.arange(len(scores))
    _, familiarity = learn_words([text for text, _ in training], rows)
    right, draw = tree.pooled(truth), np.random.default_rng(0)
    failed = {(precision, level): list[bool]() for precision in PRECISIONS for level in (0, 1)}
    for _ in range(DRAWS):
        drawn = draw.choice(rows, DRAWN_DOCUMENTS)
        held = scores[drawn], truth[drawn], assigned[drawn], rule, familiarity[drawn]
        calibration, held_out = calibrate(*held, rows[:DRAWN_DOCUMENTS], tree)
        sure = calibration.probabilities(scores, familiarity), calibration.vouches_for(familiarity)
        found = PathAssessment.of(Assessment(scores, assigned, assigned, rows < 0, *sure), tree)
        for (precision, level), outcomes in failed.items():
            lowest = thresholds(level_promises(held_out.levels, precision))[tree.depths]
            if (given := found.withholding(0, lowest).given & (tree.depths == level)).any():
                outcomes.append(right[given].mean() < precision)
    for (precision, level), outcomes in failed.items():
        print(
            f"{precision} at level {level + 1}: {sum(outcomes)} of {len(outcomes)} promises failed"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samples", metavar="SAMPLES", type=Path)
    parser.add_argument("corpus", choices=("banking77", "goemotions", "newsgroups"))
    parser.add_argument("part", choices=("paths", "separate", "risk"))
    arguments = parser.parse_args()
    training, test = corpus(arguments.samples, arguments.corpus)
    print(f"{len(training):,} training and {len(test):,} test documents")
    if arguments.part == "risk":
        risk(training)
    else:
        on_test(training, test, levels=arguments.part == "paths")
