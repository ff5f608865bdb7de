"""The time and peak memory of a whole process and all that it starts."""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass

import psutil


@dataclass(frozen=True)
class Measured:
    """`seconds` are by the clock, and `processor_seconds` add up the time on all cores."""

    seconds: float
    processor_seconds: float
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
    busy: dict[int, float] = {}
    command = [sys.executable, "-m", *map(str, words)]
    with (
        tempfile.TemporaryFile("w+") as output,  # a full pipe would stop the process
        subprocess.Popen(command, stdout=output) as process,
    ):
        root = psutil.Process(process.pid)
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [root, *root.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
                busy |= {member.pid: sum(member.cpu_times()[:2]) for member in family}
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.1)
        seconds = time.perf_counter() - started
        output.seek(0)
        printed = output.read()
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Measured(seconds, sum(busy.values()), peak / 1e6, printed)
