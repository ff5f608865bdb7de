import csv
from pathlib import Path

import pytest


@pytest.fixture
def table(tmp_path):
    """Write rows, a header first, to a CSV file of this name in the commands' folder."""

    def write(name, header, rows, **dialect):
        with (tmp_path / name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, **dialect).writerows([*filter(None, [header]), *rows])
        return tmp_path / name

    return write


@pytest.fixture
def edit(rows, table):
    """Change cells of a CSV file as a person would. `change` gives a row's new cells by name."""

    def apply(name, change):
        changed = [row | change(row) for row in rows(Path(name))]
        table(name, list(changed[0]), [row.values() for row in changed])

    return apply


@pytest.fixture
def toy_encoder(tmp_path, monkeypatch):
    """The name of an encoder that sees only a text's last word."""
    (tmp_path / "last_word.py").write_text(
        "import numpy as np, zlib\n"
        "def encode(texts):\n"
        "    seeds = [zlib.crc32(text.rpartition(' ')[2].encode()) for text in texts]\n"
        "    return np.array([np.random.default_rng(s).normal(size=16) for s in seeds])\n"
    )
    monkeypatch.chdir(tmp_path)
    return "last_word:encode"
