"""Run the tests in a new environment that has every dependency and extra at its lower bound."""

import os
import subprocess
import tempfile
import tomllib
import venv
from pathlib import Path

TOOLS = ["pytest", "pytest-timeout", "pytest-xdist", "hypothesis", "psutil", "requests", "xlwt"]
NEEDS_NEWER = "--ignore=tests/service/test_schema.py"  # schemathesis does not allow our bounds
PEERS = ["pandas", "rank-bm25"]


def main() -> None:
    project = tomllib.loads(Path("pyproject.toml").read_text("utf-8"))["project"]
    extras = project["optional-dependencies"]
    light = project["dependencies"] + extras["cluster"] + extras["llm"] + extras["parquet"]
    light += extras["serve"]
    # The encoders need later versions of some dependencies, so they come second.
    stages = [
        (["-e", ".", *TOOLS, *PEERS, *light], ["tests", NEEDS_NEWER]),
        (extras["onnx"] + extras["encoders"][1:], ["tests/encoders", "tests/formats"]),
    ]
    with tempfile.TemporaryDirectory() as folder:
        venv.create(folder, with_pip=True)
        python = str(Path(folder, "Scripts" if os.name == "nt" else "bin", "python"))
        for wanted, tests in stages:
            lowest = [requirement.replace(">=", "==") for requirement in wanted]
            subprocess.check_call([python, "-m", "pip", "install", "-q", *lowest])
            subprocess.check_call([python, "-m", "pytest", "-q", "--numprocesses", "auto", *tests])


if __name__ == "__main__":
    main()
