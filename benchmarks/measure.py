"""The wall time and peak memory of a whole process and all that it starts."""

import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass

import psutil


@dataclass(frozen=True)
class Measured:
    seconds: float
    megabytes: float
    output: str

    def beside(self, peer: "Measured") -> str:
        """Cells of a Markdown row: both times, how many times faster, and both memories."""
        return (
            f"{self.seconds:.1f} s | {peer.seconds:.1f} s | {peer.seconds / self.seconds:.1f}× "
            f"| {self.megabytes:,.0f} MB | {peer.megabytes:,.0f} MB"
        )


def measure(*words: object) -> Measured:
    """Run `python -m WORDS`. Memory is the sum of the resident sets, sampled every 0.1 s."""
    started, peak = time.perf_counter(), 0
    command = [sys.executable, "-m", *map(str, words)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        root = psutil.Process(process.pid)
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [root, *root.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            time.sleep(0.1)
        seconds, output = time.perf_counter() - started, process.communicate()[0]
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Measured(seconds, peak / 1e6, output)
