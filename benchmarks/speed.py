"""`textcat run` beside the peer, on the MBR grid and on all 600 cells. Prints a Markdown table.

A machine's speed drifts within the peer's minutes, so textcat's figures are the mean of three turns
before the peer and three after it.
"""

import argparse
import json
import tempfile
from statistics import fmean

from benchmarks.measure import Measured, measure
from textcat_cli import load_run

TURNS = 3


def turn(names: list[str], weightings: int) -> tuple[Measured, list[float]]:
    """One run from nothing, and its cells' test micro-F1."""
    with tempfile.TemporaryDirectory() as folder:
        options = ["--no-report", "--out", folder, "--set", f"grid.0.classifier={names}"]
        if weightings == 5:
            options += ["--set", "grid.0.local=log"]
        measured = measure("textcat_cli", "run", "configs/grid.yaml", *options)
        return measured, [cell.summary["test"]["micro_f1"] for cell in load_run(folder).cells]


def row(names: list[str], weightings: int) -> str:
    before = [turn(names, weightings) for _ in range(TURNS)]
    peer = measure("benchmarks.peer", weightings, *names)
    turns, scores = zip(*before, *(turn(names, weightings) for _ in range(TURNS)), strict=True)
    figures = [(one.seconds, one.processor_seconds, one.megabytes) for one in turns]
    seconds, processor_seconds, megabytes = map(fmean, zip(*figures, strict=True))
    ours, our_f1 = Measured(seconds, processor_seconds, megabytes, ""), fmean(scores[0])
    grid = f"{len(scores[0])} cells: {' and '.join(names)}"
    peer_f1 = fmean(json.loads(peer.output).values())
    busy = peer.processor_seconds / ours.processor_seconds
    return f"| {grid} | {ours.beside(peer)} | {our_f1:.4f} | {peer_f1:.4f} | {busy:.1f}× |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--grid", choices=("mbr", "all"), help="only this one")
    parser.add_argument("--weightings", type=int, choices=(5, 15), default=15, help="5: only log")
    chosen = parser.parse_args()
    print(
        "| Grid | textcat | Peer | Ratio | Memory | Peer's | Mean test micro-F1 | Peer's "
        "| Ratio of processor time |\n|---|" + "---:|" * 8
    )
    with tempfile.TemporaryDirectory() as scratch:  # so that Numba has compiled
        measure("textcat_cli", "run", "configs/quick.yaml", "--no-report", "--out", scratch)
    for grid, names in (("mbr", ["mbr"]), ("all", ["mbr", "neural"])):
        if chosen.grid in (None, grid):
            print(row(names, chosen.weightings), flush=True)
