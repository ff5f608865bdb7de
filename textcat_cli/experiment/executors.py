"""Where tasks run: in this process, in its threads, in worker processes or on a cluster."""

import re
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from typing import Protocol

from threadpoolctl import threadpool_limits

from textcat_cli.errors import TextcatError, needs_extra, warn
from textcat_cli.experiment.processes import Processes
from textcat_cli.methods.recipes import Cell, Place
from textcat_cli.methods.tasks import Outcome, Result, Task, Workload, outcome_of, perform
from textcat_cli.work import Work


class Workers(Protocol):
    """Worker processes, or a Dask cluster."""

    def slots(self) -> int:
        """How many tasks to have under way at once."""

    def perform(self, task: Task, workload: Workload) -> Outcome:
        """Run the task on a worker, and wait for it. Several threads call this at once."""


@dataclass(frozen=True)
class Executor:
    """Runs each task in the place that its recipe asks for.

    Without `threads`, their tasks go to the workers. Without `workers`, this process runs theirs.
    """

    workers: Workers | None = None
    threads: int = 0

    def run(self, tasks: Sequence[Task], workload: Workload) -> Iterator[Result]:
        """The results as they come. Warnings that differ only in their numbers are given once."""
        warned: set[str] = set()
        for outcome in self._outcomes(tasks, workload):
            for message in outcome.warnings:
                if (kind := re.sub(r"\d", "", message)) not in warned:
                    warned.add(kind)
                    warn(message)
            yield from outcome.results

    def _outcomes(self, tasks: Sequence[Task], workload: Workload) -> Iterator[Outcome]:
        def at(*places: Place) -> list[Task]:
            return [task for task in tasks if task.recipes[0].place in places]

        here = partial(outcome_of, workload=workload)
        if self.threads:
            with threadpool_limits(1):  # as in `perform`, for the same results
                yield from _side_by_side(at(Place.THREAD), here, lambda: self.threads)
        for_workers = at(Place.WORKER) if self.threads else at(Place.THREAD, Place.WORKER)
        if self.workers:
            there = partial(self.workers.perform, workload=workload.for_workers)
            yield from _side_by_side(for_workers, there, self.workers.slots)
        else:
            yield from _in_turn(for_workers, partial(perform, workload=workload))
        yield from _in_turn(at(Place.MAIN), here)


@contextmanager
def open_executor(
    jobs: int | None, scheduler: str | None = None, cells: Sequence[Cell] | None = None
) -> Iterator[Executor]:
    """A Dask cluster, or `jobs` processes (default: one per core), or with 1 just this one.

    Where the `cells` are known, and none needs a worker, no process is started for nothing.
    """
    if scheduler:
        if not find_spec("distributed"):
            raise TextcatError(needs_extra("--scheduler", "cluster"))
        from textcat_cli.experiment.dask_cluster import Cluster

        with closing(Cluster(scheduler)) as cluster:
            yield Executor(cluster)
    elif (cores := Work(jobs).cores) > 1:
        places = (recipe.place for cell in cells or () for recipe in cell.recipes)
        needed = cells is None or Place.WORKER in places
        for_svd = any(cell.settings["reduction"] == "svd" for cell in cells or ())
        with closing(Processes(cores, needed, for_svd)) as processes:
            yield Executor(processes, threads=cores)
    else:
        yield Executor()


def _in_turn(tasks: Iterable[Task], run: Callable[[Task], Outcome]) -> Iterator[Outcome]:
    """Run the tasks, and those that they hand back, one at a time in this thread."""
    for outcome in map(run, tasks):
        yield outcome
        yield from _in_turn(outcome.tasks, run)


def _side_by_side(
    tasks: Iterable[Task], run: Callable[[Task], Outcome], slots: Callable[[], int]
) -> Iterator[Outcome]:
    """Run the tasks, and those that they hand back, in up to `slots()` threads."""

    def fulfil(future: Future[Outcome], task: Task) -> None:
        try:
            future.set_result(run(task))
        except BaseException as error:  # noqa: BLE001 - `result` raises it in the main thread
            future.set_exception(error)

    waiting = deque(tasks)
    running: set[Future[Outcome]] = set()
    outcomes: list[Outcome] = []
    while waiting or running:
        while waiting and len(running) < slots():
            running.add(future := Future[Outcome]())
            # Not a ThreadPoolExecutor, whose threads would make Ctrl-C wait for their tasks.
            threading.Thread(target=fulfil, args=(future, waiting.popleft()), daemon=True).start()
        yield from outcomes  # only now, so that no worker idles while the caller stores them
        done, running = wait(running, timeout=1, return_when=FIRST_COMPLETED)
        outcomes = [future.result() for future in done]
        # Further tasks go first: they hold coordinates, which must not pile up.
        waiting.extendleft(task for outcome in outcomes for task in outcome.tasks)
    yield from outcomes
