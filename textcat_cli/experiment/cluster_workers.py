"""The workers of a Dask cluster as they come and go, each given one call at a time.

Dask blames a worker's death on every task that it had queued there. Choosing the worker here
means that a death counts only against the task that was running.
"""

import threading
from collections.abc import Callable
from typing import Any, TypeVar

import distributed

from textcat_cli.errors import TextcatError, warn
from textcat_cli.experiment.cluster_checks import worker_faults

T = TypeVar("T")

POLL_SECONDS = 1.0


class WorkerDiedError(Exception):
    """The worker left the cluster before its call was answered."""


class Workers:
    def __init__(self, client: Any) -> None:
        """Check the workers that are there now, then keep watching in a thread."""
        self._client = client
        self._faults: dict[str, str | None] = {}  # of the workers that are present and checked
        self._ready: set[str] = set()  # of those, the ones that are sound and not paused
        self._calls: dict[str, Any] = {}  # the Dask future that each busy worker is computing
        self._changed = threading.Condition()  # guards `_ready` and `_calls`
        self._ended = threading.Event()
        for worker, fault in self._refresh().items():
            raise TextcatError(f"the worker {worker} {fault}")
        threading.Thread(target=self._watch, daemon=True).start()

    def __len__(self) -> int:
        return len(self._ready)

    def call(self, function: Callable[..., T], *arguments: object) -> T:
        """Wait for a free worker, and run the function there."""
        with self._changed:
            self._changed.wait_for(lambda: self._ended.is_set() or self._ready - self._calls.keys())
            if self._ended.is_set():
                raise ConnectionError("the scheduler does not answer")
            worker = min(self._ready - self._calls.keys())
            future = self._client.submit(function, *arguments, workers=[worker], pure=False)
            self._calls[worker] = future
        try:
            result: T = future.result()
        except Exception as error:
            # KilledWorker comes from a worker that is restarted at the same address each time.
            if self._calls.get(worker) is not future or isinstance(error, distributed.KilledWorker):
                raise WorkerDiedError from None
            raise
        finally:
            with self._changed:
                if self._calls.get(worker) is future:
                    del self._calls[worker]
                self._changed.notify_all()
        return result

    def close(self) -> None:
        """Stop watching, and fail the calls that wait for a worker."""
        with self._changed:
            self._ended.set()
            self._changed.notify_all()

    def _watch(self) -> None:
        try:
            while not self._ended.wait(POLL_SECONDS):
                for worker, fault in self._refresh().items():
                    warn(f"the new worker {worker} is not used: it {fault}")
        except BaseException:  # noqa: BLE001 - whatever ends the watch, no call may wait for ever
            self.close()

    def _refresh(self) -> dict[str, str]:
        """Note who has left or joined. Return the faults of the new workers that have one."""
        present = set(self._client.nthreads())
        self._faults = {worker: f for worker, f in self._faults.items() if worker in present}
        new = present - self._faults.keys()
        checked = worker_faults(self._client, new) if new else {}
        self._faults |= checked
        running = self._client.sync(self._client.scheduler.ncores_running)
        with self._changed:
            self._ready = {w for w, fault in self._faults.items() if w in running and not fault}
            orphans = [self._calls.pop(worker) for worker in self._calls.keys() - present]
            self._changed.notify_all()
        for future in orphans:
            future.cancel()  # or Dask would wait for that worker's return
        return {worker: fault for worker, fault in checked.items() if fault}
