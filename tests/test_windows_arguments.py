"""On Windows, texts arrive as typed and paths are expanded. Elsewhere, Windows is imitated."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

MODEL = Path(__file__).parent / "formats/release-1.0/models/mbr-svd.model"
AS_ON_WINDOWS = """
import os, types, click.core
from textcat_cli.cli import main, windows
click.core.os = types.SimpleNamespace(**vars(os) | {"name": "nt"})
windows.ON_WINDOWS = True
main.main()
"""


@pytest.fixture
def typed(tmp_path):
    (tmp_path / "home").mkdir()
    for name, text in {
        "a.txt": "1",
        "b.txt": "2",
        "home/n[1].txt": "7",
        "home/n1.txt": "9",
    }.items():
        (tmp_path / name).write_text(text)
    home = str(tmp_path / "home")

    def run(*words, status=0):
        done = subprocess.run(
            [sys.executable, "-c", AS_ON_WINDOWS, *map(str, words)],
            cwd=tmp_path,
            env=os.environ | {"HOME": home, "USERPROFILE": home, "PRICE": "high"},
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == status, done.stderr
        return done.stderr if status else [json.loads(line) for line in done.stdout.splitlines()]

    return run


def test_texts_arrive_as_typed(typed):
    text = "~/$PRICE %PRICE%"
    assert typed("metrics", "levenshtein", "*", text, "--json") == [{"levenshtein": len(text)}]


def test_a_pattern_gives_its_files_in_order(typed):
    results = typed("predict", MODEL, "*.txt", "--format", "jsonl")
    assert [result["file"] for result in results] == ["a.txt", "b.txt"]


def test_a_path_may_start_at_home_and_hold_brackets(typed):
    assert typed("metrics", "mean", "--file", "~/n[1].txt", "--json") == [{"mean": 7}]


def test_a_pattern_for_one_path_may_not_match_several(typed):
    assert "matches 2 files" in typed("report", "?.txt", status=2)
