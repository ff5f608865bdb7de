import csv

import pytest
import yaml


@pytest.fixture
def corpora(tmp_path, stories):
    """Write a config with `corpora`. Each name gets a small file of its own, and any other keys."""

    def write(names=("a", "b", "c"), grid=None, keys=None, **top):
        listed = {}
        for number, name in enumerate(names):
            with (tmp_path / f"{number}.csv").open("w", newline="") as file:
                csv.writer(file).writerows([("text", "label"), *stories(90, number)])
            listed[name] = {"path": f"{number}.csv", **(keys or {}).get(name, {})}
        grid = grid or [{"global": ["idf", "normal"], "k": [1, 6]}]
        path = tmp_path / "study.yaml"
        config = {"corpora": listed, "grid": grid, **top}
        path.write_text(yaml.safe_dump(config, sort_keys=False), encoding="utf-8")
        return path

    return write


@pytest.fixture
def run_to_out(textcat):
    return lambda config, *words, status=0: textcat(
        "run", config, "--out", "out", "--jobs", 1, *words, status=status
    )
