"""Run the tests in a new environment that has each dependency at its declared lower bound."""

import os
import subprocess
import tempfile
import tomllib
import venv
from pathlib import Path


def main() -> None:
    project = tomllib.loads(Path("pyproject.toml").read_text("utf-8"))["project"]
    declared = project["dependencies"] + project["optional-dependencies"]["cluster"]
    lowest = [requirement.replace(">=", "==") for requirement in declared]
    with tempfile.TemporaryDirectory() as folder:
        venv.create(folder, with_pip=True)
        python = str(Path(folder, "Scripts" if os.name == "nt" else "bin", "python"))
        tools = ["pytest", "pytest-timeout", "pytest-xdist", "hypothesis", "psutil", "xlwt"]
        subprocess.check_call([python, "-m", "pip", "install", "-q", "-e", ".", *lowest, *tools])
        subprocess.check_call([python, "-m", "pytest", "-q", "--numprocesses", "auto"])


if __name__ == "__main__":
    main()
