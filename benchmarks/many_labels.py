"""Hundreds of tags: textcat beside Omikuji, a tool that is made for many labels. Prints a table.

FILE is Cooking Stack Exchange in fastText's format. As in fastText's tutorial, its last 3,000
titles are held out. Precision at k is the share of a title's k likeliest tags that are right.
"""

import argparse
import csv
import tempfile
from pathlib import Path
from statistics import fmean

from benchmarks.measure import measure
from benchmarks.model_peers import read

HELD_OUT, PREFIX = 3000, "__label__"


def as_table(lines: list[str], path: Path) -> Path:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["text", "label"])
        for words in map(str.split, lines):
            tags = [word.removeprefix(PREFIX) for word in words if word.startswith(PREFIX)]
            writer.writerow([" ".join(words[len(tags) :]), "|".join(tags)])
    return path


def precision_at(k: int, rows: list[dict[str, str]]) -> float:
    return fmean(row[f"top_{n + 1}"] in row["label"].split("|") for row in rows for n in range(k))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", metavar="FILE", type=Path)
    lines = parser.parse_args().file.read_text("utf-8").splitlines()
    print("| | Train | Its memory | Predict | Its memory | Precision at 1 | At 5 |")
    print("|---|" + "---:|" * 6)
    with tempfile.TemporaryDirectory() as name:
        known = as_table(lines[:-HELD_OUT], Path(name, "known.csv"))
        new, out = as_table(lines[-HELD_OUT:], Path(name, "new.csv")), Path(name, "out.csv")
        ours, theirs = Path(name, "ours"), Path(name, "theirs")
        commands: dict[str, list[tuple[object, ...]]] = {
            "textcat": [
                ("textcat_cli", "train", known, "--out", ours, "--set", "corpus.label_separator=|"),
                ("textcat_cli", "predict", ours, new, "--out", out, "--top", 5),
            ],
            "Omikuji": [
                ("benchmarks.model_peers", "omikuji", "train", known, theirs),
                ("benchmarks.model_peers", "omikuji", "predict", theirs, new, out),
            ],
        }
        for tool, steps in commands.items():
            measured = [measure(*words) for words in steps]
            cells = [f"{one.seconds:.1f} s | {one.megabytes:,.0f} MB" for one in measured]
            cells += [f"{precision_at(k, read(str(out))):.3f}" for k in (1, 5)]
            print(f"| {tool} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
