"""How to run it again."""

import os
import shlex
import subprocess

import yaml

from textcat_cli.report.blocks import Block, Listing, Section
from textcat_cli.report.ranking import Ranking


def section(ranking: Ranking) -> Section:
    manifest = ranking.run.manifest
    folder = ranking.run.folder.resolve()  # so that the commands work from anywhere
    config = yaml.safe_dump(
        manifest.config, sort_keys=False, allow_unicode=True, default_flow_style=None
    )
    blocks: list[Block] = [
        Listing(
            "Run the grid again. Only missing cells are computed, unless you add --fresh",
            _command("run", folder / "config.yaml", "--out", folder),
        ),
        Listing("Write this page again", _command("report", folder)),
    ]
    if len(ranking.entries) > 1:
        first, second = (entry.id for entry in ranking.entries[:2])
        blocks.append(Listing("Compare two cells", _command("compare", folder, first, second)))
    blocks += [
        Listing("The config", config.strip(), folded=True),
        f"The corpus's fingerprint begins {manifest.corpus.fingerprint[:16]}. Beside this page, "
        "summary.csv and scores.csv hold every score. What is shown here is also in figures/, in "
        "tables/ as CSV and LaTeX, and in methods.tex.",
    ]
    return Section("rerun", "How to rerun it", blocks)


def _command(*arguments: object) -> str:
    words = ["textcat", *map(str, arguments)]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
