"""Running tasks in worker processes on this machine, each on a pair of pipes.

A dead worker is replaced, and a worker ends the moment its pipe closes. The ready-made pools do
neither: in `concurrent.futures` and joblib's loky, one dead worker fails the other workers' tasks,
and workers outlive a killed parent.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, TypeVar

import numpy as np

from textcat_cli.arrays import LANES
from textcat_cli.methods.tasks import Failure, Outcome, Task, Workload, perform

T = TypeVar("T")
S = TypeVar("S")
R = TypeVar("R")

ATTEMPTS = 2

# Ctrl-C reaches every process of the terminal. Workers ignore it, even during their slow imports.
_START = (
    "import signal, sys; signal.signal(signal.SIGINT, signal.SIG_IGN); "
    "sys.path[:] = sys.argv[1:]; from textcat_cli.experiment.processes import serve; serve({})"
)
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
# glibc would hand large arrays' memory back to the system, only to ask for it again at once.
_KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(128 << 20)}


class Processes:
    def __init__(self, jobs: int, start_early: bool, for_svd: bool = False) -> None:
        self._jobs, self._for_svd = jobs, for_svd
        self._all: list[_Worker] = []
        self._lock = threading.Lock()
        self._closed = False
        # Workers start on demand. Two may start now, to import while the parent prepares the texts.
        self._idle = [self._start(), self._start()] if start_early else []

    def slots(self) -> int:
        return self._jobs

    def close(self) -> None:
        with self._lock:
            self._closed = True
        for worker in self._all:
            worker.end()

    def _start(self) -> "_Worker":
        self._all.append(_Worker(self._for_svd))
        return self._all[-1]

    def perform(self, task: Task, workload: Workload) -> Outcome:
        try:
            return self.call(perform, task, workload)
        except ChildProcessError as error:
            return Outcome([Failure(task.recipes, f"{error}. If memory ran out, lower --jobs.")])

    def call(self, function: Callable[[T, S], R], item: T, shared: S) -> R:
        """Wait for `function(item, shared)` from a worker. Each is sent `shared` only once."""
        status = None  # the exit status of the last worker that died on this item
        for _ in range(ATTEMPTS):
            with self._lock:
                if self._closed:
                    break
                worker = self._idle.pop() if self._idle and status is None else self._start()
            try:
                answer: R = worker.call(function, item, shared)
            except (OSError, EOFError, pickle.UnpicklingError):
                status = worker.end()
            else:
                self._idle.append(worker)
                return answer
        raise ChildProcessError(f"its worker died {ATTEMPTS} times (status {status})")


class _Worker:
    def __init__(self, for_svd: bool) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", _START.format(for_svd), *sys.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=_KEEP_MEMORY | os.environ | _ONE_THREAD,
        )
        self._shared: object = None

    def call(self, function: Callable[..., Any], item: object, shared: object) -> Any:
        assert self.process.stdin and self.process.stdout
        unsent = None if shared is self._shared else shared
        pickle.dump((function, item, unsent), self.process.stdin, pickle.HIGHEST_PROTOCOL)
        self.process.stdin.flush()
        self._shared = shared
        return pickle.load(self.process.stdout)

    def end(self) -> int:
        self.process.kill()
        with suppress(OSError), self.process:  # closes the pipes, and waits
            pass
        return self.process.returncode


def serve(for_svd: bool) -> None:
    """A worker's main loop. It moves its pipes off stdin and stdout, so a plug-in may print."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    inbox: SimpleQueue[tuple[Any, ...]] = SimpleQueue()

    def listen() -> None:
        try:
            while True:
                inbox.put(pickle.load(requests))
        finally:
            os._exit(1)  # the parent is gone

    threading.Thread(target=listen, daemon=True).start()
    if for_svd:  # Numba takes a second to start, which is better spent before the first task
        from textcat_cli.products import times

        times(*np.zeros((2, LANES, LANES), np.float32))
    shared = None
    with suppress(BrokenPipeError):
        while True:
            function, item, newly_shared = inbox.get()
            shared = newly_shared or shared
            pickle.dump(function(item, shared), replies, pickle.HIGHEST_PROTOCOL)
            replies.flush()
    os._exit(1)
