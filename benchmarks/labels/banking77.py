"""Banking77's questions, from a folder with the `train.csv` and `test.csv` of its authors."""

import argparse
import csv
from collections.abc import Iterable
from pathlib import Path

# A text and its label.
Question = tuple[str, str]


def parser(description: str | None) -> argparse.ArgumentParser:
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("folder", type=Path, help="holds Banking77's train.csv and test.csv")
    arguments.add_argument("--encoder", help="such as english; by default, terms alone")
    arguments.add_argument("--jobs", type=int)
    return arguments


def read(path: Path) -> list[Question]:
    with path.open(encoding="utf-8", newline="") as file:
        return [(row["text"], row["category"]) for row in csv.DictReader(file)]


def write(path: Path, questions: Iterable[Question]) -> Path:
    """Each question's id is its place, from 0."""
    with path.open("w", encoding="utf-8", newline="") as file:
        rows = ((place, *question) for place, question in enumerate(questions))
        csv.writer(file).writerows([("id", "text", "category"), *rows])
    return path
