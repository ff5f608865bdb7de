"""The peak memory of `cluster`, `audit` and `suggest` on 100,000 different documents.

Each document joins some training questions of one category, drawn at random.
"""

import random
import tempfile
from collections import defaultdict
from pathlib import Path

import textcat_cli
from benchmarks.labels import banking77
from benchmarks.measure import measure


def main() -> None:
    parser = banking77.parser(__doc__)
    parser.add_argument("--documents", type=int, default=100_000)
    parser.add_argument("--joined", type=int, default=2, help="questions in each document")
    asked = parser.parse_args()
    questions, draw = banking77.read(asked.folder / "train.csv"), random.Random(0)
    by_label = defaultdict(list)
    for text, label in questions:
        by_label[label].append(text)
    documents: dict[str, str] = {}
    while len(documents) < asked.documents:
        _, label = draw.choice(questions)
        documents[" ".join(draw.choices(by_label[label], k=asked.joined))] = label

    options = [*["--jobs", asked.jobs] * bool(asked.jobs)]
    options += ["--encoder", asked.encoder] * bool(asked.encoder)
    with tempfile.TemporaryDirectory() as folder:
        large = banking77.write(Path(folder, "large.csv"), documents.items())
        model, out = Path(folder, "small.model"), Path(folder, "out.csv")
        texts, labels = zip(*draw.sample(questions, 2000), strict=True)
        textcat_cli.fit(texts, labels, encoder=asked.encoder, jobs=asked.jobs).save(model)
        commands = {
            "cluster": [large, "--clusters", 77, *options],
            "audit": [large, *options],
            "suggest": [model, large, "--count", 1000],
        }
        print("| Command | Time | Memory |\n|---|---|---|")
        for name, words in commands.items():
            cost = measure("textcat_cli", name, *words, "--out", out)
            print(f"| {name} | {cost.seconds:.0f} s | {cost.megabytes:,.0f} MB |", flush=True)


if __name__ == "__main__":
    main()
