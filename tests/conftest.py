import csv
import os
import random
import socket
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from textcat_cli.cli.main import textcat as command

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

# Tests run side by side, where BLAS threads would only wait for each other.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.fixture
def textcat(tmp_path, monkeypatch):
    """Run a command line in this process, in an empty folder. A traceback fails the test."""
    monkeypatch.chdir(tmp_path)

    def invoke(*arguments, status=0, stdin=None):
        words = [str(argument) for argument in arguments]
        result = CliRunner().invoke(command, words, input=stdin, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return invoke


@pytest.fixture
def brief_service(monkeypatch):
    """`textcat serve` starts up on a free port, and shuts down at once."""

    async def no_requests(_):
        pass

    listen = socket.create_server
    monkeypatch.setattr("socket.create_server", lambda at, **how: listen((at[0], 0), **how))
    monkeypatch.setattr("uvicorn.Server.main_loop", no_requests)


def absent(reason):
    """Skip for want of a corpus, except in CI, where every corpus must be there."""
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


@pytest.fixture(scope="session")
def needs_reuters():
    import nltk

    folders = [Path(folder) / "corpora" for folder in nltk.data.path]
    if not any((f / name).exists() for f in folders for name in ("reuters", "reuters.zip")):
        absent("NLTK's Reuters corpus is absent: run `textcat data fetch` or set NLTK_DATA")


@pytest.fixture(scope="session")
def reuters21578_path():
    path = os.environ.get("REUTERS21578")
    if not path or not Path(path).exists():
        absent("the original Reuters-21578 is absent: set REUTERS21578 to its tarball")
    return Path(path).resolve()


TOPICS = {
    "grain": "harvest wheat maize tonnes bushel crop silo acreage",
    "oil": "barrel crude refinery pipeline drilling petrol rig opec",
    "money": "dollar yen bank rates currency bonds lending reserve",
}
FILLER = [
    "said",
    "week",
    "report",
    "market",
    "official",
    "price",
    "rose",
    "fell",
    "year",
    "talks",
    "trade",
    "new",
]


@pytest.fixture(scope="session")
def stories():
    """Make seeded (text, label) pairs, noisy enough for settings to score differently."""

    def make(count, seed=0, several=False):
        draw = random.Random(seed)
        everything = " ".join(TOPICS.values()).split()
        for number in range(count):
            labels = {list(TOPICS)[number % 3], *draw.sample(list(TOPICS), several * number % 2)}
            words = [
                w for label in sorted(labels) for w in draw.choices(TOPICS[label].split(), k=3)
            ]
            words += draw.choices(everything, k=2) + draw.choices(FILLER, k=5)
            labels |= {"wheat"} if several and "grain" in labels and "wheat" in words else set()
            draw.shuffle(words)
            yield f"{' '.join(words[:3])}\n{' '.join(words[3:])}", "|".join(sorted(labels))

    return make


@pytest.fixture
def study(tmp_path, stories):
    """Write train.csv, test.csv and a config for them with the given grid; return its path."""

    def write(grid, several=False, corpus="", top=""):
        for name, count, seed in (("train", 150, 0), ("test", 60, 1)):
            with (tmp_path / f"{name}.csv").open("w", newline="") as file:
                csv.writer(file).writerows([("text", "label"), *stories(count, seed, several)])
        path = tmp_path / "study.yaml"
        keys = f"path: train.csv, test: test.csv, label_separator: '|', {corpus}"
        path.write_text(f"corpus: {{{keys}}}\ngrid: {grid}\n{top}\n", encoding="utf-8")
        return path

    return write


@pytest.fixture(scope="session")
def rows():
    def read(path):
        with Path(path).open(encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))

    return read


@pytest.fixture(scope="session")
def csv_bytes():
    names = ("scores.csv", "summary.csv", "best.csv")
    return lambda folder: {name: Path(folder, name).read_bytes() for name in names}
