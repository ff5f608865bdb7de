"""Working on several batches at once, and giving the results in their order."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING, Generic, TypeVar

from textcat_cli.work import Work

if TYPE_CHECKING:
    from textcat_cli.experiment.processes import Processes

T = TypeVar("T")
R = TypeVar("R")

# A shorter job would not repay the start of its workers.
ITEMS_BEFORE_WORKERS = 25_000


def overlapped(
    work: Callable[[T], R], batches: Iterator[T], threads: int, run_dry: Callable[[], bool]
) -> Iterator[R]:
    """`map(work, batches)` on several threads, reading at most `threads` batches ahead.

    All that was read is answered before an error in reading is raised, and whenever `run_dry()`
    says that the next read would have to wait.
    """
    if threads == 1:
        yield from map(work, batches)
        return
    waiting: deque[Future[R]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        while True:
            try:
                batch = next(batches)
            except Exception as end:
                yield from (future.result() for future in waiting)
                if isinstance(end, StopIteration):
                    return
                raise
            waiting.append(pool.submit(work, batch))
            while len(waiting) > (0 if run_dry() else threads):
                yield waiting.popleft().result()


class SharedOut(Generic[T, R]):
    """Calls `work` for several threads. Once the job proves long, each call goes to a worker.

    Threads alone spend much of their time waiting for Python's lock. After a worker has failed,
    the work is done here again, which also raises its error.
    """

    def __init__(self, work: Callable[[list[T]], R], threads: int) -> None:
        self._work, self._threads, self._items, self._lock = work, threads, 0, threading.Lock()
        self._workers: Processes | None = None

    def __call__(self, batch: list[T]) -> R:
        with self._lock:
            self._items += len(batch)
            long = self._items > ITEMS_BEFORE_WORKERS and self._threads > 1
            if long and not self._workers and Work().cores > 1:
                from textcat_cli.experiment.processes import Processes  # slow to import

                self._workers = Processes(self._threads, start_early=False)
        if self._workers:
            try:
                return self._workers.call(_apply, batch, self._work)
            except ChildProcessError:
                self._workers.close()
        return self._work(batch)

    def close(self) -> None:
        if self._workers:
            self._workers.close()


def _apply(batch: T, work: Callable[[T], R]) -> R:
    return work(batch)
