"""From 400 labels to 2,000 in rounds of 200: what `suggest` gains over labelling at random.

Both start from the same random questions. Every model is the default `train`'s, and is scored on
the test questions. `suggest` sees the whole training file without its labels.
"""

import tempfile
import warnings
from argparse import Namespace
from pathlib import Path

import numpy as np

import textcat_cli
from benchmarks.labels import banking77

FIRST, ROUND, LAST = 400, 200, 2000
SCORED_AT = (1000, LAST)


def accuracies(asked: Namespace, seed: int, folder: Path) -> list[float]:
    """At each of `SCORED_AT`: by `suggest`, then at random."""
    questions = banking77.read(asked.folder / "train.csv")
    test = banking77.read(asked.folder / "test.csv")
    pool = banking77.write(folder / "pool.csv", ((text, "") for text, _ in questions))

    def train(rows: list[int]) -> textcat_cli.Model:
        texts, labels = zip(*(questions[row] for row in rows), strict=True)
        return textcat_cli.fit(texts, labels, encoder=asked.encoder, jobs=asked.jobs)

    def accuracy(model: textcat_cli.Model) -> float:
        predicted = model.predict(text for text, _ in test)
        return float(
            np.mean([own == [true] for own, (_, true) in zip(predicted, test, strict=True)])
        )

    shuffled = np.random.default_rng(seed).permutation(len(questions)).tolist()
    labelled, found = shuffled[:FIRST], []
    for size in range(FIRST, LAST + 1, ROUND):
        model = train(labelled)
        if size in SCORED_AT:
            found += [accuracy(model), accuracy(train(shuffled[:size]))]
        if size < LAST:
            labelled += [int(one.id) for one in textcat_cli.suggest(model, pool, count=ROUND)]
    return found


def main() -> None:
    parser = banking77.parser(__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    asked = parser.parse_args()
    header = [f"{size:,} {way}" for size in SCORED_AT for way in ("suggested", "at random")]
    print("| Seed | " + " | ".join(header) + " |\n" + "|---" * (1 + len(header)) + "|")
    rows = []
    for seed in range(asked.seeds):
        with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
            rows.append(accuracies(asked, seed, Path(folder)))
        print(f"| {seed} | " + " | ".join(f"{one:.4f}" for one in rows[-1]) + " |", flush=True)
    means = np.mean(rows, axis=0)
    print("| Mean | " + " | ".join(f"{one:.4f}" for one in means) + " |")
    print(f"\nGained at {LAST:,} labels: {100 * (means[-2] - means[-1]):.1f} points")


if __name__ == "__main__":
    main()
