"""Install textcat in a new environment outside the checkout, and use it as a newcomer would.

Usage: smoke.py WHAT, where WHAT is a folder of wheels or anything that pip installs.
"""

import json
import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path


def main(what: str) -> None:
    wheels = sorted(Path(what).glob("*.whl"), key=lambda wheel: wheel.stat().st_mtime)
    requirement = str(wheels[-1].resolve()) if wheels else what
    with tempfile.TemporaryDirectory() as folder:
        venv.create(Path(folder, "env"), with_pip=True)
        programs = Path(folder, "env", "Scripts" if os.name == "nt" else "bin")

        def run(program: str, *words: str) -> str:
            print("$", program, *words, flush=True)
            command = [str(programs / program), *words]
            return subprocess.check_output(command, cwd=folder, encoding="utf-8")

        run("pip", "install", "--quiet", requirement)
        run("textcat", "init")
        run("textcat", "run", "configs/quick.yaml")
        assert Path(folder, "results/quick/report.html").is_file()
        run("textcat", "train", "data/tickets.csv", "--out", "tickets.model")
        assert "billing" in run("textcat", "predict", "tickets.model", "data/new-tickets.csv")
        chi2 = json.loads(run("textcat", "metrics", "chi2", "10,0", "0,10", "--json"))
        assert chi2["statistic"] == 20
    print("The installed package works.")


if __name__ == "__main__":
    main(sys.argv[1])
