"""`textcat run` beside the peer, on the MBR grid and on all 600 cells. Prints a Markdown table."""

import json
import tempfile
from statistics import fmean

from benchmarks.measure import measure
from textcat_cli import load_run


def row(grid: str, names: list[str]) -> str:
    with tempfile.TemporaryDirectory() as folder:
        options = ["--no-report", "--out", folder, "--set", f"grid.0.classifier={names}"]
        ours = measure("textcat_cli", "run", "configs/grid.yaml", *options)
        cells = load_run(folder).cells
    peer = measure("benchmarks.peer", *names)
    our_f1 = fmean(cell.summary["test"]["micro_f1"] for cell in cells)
    peer_f1 = fmean(json.loads(peer.output).values())
    return f"| {grid} | {ours.beside(peer)} | {our_f1:.4f} | {peer_f1:.4f} |"


if __name__ == "__main__":
    print("| Grid | textcat | Peer | Ratio | Memory | Peer's | Mean test micro-F1 | Peer's |")
    print("|---|" + "---:|" * 7)
    print(row("300 MBR cells", ["mbr"]), flush=True)
    print(row("All 600 cells", ["mbr", "neural"]))
