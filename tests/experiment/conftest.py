import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

# A weight that stops halfway through a run for as long as the file `hold` exists.
GATE = """
import os, pathlib, time

def weight(counts):
    folder = pathlib.Path({folder!r})
    (folder / f"reached-{{os.getpid()}}").touch()
    while (folder / "hold").exists():
        time.sleep(0.02)
    return counts.sum(axis=0) ** -0.5
"""


@pytest.fixture(scope="session")
def until():
    def wait(condition):
        deadline = time.monotonic() + 120
        while not (result := condition()):
            assert time.monotonic() < deadline, "the awaited state never came"
            time.sleep(0.05)
        return result

    return wait


@pytest.fixture
def start(tmp_path):
    """Start `python -m ...` in a session of its own. Whatever is left is killed afterwards."""
    started = []
    # A shell starts background jobs with SIGINT ignored, and children would inherit that. They
    # get the default back if this process handles the signal instead.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)

    def popen(*words, **options):
        options = {
            "cwd": tmp_path,
            "stderr": subprocess.PIPE,
            "stdout": subprocess.DEVNULL,
        } | options
        command = [sys.executable, "-m", *map(str, words)]
        started.append(subprocess.Popen(command, text=True, start_new_session=True, **options))
        return started[-1]

    yield popen
    signal.signal(signal.SIGINT, inherited)
    for process in started:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, 9)
        with process:  # closes its pipes, and waits
            pass


class Gated:
    """A grid whose last weighting waits at a gate, and the files of an undisturbed run of it."""

    def __init__(self, folder, config, expected, until):
        self.folder, self.config, self.expected, self.until = folder, config, expected, until

    def worker_at_the_gate(self):
        mark = self.until(lambda: next(self.folder.glob("reached-*"), None))
        return psutil.Process(int(mark.name.removeprefix("reached-")))

    def open(self):
        (self.folder / "hold").unlink()


@pytest.fixture
def gated(textcat, study, csv_bytes, tmp_path, until):
    Path("gate.py").write_text(GATE.format(folder=str(tmp_path)))
    config = study(
        "[{global: [idf, none, 'gate:weight'], k: [3, 8], classifier: [mbr, neural, svm]}]",
        several=True,
    )
    textcat("run", config, "--no-report", "--jobs", 1, "--out", "calm")
    next(tmp_path.glob("reached-*")).unlink()
    Path("hold").touch()
    return Gated(tmp_path, config, csv_bytes("calm"), until)
