"""How `train` grows with the corpus, and `predict` with the cores. Prints Markdown tables.

Each text is two training questions of FOLDER, and has the first one's label. In half of the texts,
the second is drawn from any category. `predict` shows the median of three turns.
"""

import argparse
import random
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import textcat_cli
from benchmarks.measure import measure
from benchmarks.models import as_table, load
from textcat_cli.corpus.records import Document


def paired(questions: Sequence[Document], count: int) -> Iterator[Document]:
    draw, by_label = random.Random(0), defaultdict(list)
    for question in questions:
        by_label[question.labels].append(question)
    for number in range(count):
        first = draw.choice(questions)
        second = draw.choice(by_label[first.labels] if number % 2 else questions)
        yield Document(str(number), f"{first.text.strip()} {second.text.strip()}", first.labels)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", metavar="FOLDER", help="with train.csv and test.csv")
    parser.add_argument("--sizes", type=int, nargs="+", default=[30_000, 300_000])
    chosen = parser.parse_args()
    corpus = load(chosen.folder)
    with tempfile.TemporaryDirectory() as name:
        source, model, out = (Path(name, file) for file in ("texts.csv", "m.model", "out.csv"))
        print("| Texts | `train` | Its memory | Validation accuracy |\n|---:|---:|---:|---:|")
        for size in (1000, *chosen.sizes):  # the first only lets Numba compile
            as_table(paired(corpus.train + corpus.validation, size), source)
            trained = measure("textcat_cli", "train", source, "--out", model)
            score = textcat_cli.load_model(model).origin.validation["accuracy"]
            if size in chosen.sizes:
                figures = f"{trained.seconds:.1f} s | {trained.megabytes:,.0f} MB | {score:.4f}"
                print(f"| {size:,} | {figures} |", flush=True)
        words = "textcat_cli", "predict", model, source, "--out", out, "--jobs"
        turns = [(measure(*words, 1), measure(*words, 2)) for _ in range(3)]
        one, two = sorted(turns, key=lambda turn: turn[0].seconds / turn[1].seconds)[1]
        print("\n| `predict --jobs 2` | `--jobs 1` | Ratio | Memory | With 1 |\n|" + "---:|" * 5)
        print(f"| {two.beside(one)} |")


if __name__ == "__main__":
    main()
