"""Change 5% of the training labels, and see how many of them `audit` and cleanlab rank first.

cleanlab follows its own recipe: out-of-fold probabilities from a logistic regression, here on the
same kind of terms or on the same encoder's vectors. It gets the best of its three rankings.
"""

import tempfile
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from cleanlab.rank import get_label_quality_scores
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_union
from sklearn.preprocessing import normalize

import textcat_cli
from benchmarks.labels import banking77
from textcat_cli.arrays import Indices
from textcat_cli.config.resources import Resources
from textcat_cli.work import Work

SHARE = 0.05
RANKINGS = ("self_confidence", "normalized_margin", "confidence_weighted_entropy")


def changed_labels(texts: list[str], true: Indices, noise: str, seed: int) -> Indices:
    """A changed label goes to any other category, or to the one whose words are most alike."""
    random, categories = np.random.default_rng(seed), true.max() + 1
    rows = random.choice(len(true), round(SHARE * len(true)), replace=False)
    given = true.copy()
    if noise == "random":
        given[rows] = (true[rows] + random.integers(1, categories, len(rows))) % categories
    else:
        centres = normalize(np.eye(categories)[true].T @ TfidfVectorizer().fit_transform(texts))
        given[rows] = (centres @ centres.T - 2 * np.eye(categories)).argmax(axis=1)[true[rows]]
    return given


def vectors_for_cleanlab(texts: list[str], encoder: str | None) -> Any:
    if encoder:
        return Resources(Path.cwd()).encoder(encoder, "--encoder").prepare(texts, Work()).rows
    shared = {"sublinear_tf": True, "min_df": 2, "dtype": np.float32}
    words = TfidfVectorizer(ngram_range=(1, 2), **shared)
    characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), **shared)
    return normalize(make_union(words, characters).fit_transform(texts))


def by_cleanlab(vectors: Any, given: Indices, count: int) -> list[Indices]:
    """The first suspects of each ranking."""
    # Vectors of length 1 want a larger C than scikit-learn's 1.
    model = LogisticRegression(C=10, max_iter=400)
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    chances = cross_val_predict(model, vectors, given, cv=folds, method="predict_proba")
    qualities = (get_label_quality_scores(given, chances, method=name) for name in RANKINGS)
    return [np.argsort(quality)[:count] for quality in qualities]


def main() -> None:
    parser = banking77.parser(__doc__)
    parser.add_argument("--noise", choices=["random", "similar"], default="random")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--no-cleanlab", action="store_true", help="it is slow with terms")
    asked = parser.parse_args()
    questions = banking77.read(asked.folder / "train.csv")
    texts = [text for text, _ in questions]
    names, true = np.unique([label for _, label in questions], return_inverse=True)
    vectors = None if asked.no_cleanlab else vectors_for_cleanlab(texts, asked.encoder)
    print("| Seed | Changed | Estimated | textcat | cleanlab |\n|---|---|---|---|---|")
    for seed in range(asked.seeds):
        given = changed_labels(texts, true, asked.noise, seed)
        wrong = given != true
        count = int(wrong.sum())
        with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
            noisy = banking77.write(
                Path(folder, "noisy.csv"), zip(texts, names[given], strict=True)
            )
            found = textcat_cli.audit(noisy, count=count, encoder=asked.encoder, jobs=asked.jobs)
        ours, theirs = wrong[[int(suspect.id) for suspect in found.suspects]].mean(), "-"
        if vectors is not None:
            theirs = f"{max(wrong[rows].mean() for rows in by_cleanlab(vectors, given, count)):.3f}"
        print(f"| {seed} | {count} | {found.estimated_wrong} | {ours:.3f} | {theirs} |", flush=True)


if __name__ == "__main__":
    main()
