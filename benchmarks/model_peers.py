"""`train` and `predict` as users of plain scikit-learn, fastText and Omikuji would write them.

Usage: python -m benchmarks.model_peers (plain | fasttext | omikuji) (train DOCUMENTS MODEL |
predict MODEL DOCUMENTS OUT). Documents are a folder per category, or a CSV file with `text` and
`label`.
"""

import csv
import os
import pickle
import random
import re
import sys
from pathlib import Path
from typing import Any


def read(source: str) -> list[dict[str, str]]:
    if Path(source).is_dir():
        files = sorted(Path(source).glob("*/*"))
        return [{"text": file.read_text("utf-8"), "label": file.parent.name} for file in files]
    with Path(source).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def write(rows: list[dict[str, str]], labels: Any, out: str) -> None:
    with Path(out).open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, [*rows[0], "predicted"])
        writer.writeheader()
        writer.writerows(r | {"predicted": label} for r, label in zip(rows, labels, strict=True))


def plain_terms() -> list[Any]:
    """The steps of a pipeline that give the default grid's terms."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_union
    from sklearn.preprocessing import Normalizer

    words = TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True)
    grams = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), min_df=2, sublinear_tf=True)
    return [make_union(words, grams), Normalizer()]


def plain_train(source: str, model: str) -> None:
    """The default grid's four SVMs. The terms are counted only once."""
    from sklearn.model_selection import GridSearchCV, ShuffleSplit
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    search = GridSearchCV(
        LinearSVC(random_state=0),
        {"C": [0.3, 1], "class_weight": [None, "balanced"]},
        cv=ShuffleSplit(1, test_size=0.2, random_state=0),
        n_jobs=-1,
    )
    rows, pipeline = read(source), make_pipeline(*plain_terms(), search)
    pipeline.fit([row["text"] for row in rows], [row["label"] for row in rows])
    Path(model).write_bytes(pickle.dumps(pipeline))


def plain_predict(model: str, source: str, out: str) -> None:
    rows, pipeline = read(source), pickle.loads(Path(model).read_bytes())
    write(rows, pipeline.predict([row["text"] for row in rows]), out)


def spaced(text: str) -> str:
    """Lower case, with punctuation set apart, as fastText's tutorial prepares its texts."""
    return re.sub(r"[.!?,'/()]", r" \g<0> ", text.lower().replace("\n", " "))


def fasttext_train(source: str, model: str) -> None:
    """The rate, epochs and word pairs that its tutorial arrives at. Nothing is tuned."""
    import fasttext

    rows, prepared = read(source), Path(model).with_suffix(".txt")
    random.Random(0).shuffle(rows)  # it needs the categories mixed
    lines = (f"__label__{row['label']} {spaced(row['text'])}\n" for row in rows)
    prepared.write_text("".join(lines), "utf-8")
    options = {"lr": 1.0, "epoch": 25, "wordNgrams": 2, "thread": os.cpu_count(), "verbose": 0}
    fasttext.train_supervised(str(prepared), **options).save_model(model)


def fasttext_predict(model: str, source: str, out: str) -> None:
    import fasttext

    rows = read(source)
    labels, _ = fasttext.load_model(model).predict([spaced(row["text"]) for row in rows])
    write(rows, (label.removeprefix("__label__") for (label,) in labels), out)


def omikuji_train(source: str, model: str) -> None:
    """Its default forest of label trees, on the same terms. Nothing is tuned."""
    import omikuji
    from sklearn.datasets import dump_svmlight_file
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import MultiLabelBinarizer

    rows, terms, tags = read(source), make_pipeline(*plain_terms()), MultiLabelBinarizer()
    vectors = terms.fit_transform([row["text"] for row in rows])
    labels = tags.fit_transform([row["label"].split("|") for row in rows])
    with Path(f"{model}.txt").open("wb") as file:
        file.write(b"%d %d %d\n" % (*vectors.shape, labels.shape[1]))
        dump_svmlight_file(vectors, labels, file, multilabel=True)
    omikuji.Model.train_on_data(f"{model}.txt").save(model)
    Path(f"{model}.pickle").write_bytes(pickle.dumps((terms, tags.classes_)))


def omikuji_predict(model: str, source: str, out: str) -> None:
    import omikuji

    rows, forest = read(source), omikuji.Model.load(model)
    terms, tags = pickle.loads(Path(f"{model}.pickle").read_bytes())
    for row, vector in zip(rows, terms.transform([row["text"] for row in rows]), strict=True):
        likeliest = forest.predict(zip(vector.indices, vector.data, strict=True), top_k=5)
        row |= {f"top_{place}": tags[tag] for place, (tag, _) in enumerate(likeliest, 1)}
    write(rows, [row["top_1"] for row in rows], out)


if __name__ == "__main__":
    globals()[f"{sys.argv[1]}_{sys.argv[2]}"](*sys.argv[3:])
