"""A model with `--encoder english`, beside an earlier release's. Prints a Markdown table.

Each learns from FOLDER/train.csv, and then labels FOLDER/test.csv with an empty cache of vectors.
The two take turns, so that both meet the same state of the machine.
"""

import argparse
import compileall
import os
import tempfile
from collections.abc import Callable
from contextlib import chdir
from pathlib import Path
from statistics import fmean, median

from benchmarks.measure import measure
from benchmarks.model_peers import read
from benchmarks.models import as_table, load


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", metavar="FOLDER", type=Path)
    parser.add_argument("earlier", type=Path, help="a checkout of the release to compare with")
    parser.add_argument("--turns", type=int, default=3)
    chosen = parser.parse_args()
    checkouts = {"textcat": Path.cwd(), "Earlier": chosen.earlier.resolve()}
    source, test = chosen.folder.resolve() / "train.csv", load(str(chosen.folder)).test
    for checkout in checkouts.values():  # as pip does when it installs
        compileall.compile_dir(checkout / "textcat_cli", quiet=1)

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        tables = {
            "The test file": as_table(test, folder / "test.csv"),
            "One text": as_table(test[:1], folder / "one.csv"),
        }

        def seconds(tool: str, *words: object) -> float:
            os.environ["TEXTCAT_VECTOR_CACHE"] = tempfile.mkdtemp(dir=folder)
            with chdir(checkouts[tool]):  # `python -m` looks there first
                return measure("textcat_cli", *words).seconds

        def predict(tool: str, table: Path) -> float:
            out = folder / f"{tool}-{table.name}"
            return seconds(tool, "predict", folder / tool, table, "--out", out)

        def row(title: str, figure: Callable[[str], float], unit: str) -> None:
            ours, theirs = map(figure, checkouts)
            print(f"| {title} | {ours:.1f} {unit} | {theirs:.1f} {unit} | {theirs / ours:.1f}× |")

        print("| | textcat | Earlier | Ratio |\n|---|---:|---:|---:|")
        training = "train", source, "--encoder", "english", "--out"
        row("Training", lambda tool: seconds(tool, *training, folder / tool), "s")
        row("The model's file", lambda tool: (folder / tool).stat().st_size / 1e6, "MB")
        for title, table in tables.items():
            turns = [{t: predict(t, table) for t in checkouts} for _ in range(chosen.turns)]
            row(title, {t: median(turn[t] for turn in turns) for t in checkouts}.__getitem__, "s")
        labelled = (read(str(folder / f"{tool}-test.csv")) for tool in checkouts)
        right = (fmean(one["predicted"] == one["label"] for one in rows) for rows in labelled)
        print(f"| Accuracy | {' | '.join(f'{share:.4f}' for share in right)} | |")


if __name__ == "__main__":
    main()
