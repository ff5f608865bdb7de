"""One weighting at the size of Reuters and at ten times that. Prints a Markdown table."""

import json
import tempfile
import time
from pathlib import Path

from scipy.sparse.linalg import svds
from threadpoolctl import threadpool_limits

from benchmarks.enlarging import enlarged
from benchmarks.measure import measure
from textcat_cli.classifiers import MBR, NeuralNet
from textcat_cli.corpus import PARTS, Corpus, CorpusOptions, load_corpus
from textcat_cli.features import SVD, TermCounter, Weighting
from textcat_cli.features.reduction import prefix
from textcat_cli.pipeline.dataset import choose_categories, label_table

KS = range(10, 201, 10)


def stages(corpus: Corpus) -> dict[str, float]:
    """Each stage alone, on one core."""
    figures: dict[str, float] = {}
    last = time.process_time()

    def lap(stage: str) -> None:
        nonlocal last
        figures[f"{stage} (s)"], last = time.process_time() - last, time.process_time()

    counter = TermCounter()
    training = counter.fit_transform(document.text for document in corpus.train)
    scored = counter.transform(document.text for document in corpus.validation + corpus.test)
    labels = label_table([d.labels for d in corpus.train], choose_categories(corpus, 10))
    lap("Count")
    weighting = Weighting().fit(training)
    training, scored = weighting.transform(training), weighting.transform(scored)
    lap("Weigh")
    svd = SVD(max(KS)).fit(training)
    lap("SVD")
    svds(training, max(KS), rng=0)
    lap("The same SVD by ARPACK")
    training, scored = svd.project(training), svd.project(scored)
    lap("Project")
    for k in KS:
        net = NeuralNet()
        net.learn(prefix(training, k), labels, exclusive=False)
        net.scores(prefix(scored, k))
    lap("20 nets")
    list(MBR().scores_at_each_k(training, labels, False, scored, KS))
    lap("Exact neighbours at 20 k")
    return {"Documents": len(training) + len(scored), "Terms": len(counter.terms_)} | figures


def whole_run(corpus: Corpus) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        for part in PARTS:
            with Path(folder, f"{part}.jsonl").open("w", encoding="utf-8") as file:
                for document in corpus.part(part):
                    print(json.dumps({"text": document.text, "labels": document.labels}), file=file)
        config = {
            "corpus": {
                "path": "train.jsonl",
                "validation": "validation.jsonl",
                "test": "test.jsonl",
            },
            "categories": 10,
            "grid": [{"k": list(KS), "classifier": ["mbr", "neural"]}],
        }
        path = Path(folder, "scale.yaml")
        path.write_text(json.dumps(config), encoding="utf-8")
        run = measure("textcat_cli", "run", path, "--no-report", "--out", Path(folder, "run"))
    return {"Whole run, all cores (s)": run.seconds, "Its peak memory (MB)": run.megabytes}


if __name__ == "__main__":
    reuters = load_corpus(CorpusOptions(name="reuters"), seed=0)
    with threadpool_limits(1):
        small, large = (stages(c) | whole_run(c) for c in (reuters, enlarged(reuters, 10)))
    print("| | Reuters | Ten times | Ratio |\n|---|---:|---:|---:|")
    for name, figure in small.items():
        places = 2 if name.endswith("(s)") else 0
        both = " | ".join(f"{value:,.{places}f}" for value in (figure, large[name]))
        print(f"| {name} | {both} | {large[name] / figure:.1f} |")
